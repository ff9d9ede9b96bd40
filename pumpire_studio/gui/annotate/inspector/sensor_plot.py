"""The sensor's distance in each frame, against the tape."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent

from pumpire_studio.core.lengths import METRES_PER_UNIT
from pumpire_studio.core.metrics import DELTA_THRESHOLDS, Distances
from pumpire_studio.gui.widgets.legends import Key
from pumpire_studio.gui.widgets.theme import colours

_BAND = DELTA_THRESHOLDS["delta_1.05"]
LEGEND = (
    Key("sensor", "accent", width=6, glyph="●"),
    Key("tape", "good", height=1),
    Key("±5%", "good", opacity=0.2),
    Key("no depth", "warning", width=6, glyph="✕"),
)


class SensorPlot(pg.PlotWidget):
    frame_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self._frames: list[int] = []
        self.band = pg.LinearRegionItem(orientation="horizontal", movable=False, pen=pg.mkPen(None))
        self.tape = pg.InfiniteLine(angle=0)
        self.cursor_line = pg.InfiniteLine(angle=90)
        self.readings = pg.ScatterPlotItem(size=5, pen=None)
        self.gaps = pg.ScatterPlotItem(size=8, symbol="x", pen=None)
        for item in (self.band, self.tape, self.cursor_line, self.readings, self.gaps):
            self.addItem(item)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setFixedHeight(124)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Sensor distance in each frame")
        self.setToolTip("The sensor's distance in each frame. Click to go to one.")
        font = self.font()
        font.setPixelSize(10)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=1, tickLength=-3)

    def show_distances(
        self, frames: list[int], distances: Distances, length_m: float, last_frame: int, unit: str
    ) -> None:
        self._frames, per_unit = frames, float(METRES_PER_UNIT[unit])
        places, covered = np.array(frames), distances.covered
        values = distances.metres[covered] / per_unit
        self.tape.setPos(tape := length_m / per_unit)
        self.band.setRegion((tape / _BAND, tape * _BAND))
        extent = [*values, tape / _BAND**1.6, tape * _BAND**1.6]
        low, high = min(extent), max(extent)
        margin = 0.1 * (high - low)
        self.readings.setData(places[covered], values)
        self.gaps.setData(places[~covered], np.full((~covered).sum(), low - margin))
        self.setRange(xRange=(0, max(1, last_frame)), yRange=(low - 1.5 * margin, high + margin), padding=0.03)
        self._apply_colours()

    def _apply_colours(self) -> None:
        theme = colours()
        band = QColor(theme.good)
        band.setAlpha(40)
        self.setBackground(theme.panel)
        self.band.setBrush(band)
        self.tape.setPen(pg.mkPen(theme.good))
        self.cursor_line.setPen(pg.mkPen(theme.faint))
        self.readings.setBrush(theme.accent)
        self.gaps.setBrush(theme.warning)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(theme.border)
            self.getAxis(side).setTextPen(theme.muted)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        clicked = self.getViewBox().mapSceneToView(self.mapToScene(event.position().toPoint())).x()
        if self._frames:
            self.frame_clicked.emit(min(self._frames, key=lambda frame: abs(frame - clicked)))
