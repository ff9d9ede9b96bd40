"""Long work, off the GUI thread, with progress and cancel."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from pumpire_studio.core.errors import Cancelled, PumpireError, explain
from pumpire_studio.core.progress import Progress

_REPORT_EVERY_S = 0.03
_START_AFTER_MS = 20


class Task(QThread):
    """Runs `work(progress)`. Then, on the GUI thread: `ended`, and one of succeeded, failed and cancelled."""

    progressed = Signal(str, int, int)
    ended = Signal()
    succeeded = Signal(object)
    failed = Signal(str)
    cancelled = Signal()

    def __init__(self, work: Callable[[Progress], Any], parent: QObject) -> None:
        super().__init__(parent)
        self.setStackSize(16 * 2**20)  # as Python's own threads: macOS gives 512 kB, which OpenBLAS overflows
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
        self.ended.emit()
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
    for latest in owner.findChildren(LatestTask):
        latest.cancel()
    tasks = owner.findChildren(Task)
    for task in tasks:
        task.cancel()
    for task in tasks:
        task.wait()


class LatestTask(QObject):
    """Runs one piece of work at a time. A newer request cancels the older, whose result is never delivered."""

    progressed = Signal(str, int, int)
    succeeded = Signal(object)
    failed = Signal(str)
    busy_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: Task | None = None
        self._waiting: Callable[[Progress], Any] | None = None
        self._wanted = False
        # The pause lets the window paint the edit that asked for the work, before the two compete for Python.
        self._starter = QTimer(self, singleShot=True, interval=_START_AFTER_MS)
        self._starter.timeout.connect(self._start_waiting)

    @property
    def busy(self) -> bool:
        return self._wanted or self._waiting is not None

    def request(self, work: Callable[[Progress], Any]) -> None:
        self._abandon()
        self._waiting = work
        self._starter.start()
        self.busy_changed.emit()

    def cancel(self) -> None:
        self._abandon()
        self.busy_changed.emit()

    def _abandon(self) -> None:
        self._waiting, self._wanted = None, False
        if self._running:
            self._running.cancel()

    def _start_waiting(self) -> None:
        if self._waiting and not self._running:
            task = self._running = Task(self._waiting, self)
            self._waiting, self._wanted = None, True
            task.progressed.connect(self.progressed)
            task.succeeded.connect(lambda result: self._end(lambda: self.succeeded.emit(result)))
            task.failed.connect(lambda message: self._end(lambda: self.failed.emit(message)))
            task.cancelled.connect(lambda: self._end(lambda: None))
            task.start()

    def _end(self, deliver: Callable[[], None]) -> None:
        wanted, self._wanted, self._running = self._wanted, False, None
        if wanted:
            deliver()
        self._starter.start()
        self.busy_changed.emit()
