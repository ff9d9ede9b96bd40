"""The dialog that sets up CoTracker3."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from pumpire_studio.gui.tasks import Task
from pumpire_studio.gui.widgets import button, plain_label, set_role
from pumpire_studio.tracking.cotracker_setup import LICENCE_NOTICE, WEIGHTS_NAME, missing_torch, set_up_cotracker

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
        self.bar = QProgressBar(textVisible=False)
        self.cancel_button = button("Cancel", self.reject)
        self.file_button = button("Accept and choose a file…", self._choose_file)
        self.download_button = button("Accept and download", partial(self._start, None), primary=True)
        self.download_button.setDefault(True)

        buttons = QHBoxLayout()
        buttons.addWidget(self.cancel_button)
        buttons.addStretch()
        buttons.addWidget(self.file_button)
        buttons.addWidget(self.download_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(22, 20, 22, 18)
        layout.setSpacing(10)
        for text, role in (("Set up CoTracker3", "title"), (_PURPOSE, "muted"), ("Licence", "heading")):
            layout.addWidget(plain_label(text, role, wrap=True))
        layout.addWidget(plain_label(LICENCE_NOTICE, wrap=True))
        layout.addStretch()
        layout.addWidget(self.status)
        layout.addWidget(self.bar)
        layout.addLayout(buttons)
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
        picker = QFileDialog(self, f"Choose {WEIGHTS_NAME}", filter="PyTorch weights (*.pth *.pt);;All files (*)")
        picker.setFileMode(QFileDialog.FileMode.ExistingFile)
        picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        picker.fileSelected.connect(lambda name: self._start(Path(name)))
        picker.open()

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
            self.status.setText(f"{stage}: {done} of {total}" if total > 1 else f"{stage}…")
        self.bar.setMaximum(total)
        self.bar.setValue(done)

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
