"""Starting the window, and standing between a failure and the person's work."""

import gc
import logging
import os
import signal
import sys
from importlib import import_module
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QMessageBox

from pumpire_studio.core.progress import Progress, counted
from pumpire_studio.gui.preferences import Preferences, log_path
from pumpire_studio.gui.system import startup_advice
from pumpire_studio.gui.widgets.controls import tell
from pumpire_studio.gui.widgets.tasks import Task
from pumpire_studio.gui.widgets.theme import apply_theme
from pumpire_studio.gui.workspace.main_window import MainWindow

_SWITCH_INTERVAL_S = 0.0002
LOADED_AHEAD = (
    "capture.importers.importing",
    "capture.camera.recorder",
    "publishing.reopening",
    "publishing.export",
    "scoring.reports.output",
)


def run_window(workspace: Path | None = None, demo: bool = False) -> int:
    """With `demo`, `workspace` is where the demo's scenes go."""
    app, preferences = _start_qt(), Preferences()
    apply_theme(app, preferences["theme"])
    window = MainWindow(preferences)
    sys.excepthook = FaultReporter(window)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every edit is saved already, so Ctrl+C may end it at once
    window.show()
    prevent_stalls(window)
    if demo:
        window.commands.demo(workspace)
    elif workspace:
        window.commands.open_workspace(workspace)
    elif (last := preferences["workspace"]) and Path(last).is_dir():
        window.commands.open_workspace(Path(last))
    return app.exec()


def prevent_stalls(window: MainWindow) -> None:
    """Load the dialogs' libraries in the background. A full garbage collection would walk all of them each time."""

    def load(progress: Progress) -> None:
        for module in counted(LOADED_AHEAD, "Loading", progress):
            import_module(f"pumpire_studio.{module}")
        gc.freeze()

    # Painting takes Python's lock hundreds of times, and by default waits up to 5 ms for each while a task runs.
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    gc.freeze()
    Task(load, window).start()


def _start_qt() -> QApplication:
    def advise_instead_of_aborting(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(startup_advice(), file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(advise_instead_of_aborting)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    app.setApplicationName("Pumpire Studio")
    return app


class FaultReporter:
    """Logs an unexpected exception, makes sure that the work is saved, and says so."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._box: QMessageBox | None = None
        self.log_path = log_path()

    def __call__(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        session = self._window.session
        if session.is_open and session.editor.has_unsaved:
            session.sync()
        saved = session.save_fault or "Your work is saved."
        if not self._box:  # a fault in painting repeats, and must not bury the window in messages
            message = (
                f"Pumpire Studio met a fault of its own: {kind.__name__}: {error}\n\n{saved}\n\nLog: {self.log_path}"
            )
            self._box = tell(self._window, "Unexpected fault", message)
            self._box.finished.connect(lambda: setattr(self, "_box", None))
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        log = RotatingFileHandler(self.log_path, maxBytes=2**20, backupCount=1, encoding="utf-8")
        log.setFormatter(logging.Formatter("%(asctime)s"))
        log.handle(logging.makeLogRecord({"exc_info": (kind, error, trace)}))
        log.close()
