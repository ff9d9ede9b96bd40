"""The Window and Help menus."""

import platform
from functools import partial
from importlib.metadata import version

from PySide6.QtCore import qVersion
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication, QMenuBar, QWidget

from pumpire_studio.gui.preferences import Preferences, log_path
from pumpire_studio.gui.widgets.controls import tell
from pumpire_studio.gui.widgets.file_pickers import show_folder
from pumpire_studio.gui.widgets.menus import ShortcutSheet, command, toggle
from pumpire_studio.gui.widgets.theme import apply_theme

_STEPS = """\
1. Print the sticker sheet, from Record. Put a red and a blue sticker in a scene, and measure between their centres \
with a tape.

2. Record while you walk nearer, farther and around the stickers. Or import a recording.

3. The stickers are found by themselves. If the window asks, click the centre of each.

4. Type the tape length. Check on the contact sheet that each crosshair is on its sticker's centre, and mask any faces.

5. Press G to approve the scene and open the next.

6. Export makes a release of the approved scenes, and Scores compares models on it.

Every edit is saved at once, and can be undone."""


def add_window_menu(bar: QMenuBar, preferences: Preferences, sidebar: QWidget) -> None:
    def choose_theme(name: str, on: bool) -> None:
        preferences["theme"] = name
        if isinstance(app := QApplication.instance(), QApplication):
            apply_theme(app, name)

    menu = bar.addMenu("Wi&ndow")
    command(menu, "Show or hide the list of scenes", ("Ctrl+B",), lambda: sidebar.setVisible(sidebar.isHidden()))
    menu.addSeparator()
    themes = QActionGroup(menu)
    for name in ("system", "light", "dark"):
        on = preferences["theme"] == name
        themes.addAction(toggle(menu, f"{name.title()} theme", (), on, partial(choose_theme, name)))


def add_help_menu(bar: QMenuBar) -> None:
    menu, window = bar.addMenu("&Help"), bar.window()
    command(menu, "Getting started", (), partial(tell, window, "Getting started", _STEPS))
    command(menu, "Shortcuts", ("?", "F1"), lambda: ShortcutSheet(bar, window).open())
    menu.addSeparator()
    command(menu, "Show the log of faults", (), partial(_show_log, window))
    command(menu, "About Pumpire Studio", (), lambda: tell(window, "About", _about()))


def _show_log(window: QWidget) -> None:
    if log_path().exists():
        show_folder(window, log_path().parent)
    else:
        tell(window, "Log of faults", "The window has logged no fault on this computer.")


def _about() -> str:
    return (
        f"Pumpire Studio {version('pumpire-studio')}\n\n"
        "Builds and scores tape-measured RGB-D benchmarks, after Pumpire (Chen et al., arXiv 2610.12423).\n\n"
        f"Python {platform.python_version()}, Qt {qVersion()}, {platform.system()} {platform.machine()}"
    )
