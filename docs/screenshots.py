"""Takes the manual's screenshots from simulated scenes: `xvfb-run python docs/screenshots.py`."""

import os
import tempfile
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pumpire_studio import make_demo
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.theme import apply_theme
from pumpire_studio.gui.workspace.main_window import MainWindow


def photograph(window: MainWindow, name: str) -> None:
    QTest.qWait(1000)
    while window.session.assessing.busy:
        QTest.qWait(100)
    window.grab().save(str(Path(__file__).parent / "images" / f"{name}.png"))


with tempfile.TemporaryDirectory() as scratch:
    os.environ["XDG_CONFIG_HOME"] = scratch
    app, workspace = QApplication([]), make_demo(Path(scratch, "Demo"))
    apply_theme(app, "dark")
    window = MainWindow(Preferences())
    window.setFixedSize(1366, 768)
    window.show()
    window.workspace.open(workspace / "desk")
    window.session.show("frame")
    window.session.go_to(window.session.annotation.chosen[20])
    photograph(window, "window")
    window.session.show("sheet")
    photograph(window, "sheet")
    apply_theme(app, "light")
    window.workspace.select(workspace / "glass pane")
    window.session.show("frame")
    window.page.depth_overlay.trigger()
    window.session.go_to(window.session.annotation.chosen[44])
    photograph(window, "frame")
    window.close()
