"""The workspace's scenes, each with its thumbnail, status and split."""

import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.names import folded
from pumpire_studio.gui.widgets.pictures import thumbnail
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.review.overview import SceneSummary, read_summary
from pumpire_studio.scenes.recording import FRAMES_FILE, Recording
from pumpire_studio.scenes.scene import ANNOTATION_FILE

_THUMBNAIL = QSize(68, 42)
_READ_BUDGET_S = 0.025
_STATUS_TINTS = {"approved": "good", "has doubts": "warning", "cannot open": "error", "to review": "accent"}


class SceneRow(QListWidgetItem):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder.name)
        self.folder = folder
        self.summary: SceneSummary | None = None
        self.saved_at: int | None = None
        self.picture: QImage | None = None

    def matches(self, words: list[str], kind: str) -> bool:
        summary = self.summary
        facts = [summary.status, summary.split or "", *summary.tags] if summary else []
        if summary and summary.needs_work:
            facts.append("needs work")
        text = folded(" ".join([self.folder.name, *facts]))
        return all(word in text for word in words) and (not kind or kind in facts)


class SceneList(QListWidget):
    """Names appear at once. The rest is read a few scenes at a time, and thumbnails only for the rows in view."""

    summaries_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[Path, SceneRow] = {}
        self._unread: list[SceneRow] = []
        self._unpictured: dict[Path, SceneRow] = {}
        self._reader = QTimer(self, interval=0)
        self._reader.timeout.connect(self._read_some)
        self.setProperty("role", "flat")
        self.setItemDelegate(_RowPainter(self))
        self.setUniformItemSizes(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Scenes")

    @property
    def is_read(self) -> bool:
        return not self._unread

    def show_folders(self, folders: list[Path]) -> None:
        """What is known of a scene is kept until its annotation changes on disk."""
        if folders != list(self.rows):
            known = {folder: self.rows[folder] for folder in folders if folder in self.rows}
            while self.count():
                self.takeItem(self.count() - 1)
            self.rows = {folder: known.get(folder) or SceneRow(folder) for folder in folders}
            for scene in self.rows.values():
                self.addItem(scene)
        self._unread = [scene for scene in self.rows.values() if scene.saved_at != _saved_at(scene.folder)]
        self._reader.start()

    def summary_of(self, scene: SceneRow) -> SceneSummary:
        if not scene.summary or scene.saved_at != _saved_at(scene.folder):
            scene.saved_at, scene.summary = _saved_at(scene.folder), read_summary(scene.folder)
        return scene.summary

    def want_picture(self, scene: SceneRow) -> None:
        self._unpictured[scene.folder] = scene
        self._reader.start()

    def _read_some(self) -> None:
        deadline = time.monotonic() + _READ_BUDGET_S
        while (self._unpictured or self._unread) and time.monotonic() < deadline:
            if self._unpictured:
                self._read_picture(self._unpictured.pop(next(iter(self._unpictured))))
            else:
                self.summary_of(self._unread.pop(0))
        if not self._unpictured and not self._unread:
            self._reader.stop()
        self.summaries_changed.emit()

    def _read_picture(self, scene: SceneRow) -> None:
        scene.picture = QImage()
        with suppress(PumpireError, OSError), Recording(scene.folder / FRAMES_FILE) as recording:
            scene.picture = thumbnail(recording, 160)


def _saved_at(folder: Path) -> int:
    try:
        return (folder / ANNOTATION_FILE).stat().st_mtime_ns
    except OSError:
        return 0


class _RowPainter(QStyledItemDelegate):
    def __init__(self, scenes: SceneList) -> None:
        super().__init__(scenes)
        self._scenes = scenes

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(120, _THUMBNAIL.height() + 14)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        scene, theme, area = self._scenes.item(index.row()), colours(), option.rect.adjusted(0, 1, 0, -1)
        assert isinstance(scene, SceneRow)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillPath(_rounded(area, 7), QColor(theme.selected))
        frame = QRect(area.left() + 6, area.top() + 6, _THUMBNAIL.width(), _THUMBNAIL.height())
        text = QRect(frame.right() + 10, frame.top() + 1, area.right() - frame.right() - 12, frame.height() // 2)
        lines = [(scene.folder.name, theme.text)]
        if summary := scene.summary:
            tint = getattr(theme, _STATUS_TINTS.get(summary.status, "muted"))
            lines.append((" · ".join(filter(None, [summary.status, summary.split])), tint))
        for line, colour in lines:
            painter.setPen(QColor(colour))
            shortened = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, text.width())
            painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, shortened)
            text.translate(0, text.height() - 2)
            (smaller := painter.font()).setPixelSize(11)
            painter.setFont(smaller)
        painter.setClipPath(_rounded(frame, 4))
        painter.fillRect(frame, QColor(theme.border))
        if scene.picture is None:
            self._scenes.want_picture(scene)
        elif not scene.picture.isNull():
            cover = QRect(
                frame.topLeft(), scene.picture.size().scaled(_THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatioByExpanding)
            )
            cover.moveCenter(frame.center())
            painter.drawImage(cover, scene.picture)
        painter.restore()


def _rounded(area: QRect, radius: float) -> QPainterPath:
    path = QPainterPath()
    path.addRoundedRect(QRectF(area), radius, radius)
    return path
