"""A workspace: a folder with one subfolder per scene."""

from pathlib import Path

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.names import natural_order
from pumpire_studio.scenes.scene import is_scene

_SYSTEM_FOLDERS = ("lost+found", "System Volume Information", "$RECYCLE.BIN")


def scene_folders(workspace: Path) -> list[Path]:
    """Every scene's folder, in natural order. One that is damaged, or cannot be looked into, is among them."""
    if not workspace.is_dir():
        raise PumpireError(f"There is no workspace at {workspace}.")
    if is_scene(workspace):
        raise PumpireError(f"{workspace} is one scene; its workspace is the folder above it.")
    folders = [folder for folder in workspace.iterdir() if _may_be_a_scene(folder)]
    return sorted(folders, key=lambda folder: (natural_order(folder.name), folder.name))


def _may_be_a_scene(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _SYSTEM_FOLDERS:
        return False
    try:
        return any(folder.iterdir()) and is_scene(folder)
    except NotADirectoryError:
        return False
    except OSError:  # not ours to read, or a link to a drive that is unplugged
        return True
