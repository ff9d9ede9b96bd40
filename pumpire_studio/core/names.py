"""Names that become folders, and so must be safe on every system."""

import re
import unicodedata

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_NAME_LENGTH

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def check_scene_name(name: str) -> str:
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise PumpireError(f"A scene's name needs 1 to {MAX_NAME_LENGTH} characters.")
    if forbidden := _FORBIDDEN.search(name):
        raise PumpireError(f"The scene name {name!r} holds {forbidden[0]!r}, which Windows forbids in a folder name.")
    if name != name.strip(" ."):
        raise PumpireError(f"The scene name {name!r} may not start or end with a dot or a space.")
    if _WINDOWS_DEVICE.fullmatch(name):
        raise PumpireError(f"The scene name {name!r} is reserved on Windows; choose another.")
    return name


def folded(name: str) -> str:
    """Names that are equal once folded share one folder on Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def natural_order(name: str) -> list[int | str]:
    """Sorts `scene 2` before `scene 10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", folded(name)))]
