"""Turning recordings that people already have into scenes."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from pumpire_studio.capture.importers.calibration.settling import Answers, Channels
from pumpire_studio.capture.importers.folders.opening import open_folder
from pumpire_studio.capture.importers.kinds import source_kind
from pumpire_studio.capture.importers.source import Source
from pumpire_studio.capture.pairing import gap_notes
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.scenes.recording import Frame, check_room
from pumpire_studio.scenes.scene import check_new_scene, create_scene

RECORDING_SUFFIXES = (".bag", ".db3", ".mcap")


@dataclass(frozen=True)
class Imported:
    folder: Path
    frames: int
    notes: list[str]
    """Sentences on gaps, and on images that were left out."""

    def __str__(self) -> str:
        return f"Imported {self.frames} frame{'s' * (self.frames != 1)} to {self.folder}."


def import_scene(
    source: Path | str,
    scene: Path | str,
    intrinsics: Path | str | Intrinsics | None = None,
    depth_scale: float | None = None,
    progress: Progress = silent,
    *,
    channels: Channels | None = None,
    aligned: bool | None = None,
) -> Imported:
    """Store a recording, or a folder of images, as a new scene: whole or not at all.

    `intrinsics` and `depth_scale` (metres per unit) override the source's own. `channels` is the order of colour
    arrays, and `aligned` says whether a folder's depth is. Where one is needed and not given, `CalibrationNeeded`
    says which.
    """
    folder = Path(scene)
    check_new_scene(folder)
    answers = Answers(Path(intrinsics) if isinstance(intrinsics, str) else intrinsics, depth_scale, channels, aligned)
    times: list[float] = []

    def watched(opened: Source) -> Iterator[Frame]:
        for frame in opened.frames:
            times.append(frame.timestamp)
            progress("Importing frames", len(times), opened.most_frames)
            yield frame

    with _open(Path(source), answers, lambda: progress("Reading the recording", len(times), 0)) as opened:
        check_room(folder, opened.info.size, opened.most_frames)
        create_scene(folder, opened.info, watched(opened))
    return Imported(folder, len(times), opened.notes + gap_notes(times))


def _open(source: Path, answers: Answers, waiting: Callable[[], object]) -> AbstractContextManager[Source]:
    if not source.exists():
        raise PumpireError(f"There is nothing at {source}.")
    if (kind := source_kind(source)) != "recording":
        function = "reopen_release" if kind == "release" else "merge_workspace"
        raise PumpireError(f"{source} is a {kind}, which `{function}` adds to a workspace.")
    if source.is_dir():
        entries = sorted(source.iterdir())
        bags = [path for path in entries if not set(path.suffixes).isdisjoint(RECORDING_SUFFIXES)]
        if not (bags and (source / "metadata.yaml").is_file()):  # a ROS 2 bag is a folder
            if bags and not any(path.is_dir() or path.suffix.lower() in (".png", ".jpg", ".npy") for path in entries):
                raise PumpireError(f"{source} holds recordings, not images; import them one by one, as in {bags[0]}.")
            return open_folder(source, answers, waiting)
    elif source.suffix.lower() not in RECORDING_SUFFIXES:
        raise PumpireError(f"{source} is not a .bag, .db3 or .mcap file; to import images, give their whole folder.")
    if answers.channels or answers.aligned is not None:
        raise PumpireError(f"{source} states its own channels and alignment; leave those options out.")
    from pumpire_studio.capture.importers.bags.opening import open_bag  # `rosbags` is slow to load

    return open_bag(source, answers, waiting)
