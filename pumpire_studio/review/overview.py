"""A workspace at a glance. Nothing here reads more than one of a scene's frames, or waits for its geometry."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import xxhash

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES, Annotation
from pumpire_studio.core.documents import Record, read_bounded
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.lengths import format_length
from pumpire_studio.core.metrics import Split
from pumpire_studio.review.checks.check import Check
from pumpire_studio.review.checks.findings import FINDINGS_FILE, stored_findings
from pumpire_studio.review.checks.quick import gather_checks
from pumpire_studio.review.propagation import awaiting_click, untracked
from pumpire_studio.review.sensor import summarise_sensor
from pumpire_studio.scenes.cache import CACHE_FOLDER, Cached
from pumpire_studio.scenes.choice import FEWEST_FRAMES
from pumpire_studio.scenes.recording import FRAMES_FILE, DamagedFrames, Recording, frame_bytes, frames_fingerprint
from pumpire_studio.scenes.scene import ANNOTATION_FILE, Scene, conflict_copies, is_unfinished
from pumpire_studio.scenes.workspace import scene_folders

_SUMMARY_FILE = "summary.jsonl"

Status = Literal[
    "unfinished",
    "needs clicks",
    "needs tracking",
    "too few frames",
    "needs length",
    "has doubts",
    "to review",
    "approved",
    "has conflict",
    "damaged",
    "cannot open",
]
_OVERRIDING: dict[str, Status] = {"damaged-frames": "damaged", "conflict": "has conflict"}


class SceneSummary(Record):
    folder: Path
    status: Status
    split: Split | None = None
    tags: tuple[str, ...] = ()
    """The environment and the surfaces."""
    lengths_m: tuple[float | None, ...] = ()
    """The tape's, one for each pair."""
    range_m: tuple[float, float] | None = None
    """How near and how far the sensor found the stickers."""
    checks: tuple[Check, ...] = ()
    """The gravest first, without those that the approval's reason answers."""
    overridden: tuple[str, ...] = ()
    """The codes of those."""
    fully_checked: bool = False
    """Whether `checks` has those that need the images, which run when a scene is opened, shown or approved."""
    notes: str = ""
    look_again: bool = False
    disk_bytes: int = 0
    spare_bytes: int = 0
    """What dropping its unchosen frames would free."""
    fault: str | None = None
    """Why it is damaged or cannot be opened."""

    @property
    def needs_work(self) -> bool:
        return self.look_again or self.status not in ("approved", "damaged", "cannot open")


def status_of(annotation: Annotation, checks: Iterable[Check] = ()) -> Status:
    codes = {check.code for check in checks}
    if overriding := [status for code, status in _OVERRIDING.items() if code in codes]:
        return overriding[0]
    if annotation.approved:
        return "approved"
    if untracked(annotation):
        return "needs clicks" if awaiting_click(annotation) else "needs tracking"
    states = [annotation.states(frame) for frame in annotation.chosen if not annotation.ruled_out(frame)]
    if sum("hidden" not in each for each in states) < FEWEST_FRAMES:
        return "too few frames"
    if any(pair.length_m is None for pair in annotation.pairs):
        return "needs length"
    return "has doubts" if any("doubtful" in each for each in states) else "to review"


def summarise(folder: Path, recording: Recording, annotation: Annotation) -> SceneSummary:
    """Of a scene that is open."""
    try:
        findings = stored_findings(recording, annotation).read()
        if findings and findings.damaged:
            recording.verify(findings.damaged, labelled=findings.damaged)
            findings = None  # the frames have been restored
        sensor = summarise_sensor(recording, annotation)
        checks = gather_checks(recording, annotation, sensor, findings)
    except (DamagedFrames, OSError) as error:
        return _faulty(folder, error)
    answered = annotation.overridden
    return SceneSummary(
        folder=folder,
        status=status_of(annotation, checks),
        split=sensor.split,
        tags=annotation.tags,
        lengths_m=tuple(pair.length_m for pair in annotation.pairs),
        range_m=sensor.range_m,
        checks=tuple(check for check in checks if check.code not in answered),
        overridden=answered,
        fully_checked=findings is not None,
        notes=annotation.notes,
        look_again=annotation.look_again,
        disk_bytes=_disk_bytes(folder),
        spare_bytes=(recording.capacity - len(annotation.chosen)) * frame_bytes(recording.info.size),
    )


def read_summary(folder: Path) -> SceneSummary:
    """Quick for a scene that has been listed before. One that cannot be opened is reported, so that the others list."""
    try:
        if is_unfinished(folder):  # opening it would finish it, which takes seconds
            return SceneSummary(folder=folder, status="unfinished", disk_bytes=_disk_bytes(folder))
        key = _content_key(folder)
        stored = Cached(SceneSummary, folder, _SUMMARY_FILE, key)
        if summary := stored.read():
            return summary.but(folder=folder, disk_bytes=_disk_bytes(folder))
        with Scene(folder) as scene:
            scene.recording.original(scene.recording.numbers[-1])  # where a copy that was cut off shows
            summary = summarise(folder, scene.recording, scene.annotation)
        if not summary.fault and _content_key(folder) == key:
            stored.write(summary.but(folder=Path()))
        return summary
    except (PumpireError, OSError) as error:
        return _faulty(folder, error)


def list_scenes(workspace: Path | str) -> list[SceneSummary]:
    return [read_summary(folder) for folder in scene_folders(Path(workspace))]


def tally(total: int, summaries: Iterable[SceneSummary]) -> str:
    counts = Counter(word for scene in summaries for word in (scene.status, scene.split, *scene.tags))
    words = ("approved", "normal", "hard", *ENVIRONMENTS, *SURFACES)
    entries = [(total, "scene" if total == 1 else "scenes"), *((counts[word], word) for word in words if counts[word])]
    return " · ".join(f"{count}\N{NO-BREAK SPACE}{word}" for count, word in entries)


def as_line(scene: SceneSummary, name_width: int) -> str:
    """A row of `list`."""
    lengths = ", ".join(format_length(length) for length in scene.lengths_m if length)
    ranges = "{:.1f}–{:.1f} m".format(*scene.range_m) if scene.range_m else ""
    codes = dict.fromkeys(f"[{c.code}]" for c in scene.checks if c.level == "warning" or c.code == "look-again")
    despite = f"despite {', '.join(scene.overridden)}" if scene.overridden else ""
    remarks = scene.fault or " ".join(filter(None, [", ".join(scene.tags), *codes, despite]))
    figures = f"{lengths:>9} {ranges:>11} {format_size(scene.disk_bytes):>8}"
    return f"{scene.status:14} {scene.split or '':7} {scene.folder.name:{name_width}}  {figures}  {remarks}".rstrip()


def format_size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def _faulty(folder: Path, error: PumpireError | OSError) -> SceneSummary:
    status: Status = "damaged" if isinstance(error, DamagedFrames) else "cannot open"
    return SceneSummary(folder=folder, status=status, fault=explain(error), disk_bytes=_disk_bytes(folder))


def _content_key(folder: Path) -> str:
    """Of all that a summary is made from."""
    key = xxhash.xxh3_128(repr([copy.name for copy in conflict_copies(folder)]).encode())
    for read, name in (
        (read_bounded, ANNOTATION_FILE),
        (frames_fingerprint, FRAMES_FILE),
        (read_bounded, f"{CACHE_FOLDER}/{FINDINGS_FILE}"),
    ):
        with suppress(OSError):  # opening the scene says what is missing, and what to do
            key.update(read(folder / name))
    return key.hexdigest()


def _disk_bytes(folder: Path | str) -> int:
    total = 0
    with suppress(OSError), os.scandir(folder) as entries:  # as far as it can be read
        for entry in entries:
            total += _disk_bytes(entry.path) if entry.is_dir(follow_symlinks=False) else entry.stat().st_size
    return total
