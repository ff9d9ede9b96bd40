"""Choosing between two annotations of one recording."""

from pathlib import Path

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QDialog, QHeaderView, QLabel, QTableWidget, QTableWidgetItem, QWidget

from pumpire_studio.core.camera import Point
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row
from pumpire_studio.gui.widgets.markers import draw_crosshair
from pumpire_studio.gui.widgets.pictures import magnified
from pumpire_studio.review.differences import Difference, LabelDifference, label_differences, other_differences
from pumpire_studio.scenes.merging.conflicts import Conflict, Side, first_conflict, settle
from pumpire_studio.scenes.scene import Scene

_CROP_SIDE = 181
_CROP_RADII = 2.5
_MOST_LABELS = 300
_EXPLANATION = (
    "Ours is this workspace's annotation; theirs came with a merge or from a sync tool. The one that you choose is "
    "used whole, and the other stays in the scene's folder, under merged/."
)


class ConflictDialog(QDialog):
    resolved = Signal(object)
    """The scene's folder, after each choice."""

    def __init__(self, folder: Path, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Resolve")
        self._folder = folder
        self._conflict: Conflict | None = None
        self._labels: dict[int, LabelDifference] = {}
        self.table = QTableWidget(0, 3)
        self.table.setShowGrid(False)
        self.table.setAccessibleName("Differences")
        self.table.setHorizontalHeaderLabels(["Difference", "Ours", "Theirs"])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.verticalHeader().hide()
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.setTabKeyNavigation(False)
        self.table.itemSelectionChanged.connect(self._show_crops)
        self.caption = plain_label(role="muted", wrap=True)
        self.crops = plain_label(role="muted"), plain_label(role="muted")
        for crop in self.crops:
            crop.setFixedHeight(_CROP_SIDE)
        self._pictures = QWidget()
        self._pictures.setLayout(row(self.caption, *self.crops))
        for part in (self.caption, *self.crops):
            part.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
        self.fault = plain_label(role="error", wrap=True)
        self.keep_ours = button("Keep ours", lambda: self._keep("ours"))
        self.keep_theirs = button("Take theirs", lambda: self._keep("theirs"))
        later = button("Decide later", self.reject)
        heading = plain_label(f"“{folder.name}” has two annotations", "title", wrap=True)
        parts = (heading, plain_label(_EXPLANATION, "muted", wrap=True), self.table, self._pictures, self.fault)
        foot = row(later, None, self.keep_ours, self.keep_theirs)
        self.setLayout(column(*parts, foot, spacing=10, margins=(18, 16)))
        later.setDefault(True)
        self.resize(780, 640)
        self._load()

    def _load(self, fault: str = "") -> None:
        try:
            with Scene(self._folder) as scene:
                self._conflict = conflict = first_conflict(scene)
            fault = fault or (conflict.fault if conflict else "It has only one annotation now.")
        except (PumpireError, OSError) as error:
            self._conflict = conflict = None
            fault = explain(error)
        rows: list[Difference] = []
        self._labels = {}
        if conflict and conflict.theirs:
            rows = other_differences(conflict.ours, conflict.theirs)
            labels, rest = label_differences(conflict.ours, conflict.theirs, _MOST_LABELS)
            self._labels = dict(enumerate(labels, len(rows)))
            rows += [each.described() for each in self._labels.values()]
            rows += [Difference(rest, "", "")] if rest else []
            rows = rows or [Difference("None: both say the same", "", "")]
        self.table.setRowCount(0)
        self.table.setRowCount(len(rows))
        for index, difference in enumerate(rows):
            for place, text in enumerate((difference.what, difference.ours, difference.theirs)):
                self.table.setItem(index, place, QTableWidgetItem(text))
        self._pictures.setVisible(bool(self._labels))
        self.table.selectRow(min(self._labels, default=0))
        self.fault.setText(fault)
        self.fault.setVisible(bool(fault))
        self.keep_ours.setEnabled(conflict is not None)
        self.keep_theirs.setEnabled(conflict is not None and conflict.theirs is not None)

    def _show_crops(self) -> None:
        chosen = self._labels.get(self.table.currentRow())
        self.caption.setText(chosen.described().what if chosen else "Select a label to see it in the image.")
        for crop in self.crops:
            crop.clear()
        if chosen and self._conflict:
            half_width = _CROP_RADII * self._conflict.ours.apparent_radius(chosen.frame, chosen.sticker)
            for crop, label in zip(self.crops, (chosen.ours, chosen.theirs), strict=True):
                self._draw(crop, chosen.frame, label.position if label else None, half_width)

    def _draw(self, crop: QLabel, frame: int, position: Point | None, half_width: float) -> None:
        try:
            with Scene(self._folder) as scene:
                if not position or frame not in scene.recording:
                    crop.setText("The frame was dropped" if position else "No position")
                    return
                picture = magnified(scene.recording, frame, position, half_width, _CROP_SIDE)
        except PumpireError, OSError:
            crop.setText("The frame cannot be read")
            return
        with QPainter(picture) as painter:
            draw_crosshair(painter, QPointF(_CROP_SIDE / 2, _CROP_SIDE / 2), _CROP_SIDE / 2, gap=5)
        crop.setPixmap(QPixmap.fromImage(picture))

    def _keep(self, side: Side) -> None:
        assert self._conflict
        try:
            with Scene(self._folder) as scene:
                settle(scene, self._conflict, side)
                more = first_conflict(scene)
        except (PumpireError, OSError) as error:
            self._load(explain(error))
            return
        self.resolved.emit(self._folder)
        if more:
            self._load("There is a further annotation to compare.")
        else:
            self.accept()
