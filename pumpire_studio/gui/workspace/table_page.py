"""Every scene that the search lets through, in a table, and what can be done to many of them at once."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton, QTableView, QWidget

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, plain_label, row
from pumpire_studio.gui.widgets.menus import toggle
from pumpire_studio.gui.workspace.scene_files import SceneFiles
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.gui.workspace.table_model import COLUMNS, SceneTableModel
from pumpire_studio.review.overview import SceneSummary, format_size


class TablePage(QWidget):
    export_wanted = Signal(list)
    """The names of the scenes."""

    def __init__(self, workspace: WorkspaceSession, files: SceneFiles) -> None:
        super().__init__()
        self._workspace, self._files = workspace, files
        self.model, self.table, self.totals = SceneTableModel(self), QTableView(), ElidedLabel("muted")
        self.table.setModel(self.model)
        self.table.setProperty("role", "flat")
        self.table.setAccessibleName("Table of scenes")
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setAlternatingRowColors(True)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setHighlightSections(False)
        self.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.table.setSortingEnabled(True)
        for index, each in enumerate(COLUMNS):
            self.table.setColumnWidth(index, each.width)
        self.tag, self.tags = QPushButton("Tag"), QMenu(self)
        self.tag.setMenu(self.tags)
        self.free = button("Free disk…", lambda: files.ask_to_drop(self._folders()))
        self.export = button("Export…", lambda: self.export_wanted.emit([folder.name for folder in self._folders()]))
        header = row(plain_label("Scenes", "title"), self.totals, self.tag, self.free, self.export, margins=(12, 8))
        header.setSpacing(8)
        header.setStretch(1, 1)
        self.setLayout(column(header, self.table, spacing=0))
        self.setFocusProxy(self.table)
        self.tags.aboutToShow.connect(self._list_tags)
        self.table.doubleClicked.connect(self._open_current)
        self.table.selectionModel().selectionChanged.connect(self._sum_up)
        workspace.listing.changed.connect(self._refresh)

    def selected(self) -> list[SceneSummary]:
        spans = self.table.selectionModel().selection()
        rows = {row for span in spans.toList() if span.isValid() for row in range(span.top(), span.bottom() + 1)}
        return [self.model.scenes[row] for row in sorted(rows)]

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open_current()

    def _open_current(self) -> None:
        if (index := self.table.currentIndex()).isValid():
            self._workspace.select(self.model.scenes[index.row()].folder)

    def _folders(self) -> list[Path]:
        return [scene.folder for scene in self.selected()]

    def _refresh(self) -> None:
        if self.isVisible():
            listing = self._workspace.listing
            self.model.show([listing.summaries[f] for f in listing.following(None) if f in listing.summaries])
            self._sum_up()

    def _sum_up(self) -> None:
        selected = self.selected()
        scenes = selected or self.model.scenes
        count = f"{len(selected):,} of {len(self.model.scenes):,} selected" if selected else f"{len(scenes):,} listed"
        size = format_size(sum(scene.disk_bytes for scene in scenes))
        advice = "" if selected else "select some to tag them, free their disk or export them"
        self.totals.setText(" · ".join(filter(None, [count, size, advice])))
        for made in (self.tag, self.free, self.export):
            made.setEnabled(bool(selected))

    def _list_tags(self) -> None:
        """A tag is ticked if every selected scene has it."""
        self.tags.clear()
        scenes = self.selected()
        for words in (ENVIRONMENTS, SURFACES):
            for word in words:
                held = all(word in scene.tags for scene in scenes)
                toggle(self.tags, word, (), held, partial(self._files.tag, self._folders(), word))
            self.tags.addSeparator()
