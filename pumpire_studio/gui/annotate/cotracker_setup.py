"""The dialog that sets up CoTracker3."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from pumpire_studio.gui.widgets.controls import button, column, plain_label, row, set_role
from pumpire_studio.gui.widgets.file_pickers import pick_file
from pumpire_studio.gui.widgets.tasks import Task
from pumpire_studio.gui.widgets.waiting import ProgressBar, progress_text
from pumpire_studio.tracking.cotracker.setup import LICENCE_NOTICE, WEIGHTS_NAME, missing_torch, set_up_cotracker

_PURPOSE = (
    "The neural tracker that the Pumpire paper used. Its weights are a download of about 100 MB; after that it works "
    "offline. Without a GPU it is much slower than the built-in tracker."
)


class CoTrackerSetupDialog(QDialog):
    """Accepted once CoTracker3 is ready to run."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Set up CoTracker3")
        self.resize(600, 290)
        self._task: Task | None = None
        self.status = plain_label(wrap=True)
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.bar = ProgressBar()
        self.cancel_button = button("Cancel", self.reject)
        self.file_button = button("Accept and choose a file…", self._choose_file)
        self.download_button = button("Accept and download", partial(self._start, None), primary=True)
        texts = (("Set up CoTracker3", "title"), (_PURPOSE, "muted"), ("Licence", "heading"), (LICENCE_NOTICE, ""))
        about = (plain_label(text, role, wrap=True) for text, role in texts)
        buttons = row(self.cancel_button, None, self.file_button, self.download_button)
        self.setLayout(column(*about, None, self.status, self.bar, buttons, spacing=10, margins=(22, 18)))
        self.download_button.setDefault(True)
        self._rest(missing_torch() or "")

    def reject(self) -> None:
        """Work under way is stopped first, so that its thread never outlives the dialog."""
        if self._task:
            self._task.cancel()
            self.cancel_button.setEnabled(False)
            self.status.setText("Stopping…")
        else:
            super().reject()

    def _choose_file(self) -> None:
        pick_file(self, f"Choose {WEIGHTS_NAME}", self._start, "PyTorch weights (*.pth *.pt)")

    def _start(self, weights: Path | None) -> None:
        self._task = Task(partial(set_up_cotracker, weights), self)
        self._task.progressed.connect(self._show_progress)
        self._task.succeeded.connect(self._succeed)
        self._task.failed.connect(self._rest)
        self._task.cancelled.connect(self._give_up)
        self.file_button.setEnabled(False)
        self.download_button.setEnabled(False)
        set_role(self.status, "muted")
        self._show_progress("Starting", 0, 0)
        self.bar.show()
        self._task.start()

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        if self.cancel_button.isEnabled():
            self.status.setText(progress_text(stage, done, total))
        self.bar.report(stage, done, total)

    def _succeed(self) -> None:
        self._rest()
        self.accept()

    def _give_up(self) -> None:
        self._rest()
        self.reject()

    def _rest(self, problem: str = "") -> None:
        self._task = None
        self.bar.hide()
        set_role(self.status, "error")
        self.status.setText(problem)
        self.cancel_button.setEnabled(True)
        for action in (self.file_button, self.download_button):
            action.setEnabled(not missing_torch())
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
