"""Long work, off the GUI thread, with progress and cancel."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt, QThread, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from pumpire_studio.core.errors import Cancelled, PumpireError, explain
from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.widgets import plain_label, tell

_REPORT_EVERY_S = 0.03


class Task(QThread):
    """Runs `work(progress)`. Exactly one of succeeded, failed and cancelled follows, on the GUI thread."""

    progressed = Signal(str, int, int)
    succeeded = Signal(object)
    failed = Signal(str)
    cancelled = Signal()

    def __init__(self, work: Callable[[Progress], Any], parent: QObject) -> None:
        super().__init__(parent)
        self._work = work
        self._result: Any = None
        self._error: Exception | None = None
        self._reported_at = 0.0
        self.finished.connect(self._conclude)

    def cancel(self) -> None:
        self.requestInterruption()

    def run(self) -> None:
        try:
            self._result = self._work(self._report)
        except Exception as error:
            self._error = error

    def _report(self, stage: str, done: int, total: int) -> None:
        if self.isInterruptionRequested():
            raise Cancelled
        if time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self._reported_at = time.monotonic()
            self.progressed.emit(stage, done, total)

    def _conclude(self) -> None:
        self.wait()
        self.deleteLater()
        if self._error is None:
            self.succeeded.emit(self._result)
        elif isinstance(self._error, PumpireError | OSError):
            self.failed.emit(explain(self._error))
        else:
            self.cancelled.emit()
            if not isinstance(self._error, Cancelled):
                raise self._error  # a bug: the application's hook logs and shows it


def stop_tasks(owner: QObject) -> None:
    """Call before `owner` goes: Qt aborts the process if a running thread is destroyed."""
    tasks = owner.findChildren(Task)
    for task in tasks:
        task.cancel()
    for task in tasks:
        task.wait()


def run_with_dialog(
    parent: QWidget, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]
) -> Task:
    """Run `work` behind a progress dialog, then give its result to `done`, or show why it failed."""
    dialog = QProgressDialog(title, "Cancel", 0, 0, parent)
    dialog.setLabel(plain_label(title))
    dialog.setWindowTitle(title)
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    dialog.setAutoReset(False)
    dialog.setMinimumWidth(380)

    def show_progress(stage: str, steps: int, total: int) -> None:
        dialog.setLabelText(stage)
        dialog.setMaximum(total)
        dialog.setValue(steps)

    task = Task(work, parent)
    task.progressed.connect(show_progress)
    dialog.canceled.connect(task.cancel)
    for ending in (task.succeeded, task.failed, task.cancelled):
        ending.connect(dialog.hide)
    task.destroyed.connect(dialog.deleteLater)
    task.succeeded.connect(done)
    task.failed.connect(lambda message: tell(parent, title, message))
    dialog.show()
    task.start()
    return task
