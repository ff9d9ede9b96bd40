"""What a person sees while work runs."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, row, tell
from pumpire_studio.gui.widgets.tasks import Task, stop_tasks


class ProgressBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__(textVisible=False, maximum=0)
        self.setFixedHeight(6)

    def report(self, stage: str, done: int, total: int) -> None:
        self.setMaximum(total)
        self.setValue(done)


def progress_text(stage: str, done: int, total: int) -> str:
    return f"{stage}: {done:,} of {total:,}" if total > 1 else f"{stage}…"


class WorkDialog(QDialog):
    """Blocks its window until the task has ended.

    Qt's own progress dialog lets go as soon as it is cancelled, while the work may still be changing a scene's files,
    and it runs the event loop from inside `setValue`.
    """

    def __init__(self, parent: QWidget, title: str, task: Task) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(400)
        self._task = task
        self.stage, self._bar, self._cancel = ElidedLabel(), ProgressBar(), button("Cancel", self.reject)
        self.stage.setText(progress_text(title, 0, 0))
        self.setLayout(column(self.stage, self._bar, row(None, self._cancel), spacing=12, margins=(18, 16)))
        task.progressed.connect(self._report)
        task.ended.connect(self.accept)
        task.ended.connect(self.deleteLater)

    def reject(self) -> None:
        self._task.cancel()
        self._cancel.setEnabled(False)
        self.stage.setText("Stopping…")

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._cancel.isEnabled():
            self.stage.setText(progress_text(stage, done, total))
            self._bar.report(stage, done, total)


def run_with_dialog(
    parent: QWidget, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]
) -> Task:
    """Run `work` behind a progress dialog, then give its result to `done`, or show why it failed."""
    task = Task(work, parent)
    task.succeeded.connect(done)
    task.failed.connect(lambda message: tell(parent, title, message))
    WorkDialog(parent, title, task).open()
    task.start()
    return task


def open_once(dialog: QDialog) -> None:
    """For a dialog that goes, with its tasks, when it is closed."""
    dialog.finished.connect(lambda: stop_tasks(dialog))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
