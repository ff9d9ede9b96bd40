"""Exporting a workspace as a release."""

import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.files import refuse_existing
from pumpire_studio.core.progress import Progress
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row, set_role
from pumpire_studio.gui.widgets.file_pickers import pick_folder
from pumpire_studio.gui.widgets.tasks import LatestTask, stop_tasks
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.publishing.export import DEFAULT_NAME, DEFAULT_VERSION, Exported, export_release
from pumpire_studio.publishing.licences import COMMON_LICENCES
from pumpire_studio.publishing.selection import Selection, select_scenes


class ExportDialog(QDialog):
    exported = Signal(object)
    """The release's Path, as soon as it is whole. The dialog stays open if there are warnings to read."""

    def __init__(self, workspace: Path, preferences: Preferences, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a release")
        self.resize(620, 440)
        self._workspace, self._preferences = workspace, preferences
        # By workspace, since another dataset's licence must never be assumed for this one.
        self._memory_key = f"export/{workspace.resolve().as_uri()}"
        name, version, licence = self._preferences[self._memory_key] or (DEFAULT_NAME, DEFAULT_VERSION, "")
        self.name, self.version, self.destination = QLineEdit(name), QLineEdit(version), QLineEdit()
        self.licence = QComboBox(editable=True, placeholderText="None chosen")
        self.licence.addItems(COMMON_LICENCES)
        self.licence.setCurrentText(licence)
        if field := self.licence.lineEdit():
            field.setPlaceholderText("None: others may not reuse it")
        self.draft = QCheckBox("Draft: also take unapproved scenes that have a length")
        self.coco = QCheckBox("Add COCO keypoints")
        self.summary, self.details = plain_label(wrap=True), QPlainTextEdit(readOnly=True)
        self.fault = plain_label(role="error", wrap=True)
        self.export_button, self.close_button = (
            button("Export", self._export, primary=True),
            button("Cancel", self.reject),
        )
        self._lay_out()
        self._parent_folder = workspace.resolve().parent
        self._selecting = LatestTask(self)
        self._selecting.succeeded.connect(self._show_selection)
        self._selecting.failed.connect(self.fault.setText)
        self.draft.toggled.connect(self._select)
        self.version.textChanged.connect(self._propose_destination)
        self._propose_destination()
        self._select()

    def _lay_out(self) -> None:
        self._options, browse = QWidget(), button("Choose…", self._choose_folder)
        form = QFormLayout(self._options)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("&Name", self.name)
        form.addRow("&Version", self.version)
        form.addRow("&Licence", self.licence)
        form.addRow("New folder", row(self.destination, browse))
        form.addRow("", self.draft)
        form.addRow("", self.coco)
        buttons = row(None, self.close_button, self.export_button)
        parts = (plain_label("Export a release", "title"), self._options, self.summary, self.details, self.fault)
        self.setLayout(column(*parts, buttons, spacing=10, margins=(18, 16)))
        self.export_button.setDefault(True)

    def done(self, result: int) -> None:
        stop_tasks(self)
        super().done(result)

    def _propose_destination(self) -> None:
        if self.destination.isModified():
            return
        stem = re.sub(r"[^\w.-]+", "-", f"{self._workspace.resolve().name}-{self.version.text()}").strip(".-")
        folder, copy = self._parent_folder / stem, 1
        while folder.exists():
            copy += 1
            folder = self._parent_folder / f"{stem}-{copy}"
        self.destination.setText(str(folder))

    def _choose_folder(self) -> None:
        def put_inside(folder: Path) -> None:
            self._parent_folder = folder
            self.destination.setModified(False)
            self._propose_destination()

        pick_folder(self, "The folder to put the release in", put_inside, self._parent_folder)

    def _select(self) -> None:
        workspace, draft = self._workspace, self.draft.isChecked()
        self.summary.setText("Looking at the scenes…")
        self._selecting.request(lambda progress: select_scenes(workspace, draft=draft, progress=progress))

    def _show_selection(self, selection: Selection) -> None:
        scenes, frames = counted_noun(len(selection.frames), "scene"), sum(selection.frames.values())
        taken = f"Ready: {scenes}, {counted_noun(frames, 'frame')}." if frames else "No scene can be exported yet."
        self.summary.setText(taken + (f" Left out: {len(selection.left_out)}." if selection.left_out else ""))
        set_role(self.summary, "" if frames else "warning")
        left_out = [f"Left out {scene}: {reason}" for scene, reason in selection.left_out.items()]
        self.details.setPlainText(
            "\n".join(left_out + [f"{scene}: {n} frames" for scene, n in selection.frames.items()])
        )
        self.export_button.setEnabled(bool(frames))

    def _export(self) -> None:
        try:
            destination = self._chosen_destination()
        except (PumpireError, OSError) as error:
            self.fault.setText(explain(error))
            return
        self.fault.clear()
        name, version, licence = self.name.text(), self.version.text(), self.licence.currentText()
        self._preferences[self._memory_key] = [name, version, licence]
        export = partial(export_release, self._workspace, destination, name=name, version=version, license=licence)
        draft, coco = self.draft.isChecked(), self.coco.isChecked()

        def work(progress: Progress) -> Exported:
            return export(draft=draft, coco=coco, progress=progress)

        run_with_dialog(self, "Exporting", work, self._finish)

    def _chosen_destination(self) -> Path:
        if not (text := self.destination.text().strip()):
            raise PumpireError("Name a new folder for the release.")
        destination = self._parent_folder / Path(text).expanduser()
        refuse_existing(destination)
        return destination

    def _finish(self, outcome: Exported) -> None:
        self._selecting.cancel()
        self.summary.setText(str(outcome))
        set_role(self.summary, "good")
        self.details.setPlainText("\n".join(outcome.notices))
        self._options.setEnabled(False)
        self.export_button.hide()
        self.close_button.setText("Close")
        self.close_button.setDefault(True)
        if not outcome.notices:
            self.accept()
        self.exported.emit(outcome.path)
