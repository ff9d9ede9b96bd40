"""The workspace's scenes, each with its thumbnail, status and split."""

import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.gui.widgets.pictures import thumbnail
from pumpire_studio.gui.widgets.theme import colours, icon
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.review.overview import SceneSummary
from pumpire_studio.scenes.recording import FRAMES_FILE, Recording

_THUMBNAIL = QSize(68, 42)
_READ_BUDGET_S = 0.025
_STATUS_TINTS = {
    "approved": "good",
    "to review": "accent",
    "has doubts": "warning",
    "has conflict": "error",
    "damaged": "error",
    "cannot open": "error",
}


def status_colour(scene: SceneSummary) -> str:
    return getattr(colours(), _STATUS_TINTS.get(scene.status, "muted"))


class SceneList(QListWidget):
    """Thumbnails are read only for the rows in view, a few at a time."""

    def __init__(self, workspace: WorkspaceSession) -> None:
        super().__init__()
        self._workspace, self.listing = workspace, workspace.listing
        self._pictures: dict[Path, QImage] = {}
        self._unpictured: set[Path] = set()
        self._reader = QTimer(self, singleShot=True, interval=0)
        self._reader.timeout.connect(self._read_pictures)
        self.setProperty("role", "flat")
        self.setItemDelegate(_RowPainter(self))
        self.setUniformItemSizes(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Scenes")
        self.pressed.connect(lambda index: workspace.select(self.listing.folders[index.row()]))
        self.listing.folders_changed.connect(self._fill)
        self.listing.changed.connect(self._filter)
        workspace.scene_selected.connect(self._mark_selected)
        workspace.scene_kept.connect(self._mark_selected)

    def picture(self, folder: Path) -> QImage | None:
        """None until it has been read, which this sets going."""
        if folder not in self._pictures:
            self._unpictured.add(folder)
            self._reader.start()
        return self._pictures.get(folder)

    def _fill(self) -> None:
        folders = self.listing.folders
        self._pictures = {folder: self._pictures[folder] for folder in folders if folder in self._pictures}
        self.clear()
        self.addItems([folder.name for folder in folders])
        self._filter()
        self._mark_selected()

    def _filter(self) -> None:
        for index, folder in enumerate(self.listing.folders):
            if self.isRowHidden(index) == self.listing.matches(folder):
                self.setRowHidden(index, not self.isRowHidden(index))
        self.viewport().update()

    def _mark_selected(self) -> None:
        folders, selected = self.listing.folders, self._workspace.selected
        self.setCurrentRow(folders.index(selected) if selected in folders else -1)

    def _read_pictures(self) -> None:
        deadline = time.monotonic() + _READ_BUDGET_S
        while self._unpictured and time.monotonic() < deadline:
            folder = self._unpictured.pop()
            self._pictures[folder] = QImage()
            with suppress(PumpireError, OSError), Recording(folder / FRAMES_FILE) as recording:
                self._pictures[folder] = thumbnail(recording, 160)
        self._unpictured.clear()  # the next painting asks again for those still in view
        self.viewport().update()


class _RowPainter(QStyledItemDelegate):
    def __init__(self, scenes: SceneList) -> None:
        super().__init__(scenes)
        self._scenes, self._flag = scenes, icon("flag", "warning")

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(120, _THUMBNAIL.height() + 14)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        listing, theme, area = self._scenes.listing, colours(), option.rect.adjusted(0, 1, 0, -1)
        folder = listing.folders[index.row()]
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillPath(_rounded(area, 7), QColor(theme.selected))
        frame = QRect(area.left() + 6, area.top() + 6, _THUMBNAIL.width(), _THUMBNAIL.height())
        text = QRect(frame.right() + 10, frame.top() + 1, area.right() - frame.right() - 12, frame.height() // 2)
        lines = [(folder.name, theme.text)]
        if summary := listing.summaries.get(folder):
            if summary.look_again:
                text.adjust(0, 0, -18, 0)
                self._flag.paint(painter, QRect(area.right() - 20, text.top() + 2, 16, 16))
            lines.append((" · ".join(filter(None, [summary.status, summary.split])), status_colour(summary)))
        for line, colour in lines:
            painter.setPen(QColor(colour))
            shortened = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, text.width())
            painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, shortened)
            text.translate(0, text.height() - 2)
            (smaller := painter.font()).setPixelSize(11)
            painter.setFont(smaller)
        painter.setClipPath(_rounded(frame, 4))
        painter.fillRect(frame, QColor(theme.border))
        if (picture := self._scenes.picture(folder)) and not picture.isNull():
            cover = QRect(
                frame.topLeft(), picture.size().scaled(_THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatioByExpanding)
            )
            cover.moveCenter(frame.center())
            painter.drawImage(cover, picture)
        painter.restore()


def _rounded(area: QRect, radius: float) -> QPainterPath:
    path = QPainterPath()
    path.addRoundedRect(QRectF(area), radius, radius)
    return path
