"""How labels are drawn over photographs. Shape tells the state as well as colour, and the centre stays clear."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from pumpire_studio.core.labels import State
from pumpire_studio.gui.widgets.theme import THEMES

OVER_PHOTO = THEMES["dark"]
SHADE = QColor(0, 0, 0, 175)
_COMPASS = [QPointF(1, 0), QPointF(0, 1), QPointF(-1, 0), QPointF(0, -1)]


def draw_marker(painter: QPainter, centre: QPointF, radius: float, state: State, bold: bool = False) -> None:
    """A square for a person's label, a ring for a confident one, a diamond for a doubt."""
    path, box = QPainterPath(), QRectF(centre - QPointF(radius, radius), centre + QPointF(radius, radius))
    if state == "manual":
        path.addRect(box)
    elif state == "doubtful":
        path.addPolygon(QPolygonF([centre + way * 1.3 * radius for way in _COMPASS]))
        path.closeSubpath()
    else:
        path.addEllipse(box)
    width = 2.0 if bold else 1.2
    painter.strokePath(path, QPen(SHADE, width + 2))
    painter.strokePath(path, QPen(QColor(OVER_PHOTO.of_state(state)), width))


def draw_crosshair(painter: QPainter, centre: QPointF, reach: float, gap: float = 0.0) -> None:
    """A light line in a dark one: one of the two shows on any ground."""
    lines = [QLineF(centre + way * gap, centre + way * reach) for way in _COMPASS]
    for colour, width in ((SHADE, 3), (QColor(255, 255, 255, 240), 1)):
        painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.FlatCap))
        painter.drawLines(lines)


def draw_audit_click(painter: QPainter, centre: QPointF) -> None:
    lines = [QLineF(centre - way, centre + way) for way in (QPointF(4, 4), QPointF(4, -4))]
    for colour, width in ((SHADE, 4), (QColor(OVER_PHOTO.warning), 2)):
        painter.setPen(QPen(colour, width))
        painter.drawLines(lines)


def draw_tag(painter: QPainter, top_left: QPointF, text: str, colour: str = OVER_PHOTO.text) -> QRectF:
    box = QRectF(top_left.x(), top_left.y(), painter.fontMetrics().horizontalAdvance(text) + 12, 20)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(SHADE)
    painter.drawRoundedRect(box, 4, 4)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QColor(colour))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    return box
