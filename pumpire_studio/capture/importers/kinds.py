"""What a path that someone wants to import is. The command and the window both ask here."""

from pathlib import Path
from typing import Literal

from pumpire_studio.capture.importers.folders.image_files import find_images
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.release.reader import is_release
from pumpire_studio.scenes.scene import is_scene
from pumpire_studio.scenes.workspace import scene_folders

SourceKind = Literal["release", "workspace", "scene", "recording"]


def source_kind(path: Path) -> SourceKind:
    """A recording, whether a file or a folder of images, becomes one new scene. The others go into a workspace."""
    try:
        if not path.is_dir():
            return "recording"
        if is_release(path):
            return "release"
        if is_scene(path):
            return "scene"
        return "workspace" if scene_folders(path) and not _holds_images(path) else "recording"
    except OSError:  # importing it meets the same error, and reports it
        return "recording"


def _holds_images(folder: Path) -> bool:
    """People import a folder of images to a scene inside it."""
    try:
        _, depths, _ = find_images(folder)
    except PumpireError:
        return False
    return any(character.isdigit() for character in depths[0].stem)  # frames are numbered, unlike a stray picture
