"""The live pictures and the instruction. For sunlight they are large, black on bright, and the same in every theme."""

import math

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QWidget

from pumpire_studio.capture.camera.guidance import Advice
from pumpire_studio.capture.camera.marks import Mark
from pumpire_studio.gui.widgets.pictures import DEPTH_COLOURS, to_qimage

BLACK, WHITE, YELLOW, GREEN = QColor("black"), QColor("white"), QColor("#ffd400"), QColor("#5df08c")
CENTRED = Qt.AlignmentFlag.AlignCenter
_TONES = {"warning": YELLOW, "step": WHITE, "done": GREEN}
_ARROW_DEG = {"right": 0, "down": 90, "left": 180, "up": 270}
_ARROW = [(-26, -9), (2, -9), (2, -24), (28, 0), (2, 24), (2, 9), (-26, 9)]
_DEPTH_SPAN_M, _DEPTH_TICKS_M = (0.25, 6.0), (0.3, 0.5, 1, 2, 4)
_SCALE_HEIGHT = 26


def use_font(painter: QPainter, pixels: int, bold: bool = True) -> None:
    font = painter.font()
    font.setPixelSize(pixels)
    font.setBold(bold)
    painter.setFont(font)


class Banner(QWidget):
    """One instruction. A warning is yellow and framed, so that it does not rest on colour alone."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(92)
        self.advice: Advice | None = None

    def present(self, advice: Advice | None) -> None:
        if advice != self.advice:
            self.advice = advice
            self.setAccessibleName(str(advice or ""))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, advice = QRectF(self.rect()), self.advice
        with QPainter(self) as painter:
            painter.fillRect(area, _TONES[advice.tone] if advice else BLACK)
            if not advice:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if advice.tone == "warning":
                painter.setPen(QPen(BLACK, 10, Qt.PenStyle.DotLine, Qt.PenCapStyle.FlatCap))
                painter.drawRect(area)
            painter.setPen(BLACK)
            use_font(painter, 17, bold=False)
            painter.drawText(area.adjusted(0, 60, 0, -8), CENTRED, advice.detail)
            use_font(painter, 46)
            words = painter.drawText(area.adjusted(0, 6, 0, -30), CENTRED, advice.text)
            if advice.arrow:
                x = words.left() - 48 if advice.arrow == "left" else words.right() + 48
                place = QTransform().translate(x, words.center().y()).rotate(_ARROW_DEG[advice.arrow])
                painter.setBrush(BLACK)
                painter.drawPolygon(place.map(QPolygonF([QPointF(*corner) for corner in _ARROW])))


class LivePicture(QWidget):
    """The colour image with the stickers marked; or, with no image, a message in its place."""

    def __init__(self, size: QSize) -> None:
        super().__init__()
        self.setMinimumSize(size)
        self.say("")

    def say(self, message: str) -> None:
        self.image: QImage | None = None
        self.marks: dict[str, Mark] = {}
        self.message = message
        self.setAccessibleDescription(message)
        self.update()

    def present(self, color: np.ndarray, marks: dict[str, Mark], frame_width: int) -> None:
        self.say("")
        self.image, self.marks, self._frame_width = to_qimage(color), marks, frame_width

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.fillRect(area, BLACK)
            use_font(painter, 22)
            if not self.image:
                painter.setPen(WHITE)
                painter.drawText(area.adjusted(70, 0, -70, 0), CENTRED | Qt.TextFlag.TextWordWrap, self.message)
                return
            fitted = QRectF(self.image.rect())
            fitted.setSize(fitted.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
            fitted.moveCenter(area.center())
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            painter.drawImage(fitted, self.image)
            scale = fitted.width() / self._frame_width
            tags: list[QRectF] = []
            for name, mark in self.marks.items():
                centre = fitted.topLeft() + (QPointF(*mark.centre) + QPointF(0.5, 0.5)) * scale
                tags.append(self._draw_mark(painter, name, mark, centre, scale * mark.radius_px + 12, tags))

    def _draw_mark(
        self, painter: QPainter, name: str, mark: Mark, centre: QPointF, radius: float, taken: list[QRectF]
    ) -> QRectF:
        colour = WHITE if mark.sensor_m else YELLOW
        for pen in (QPen(BLACK, 9), QPen(colour, 4)):
            painter.setPen(pen)
            painter.drawEllipse(centre, radius, radius)
        text = f"{name}  {mark.sensor_m:.2f} m" if mark.sensor_m else f"{name}  ≈{mark.range_m:.1f} m, no depth"
        tag = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 18, 32)
        tag.moveCenter(centre - QPointF(0, radius + 24))
        tag.moveLeft(min(max(tag.left(), 0), self.width() - tag.width()))
        if tag.top() < 0 or any(tag.intersects(other) for other in taken):
            tag.moveTop(centre.y() + radius + 8)
        painter.fillRect(tag, colour)
        painter.setPen(QPen(BLACK, 2))
        painter.drawRect(tag)
        painter.drawText(tag, CENTRED, text)
        return tag


class DepthView(QWidget):
    """On a fixed scale, so that a colour always means the same distance. Black is no reading."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.setFixedSize(width, width * 9 // 16 + _SCALE_HEIGHT)
        self.setAccessibleName("Depth")
        self.image: QImage | None = None

    def present(self, depth_m: np.ndarray | None) -> None:
        self.image = None if depth_m is None else _depth_picture(depth_m)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        near, far = _DEPTH_SPAN_M
        picture = QRectF(self.rect()).adjusted(0, 0, 0, -_SCALE_HEIGHT)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BLACK)
            if not self.image:
                return
            painter.drawImage(picture, self.image)
            bar = QRectF(0, picture.bottom() + 2, picture.width(), 8)
            painter.drawImage(bar, to_qimage(DEPTH_COLOURS.reshape(1, -1, 3)))
            painter.setPen(WHITE)
            use_font(painter, 12)
            for metres in _DEPTH_TICKS_M:
                x = bar.width() * math.log(metres / near) / math.log(far / near)
                painter.fillRect(QRectF(x - 1, bar.top(), 2, bar.height()), BLACK)
                text = f"{metres:g} m" if metres == _DEPTH_TICKS_M[-1] else f"{metres:g}"
                painter.drawText(QRectF(x - 25, bar.bottom(), 50, 16), CENTRED, text)


def _depth_picture(depth_m: np.ndarray) -> QImage:
    near, far = _DEPTH_SPAN_M
    levels = cv2.convertScaleAbs(np.log(np.maximum(depth_m / near, 1)), alpha=255 / np.log(far / near))
    return to_qimage(cv2.copyTo(cv2.applyColorMap(levels, DEPTH_COLOURS), (depth_m > 0).view(np.uint8)))
