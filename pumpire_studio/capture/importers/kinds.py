"""What a path that someone wants to import is. The command and the window both ask here."""

from pathlib import Path
from typing import Literal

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
        return "workspace" if scene_folders(path) else "recording"
    except OSError:  # importing it meets the same error, and reports it
        return "recording"
