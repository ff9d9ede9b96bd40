"""Exporting a workspace as a release."""

import re
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.files import refuse_existing
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.controls import button, column, plain_label, plain_tip, row, set_role
from pumpire_studio.gui.widgets.file_pickers import pick_folder, show_folder
from pumpire_studio.gui.widgets.tasks import LatestTask, stop_tasks
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.publishing.details import Details, read_details, write_details
from pumpire_studio.publishing.export import Exported, Preview, export_release, preview_release
from pumpire_studio.publishing.licences import COMMON_LICENCES
from pumpire_studio.publishing.versions import REMOVED, Dataset, ReleaseState
from pumpire_studio.scenes.workspace import scene_folders

_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


def _passage(placeholder: str) -> QPlainTextEdit:
    field = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
    field.setMinimumHeight(48)
    return field


class ExportDialog(QDialog):
    exported = Signal(object)
    """The release's Path, as soon as it is whole. The dialog stays open if there are warnings to read."""

    def __init__(self, workspace: Path, preferences: Preferences, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a release")
        self.resize(980, 620)
        self._workspace, self._preferences = workspace, preferences
        self._preview: Preview | None = None
        self._unticked: set[str] = set()
        self._place_key = f"export-into/{workspace.resolve().as_uri()}"
        self._parent_folder = Path(preferences[self._place_key] or workspace.resolve().parent)
        self._make_fields()
        self._lay_out()
        self._remembered = self._recall()
        self._previewing = LatestTask(self)
        self._previewing.succeeded.connect(self._list_scenes)
        self._previewing.failed.connect(self.fault.setText)
        self.draft.toggled.connect(self._look_at_scenes)
        self.version.textChanged.connect(self._propose_destination)
        self.scenes.itemChanged.connect(self._note_tick)
        for line in (self.name, self.authors, self.contact):
            line.textChanged.connect(self._show_plan)
        for passage in (self.description, self.collection, self.citation):
            passage.textChanged.connect(self._show_plan)
        self.licence.currentTextChanged.connect(self._show_plan)
        self._propose_destination()
        self._look_at_scenes()

    def _make_fields(self) -> None:
        self.name, self.version, self.destination = QLineEdit(), QLineEdit(), QLineEdit()
        self.authors = QLineEdit(placeholderText="Names, with semicolons between them")
        self.contact = QLineEdit(placeholderText="Where to report an error, or ask for a removal")
        self.description = _passage("What the dataset is for")
        self.collection = _passage("Where, when and with what it was recorded")
        self.citation = _passage("Such as a BibTeX entry")
        self.licence = QComboBox(editable=True)
        self.licence.addItems(COMMON_LICENCES)
        if field := self.licence.lineEdit():
            field.setPlaceholderText("None: others may not reuse it")
        self.draft = QCheckBox("Draft: also take unapproved scenes that have a length")
        self.coco = QCheckBox("Add COCO keypoints")
        self.scenes = QTreeWidget()
        self.scenes.setRootIsDecorated(False)
        self.scenes.setStyleSheet("QTreeView::item { padding: 3px 5px; }")
        self.scenes.setHeaderLabels(["Scene", "Frames", "Remarks"])
        self.summary, self.version_note = plain_label(wrap=True), plain_label(role="muted")
        self.notices, self.fault = QPlainTextEdit(readOnly=True), plain_label(role="error", wrap=True)
        self.export_button = button("Export", self._export, primary=True)
        self.close_button = button("Cancel", self.reject)

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for title, field in (
            ("&Name", self.name),
            ("&Licence", self.licence),
            ("&Authors", self.authors),
            ("Con&tact", self.contact),
            ("&Description", self.description),
            ("C&ollection", self.collection),
            ("C&itation", self.citation),
        ):
            form.addRow(title, field)
        self.version.setFixedWidth(110)
        self.version.setAccessibleName("Version")
        place = QFormLayout()
        place.addRow("Version", row(self.version, self.version_note, None, spacing=10))
        place.addRow("New folder", row(self.destination, button("Choose…", self._choose_folder)))
        ticks = (button("All", partial(self.tick_only, None)), button("None", partial(self.tick_only, ())))
        card = column(plain_label("The card", "heading"), form)
        scenes = column(row(plain_label("Scenes", "heading"), None, *ticks), self.scenes, self.draft, self.coco)
        halves = row(card, scenes, spacing=22)
        halves.setStretch(0, 1)
        halves.setStretch(1, 1)
        self._options = QWidget()
        self._options.setLayout(column(halves, place, spacing=14))
        self._buttons = row(None, self.close_button, self.export_button)
        parts = (plain_label("Export a release", "title"), self._options, self.summary, self.notices, self.fault)
        self.setLayout(column(*parts, self._buttons, spacing=10, margins=(18, 16)))
        self.notices.hide()
        self.export_button.setDefault(True)

    def _recall(self) -> Details | None:
        """None if the workspace's file cannot be read, and so must not be saved over."""
        try:
            remembered = details = read_details(self._workspace)
        except (PumpireError, OSError) as error:
            self.fault.setText(explain(error))
            remembered, details = None, Details()
        self.name.setText(details.name)
        self.licence.setCurrentText(details.license)
        self.authors.setText("; ".join(details.authors))
        self.contact.setText(details.contact)
        self.description.setPlainText(details.description)
        self.collection.setPlainText(details.collection)
        self.citation.setPlainText(details.citation)
        return remembered

    def _typed(self) -> dict[str, Any]:
        lines = {key: getattr(self, key).text() for key in ("name", "authors", "contact")}
        passages = {key: getattr(self, key).toPlainText() for key in ("description", "collection", "citation")}
        return lines | passages | {"license": self.licence.currentText()}

    def done(self, result: int) -> None:
        """What was typed for the card is kept, even if a scene has to be mended first."""
        stop_tasks(self)
        remembered, self._remembered = self._remembered, None  # if saving fails, closing again lets it go
        try:
            if remembered and (details := remembered.updated(**self._typed())) != remembered:
                write_details(self._workspace, details)
        except (PumpireError, OSError) as error:
            self.fault.setText(f"The card's details are not saved. {explain(error)}")
            return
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
            self._parent_folder, self._preferences[self._place_key] = folder, str(folder)
            self.destination.setModified(False)
            self._propose_destination()

        pick_folder(self, "The folder to put the release in", put_inside, self._parent_folder)

    def _look_at_scenes(self) -> None:
        self._preview = None
        self.summary.setText("Looking at the scenes…")
        self.export_button.setEnabled(False)
        self._previewing.request(partial(preview_release, self._workspace, self.draft.isChecked()))

    def _list_scenes(self, preview: Preview) -> None:
        self._preview = preview
        self.scenes.clear()
        for name, reason in preview.selection.left_out.items():
            item = QTreeWidgetItem([name, "", f"Left out: {reason}"])
            item.setCheckState(0, _UNTICKED)
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            item.setForeground(2, QColor(colours().warning))
            item.setToolTip(2, plain_tip(reason))
            self.scenes.addTopLevelItem(item)
        for name, frames in preview.selection.frames.items():
            item = QTreeWidgetItem([name, str(frames)])
            item.setCheckState(0, _UNTICKED if name in self._unticked else _TICKED)
            self.scenes.addTopLevelItem(item)
        self.scenes.resizeColumnToContents(1)
        self.scenes.setColumnWidth(0, min(self.scenes.sizeHintForColumn(0) + 16, 200))
        self._show_plan()

    def _rows(self) -> dict[str, QTreeWidgetItem]:
        """Those of the scenes that can go in."""
        items = filter(None, map(self.scenes.topLevelItem, range(self.scenes.topLevelItemCount())))
        return {item.text(0): item for item in items if item.text(1)}

    def _note_tick(self, item: QTreeWidgetItem, column: int) -> None:
        if column == 0:
            (self._unticked.discard if item.checkState(0) == _TICKED else self._unticked.add)(item.text(0))
            self._show_plan()

    def tick_only(self, names: Collection[str] | None) -> None:
        """None ticks every scene."""
        self._unticked = set() if names is None else {f.name for f in scene_folders(self._workspace)} - {*names}
        if self._preview:
            self._list_scenes(self._preview)

    def _show_plan(self) -> None:
        if not (preview := self._preview):
            return
        taken = {name: frames for name, frames in preview.selection.frames.items() if name not in self._unticked}
        ready = f"Ready: {counted_noun(len(taken), 'scene')}, {counted_noun(sum(taken.values()), 'frame')}."
        left_out = f" Left out: {count}." if (count := self.scenes.topLevelItemCount() - len(taken)) else ""
        self.summary.setText((ready if taken else "No scene to export yet.") + left_out)
        set_role(self.summary, "" if taken else "warning")
        self.export_button.setEnabled(bool(taken))
        try:
            details = Details().updated(**self._typed())
        except PumpireError:  # half typed; exporting says what is wrong with it
            return
        scenes = {name: state for name, state in preview.states.items() if name in taken}
        self._propose_version(
            preview.datasets.get(details.name, Dataset()), ReleaseState(details=details, scenes=scenes)
        )

    def _propose_version(self, dataset: Dataset, state: ReleaseState) -> None:
        if not self.version.isModified():
            self.version.setText(dataset.propose(state))
        last = dataset.history[-1].version if dataset.history else ""
        changes = dataset.changes_since(last, state)
        for name, item in self._rows().items():
            item.setText(2, changes.get(name, ""))
            item.setToolTip(2, plain_tip(item.text(2)))
        removed = list(changes.values()).count(REMOVED)
        counts = [(len(changes) - removed, "added or changed"), (removed, REMOVED)]
        news = ", ".join(f"{counted_noun(count, 'scene')} {how}" for count, how in counts if count)
        unchanged = "nothing has changed" if dataset.is_repeat(last, state) else "only the card has changed"
        self.version_note.setText(f"Since {last}: {news or unchanged}." if last else "The first of this name.")

    def _export(self) -> None:
        try:
            destination = self._chosen_destination()
            Details().updated(**self._typed())
        except (PumpireError, OSError) as error:
            self.fault.setText(explain(error))
            return
        self.fault.clear()
        ticked = self._rows().keys() - self._unticked
        export = partial(
            export_release,
            self._workspace,
            destination,
            draft=self.draft.isChecked(),
            version=self.version.text(),
            coco=self.coco.isChecked(),
            scenes=None if len(ticked) == len(self._rows()) else ticked,
            **self._typed(),
        )
        run_with_dialog(self, "Exporting", lambda progress: export(progress=progress), self._finish)

    def _chosen_destination(self) -> Path:
        if not (text := self.destination.text().strip()):
            raise PumpireError("Name a new folder for the release.")
        destination = self._parent_folder / Path(text).expanduser()
        refuse_existing(destination)
        return destination

    def _finish(self, outcome: Exported) -> None:
        self._remembered = None
        self.summary.setText(str(outcome))
        set_role(self.summary, "good")
        self.notices.setPlainText("\n".join(outcome.notices))
        self._options.hide()
        self.notices.show()
        self.export_button.hide()
        self._buttons.insertWidget(0, button("Show the folder", partial(show_folder, self, outcome.path)))
        self.close_button.setText("Close")
        self.close_button.setDefault(True)
        self.resize(self.width(), 360)
        if not outcome.notices:
            self.accept()
        self.exported.emit(outcome.path)
