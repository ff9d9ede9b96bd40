"""The workspace at a glance: search, filter, the scenes and their counts."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLayout, QLineEdit

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES
from pumpire_studio.core.names import folded
from pumpire_studio.gui.widgets.controls import ElidedLabel, column, plain_label, reach_by_tab, row
from pumpire_studio.gui.workspace.scene_list import SceneList, SceneRow
from pumpire_studio.review.overview import SceneSummary, tally


class Sidebar(QFrame):
    scene_chosen = Signal(object)

    def __init__(self, above: QLayout, below: QLayout) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setFixedWidth(244)
        self.title, self.counts, self.scenes = ElidedLabel("title"), plain_label(role="muted", wrap=True), SceneList()
        self.title.setMinimumHeight(28)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.kind = QComboBox()
        self.kind.addItem("all", "")
        for word in ("needs work", "approved", "normal", "hard", *ENVIRONMENTS, *SURFACES):
            self.kind.addItem(word, word)
        self.kind.setAccessibleName("Filter")
        reach_by_tab(self.kind)
        parts = (self.title, above, row(self.search, self.kind), self.scenes, self.counts, below)
        self.setLayout(column(*parts, spacing=8, margins=(10, 10)))
        self.search.textChanged.connect(self._refresh)
        self.search.returnPressed.connect(self._choose_first)
        self.kind.currentIndexChanged.connect(self._refresh)
        self.scenes.summaries_changed.connect(self._refresh)
        self.scenes.itemPressed.connect(lambda scene: self.scene_chosen.emit(scene.folder))

    def shown(self) -> list[SceneRow]:
        return [scene for scene in self.scenes.rows.values() if not scene.isHidden()]

    def select(self, folder: Path | None) -> None:
        self.scenes.setCurrentRow(list(self.scenes.rows).index(folder) if folder in self.scenes.rows else -1)

    def update_summary(self, summary: SceneSummary) -> None:
        if scene := self.scenes.rows.get(summary.folder):
            scene.summary = summary
            self._refresh()

    def following(self, folder: Path | None, way: int = 1) -> list[SceneRow]:
        """The other scenes that are shown, starting beside `folder` and going round."""
        folders = list(self.scenes.rows)[::way]
        start = folders.index(folder) + 1 if folder in folders else 0
        scenes = (self.scenes.rows[other] for other in folders[start:] + folders[:start] if other != folder)
        return [scene for scene in scenes if not scene.isHidden()]

    def _choose_first(self) -> None:
        if shown := self.shown():
            self.scene_chosen.emit(shown[0].folder)

    def _refresh(self) -> None:
        words, kind = folded(self.search.text()).split(), self.kind.currentData()
        scenes = self.scenes.rows.values()
        for scene in scenes:
            if scene.isHidden() == scene.matches(words, kind):
                scene.setHidden(not scene.isHidden())
        self.counts.setText(tally(len(scenes), (scene.summary for scene in scenes if scene.summary)))
        self.scenes.viewport().update()
