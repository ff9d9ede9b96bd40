"""The workspace at a glance: search, filter, the scenes and their counts."""

from PySide6.QtWidgets import QComboBox, QFrame, QLayout, QLineEdit

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES
from pumpire_studio.gui.widgets.controls import ElidedLabel, column, plain_label, reach_by_tab, row
from pumpire_studio.gui.workspace.scene_list import SceneList
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.review.overview import tally


class Sidebar(QFrame):
    def __init__(self, workspace: WorkspaceSession, above: QLayout, below: QLayout) -> None:
        super().__init__()
        self._workspace = workspace
        self.setProperty("role", "panel")
        self.setFixedWidth(244)
        self.title, self.counts = ElidedLabel("title"), plain_label(role="muted", wrap=True)
        self.title.setMinimumHeight(28)
        self.scenes = SceneList(workspace)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.kind = QComboBox()
        self.kind.addItem("all", "")
        for word in ("needs work", "approved", "normal", "hard", *ENVIRONMENTS, *SURFACES):
            self.kind.addItem(word, word)
        self.kind.setAccessibleName("Filter")
        reach_by_tab(self.kind)
        parts = (self.title, above, row(self.search, self.kind), self.scenes, self.counts, below)
        self.setLayout(column(*parts, spacing=8, margins=(10, 10)))
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._select_first)
        self.kind.currentIndexChanged.connect(self._search)
        workspace.opened.connect(lambda: self.title.setText(workspace.folder.name if workspace.folder else ""))
        workspace.listing.changed.connect(self._count)

    def _search(self) -> None:
        self._workspace.listing.search(self.search.text(), self.kind.currentData())

    def _select_first(self) -> None:
        if matching := self._workspace.listing.following(None):
            self._workspace.select(matching[0])

    def _count(self) -> None:
        listing = self._workspace.listing
        summaries = filter(None, map(listing.summaries.get, listing.folders))
        self.counts.setText(listing.fault or tally(len(listing.folders), summaries))
