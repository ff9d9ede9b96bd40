"""Renaming a scene, and freeing the disk that it no longer needs."""

from collections.abc import Sequence
from pathlib import Path

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import patiently, staged_file
from pumpire_studio.core.names import check_scene_name, folded
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.scenes.checksums import CHECKSUMS_FILE
from pumpire_studio.scenes.choice import choose_frames
from pumpire_studio.scenes.recording import Recording, check_room, write_recording
from pumpire_studio.scenes.scene import (
    Scene,
    check_new_scene,
    conflict_copies,
    locked,
    trimmed_frames,
    write_annotation,
)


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
    """Delete an approved scene's other frames for good, and return the bytes freed. Labels and caches are kept."""
    with Scene(folder) as scene, locked(scene.folder):  # so that nobody can choose a frame that is about to go
        scene.reload()
        recording, annotation = scene.recording, scene.annotation
        check_droppable(scene)
        if recording.capacity == len(annotation.chosen):
            return 0
        size = recording.path.stat().st_size
        _keep_only(recording, annotation, annotation.chosen, progress)
        return size - recording.path.stat().st_size


def check_droppable(scene: Scene) -> None:
    if not scene.annotation.approved:
        raise PumpireError(f"{scene.name} is not approved, and may still need its other frames.")
    if conflict_copies(scene.folder):
        raise PumpireError(f"{scene.name} has a second annotation, which may need its other frames; resolve it first.")


def drop_damaged_frames(folder: Path, progress: Progress = silent) -> list[int]:
    """Delete the frames that fail their checksums, for a scene with no copy to restore. Others are chosen for them."""
    with Scene(folder) as scene, locked(scene.folder):
        scene.reload()
        recording, annotation = scene.recording, scene.annotation
        if damaged := recording.damaged(recording.numbers, progress, annotation.located_frames):
            if not (sound := sorted(set(recording.numbers) - set(damaged))):
                raise PumpireError(f"Every frame of {scene.name} is damaged; restore it from a copy.")
            if not set(damaged).isdisjoint(annotation.chosen):  # first, so that a kill leaves a scene that opens
                write_annotation(scene.folder, annotation.but(chosen=choose_frames(annotation, sound)))
            _keep_only(recording, annotation, sound, progress)
        return damaged


def _keep_only(recording: Recording, annotation: Annotation, numbers: Sequence[int], progress: Progress) -> None:
    folder = recording.path.parent
    check_room(folder, recording.info.size, len(numbers))  # they are copied before any goes
    still_trimmed = sum(annotation.trims_off(number) for number in numbers)
    info = recording.info.but(dropped_by_trim=trimmed_frames(recording, annotation) - still_trimmed)
    with staged_file(recording.path) as aside:
        write_recording(aside, info, map(recording.original, counted(numbers, "Keeping the frames", progress)))
        recording.close()
    (folder / CHECKSUMS_FILE).unlink(missing_ok=True)  # the new file holds its own
