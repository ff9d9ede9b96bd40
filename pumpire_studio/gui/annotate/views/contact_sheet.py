"""Every label of the chosen frames as a magnified crop, so that an off-centre one jumps out."""

import math
import time
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QScrollBar, QWidget

from pumpire_studio.core.camera import Point
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.annotate.views.frame_view import Press, hide_current, wants_snap
from pumpire_studio.gui.widgets.controls import row
from pumpire_studio.gui.widgets.markers import draw_audit_click, draw_crosshair, draw_marker
from pumpire_studio.gui.widgets.pictures import crosshaired, magnified
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.gui.widgets.viewport import Viewport, square_view
from pumpire_studio.scenes.recording import DamagedFrames

_MARGIN, _GAP = 10, 3
_LARGEST_TILE, _MOST_ZOOM = 160, 8.0
_CROP_RADII, _LEAST_HALF_WIDTH = 1.9, 6.0
_READ_BUDGET_S = 0.04


@dataclass(frozen=True)
class Tile:
    frame: int
    sticker: str
    area: QRectF


@dataclass(frozen=True)
class _Grid:
    """Each sticker has a run of cells: one for its name, then one for each chosen frame."""

    columns: int
    run: int
    """From one sticker's first cell to the next's."""
    rows: int
    pitch: int

    @classmethod
    def best(cls, frames: int, stickers: int, width: int, height: int, zoom: float) -> _Grid:
        """The largest tiles that fit, times `zoom`. Runs start on rows of their own where that costs little."""

        def laid_out(columns: int, aligned: bool, height: float) -> _Grid:
            run = math.ceil((frames + 1) / columns) * columns if aligned else frames + 1
            rows = math.ceil(stickers * run / columns)
            pitch = int(max(8, min(width / columns, height / rows, _LARGEST_TILE * zoom)))
            return cls(columns, run, rows, pitch // 2 * 2)  # leaves an odd side, whose middle takes a crisp crosshair

        grids = (laid_out(columns, aligned, height) for aligned in (True, False) for columns in range(1, frames + 2))
        fitting = max(grids, key=lambda grid: (grid.pitch * (1 if grid.run % grid.columns else 1.1), -grid.rows))
        return fitting if zoom == 1 else laid_out(max(1, int(width / fitting.pitch / zoom)), True, math.inf)


class ContactSheet(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._crops: dict[tuple[int, Point, float, int], QImage | None] = {}
        self._press: Press | None = None
        self._selected = (0, "")
        self._zoom = 1.0
        self.complete = False
        """Whether the last painting had every crop."""
        self._scroll = QScrollBar(Qt.Orientation.Vertical)
        self._scroll.hide()
        self._scroll.valueChanged.connect(self.abandon_drag)
        self.setLayout(row(None, self._scroll))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Contact sheet")
        session.opened.connect(self._crops.clear)
        session.moved.connect(self._move_selection)
        session.edited.connect(self._fit_scroll)
        session.assessed.connect(self.update)
        session.cancelled.connect(self.abandon_drag)
        session.zoom_wanted.connect(lambda factor: self.zoom(factor) if self.isVisible() else None)

    def zoom(self, factor: float) -> None:
        self._zoom = min(max(self._zoom * factor, 1), _MOST_ZOOM)
        self._fit_scroll()
        self._reveal_selection()

    def tiles(self) -> list[Tile]:
        annotation, grid = self._session.annotation, self._grid()
        return [
            Tile(frame, sticker, self._cell(grid, block * grid.run + 1 + index))
            for block, sticker in enumerate(annotation.stickers)
            for index, frame in enumerate(annotation.chosen)
        ]

    def _grid(self) -> _Grid:
        annotation, width, height = self._session.annotation, self.width() - 2 * _MARGIN, self.height() - _GAP
        return _Grid.best(len(annotation.chosen), len(annotation.stickers), width, height, self._zoom)

    def _cell(self, grid: _Grid, index: int) -> QRectF:
        left, (down, across) = (self.width() - grid.columns * grid.pitch + _GAP) // 2, divmod(index, grid.columns)
        top, side = _GAP - self._scroll.value(), grid.pitch - _GAP
        return QRectF(left + across * grid.pitch, top + down * grid.pitch, side, side)

    def _fit_scroll(self) -> None:
        if self._session.is_open:
            grid = self._grid()
            self._scroll.setRange(0, max(0, grid.rows * grid.pitch + _GAP - self.height()))
            self._scroll.setPageStep(self.height())
            self._scroll.setVisible(self._scroll.maximum() > 0)
        self.abandon_drag()

    def _reveal_selection(self) -> None:
        for area in (tile.area for tile in self.tiles() if (tile.frame, tile.sticker) == self._selected):
            overhang = min(area.top() - _GAP, 0) or max(area.bottom() + _GAP - self.height(), 0)
            self._scroll.setValue(self._scroll.value() + round(overhang))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll()

    def showEvent(self, event: QShowEvent) -> None:
        if self._session.is_open:
            self._reveal_selection()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1.25 ** (event.angleDelta().y() / 120))
        else:
            self._scroll.setValue(self._scroll.value() - event.angleDelta().y())

    def viewport(self, tile: Tile) -> Viewport | None:
        annotation = self._session.annotation
        position = annotation.position(tile.frame, tile.sticker)
        half_width = max(_LEAST_HALF_WIDTH, _CROP_RADII * annotation.apparent_radius(tile.frame, tile.sticker))
        return square_view(tile.area, position, half_width) if position else None

    def step_rows(self, rows: int) -> None:
        """Go to the tile above (-1) or below (1) the current one."""
        tiles = self.tiles() if self._session.view == "sheet" else []
        here = next((tile.area for tile in tiles if (tile.frame, tile.sticker) == self._selected), None)
        beyond = (
            t for t in tiles[::rows] if not here or (t.area.x() == here.x() and rows * (t.area.y() - here.y()) > 0)
        )
        if tile := next(beyond, None):
            self._session.go_to(tile.frame, tile.sticker)

    def abandon_drag(self) -> None:
        self._press = None
        self.update()

    def _move_selection(self) -> None:
        self._press = None
        ends = {self._selected, (self._session.frame, self._session.sticker)}
        self._selected = (self._session.frame, self._session.sticker)
        if self.isVisible():
            if not self.underMouse() or not QApplication.mouseButtons():  # a crop must not move under the pointer
                self._reveal_selection()
            for tile in self.tiles():
                if (tile.frame, tile.sticker) in ends:
                    self.update(tile.area.adjusted(-_GAP, -_GAP, _GAP, _GAP).toRect())

    def _tile_at(self, pointer: QPointF) -> Tile | None:
        return next((tile for tile in self.tiles() if tile.area.contains(pointer)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if tile := self._tile_at(event.position()):
            self._session.go_to(tile.frame, tile.sticker)
            if event.button() == Qt.MouseButton.RightButton:
                hide_current(self._session)
            elif event.button() == Qt.MouseButton.LeftButton:
                self._press = Press(event.position(), QPointF(), places_on_click=False)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press:
            self._press.move(event.position())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, self._press = self._press, None
        tile = self._tile_at(press.began) if press else None
        view = self.viewport(tile) if tile else None
        # Letting go outside the crop calls the drag off: nobody can see what lies there.
        if press and view and press.dragged_to is not None and view.area.contains(press.dragged_to):
            self._session.place(view.to_image(press.dragged_to), wants_snap(self._session, event))
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._tile_at(event.position()):
            self._session.show("frame")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._session.show("frame")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().window))
            if not self._session.is_open:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            (small := painter.font()).setPixelSize(11)
            painter.setFont(small)
            deadline, self.complete = time.monotonic() + _READ_BUDGET_S, True
            tiles, disputed = self.tiles(), self._session.disputed
            for tile in tiles:
                if event.region().intersects(tile.area.adjusted(-_GAP, -_GAP, _GAP, _GAP).toRect()):
                    self._draw_tile(painter, tile, disputed.get((tile.frame, tile.sticker)), deadline)
            self._draw_names(painter)
        if len(self._crops) > 4 * len(tiles):
            self._crops.clear()
        if not self.complete:  # a slow disk fills the sheet in over several paintings, and never freezes the window
            QTimer.singleShot(0, self, self.update)

    def _draw_names(self, painter: QPainter) -> None:
        grid, font = self._grid(), painter.font()
        font.setBold(True)
        painter.setPen(QColor(colours().text))
        for block, sticker in enumerate(self._session.annotation.stickers):
            area = self._cell(grid, block * grid.run)
            font.setPixelSize(11 if len(sticker) > 2 else min(22, grid.pitch // 2))
            painter.setFont(font)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWrapAnywhere, sticker)

    def _crop(self, tile: Tile, view: Viewport, deadline: float) -> QImage | None:
        side = round(tile.area.width() * self.devicePixelRatioF())
        key = (tile.frame, view.centre, tile.area.width() / view.scale / 2, side)
        if key not in self._crops and time.monotonic() < deadline:
            try:
                self._crops[key] = crosshaired(magnified(self._session.recording, *key))
            except DamagedFrames:
                self._crops[key] = None
        self.complete &= key in self._crops
        return self._crops.get(key)

    def _draw_tile(self, painter: QPainter, tile: Tile, audit_click: Point | None, deadline: float) -> None:
        theme, area, state = colours(), tile.area, self._session.annotation.state(tile.frame, tile.sticker)
        current = (tile.frame, tile.sticker) == (self._session.frame, self._session.sticker)
        view = self.viewport(tile)
        if crop := self._crop(tile, view, deadline) if view else None:
            painter.drawImage(area, crop)
            if current and self._press and self._press.dragged_to is not None:
                draw_crosshair(painter, self._press.dragged_to, area.width() / 4, gap=2)
        else:
            painter.fillRect(area, QColor(theme.raised))
            painter.setPen(QColor(theme.muted))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, {"hidden": "hidden", "missing": "?"}.get(state, ""))
        if state in ("manual", "doubtful"):
            radius = min(3.5, area.width() / 14)
            draw_marker(painter, area.topRight() + QPointF(-2, 2) * (radius + 0.5), radius, state, bold=radius > 3)
        if view and audit_click and area.contains(clicked := view.to_screen(audit_click)):
            draw_audit_click(painter, clicked)
        if state == "doubtful" or audit_click:
            painter.setPen(QPen(QColor(theme.warning), 3, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(area.adjusted(1.5, 1.5, -1.5, -1.5))
        if current:
            painter.setPen(QPen(QColor(theme.text), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(area.adjusted(-1, -1, 1, 1))
