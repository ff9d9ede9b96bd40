"""The scene and the camera's path from above."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from pumpire_studio.gui.annotate.landmarks.over_frame import nearest
from pumpire_studio.gui.annotate.landmarks.state import SceneLandmarks
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import column, plain_label
from pumpire_studio.gui.widgets.legends import Key, Legend
from pumpire_studio.gui.widgets.theme import colours

_ROLL_OVER_TILT = 0.05
"""How far a handheld camera usually rolls, against how far it is tilted."""
_LEGEND = (
    Key("seen in this frame", "accent", width=7, glyph="●"),
    Key("other landmarks", "faint", width=7, glyph="●"),
    Key("camera's path", "warning", height=2),
    Key("taped", "good", height=2),
    Key("measured", "text", height=2),
)


def plan_axes(poses: np.ndarray) -> np.ndarray:
    """(3, 2): the level directions to the right and ahead, for a camera with these poses (camera to world).

    People tilt a camera but seldom roll it, so the vertical is square to its x axes (Brown and Lowe's straightening of
    panoramas). Where it hardly turns, its line of sight is taken to be level too.
    """
    rights, downs, aheads = poses[np.isfinite(poses[:, 0, 0]), :3, :3].transpose(2, 0, 1)
    level = np.vstack([rights / np.sqrt(len(rights)), _ROLL_OVER_TILT * aheads.mean(axis=0)])
    down = np.linalg.eigh(level.T @ level).eigenvectors[:, 0]
    down *= np.copysign(1, down @ (downs + aheads).mean(axis=0))
    ahead = np.cross(rights[len(rights) // 2], down)
    return np.column_stack([np.cross(down, ahead), ahead]) / np.linalg.norm(ahead)


class MapView(QWidget):
    def __init__(self, session: Session, landmarks: SceneLandmarks) -> None:
        super().__init__()
        self._session, self._landmarks = session, landmarks
        self._axes = np.eye(3, 2)
        self._fitted = False
        self.plot, self.summary = pg.PlotWidget(enableMenu=False), plain_label(role="muted", wrap=True)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._legend = Legend(_LEGEND)
        self.plot.setAspectLocked()
        self.plot.showGrid(True, True, 0.12)
        self.plot.hideButtons()
        self.plot.disableAutoRange()
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.plot, self._legend, self.summary, spacing=2, margins=(12, 4)))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The scene from above")
        self.plot.scene().sigMouseClicked.connect(lambda event: self._click(event.scenePos()))
        for signal in (landmarks.changed, landmarks.ends_changed, session.moved):
            signal.connect(self._redraw)
        session.opened.connect(lambda: setattr(self, "_fitted", False))
        session.zoom_wanted.connect(self._zoom)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._redraw()
        super().changeEvent(event)

    def on_screen(self, point: np.ndarray) -> QPointF:
        """Where a point of the scene is drawn, in the plot."""
        return self.plot.getViewBox().mapViewToScene(QPointF(*(point @ self._axes)))

    def _zoom(self, factor: float) -> None:
        if self.isVisible() and factor:
            self.plot.getViewBox().scaleBy((1 / factor, 1 / factor))
        elif self.isVisible():
            self._fitted = False
            self._redraw()

    def _click(self, pointer: QPointF) -> None:
        """On a landmark it measures, and on the camera's path it goes to that frame."""
        if found := self._landmarks.found:
            box = self.plot.getViewBox()
            places = np.concatenate([found.points, found.poses[:, :3, 3]]) @ self._axes
            hit = nearest(places, box.mapSceneToView(pointer).toTuple(), 1 / box.viewPixelSize()[0])
            if hit is not None and hit >= len(found.points):
                self._session.go_to(self._landmarks.frames[hit - len(found.points)])
            else:
                self._landmarks.pick(hit)

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        landmarks, found, theme = self._landmarks, self._landmarks.found, colours()
        self.summary.setText(landmarks.summary + " Click two to measure between them." * bool(found))
        self.plot.setVisible(bool(found))
        self._legend.setVisible(bool(found))
        self.plot.clear()
        if not found:
            return
        self._axes = plan_axes(found.poses)
        points, cameras = found.points @ self._axes, found.poses[:, :3, 3] @ self._axes
        seen = found.seen[landmarks.row] if landmarks.row is not None else np.zeros(len(points), bool)
        for shown, colour in ((~seen, theme.faint), (seen, theme.accent)):
            self.plot.addItem(pg.ScatterPlotItem(pos=points[shown], size=4, pen=None, brush=colour))
        self._line(cameras, theme.warning)
        if landmarks.row is not None:
            self._line(self._field_of_view(found.poses[landmarks.row]), theme.muted, 1)
        stickers = {name: point @ self._axes for name, point in landmarks.stickers.items()}
        for pair in self._session.annotation.pairs:
            self._line(np.array([stickers[name] for name in pair.stickers if name in stickers]), theme.good, dots=True)
        for name, place in stickers.items():
            self._write(name, place, theme.good)
        self._line(points[landmarks.ends], theme.text, dots=True)
        if landmarks.measurement:
            self._write(landmarks.measurement, points[landmarks.ends].mean(axis=0), theme.text)
        self._dress(np.concatenate([points, cameras]))

    def _field_of_view(self, pose: np.ndarray) -> np.ndarray:
        """A wedge from the camera, a quarter of the way to the nearest landmarks."""
        camera, reach = self._session.recording.intrinsics, self._landmarks.depth_span[0] / 4
        half_width = reach * camera.width / camera.fx / 2
        wedge = np.array([[0, 0, 0], [-half_width, 0, reach], [half_width, 0, reach], [0, 0, 0]])
        return (wedge @ pose[:3, :3].T + pose[:3, 3]) @ self._axes

    def _line(self, places: np.ndarray, colour: str, width: float = 2, dots: bool = False) -> None:
        if len(places):
            pen = pg.mkPen(colour, width=width)
            self.plot.addItem(pg.PlotCurveItem(*places.T, pen=pen, connect="finite", antialias=True))
            self.plot.addItem(pg.ScatterPlotItem(pos=places[: len(places) * dots], size=9, pen=None, brush=colour))

    def _write(self, text: str, place: np.ndarray, colour: str) -> None:
        self.plot.addItem(label := pg.TextItem(text, colour, anchor=(0.5, 1.3), fill=colours().panel))
        label.setPos(*place)

    def _dress(self, places: np.ndarray) -> None:
        theme = colours()
        self.plot.setBackground(theme.window)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setPen(theme.muted)
            self.plot.getAxis(side).setTextPen(theme.muted)
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.plot.setLabel("bottom", "metres", color=theme.muted)
        if not self._fitted:
            self._fitted = True
            across, ahead = np.nanpercentile(places, (0.5, 99.5), axis=0).T  # a far stray must not shrink the rest
            self.plot.setRange(xRange=across, yRange=ahead, padding=0.08)
