"""Which part of an image a widget shows."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter

from pumpire_studio.core.camera import Point


@dataclass(frozen=True)
class Viewport:
    """`centre`, in image coordinates, appears at the middle of `area`, with `scale` screen units to a pixel."""

    area: QRectF
    centre: Point
    scale: float

    def to_screen(self, point: Point) -> QPointF:
        return self.area.center() + QPointF(point[0] - self.centre[0], point[1] - self.centre[1]) * self.scale

    def to_image(self, position: QPointF) -> Point:
        offset = (position - self.area.center()) / self.scale
        return self.centre[0] + offset.x(), self.centre[1] + offset.y()

    def draw(self, painter: QPainter, image: QImage) -> None:
        painter.save()
        painter.setClipRect(self.area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        # Qt counts from the first pixel's corner, and we from its centre.
        painter.translate(self.to_screen((-0.5, -0.5)))
        painter.scale(self.scale, self.scale)
        painter.drawImage(QPointF(0, 0), image)
        painter.restore()


def square_view(area: QRectF, centre: Point, half_width: float) -> Viewport:
    return Viewport(area, centre, area.width() / (2 * half_width))
