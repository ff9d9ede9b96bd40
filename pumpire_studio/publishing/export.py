"""Writing a workspace's scenes as a release."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.files import refuse_existing, staged_folder
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.core.workers import workers
from pumpire_studio.privacy.concerns import LEAKS, UNSCREENED
from pumpire_studio.publishing import reuse
from pumpire_studio.publishing.deriving import Wanted, derive_landmarks
from pumpire_studio.publishing.details import Details, one_line, read_details, write_details
from pumpire_studio.publishing.provenance import read_provenance
from pumpire_studio.publishing.scene_record import describe_scene
from pumpire_studio.publishing.selection import Selection, frames_to_export, select_scenes
from pumpire_studio.publishing.versions import Dataset, ReleaseState, SceneState, read_datasets, write_dataset
from pumpire_studio.publishing.writing import Writer
from pumpire_studio.release.format import MANIFEST_FILE, Manifest, SceneRecord, VersionChanges, scene_path
from pumpire_studio.release.landmarks import encode_landmarks, landmarks_path
from pumpire_studio.review.checks.assessment import run_checks
from pumpire_studio.review.checks.check import Check
from pumpire_studio.scenes.scene import Scene

_UNTRUSTWORTHY = ("damaged-frames", "conflict")


@dataclass
class Exported:
    path: Path
    frames: dict[str, int]
    """How many frames each exported scene has."""
    left_out: dict[str, str]
    """Why, by scene."""
    warnings: list[str] = field(default_factory=list)
    reused_images: int = 0
    """How many images were copied from an earlier export instead of being encoded."""
    version: str = ""
    changes: dict[str, str] = field(default_factory=dict)
    """How each scene differs from the version before."""

    @property
    def notices(self) -> list[str]:
        left_out = [f"Left out {scene}: {reason}" for scene, reason in self.left_out.items()]
        return left_out + [f"Warning: {warning}" for warning in self.warnings]

    def __str__(self) -> str:
        scenes, frames = counted_noun(len(self.frames), "scene"), counted_noun(sum(self.frames.values()), "frame")
        return f"Exported {scenes} and {frames} to {self.path}, as version {self.version}."


@dataclass(frozen=True)
class Preview:
    selection: Selection
    datasets: dict[str, Dataset]
    """The earlier releases, by title."""
    states: dict[str, SceneState]
    """The selected scenes, if there is an earlier release to compare them with."""


def preview_release(workspace: Path, draft: bool, progress: Progress = silent) -> Preview:
    """What an export would hold, as far as can be told without reading the images."""
    preview = Preview(select_scenes(workspace, draft=draft, progress=progress), read_datasets(workspace), {})
    for name in counted(list(preview.selection.frames) if preview.datasets else [], "Comparing scenes", progress):
        try:
            with Scene(workspace / name) as scene:
                preview.states[name] = SceneState.of(describe_scene(name, scene, frames_to_export(scene, draft)))
        except PumpireError as error:
            del preview.selection.frames[name]
            preview.selection.left_out[name] = str(error)
    return preview


def export_release(
    workspace: Path | str,
    release: Path | str,
    draft: bool = False,
    name: str | None = None,
    version: str | None = None,
    license: str | None = None,
    coco: bool = False,
    *,
    scenes: Collection[str] | None = None,
    description: str | None = None,
    authors: str | Sequence[str] | None = None,
    contact: str | None = None,
    citation: str | None = None,
    collection: str | None = None,
    landmarks: bool = True,
    despite_surfaces: bool = False,
    progress: Progress = silent,
) -> Exported:
    """Export the approved scenes, or those of them that `scenes` names. The release appears whole or not at all.

    `draft` also takes unapproved scenes that have a length. `coco` adds COCO keypoints. The workspace remembers the
    card's details: None keeps one, and "" clears it. The version is by default the next. `despite_surfaces` derives
    landmarks in scenes that are tagged transparent or reflective too.
    """
    workspace, release = Path(workspace), Path(release)
    refuse_existing(release)
    texts = {"description": description, "contact": contact, "citation": citation, "collection": collection}
    details = read_details(workspace).updated(authors, name=name, license=license, **texts)
    version, earlier = one_line(version or "", "version"), read_datasets(workspace).get(details.name, Dataset())
    selection = select_scenes(
        workspace, draft=draft, only=[scenes] if isinstance(scenes, str) else scenes, progress=progress
    )
    outcome = Exported(release.absolute(), dict(selection.frames), selection.left_out)
    _refuse_empty(workspace, outcome)
    with reuse.remembering() as remember, staged_folder(release) as staging, workers() as pool:
        writer = Writer(staging, pool)
        wanted: Wanted = "none" if not landmarks else "despite surfaces" if despite_surfaces else "trusted"
        states = _SceneExporter(writer, outcome, draft, wanted, remember).add_all(workspace, progress)
        _refuse_empty(workspace, outcome)
        state = ReleaseState(details=details, scenes=states)
        outcome.version = version or earlier.propose(state)
        dataset = earlier.after(outcome.version, state)
        outcome.changes = dataset.history[-1].scenes
        progress("Writing the dataset card", 0, 0)
        writer.add_record(MANIFEST_FILE, _manifest(details, dataset.history, tuple(states), draft, selection.simulated))
        writer.add_companions(coco)
    if any(entry.version == outcome.version for entry in earlier.history) and not earlier.is_repeat(
        outcome.version, state
    ):
        outcome.warnings.append(f"Version {outcome.version} was exported before with other content; publish only one.")
    if not details.license:
        outcome.warnings.append("No licence was chosen, so others have no right to reuse this release.")
    try:
        write_details(workspace, details)
        if not draft:
            write_dataset(workspace, details.name, dataset)
    except OSError as error:
        outcome.warnings.append(f"The workspace could not remember this version and its details. {explain(error)}")
    return outcome


def _refuse_empty(workspace: Path, outcome: Exported) -> None:
    if not outcome.left_out and not outcome.frames:
        raise PumpireError(f"{workspace} holds no scenes to export.")
    if not outcome.frames:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in outcome.left_out.items())
        raise PumpireError(f"No scene of {workspace} can be exported:{reasons}")


def _manifest(
    details: Details, history: tuple[VersionChanges, ...], scenes: tuple[str, ...], draft: bool, simulated: bool
) -> Manifest:
    return Manifest(
        format="pumpire-release",
        format_version=1,
        name=details.name,
        version=history[-1].version,
        license=details.license or None,
        draft=draft,
        simulated=simulated,
        generator=f"Pumpire Studio {metadata.version('pumpire-studio')}",
        scenes=scenes,
        card_details=details.for_card,
        version_history=history,
    )


class _SceneExporter:
    """Checks and writes each scene. One that fails is named and left out, and the others go on."""

    def __init__(
        self,
        writer: Writer,
        outcome: Exported,
        draft: bool,
        wanted: Wanted,
        remember: Callable[[Path, reuse.Memo], None],
    ) -> None:
        self._writer, self._outcome, self._draft, self._remember = writer, outcome, draft, remember
        self._wanted = wanted
        self._unscreened: dict[str, list[str]] = {}
        """Scenes, by why."""
        self._footage: dict[int, str] = {}
        """The scene that released each frame, by its checksum."""

    def add_all(self, workspace: Path, progress: Progress) -> dict[str, SceneState]:
        outcome, states = self._outcome, {}
        names = list(outcome.frames)
        for place, name in enumerate(names, 1):

            def report(stage: str, done: int, total: int, place: int = place) -> None:
                progress(f"Scene {place} of {len(names)} · {stage}", done, total)

            try:
                with Scene(workspace / name) as scene:
                    states[name] = self._add(name, scene, report)
            except PumpireError as error:
                del outcome.frames[name]
                outcome.left_out[name] = str(error)
        for why, scenes in self._unscreened.items():
            outcome.warnings.append(f"{scenes[0] if len(scenes) == 1 else counted_noun(len(scenes), 'scene')}: {why}")
        return states

    def _add(self, name: str, scene: Scene, progress: Progress) -> SceneState:
        frames = frames_to_export(scene, self._draft)
        record, checks = describe_scene(name, scene, frames), run_checks(scene.recording, scene.annotation, progress)
        leaks = set(LEAKS) - set(record.overridden_checks)
        if stops := [check for check in checks if check.code in (*_UNTRUSTWORTHY, *leaks)]:
            raise PumpireError(" ".join(f"{check.message} ({check.code})" for check in stops))
        unscreened = next((check.message for check in checks if check.code == UNSCREENED), None)
        record = record.but(masking=record.masking.but(screened=record.masking.screened or not unscreened))
        record, landmarks = derive_landmarks(scene, record, self._wanted, progress)
        warnings = list(self._warnings(scene, record, checks))
        images = self._writer.add_images(name, scene.recording, record, progress)
        record = record.but(image_seal=images.seal)
        self._writer.add_record(scene_path(name), record)
        landmarks_checksum = self._writer.add(landmarks_path(name), encode_landmarks(landmarks)) if landmarks else None

        self._remember(
            reuse.memo_path(scene.recording), reuse.Memo(release=self._outcome.path, images=images.by_pixels)
        )
        self._outcome.frames[name] = len(frames)
        self._outcome.reused_images += images.reused
        self._outcome.warnings += [f"{name}: {warning}" for warning in warnings]
        checksums = scene.recording.checksums()
        self._footage |= {checksums[frame]: name for frame in frames}
        if unscreened and not record.masking.screened:
            self._unscreened.setdefault(unscreened, []).append(name)
        return SceneState.of(record, landmarks_checksum)

    def _warnings(self, scene: Scene, record: SceneRecord, checks: list[Check]) -> Iterator[str]:
        yield from (check.message for check in checks if check.code != UNSCREENED)
        if record.why_no_landmarks and self._wanted != "none":
            yield f"It has no derived chords. {record.why_no_landmarks}"
        if dropped := len(scene.annotation.chosen) - len(record.frames):
            yield f"{dropped} of its {len(scene.annotation.chosen)} frames are left out."
        if (provenance := read_provenance(scene.folder)) and provenance.record.groups not in ((), record.groups):
            yield "Its frames are not those of the release that it came from, so its video groups were drawn anew."
        checksums = scene.recording.checksums()
        if twin := next(
            (self._footage[checksums[f]] for f in record.source_frames if checksums[f] in self._footage), None
        ):
            yield f"It has frames that {twin} has too, which so count twice; was one recording imported twice?"
