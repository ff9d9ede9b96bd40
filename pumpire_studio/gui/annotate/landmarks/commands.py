"""Showing the landmarks, and starting to measure."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu

from pumpire_studio.gui.annotate.landmarks.over_frame import MeasuringTool, draw_landmarks
from pumpire_studio.gui.annotate.landmarks.state import SceneLandmarks
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.menus import toggle
from pumpire_studio.gui.widgets.viewport import Viewport


class LandmarkCommands(QObject):
    def __init__(self, session: Session, landmarks: SceneLandmarks, menu: QMenu) -> None:
        super().__init__(menu)
        self._session, self._landmarks, self._tool = session, landmarks, MeasuringTool(landmarks)
        self.overlay = toggle(menu, "Landmarks", ("Shift+Z",), False, self._show_overlay, "landmarks")
        self.measure = toggle(menu, "Measure", ("Shift+M",), False, self._set_measuring, "measure")
        session.overlays.append(self._draw)
        session.cancelled.connect(lambda: landmarks.pick(None))
        for signal in (session.opened, session.view_changed, session.redraw_wanted):
            signal.connect(self._refresh)
        for signal in (landmarks.changed, landmarks.ends_changed):
            signal.connect(self._redraw)

    def _is_drawn(self) -> bool:
        return self.overlay.isChecked() or self._session.tool is self._tool

    def _show_overlay(self, shown: bool) -> None:
        if shown:
            self._session.show("frame")
        self._session.redraw_wanted.emit()

    def _set_measuring(self, measuring: bool) -> None:
        if measuring and self._session.view != "map":
            self._session.show("frame")
        self._session.use_tool(self._tool if measuring else None)

    def _refresh(self) -> None:
        self.measure.setChecked(self._session.tool is self._tool)
        self._landmarks.want(self._session.view == "map" or self._is_drawn())

    def _redraw(self) -> None:
        if self._is_drawn():
            self._session.redraw_wanted.emit()

    def _draw(self, painter: QPainter, view: Viewport) -> None:
        if self._is_drawn():
            draw_landmarks(self._landmarks, painter, view)
