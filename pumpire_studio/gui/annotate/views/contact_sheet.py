"""Every label of the chosen frames as a magnified crop, so that an off-centre one jumps out."""

import math
import time
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from pumpire_studio.core.camera import Point
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.annotate.views.frame_view import Press, hide_current, wants_snap
from pumpire_studio.gui.widgets.markers import draw_crosshair, draw_marker
from pumpire_studio.gui.widgets.pictures import magnified
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.gui.widgets.viewport import Viewport, square_view

_MARGIN, _GAP, _HEADING = 10, 3, 22
_LARGEST_TILE = 160
_CROP_RADII, _LEAST_HALF_WIDTH = 1.9, 6.0
_READ_BUDGET_S = 0.04


@dataclass(frozen=True)
class Tile:
    frame: int
    sticker: str
    area: QRectF


class ContactSheet(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._crops: dict[tuple[int, Point, float, int], QImage] = {}
        self._press: Press | None = None
        self._selected = (0, "")
        self.complete = False
        """Whether the last painting had every crop."""
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Contact sheet")
        session.opened.connect(self._crops.clear)
        session.moved.connect(self._move_selection)
        session.edited.connect(self.abandon_drag)

    def grid(self) -> tuple[int, int]:
        """The columns and the pitch that give the largest tiles."""
        annotation = self._session.annotation
        count, blocks = max(1, len(annotation.chosen)), len(annotation.stickers)
        width, height = self.width() - 2 * _MARGIN, self.height() - _MARGIN - blocks * _HEADING

        def pitch(columns: int) -> int:
            return max(8, min(width // columns, height // (blocks * math.ceil(count / columns)), _LARGEST_TILE))

        columns = max(range(1, count + 1), key=pitch)
        return columns, pitch(columns) // 2 * 2  # leaves an odd side, whose middle pixel takes a crisp crosshair

    def tiles(self) -> list[Tile]:
        annotation = self._session.annotation
        columns, pitch = self.grid()
        block_height = math.ceil(len(annotation.chosen) / columns) * pitch + _HEADING
        left, side = (self.width() - columns * pitch + _GAP) // 2, pitch - _GAP
        return [
            Tile(frame, sticker, QRectF(left + index % columns * pitch, top + index // columns * pitch, side, side))
            for block, sticker in enumerate(annotation.stickers)
            for top in [_HEADING + block * block_height]
            for index, frame in enumerate(annotation.chosen)
        ]

    def viewport(self, tile: Tile) -> Viewport | None:
        annotation = self._session.annotation
        position = annotation.position(tile.frame, tile.sticker)
        half_width = max(_LEAST_HALF_WIDTH, _CROP_RADII * annotation.apparent_radius(tile.frame, tile.sticker))
        return square_view(tile.area, position, half_width) if position else None

    def tile_beside(self, rows: int) -> Tile | None:
        """The tile above (-1) or below (1) the current one."""
        tiles = self.tiles()
        here = next((tile.area for tile in tiles if (tile.frame, tile.sticker) == self._selected), None)
        beyond = (
            t for t in tiles[::rows] if not here or (t.area.x() == here.x() and rows * (t.area.y() - here.y()) > 0)
        )
        return next(beyond, None)

    def abandon_drag(self) -> None:
        self._press = None
        self.update()

    def _move_selection(self) -> None:
        self._press = None
        ends = {self._selected, (self._session.frame, self._session.sticker)}
        self._selected = (self._session.frame, self._session.sticker)
        if self.isVisible():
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
            self._session.frame_wanted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._session.frame_wanted.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().window))
            if not self._session.is_open:
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            (small := painter.font()).setPixelSize(11)
            painter.setFont(small)
            deadline, self.complete = time.monotonic() + _READ_BUDGET_S, True
            tiles = self.tiles()
            for tile in tiles:
                if event.region().intersects(tile.area.adjusted(-_GAP, -_GAP, _GAP, _GAP).toRect()):
                    self._draw_tile(painter, tile, deadline)
                if tile.frame == tiles[0].frame:
                    painter.setPen(QColor(colours().muted))
                    painter.drawText(tile.area.topLeft() + QPointF(0, -6), tile.sticker)
        if len(self._crops) > 4 * len(tiles):
            self._crops.clear()
        if not self.complete:  # a slow disk fills the sheet in over several paintings, and never freezes the window
            QTimer.singleShot(0, self, self.update)

    def _crop(self, tile: Tile, view: Viewport, deadline: float) -> QImage | None:
        side = round(tile.area.width() * self.devicePixelRatioF())
        key = (tile.frame, view.centre, tile.area.width() / view.scale / 2, side)
        if key not in self._crops and time.monotonic() < deadline:
            self._crops[key] = magnified(self._session.recording, *key)
        self.complete &= key in self._crops
        return self._crops.get(key)

    def _draw_tile(self, painter: QPainter, tile: Tile, deadline: float) -> None:
        theme, area, state = colours(), tile.area, self._session.annotation.state(tile.frame, tile.sticker)
        current = (tile.frame, tile.sticker) == (self._session.frame, self._session.sticker)
        view = self.viewport(tile)
        if crop := self._crop(tile, view, deadline) if view else None:
            painter.drawImage(area, crop)
            dragged = self._press.dragged_to if current and self._press else None
            draw_crosshair(painter, area.center() if dragged is None else dragged, area.width() / 2, gap=2)
        else:
            painter.fillRect(area, QColor(theme.raised))
            painter.setPen(QColor(theme.muted))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, {"hidden": "hidden", "missing": "?"}.get(state, ""))
        if state in ("manual", "doubtful"):
            draw_marker(painter, area.topRight() + QPointF(-9, 9), 3.5, state, bold=True)
        if state == "doubtful":
            painter.setPen(QPen(QColor(theme.warning), 3, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(area.adjusted(1.5, 1.5, -1.5, -1.5))
        if current:
            painter.setPen(QPen(QColor(theme.text), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(area.adjusted(-1, -1, 1, 1))
