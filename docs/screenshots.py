"""Takes the manual's screenshots from simulated scenes: `xvfb-run python docs/screenshots.py`."""

import os
import tempfile
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from pumpire_studio import make_demo
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.gui.widgets.theme import apply_theme
from pumpire_studio.gui.workspace.main_window import MainWindow


def _let_it_run(milliseconds: int) -> None:
    QTimer.singleShot(milliseconds, (loop := QEventLoop()).quit)
    loop.exec()


def wait(window: MainWindow) -> None:
    _let_it_run(500)
    while any(task.busy for task in window.findChildren(LatestTask)):
        _let_it_run(100)
    _let_it_run(500)


def photograph(window: MainWindow, name: str) -> None:
    wait(window)
    window.grab().save(str(Path(__file__).parent / "images" / f"{name}.png"))


with tempfile.TemporaryDirectory() as scratch:
    os.environ["XDG_CONFIG_HOME"] = scratch
    app, workspace = QApplication([]), make_demo(Path(scratch, "Demo"))
    apply_theme(app, "dark")
    window = MainWindow(Preferences())
    window.setFixedSize(1366, 768)
    window.show()
    window.workspace.open(workspace / "desk")
    session, page = window.session, window.page
    session.show_frame(session.annotation.chosen[20])
    photograph(window, "window")
    session.show("sheet")
    photograph(window, "sheet")
    page.landmark_commands.measure.trigger()
    wait(window)
    across = page.landmarks.found.pixels[page.landmarks.row, :, 0]
    for share in (0.12, 0.85):
        page.landmarks.pick(int(np.nanargmin(abs(across - share * session.recording.intrinsics.width))))
    photograph(window, "landmarks")
    apply_theme(app, "light")
    window.workspace.select(workspace / "glass pane")
    page.depth_overlay.trigger()
    session.go_to(session.annotation.chosen[44])
    photograph(window, "frame")
    session.apply("Note", lambda old: old.but(notes="Wipe the pane and record it again", look_again=True))
    window.show_page(window.table)
    window.table.table.selectRow(1)
    window.setFixedHeight(window.minimumSizeHint().height())
    photograph(window, "table")
    window.close()
