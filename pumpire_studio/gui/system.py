"""What to tell someone whose machine cannot show the window. This module must load without Qt."""

import os
import sys
from importlib.resources import files


def library_advice() -> str:
    if sys.platform != "linux":
        return "Reinstall Qt with: python -m pip install --force-reinstall PySide6-Essentials"
    packages = " ".join((files("pumpire_studio.resources") / "debian-packages.txt").read_text(encoding="utf-8").split())
    return f"On Debian or Ubuntu, install what it needs with: sudo apt-get install {packages}"


def startup_advice() -> str:
    if sys.platform != "linux":
        return f"Qt cannot start. {library_advice()}"
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not display:
        return "There is no display for the window. Use a desktop, or try `pumpire-studio demo --headless` and --help."
    return f"Qt cannot open display {display}: it is unreachable, or a system library is missing. {library_advice()}"
