"""The faces and masks of one frame, and how they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.masks import Box, Region
from pumpire_studio.gui.widgets.markers import OVER_PHOTO, SHADE, draw_tag
from pumpire_studio.gui.widgets.viewport import Viewport
from pumpire_studio.privacy.masking import dismissal_of, is_masked

MarkKind = Literal["face", "unsure", "mask", "dismissed"]
TINTS: dict[MarkKind, str] = {"face": "warning", "unsure": "warning", "mask": "accent", "dismissed": "muted"}
_VEIL = QColor(128, 128, 128, 150)  # one can still see that the right thing is under it
_SMALLEST_SIDE = 7


@dataclass(frozen=True)
class Mark:
    kind: MarkKind
    box: Box
    title: str
    region: Region | None = None
    """The mask or the dismissal. A face that needs an answer has none."""

    @property
    def is_mask(self) -> bool:
        return self.kind in ("unsure", "mask")

    @property
    def needs_answer(self) -> bool:
        return self.kind in ("face", "unsure")


def marks_in(annotation: Annotation, frame: int, faces: Sequence[Box]) -> list[Mark]:
    """The most pressing first."""
    marks = [
        Mark("unsure", box, f"Mask {number}, unsure", mask)
        if frame in mask.unsure
        else Mark("mask", box, f"Mask {number}", mask)
        for number, mask in enumerate(annotation.masks, 1)
        if (box := mask.box(frame))
    ]
    for face in faces:
        if not is_masked(annotation, frame, face):
            dismissal = dismissal_of(annotation, frame, face)
            marks.append(Mark("dismissed", face, "Dismissed", dismissal) if dismissal else Mark("face", face, "Face"))
    return sorted(marks, key=lambda mark: list(TINTS).index(mark.kind))


def on_screen(box: Sequence[float], view: Viewport) -> QRectF:
    return QRectF(view.to_screen((box[0] - 0.5, box[1] - 0.5)), view.to_screen((box[2] - 0.5, box[3] - 0.5)))


def draw_mark(painter: QPainter, view: Viewport, mark: Mark, current: bool = False, titled: bool = True) -> None:
    area, colour = on_screen(mark.box, view), getattr(OVER_PHOTO, TINTS[mark.kind])
    spare = max(_SMALLEST_SIDE - min(area.width(), area.height()), 0) / 2
    area.adjust(-spare, -spare, spare, spare)
    if mark.is_mask:
        painter.fillRect(area, _VEIL)
    width = 2.5 if current else 1.5 if titled else 1
    style = Qt.PenStyle.SolidLine if mark.kind in ("face", "mask") else Qt.PenStyle.DashLine
    for pen in (QPen(SHADE, width + 1.5), QPen(QColor(colour), width, style)):
        painter.setPen(pen)
        painter.drawRect(area)
    if titled:
        corner = area.topLeft() - QPointF(0, 23)
        draw_tag(
            painter, corner if corner.y() >= view.area.top() else area.bottomLeft() + QPointF(0, 3), mark.title, colour
        )
