"""The map of what a take has covered."""

import math
from itertools import product

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from pumpire_studio.capture.camera.coverage import SECTOR_DEG, CoverageMap
from pumpire_studio.gui.record.viewfinder import BLACK, CENTRED, WHITE, YELLOW, use_font

_COVERED, _GRID = QColor("#0a7d3c"), QColor("#555555")
_SECTORS_ASIDE = 4
_INNER, _BAND = 44, 48


class CoverageView(QWidget):
    """Above, the places that the camera has stood in; below, the parts of the image that the stickers have been in."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(380)
        self.present(CoverageMap())

    def present(self, coverage: CoverageMap) -> None:
        self.coverage = coverage
        self.setAccessibleName(f"Still to do: {', '.join(coverage.lacking) or 'nothing'}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), WHITE)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            use_font(painter, 16)
            painter.translate(self.width() / 2, (self.height() - self.minimumHeight()) / 2 + 6)
            self._draw_viewpoints(painter)
            painter.translate(0, 226)
            self._draw_ninths(painter)

    def _draw_viewpoints(self, painter: QPainter) -> None:
        coverage, apex = self.coverage, QPointF(0, 26)
        painter.drawText(QRectF(-140, 0, 280, 22), CENTRED, "Range and angle")
        painter.setPen(QPen(BLACK, 3))
        painter.drawLine(apex + QPointF(-18, 14), apex + QPointF(18, 14))
        painter.setBrush(BLACK)
        for side in (-18, 18):
            painter.drawEllipse(apex + QPointF(side, 14), 5, 5)
        # The fan is centred on the angles seen, since many a pair cannot be faced squarely.
        sectors = [sector for _, sector in coverage.viewpoints] or [
            math.floor(coverage.here[1]) if coverage.here else 0
        ]
        middle = round((min(sectors) + max(sectors) + 1) / 2 / _SECTORS_ASIDE) * _SECTORS_ASIDE
        painter.setPen(QPen(_GRID, 1.5))
        for band, sector in product(range(3), range(-_SECTORS_ASIDE, _SECTORS_ASIDE)):
            painter.setBrush(_COVERED if (band, sector + middle) in coverage.viewpoints else WHITE)
            painter.drawPath(_cell(band, sector).translated(apex))
        painter.setPen(BLACK)
        for out, word in ((0.4, "near"), (2.2, "far")):
            corner = apex + _place(out, -_SECTORS_ASIDE)
            painter.drawText(QRectF(corner.x() - 66, corner.y() - 20, 60, 22), Qt.AlignmentFlag.AlignRight, word)
        if coverage.here:
            out, aside = coverage.here[0], min(max(coverage.here[1] - middle, -_SECTORS_ASIDE), _SECTORS_ASIDE)
            painter.setPen(QPen(BLACK, 4))
            painter.setBrush(YELLOW)
            painter.drawEllipse(apex + _place(out, aside), 11, 11)

    def _draw_ninths(self, painter: QPainter) -> None:
        painter.setPen(BLACK)
        painter.drawText(QRectF(-140, 0, 280, 22), CENTRED, "Place in the image")
        painter.setPen(QPen(_GRID, 1.5))
        for row, column in product(range(3), repeat=2):
            painter.setBrush(_COVERED if (row, column) in self.coverage.ninths else WHITE)
            painter.drawRect(QRectF(66 * column - 99, 26 + 37 * row, 66, 37))


def _place(band: float, sector: float) -> QPointF:
    angle = math.radians(sector * SECTOR_DEG)
    return QPointF(math.sin(angle), math.cos(angle)) * (_INNER + band * _BAND)


def _cell(band: int, sector: int) -> QPainterPath:
    path = QPainterPath(_place(band, sector))
    for out, aside in ((1, 0), (1, 0.5), (1, 1), (0, 1), (0, 0.5)):
        path.lineTo(_place(band + out, sector + aside))
    path.closeSubpath()
    return path
