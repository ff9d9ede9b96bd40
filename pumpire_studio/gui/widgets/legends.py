"""Saying what colours and shapes mean."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from pumpire_studio.gui.widgets.markers import OVER_PHOTO, SHADE
from pumpire_studio.gui.widgets.pictures import DEPTH_COLOURS, to_qimage
from pumpire_studio.gui.widgets.theme import colours

_GAP = 11


@dataclass(frozen=True)
class Key:
    """A swatch and its meaning. `tint` names one of the theme's colours."""

    text: str
    tint: str
    width: float = 10
    height: float = 10
    opacity: float = 1
    pattern: Qt.BrushStyle = Qt.BrushStyle.SolidPattern
    glyph: str = ""
    """Stands in place of the swatch."""

    def fill(self, painter: QPainter, area: QRectF) -> None:
        colour = QColor(getattr(colours(), self.tint))
        colour.setAlphaF(self.opacity)
        if self.glyph:
            painter.setPen(colour)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, self.glyph)
        else:
            painter.fillRect(area, QBrush(colour, self.pattern))


class Legend(QWidget):
    """One line. Short of room, it leaves out its last keys."""

    def __init__(self, keys: Sequence[Key], side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__()
        self._keys, self._side = keys, side
        self.setFixedHeight(18)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(f"Legend: {', '.join(key.text for key in keys)}")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            (small := painter.font()).setPixelSize(11)
            painter.setFont(small)
            widths = [key.width + 4 + painter.fontMetrics().horizontalAdvance(key.text) + _GAP for key in self._keys]
            while widths and sum(widths) - _GAP > self.width():
                widths.pop()
            left = self.width() - sum(widths) + _GAP if self._side == Qt.AlignmentFlag.AlignRight else 0
            for key, width in zip(self._keys, widths, strict=False):
                key.fill(painter, QRectF(left, (self.height() - key.height) / 2, key.width, key.height))
                painter.setPen(QColor(colours().muted))
                text = QRectF(left + key.width + 4, 0, width, self.height())
                painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, key.text)
                left += width


def draw_depth_bar(
    painter: QPainter, place: QPointF, near_m: float, far_m: float, remark: str, corner: Qt.Corner
) -> None:
    """The colour bar of `DEPTH_COLOURS`, over a photograph, with its top left or bottom right at `place`."""
    metrics, words = painter.fontMetrics(), (f"{near_m:.2f} m", "", f"{far_m:.2f} m", remark)
    widths = [metrics.horizontalAdvance(word) + 14 * bool(word) for word in words]
    widths[1] = 110
    box = QRectF(0, 0, sum(widths), 22)
    (box.moveTopLeft if corner == Qt.Corner.TopLeftCorner else box.moveBottomRight)(place)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(box, 4, 4)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QColor(OVER_PHOTO.text))
    for index, word in enumerate(words):
        cell = QRectF(box.left() + sum(widths[:index]), box.top(), widths[index], box.height())
        painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, word)
    bar = QRectF(box.left() + widths[0], box.top() + 6, widths[1], box.height() - 12)
    painter.drawImage(bar, to_qimage(DEPTH_COLOURS.reshape(1, -1, 3)))
