"""Running a model over a release."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row, set_role
from pumpire_studio.gui.widgets.file_pickers import pick_file, pick_folder
from pumpire_studio.gui.widgets.tasks import Task
from pumpire_studio.gui.widgets.waiting import ProgressBar, progress_text
from pumpire_studio.scoring.models.catalogue import CATALOGUE, FILL_HOLES
from pumpire_studio.scoring.predict import predict
from pumpire_studio.scoring.writing import Written

_OWN_SETTINGS = ("image estimation", "image completion", "video estimation", "video completion")
_OWN_MODEL = (
    "Your own function, as file.py:function, or a transformers model's id or folder. It is called as f(rgb) for "
    "estimation and f(rgb, depth, K) for completion, and returns depth in metres, or (depth, K)."
)
_MOST_LINES = 2000


class RunDialog(QDialog):
    made = Signal(object)
    """The run's Path, once it is whole."""
    _printed = Signal(str)

    def __init__(self, release: Path, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Run a model")
        self.resize(700, 560)
        self._release, self._preferences = release.resolve(), Preferences()
        self._runs = self._release.with_name(f"{self._release.name}-runs")
        self._task: Task | None = None
        self.model, self.setting = QComboBox(editable=True), QComboBox()
        self.about, self.status = plain_label(role="muted", wrap=True), plain_label(wrap=True)
        self.python = QLineEdit(placeholderText="The same as Pumpire Studio's")
        self.weights, self.folder = QLineEdit(), QLineEdit()
        self.dataset_k = QCheckBox("Score with the dataset's intrinsics, as for a model that predicts none")
        self.sampled = QCheckBox("Keep only what is scored: far smaller, but with no depth maps to look at")
        self.processor = QCheckBox("Use the processor, even if there is a GPU")
        self.output = QPlainTextEdit(readOnly=True, maximumBlockCount=_MOST_LINES)
        self.bar = ProgressBar()
        self.run_button, self.close_button = button("Run", self._start, primary=True), button("Close", self.reject)
        self._lay_out()
        self.model.addItems(list(CATALOGUE))
        self.model.setCurrentText(self._preferences["model"] or FILL_HOLES)
        self.model.currentTextChanged.connect(self._show_model)
        self.setting.currentTextChanged.connect(self._show_setting)
        for changed in (self.weights.textChanged, self.dataset_k.toggled, self.sampled.toggled):
            changed.connect(self._propose_folder)
        self._printed.connect(self._show_line)
        self._show_model()
        self._rest()

    def _lay_out(self) -> None:
        self._options = QWidget()
        form = self._form = QFormLayout(self._options)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        models = row(self.model, button("Choose…", self._choose_file))
        models.setStretch(0, 1)
        form.addRow("Model", models)
        form.addRow("", self.about)
        form.addRow("&Setting", self.setting)
        form.addRow("Python", row(self.python, button("Choose…", self._choose_environment)))
        form.addRow("&Weights", self.weights)
        form.addRow("Run's folder", row(self.folder, button("Choose…", self._choose_folder)))
        for option in (self.dataset_k, self.sampled, self.processor):
            form.addRow("", option)
        for label in (self.about, self.status):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        parts = (plain_label("Run a model", "title"), self._options, self.output, None, self.status, self.bar)
        layout = column(*parts, row(None, self.close_button, self.run_button), spacing=10, margins=(18, 16))
        layout.setStretchFactor(self.output, 100)
        self.setLayout(layout)
        self.output.hide()
        self.run_button.setDefault(True)

    def reject(self) -> None:
        """Work under way is stopped first, so that its thread never outlives the dialog."""
        if self._task:
            self._task.cancel()
            self.close_button.setEnabled(False)
            self.status.setText("Stopping…")
        else:
            super().reject()

    @property
    def _name(self) -> str:
        return self.model.currentText().strip()

    def _show_model(self) -> None:
        entry = CATALOGUE.get(self._name)
        facts = entry and [f"{label}: {entry.facts[label]}" for label in ("Source", "Licence", "Tried with")]
        self.about.setText("\n".join(facts) if facts else _OWN_MODEL)
        settings = [setting.capitalize() for setting in (entry.settings if entry else _OWN_SETTINGS)]
        if settings != [self.setting.itemText(index) for index in range(self.setting.count())]:
            self.setting.clear()
            self.setting.addItems(settings)
        if entry or not self.python.isModified():
            self.python.setText(self._preferences[f"python/{self._name}"] or "")
        self.weights.clear()
        self.weights.setPlaceholderText((entry and entry.weights) or "")
        self._form.setRowVisible(self.weights, bool(entry and entry.weights))
        self._form.setRowVisible(self.processor, self._name != FILL_HOLES and ".py:" not in self._name)
        self._show_setting()

    def _show_setting(self) -> None:
        estimates = self.setting.currentText().endswith("estimation")
        self._form.setRowVisible(self.dataset_k, estimates)
        self.dataset_k.setChecked(estimates and self.dataset_k.isChecked())
        self._propose_folder()

    def _propose_folder(self) -> None:
        """The same choices give the same folder, so that a run which was stopped goes on."""
        if not self.folder.isModified():
            marks = ("dataset-k" * self.dataset_k.isChecked(), "sampled" * self.sampled.isChecked())
            words = (Path(self._name).name, Path(self.weights.text()).stem, self.setting.currentText(), *marks)
            self.folder.setText(str(self._runs / re.sub(r"\W+", "-", " ".join(words).lower()).strip("-")))

    def _choose_file(self) -> None:
        def ask_for_function(file: Path) -> None:
            self.model.setCurrentText(f"{file}:function")
            self.model.setFocus()
            if field := self.model.lineEdit():
                field.cursorWordBackward(True)

        pick_file(self, "The file with your model's function", ask_for_function, "Python files (*.py)")

    def _choose_environment(self) -> None:
        def use(folder: Path) -> None:
            self.python.setText(str(folder))
            self.python.setModified(True)

        pick_folder(self, "The folder of the model's environment", use)

    def _choose_folder(self) -> None:
        def put_inside(folder: Path) -> None:
            self._runs = folder
            self.folder.setModified(False)
            self._propose_folder()

        pick_folder(self, "The folder to put the run in", put_inside, self._runs.parent)

    def _start(self) -> None:
        if not (self._name and (folder := self.folder.text().strip())):
            self._rest("Name a model, and a folder for its run.")
            return
        python, (input, task) = self.python.text().strip(), self.setting.currentText().lower().split()
        self._preferences["model"], self._preferences[f"python/{self._name}"] = self._name, python
        options: dict = {"input": input, "task": task, "sampled": self.sampled.isChecked()}
        options |= {"python": python or None, "weights": self.weights.text().strip() or None}
        options |= {"intrinsics": "dataset" if self.dataset_k.isChecked() else None}
        options |= {"device": "cpu" if self.processor.isChecked() else None, "log": self._printed.emit}
        run = partial(predict, self._release, self._runs / Path(folder).expanduser(), self._name, **options)
        self._task = Task(lambda progress: run(progress=progress), self)
        self._task.progressed.connect(self._show_progress)
        self._task.succeeded.connect(self._succeed)
        self._task.failed.connect(self._rest)
        self._task.cancelled.connect(lambda: self._rest("Stopped. Run goes on from where it was.", "muted"))
        self._options.setEnabled(False)
        self.run_button.setEnabled(False)
        self.close_button.setText("Stop")
        self.output.clear()
        set_role(self.status, "muted")
        self._show_progress("Starting", 0, 0)
        self.bar.show()
        self._task.start()

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        if self.close_button.isEnabled():
            self.status.setText(progress_text(stage, done, total))
        self.bar.report(stage, done, total)

    def _show_line(self, line: str) -> None:
        if line.strip():
            self.output.show()
            self.output.appendPlainText(line.rstrip())

    def _succeed(self, written: Written) -> None:
        self._rest()
        self.made.emit(written.path)
        self.accept()

    def _rest(self, message: str = "", role: str = "error") -> None:
        self._task = None
        self.bar.hide()
        set_role(self.status, role)
        self.status.setText(message)
        self.close_button.setText("Close")
        for control in (self._options, self.run_button, self.close_button):
            control.setEnabled(True)
