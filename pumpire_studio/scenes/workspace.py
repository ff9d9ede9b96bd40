"""A workspace: a folder with one subfolder per scene."""

from pathlib import Path

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.names import natural_order
from pumpire_studio.scenes.scene import is_scene


def scene_folders(workspace: Path) -> list[Path]:
    """Every scene's folder, damaged or not, in natural order."""
    if not workspace.is_dir():
        raise PumpireError(f"There is no workspace at {workspace}.")
    if is_scene(workspace):
        raise PumpireError(f"{workspace} is one scene; its workspace is the folder above it.")
    folders = [folder for folder in workspace.iterdir() if not folder.name.startswith(".") and is_scene(folder)]
    return sorted(folders, key=lambda folder: (natural_order(folder.name), folder.name))
