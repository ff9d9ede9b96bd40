"""The workspace at a glance: search, filter, the scenes and their counts."""

from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QSizePolicy

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES
from pumpire_studio.gui.widgets.controls import ElidedLabel, button, column, plain_label, reach_by_tab, row, tool_button
from pumpire_studio.gui.workspace.commands import WorkspaceCommands
from pumpire_studio.gui.workspace.scene_list import SceneList
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.review.overview import tally

_DEMO = "The demo is disposable: change or delete anything. Keep your own scenes in another workspace."


class Sidebar(QFrame):
    def __init__(self, workspace: WorkspaceSession, commands: WorkspaceCommands, table: QAction) -> None:
        super().__init__()
        self._workspace = workspace
        self.setProperty("role", "panel")
        self.setFixedWidth(232)
        self.hide()
        self.title, self.counts = ElidedLabel("title"), plain_label(role="muted", wrap=True)
        self.title.setMinimumHeight(28)
        self.scenes = SceneList(workspace)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.kind = QComboBox()
        self.kind.addItem("all", "")
        for word in ("needs work", "look again", "approved", "normal", "hard", *ENVIRONMENTS, *SURFACES):
            self.kind.addItem(word, word)
        self.kind.setAccessibleName("Filter")
        reach_by_tab(self.kind)
        self.demo_note, self.leave_demo = QFrame(), button("Leave the demo", commands.leave_demo)
        self.demo_note.setProperty("role", "note")
        self.demo_note.setLayout(column(plain_label(_DEMO, wrap=True), self.leave_demo, margins=(8, 8)))
        buttons = [tool_button(action, with_text=True) for action in commands.main]
        for made in buttons:
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        above, below = row(*buttons[:2]), row(*buttons[2:])
        heading = row(self.title, tool_button(table, with_text=True))
        heading.setStretch(0, 1)
        parts = (heading, above, row(self.search, self.kind), self.scenes, self.demo_note, self.counts, below)
        self.setLayout(column(*parts, spacing=8, margins=(10, 10)))
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._select_first)
        self.kind.currentIndexChanged.connect(self._search)
        workspace.opened.connect(self._start)
        workspace.listing.changed.connect(self._count)

    def start_search(self) -> None:
        self.setVisible(self._workspace.folder is not None)
        self.search.setFocus()

    def _start(self) -> None:
        folder = self._workspace.folder or Path()
        self.title.setText(folder.name)
        self.demo_note.setVisible(self._workspace.is_demo)
        self.search.clear()
        self.kind.setCurrentIndex(0)
        self.show()

    def _search(self) -> None:
        self._workspace.listing.search(self.search.text(), self.kind.currentData())

    def _select_first(self) -> None:
        if matching := self._workspace.listing.following(None):
            self._workspace.select(matching[0])

    def _count(self) -> None:
        listing = self._workspace.listing
        summaries = filter(None, map(listing.summaries.get, listing.folders))
        self.counts.setText(listing.fault or tally(len(listing.folders), summaries))
