"""Which of a workspace's scenes go into a release, and why the others do not."""

from dataclasses import dataclass, field
from pathlib import Path

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.names import check_scene_name, folded
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.release.format import COARSEST_DEPTH_UNIT_M
from pumpire_studio.scenes.choice import FEWEST_FRAMES
from pumpire_studio.scenes.scene import Scene
from pumpire_studio.scenes.workspace import scene_folders


@dataclass
class Selection:
    frames: dict[str, int] = field(default_factory=dict)
    """How many frames each scene that goes in has."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by scene."""
    simulated: bool = False
    warnings: list[str] = field(default_factory=list)


def select_scenes(workspace: Path, *, draft: bool = False, progress: Progress = silent) -> Selection:
    selection, simulated, taken = Selection(), [], dict[str, str]()
    recordings: dict[str, str] = {}
    for folder in counted(scene_folders(workspace), "Choosing scenes", progress):
        try:
            check_scene_name(folder.name)
            if twin := taken.get(folded(folder.name)):
                raise PumpireError(f"Windows and macOS would take its name for {twin!r}; rename it.")
            with Scene(folder) as scene:
                selection.frames[folder.name] = len(frames_to_export(scene, draft))
                if (first := recordings.setdefault(scene.recording.info.recording_id, folder.name)) != folder.name:
                    selection.warnings.append(f"{folder.name}: It is a copy of {first}, whose frames so count twice.")
                if scene.recording.info.device.simulated:
                    simulated.append(folder.name)
            taken[folded(folder.name)] = folder.name
        except (PumpireError, OSError) as error:
            selection.left_out[folder.name] = explain(error)
    selection.simulated = 0 < len(simulated) == len(selection.frames)
    if not selection.simulated:
        for name in simulated:
            del selection.frames[name]
            selection.left_out[name] = "It is simulated, and a release never mixes simulated scenes with real ones."
    return selection


def frames_to_export(scene: Scene, draft: bool) -> list[int]:
    """Raises the reason, if the scene cannot be exported."""
    annotation, info = scene.annotation, scene.recording.info
    if not any(pair.readings_m for pair in annotation.pairs):
        raise PumpireError("It has no tape length.")
    if not annotation.approved and not draft:
        raise PumpireError("It changed after it was approved." if annotation.approval else "It is not approved.")
    frames = annotation.usable_frames
    if len(frames) < FEWEST_FRAMES:
        raise PumpireError(f"It has {len(frames)} fully labelled frames, and a scene needs {FEWEST_FRAMES}.")
    if info.depth_scale > COARSEST_DEPTH_UNIT_M:
        raise PumpireError(f"Its depth scale of {info.depth_scale:g} cannot be metres per unit; import it again.")
    for frame in frames:
        for sticker, label in annotation.labels[frame].items():
            if label.position and not info.intrinsics.contains(label.position):
                raise PumpireError(f"Its label {sticker} in frame {frame} lies outside the image.")
    return frames
