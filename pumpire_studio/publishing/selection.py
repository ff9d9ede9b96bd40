"""Which of a workspace's scenes go into a release, and why the others do not."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.names import check_scene_name, folded
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.privacy.masking import covered_stickers
from pumpire_studio.release.format import COARSEST_DEPTH_UNIT_M
from pumpire_studio.scenes.choice import FEWEST_FRAMES
from pumpire_studio.scenes.scene import Scene, conflict_copies
from pumpire_studio.scenes.workspace import scene_folders


@dataclass
class Selection:
    frames: dict[str, int] = field(default_factory=dict)
    """How many frames each scene that goes in has."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by scene."""
    simulated: bool = False


@dataclass(frozen=True)
class _Candidate:
    name: str
    frames: list[int]
    recording_id: str
    approved: bool
    simulated: bool

    def repeats(self, other: _Candidate) -> bool:
        """Separate stretches of one long take are separate scenes."""
        return max(self.frames[0], other.frames[0]) <= min(self.frames[-1], other.frames[-1])


def select_scenes(
    workspace: Path, *, draft: bool = False, only: Collection[str] | None = None, progress: Progress = silent
) -> Selection:
    """It reads no image. Damaged frames and faces come to light as each scene is written."""
    selection, candidates = Selection(), dict[str, _Candidate]()
    for folder in counted(_named(scene_folders(workspace), only), "Choosing scenes", progress):
        try:
            check_scene_name(folder.name)
            if twin := candidates.get(folded(folder.name)):
                raise PumpireError(f"Windows and macOS would take its name for {twin.name!r}; rename it.")
            with Scene(folder) as scene:
                info, frames = scene.recording.info, frames_to_export(scene, draft)
                candidates[folded(folder.name)] = _Candidate(
                    folder.name, frames, info.recording_id, scene.annotation.approved, info.device.simulated
                )
        except (PumpireError, OSError) as error:
            selection.left_out[folder.name] = explain(error)
    selection.simulated = bool(candidates) and all(each.simulated for each in candidates.values())
    taken: dict[str, list[_Candidate]] = {}
    for each in sorted(candidates.values(), key=lambda each: not each.approved):
        of_recording = taken.setdefault(each.recording_id, [])
        if each.simulated and not selection.simulated:
            selection.left_out[each.name] = (
                "It is simulated, and a release never mixes simulated scenes with real ones."
            )
        elif first := next(filter(each.repeats, of_recording), None):
            selection.left_out[each.name] = f"It is a copy of {first.name}, and would count twice; keep one of the two."
        else:
            of_recording.append(each)
    selection.frames = {
        each.name: len(each.frames) for each in candidates.values() if each.name not in selection.left_out
    }
    return selection


def _named(folders: list[Path], only: Collection[str] | None) -> list[Path]:
    if only is None:
        return folders
    wanted = {folded(Path(name).name): name for name in only}  # a shell completes a name to its path
    if unknown := wanted.keys() - {folded(folder.name) for folder in folders}:
        raise PumpireError(f"The workspace has no scene {wanted[min(unknown)]!r}.")
    return [folder for folder in folders if folded(folder.name) in wanted]


def frames_to_export(scene: Scene, draft: bool) -> list[int]:
    """Raises the reason, if the scene cannot be exported."""
    annotation, info = scene.annotation, scene.recording.info
    if copies := conflict_copies(scene.folder):
        raise PumpireError(f"It has a conflicting copy of its annotation, {copies[0].name}; resolve that first.")
    if not any(pair.readings_m for pair in annotation.pairs):
        raise PumpireError("It has no tape length.")
    if not annotation.approved and not draft:
        raise PumpireError("It changed after it was approved." if annotation.approval else "It is not approved.")
    usable = annotation.usable_frames
    frames = [frame for frame in usable if not covered_stickers(annotation, frame)]
    if len(frames) < FEWEST_FRAMES:
        unmasked = " in which no mask covers a sticker" * (frames != usable)
        raise PumpireError(f"It has {len(frames)} fully labelled frames{unmasked}, and a scene needs {FEWEST_FRAMES}.")
    if info.depth_scale > COARSEST_DEPTH_UNIT_M:
        raise PumpireError(f"Its depth scale of {info.depth_scale:g} cannot be metres per unit; import it again.")
    for frame in frames:
        for sticker, label in annotation.labels[frame].items():
            if label.position and not info.intrinsics.contains(label.position):
                raise PumpireError(f"Its label {sticker} in frame {frame} lies outside the image.")
    return frames
