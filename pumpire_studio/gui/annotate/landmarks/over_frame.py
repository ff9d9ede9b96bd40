"""Landmarks drawn over the frame, and the tool that measures between two of them."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from pumpire_studio.core.camera import Point
from pumpire_studio.gui.annotate.landmarks.state import SceneLandmarks
from pumpire_studio.gui.annotate.tool import Tool
from pumpire_studio.gui.widgets.legends import draw_depth_bar
from pumpire_studio.gui.widgets.markers import OVER_PHOTO, SHADE, draw_tag
from pumpire_studio.gui.widgets.pictures import DEPTH_COLOURS
from pumpire_studio.gui.widgets.viewport import Viewport

_REACH = 18
_SHADES = 16


def draw_landmarks(landmarks: SceneLandmarks, painter: QPainter, view: Viewport) -> None:
    """Each is coloured by its depth, on a scale that holds for the whole scene."""
    found, row = landmarks.found, landmarks.row
    if not found or row is None:
        draw_tag(painter, QPointF(10, 10), "Only chosen frames have landmarks." if found else landmarks.summary)
        return
    near, far = landmarks.depth_span
    seen = np.isfinite(found.depths[row])
    places = (found.pixels[row, seen] - view.centre) * view.scale + view.area.center().toTuple()
    shades = np.interp(found.depths[row, seen], (near, far), (0, _SHADES - 1)).round()
    dots = [(SHADE, 7, places)] + [
        (QColor(*DEPTH_COLOURS[shade * 255 // (_SHADES - 1), 0].tolist()), 4.5, places[shades == shade])
        for shade in range(_SHADES)
    ]
    for colour, size, spots in dots:
        painter.setPen(QPen(colour, size, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints([QPointF(x, y) for x, y in spots.tolist()])
    draw_depth_bar(painter, QPointF(10, 10), near, far, f"{len(places):,} landmarks", Qt.Corner.TopLeftCorner)


class MeasuringTool(Tool):
    """The two ends may be picked in different frames, or from above."""

    def __init__(self, landmarks: SceneLandmarks) -> None:
        self._landmarks = landmarks
        self._hovered: int | None = None
        landmarks.changed.connect(lambda: setattr(self, "_hovered", None))

    @property
    def hint(self) -> str:
        landmarks = self._landmarks
        if not landmarks.found:
            return landmarks.summary
        return (
            "Click a landmark to measure from. Esc ends measuring.",
            "Click the landmark to measure to, in this frame or in another.",
            f"{landmarks.measurement} (one standard deviation). Any error of the tape comes on top.",
        )[len(landmarks.ends)]

    def press(self, point: Point, viewport: Viewport) -> None:
        self.move(point, viewport)
        if self._hovered is not None:
            self._landmarks.pick(self._hovered)

    def move(self, point: Point, viewport: Viewport) -> None:
        found, row = self._landmarks.found, self._landmarks.row
        if found and row is not None:
            self._hovered = nearest(found.pixels[row], point, viewport.scale)

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        landmarks = self._landmarks
        if not landmarks.found or landmarks.row is None:
            return
        pixels = landmarks.found.pixels[landmarks.row]
        ends, hovered = (
            [viewport.to_screen(pixels[i]) for i in indices if i is not None and np.isfinite(pixels[i, 0])]
            for indices in (landmarks.ends, [self._hovered])
        )
        for colour, width in ((SHADE, 4), (QColor(OVER_PHOTO.text), 2)):
            painter.setPen(QPen(colour, width))
            for end in (*ends, *hovered):
                painter.drawEllipse(end, 7, 7)
            if len(ends) == 2:
                painter.drawLine(*ends)
        if len(ends) == 2:
            draw_tag(painter, QLineF(*ends).center() + QPointF(8, 8), landmarks.measurement)


def nearest(places: np.ndarray, point: Point, scale: float) -> int | None:
    """Of `places` (n, 2), which may be NaN, if it is within the pointer's reach at `scale` screen units to theirs."""
    distances = np.nan_to_num(np.linalg.norm(places - point, axis=1) * scale, nan=np.inf)
    return int(distances.argmin()) if len(distances) and distances.min() <= _REACH else None
