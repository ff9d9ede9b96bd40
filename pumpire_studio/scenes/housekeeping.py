"""Renaming a scene, and freeing the disk that it no longer needs."""

from pathlib import Path

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import patiently, staged_file
from pumpire_studio.core.names import check_scene_name, folded
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.scenes.recording import check_room, write_recording
from pumpire_studio.scenes.scene import Scene, check_new_scene, trimmed_frames


def check_rename(folder: Path, name: str) -> Path:
    renamed = folder.with_name(check_scene_name(name.strip()))
    if folded(renamed.name) != folded(folder.name):
        check_new_scene(renamed)
    return renamed


def rename_scene(folder: Path, name: str) -> Path:
    """The scene must be closed: Windows cannot rename a folder with an open file."""
    renamed = check_rename(folder, name)
    return patiently(lambda: folder.rename(renamed))


def drop_unchosen_frames(folder: Path, progress: Progress = silent) -> int:
    """Delete an approved scene's other frames for good, and return the bytes freed. Labels are kept."""
    with Scene(folder) as scene:
        recording = scene.recording
        size = recording.path.stat().st_size

        def rewrite(annotation: Annotation) -> Annotation:
            if not annotation.approved:
                raise PumpireError(f"{scene.name} is not approved, and may still need its other frames.")
            check_room(scene.folder, recording.info.size, len(annotation.chosen))  # they are copied before any goes
            frames = map(recording.original, counted(annotation.chosen, "Keeping the chosen frames", progress))
            with staged_file(recording.path) as aside:
                write_recording(
                    aside, recording.info.but(dropped_by_trim=trimmed_frames(recording, annotation)), frames
                )
                recording.close()
            return annotation

        scene.update(rewrite)  # under its lock, nobody can choose a frame that is about to go
        return size - recording.path.stat().st_size
