"""One frame: zoom, pan, loupe, depth overlay, and placing labels by click or drag."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from pumpire_studio.core.camera import Point
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.annotate.tool import Tool
from pumpire_studio.gui.widgets import pictures
from pumpire_studio.gui.widgets.legends import draw_depth_bar
from pumpire_studio.gui.widgets.markers import OVER_PHOTO, draw_audit_click, draw_crosshair, draw_marker, draw_tag
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.gui.widgets.viewport import Viewport, square_view
from pumpire_studio.review.edits.label_edits import hide
from pumpire_studio.scenes.recording import DamagedFrames

BYPASS_SNAP = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.AltModifier
DRAG_STARTS_AT = 3
_GRAB_DISTANCE = 11
_LARGEST_SCALE = 64.0
_LOUPE_SIDE = 156


@dataclass
class Press:
    """The left button, held on a label or on its way to becoming one."""

    began: QPointF
    grip: QPointF
    """From the pointer to the label, so that a dragged label does not jump."""
    places_on_click: bool
    dragged_to: QPointF | None = None

    def move(self, pointer: QPointF) -> None:
        if self.dragged_to is not None or QLineF(self.began, pointer).length() >= DRAG_STARTS_AT:
            self.dragged_to = pointer + self.grip


def hide_current(session: Session) -> None:
    frame, sticker = session.frame, session.sticker
    session.apply(f"Hide {sticker}", lambda old: hide(old, frame, sticker), frame=frame)


def wants_snap(session: Session, event: QMouseEvent) -> bool:
    return session.preferences["snap"] and not event.modifiers() & BYPASS_SNAP


class FrameView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._zoom: tuple[Point, float] | None = None
        self._shows_depth = False
        self._depth_range: tuple[float, float] | None = None
        self._images: dict[tuple[int, bool], QImage] = {}
        self._pointer: QPointF | None = None
        self._panned_from: QPointF | None = None
        self._press: Press | None = None
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Frame")
        session.opened.connect(self._start_over)
        session.moved.connect(self._follow)
        session.edited.connect(self.update)
        session.assessed.connect(self.update)
        session.redraw_wanted.connect(self.update)
        session.cancelled.connect(self.abandon_drag)
        session.zoom_wanted.connect(lambda factor: self.zoom(factor) if self.isVisible() else None)

    @property
    def viewport(self) -> Viewport:
        area, camera = QRectF(self.rect()), self._session.recording.intrinsics
        middle = ((camera.width - 1) / 2, (camera.height - 1) / 2)
        return Viewport(area, *(self._zoom or (middle, self._fitting_scale())))

    def fit(self) -> None:
        self._zoom = None
        self.update()

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        """About a place on the screen; by default the current label, which then comes to the middle."""
        view = self.viewport
        scale = min(view.scale * factor, _LARGEST_SCALE)
        if scale <= self._fitting_scale():
            self.fit()
        elif about is None:
            self._look_at(self._session.position or view.centre, scale)
        else:
            self._look_at(
                Viewport(view.area, view.to_image(about), scale).to_image(view.area.center() * 2 - about), scale
            )

    def show_depth(self, shown: bool) -> None:
        self._shows_depth = shown
        if shown and self._session.is_open:
            self._session.show("frame")
        self.update()

    def abandon_drag(self) -> None:
        self._press = None
        self.update()

    def _fitting_scale(self) -> float:
        camera = self._session.recording.intrinsics
        return min(self.width() / camera.width, self.height() / camera.height)

    def _look_at(self, centre: Point, scale: float) -> None:
        camera = self._session.recording.intrinsics
        self._zoom = (min(max(centre[0], 0), camera.width), min(max(centre[1], 0), camera.height)), scale
        self.update()

    def _start_over(self) -> None:
        self._zoom = self._depth_range = self._press = None
        self._images = {}

    def _follow(self) -> None:
        self._press = None  # a drag that began on another frame must not land on this one
        if self._zoom and self._session.preferences["follow"] and (position := self._session.position):
            self._look_at(position, self._zoom[1])
        self.update()

    def _frame_image(self, with_depth: bool) -> QImage:
        recording, frame = self._session.recording, self._session.frame
        if (frame, with_depth) not in self._images:
            color = recording.color(frame)
            if with_depth:
                self._depth_range = self._depth_range or pictures.depth_range(recording)
                color = pictures.with_depth(color, recording.depth(frame), *self._depth_range)
            self._images = {key: image for key, image in self._images.items() if key[0] == frame}
            self._images[frame, with_depth] = pictures.to_qimage(color)
        return self._images[frame, with_depth]

    def _sticker_at(self, pointer: QPointF) -> str | None:
        session, view = self._session, self.viewport
        for sticker in (session.sticker, *session.annotation.stickers):
            position = session.annotation.position(session.frame, sticker)
            if position and QLineF(view.to_screen(position), pointer).length() <= _GRAB_DISTANCE:
                return sticker
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session, pointer = self._session, event.position()
        with_control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if event.button() == Qt.MouseButton.MiddleButton or with_control:
            self._panned_from = pointer
            return
        if session.tool:
            if event.button() == Qt.MouseButton.LeftButton:
                session.tool.press(self.viewport.to_image(pointer), self.viewport)
            self.update()
            return
        grabbed, was_current = self._sticker_at(pointer), session.sticker
        zoom = self._zoom
        session.go_to(session.frame, grabbed)
        self._zoom = zoom  # the image must not move under the pointer
        if event.button() == Qt.MouseButton.RightButton:
            hide_current(session)
        elif event.button() == Qt.MouseButton.LeftButton:
            held = self.viewport.to_screen(session.position) if grabbed and session.position else pointer
            self._press = Press(pointer, held - pointer, places_on_click=session.sticker == was_current)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click has done the work; the second must not place the next sticker on the same spot."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._panned_from is not None and self._zoom:
            view = self.viewport
            self._look_at(view.to_image(view.area.center() + self._panned_from - self._pointer), view.scale)
            self._panned_from = self._pointer
        elif self._session.tool:
            self._session.tool.move(self.viewport.to_image(self._pointer), self.viewport)
        elif self._press:
            self._press.move(self._pointer)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, panned = self._press, self._panned_from is not None
        self._press = self._panned_from = None
        if self._session.tool and event.button() == Qt.MouseButton.LeftButton and not panned:
            self._session.tool.release(self.viewport.to_image(event.position()), self.viewport)
        elif press and (press.dragged_to is not None or press.places_on_click):
            target = press.began if press.dragged_to is None else press.dragged_to
            self._session.place(self.viewport.to_image(target), wants_snap(self._session, event))
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.25 ** (event.angleDelta().y() / 120), event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().window))
            if not self._session.is_open:
                return
            view = self.viewport
            try:
                view.draw(painter, self._frame_image(self._shows_depth))
            except DamagedFrames:
                painter.setPen(QColor(colours().error))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "This frame is damaged on disk.")
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for draw in (*self._session.overlays, self._draw_labels, (self._session.tool or Tool()).draw):
                painter.save()
                draw(painter, view)
                painter.restore()
            self._draw_captions(painter)
            if self._session.preferences["loupe"] and not self._session.tool:
                self._draw_loupe(painter, view)

    def _dragged_point(self) -> Point | None:
        target = self._press.dragged_to if self._press else None
        return None if target is None else self.viewport.to_image(target)

    def _draw_labels(self, painter: QPainter, view: Viewport) -> None:
        for sticker in self._session.annotation.stickers:
            self._draw_label(painter, view, sticker)
            if clicked := self._session.disputed.get((self._session.frame, sticker)):
                draw_audit_click(painter, view.to_screen(clicked))

    def _draw_label(self, painter: QPainter, view: Viewport, sticker: str) -> None:
        annotation, frame, current = self._session.annotation, self._session.frame, sticker == self._session.sticker
        dragged = self._dragged_point() if current else None
        if position := dragged or annotation.position(frame, sticker):
            state = "manual" if dragged else annotation.state(frame, sticker)
            centre, radius = view.to_screen(position), 6 + view.scale * annotation.apparent_radius(frame, sticker)
            draw_marker(painter, centre, radius, state, bold=current)
            draw_crosshair(painter, centre, radius, gap=3)
            label = annotation.label(frame, sticker)
            name = (
                f"{sticker} · found by machine" if label and label.origin == "found" and state != "manual" else sticker
            )
            draw_tag(painter, centre + QPointF(radius + 3, -radius - 16), name, OVER_PHOTO.of_state(state))

    def _draw_captions(self, painter: QPainter) -> None:
        annotation, frame = self._session.annotation, self._session.frame
        captions = [f"{name} hidden" for name in annotation.stickers if annotation.state(frame, name) == "hidden"]
        if self._shows_depth and self._depth_range:
            near, far = (units * self._session.recording.info.depth_scale for units in self._depth_range)
            place = QPointF(self.width() - 10, self.height() - 9)
            draw_depth_bar(painter, place, near, far, "sensor; dark is no depth", Qt.Corner.BottomRightCorner)
        if annotation.ruled_out(frame):
            captions.insert(0, "Not released")
        corner = QPointF(10, self.height() - 30)
        for caption in captions:
            corner = draw_tag(painter, corner, caption).topRight() + QPointF(6, 0)

    def _draw_loupe(self, painter: QPainter, view: Viewport) -> None:
        session = self._session
        hovered = None if self._pointer is None else view.to_image(self._pointer)
        over_image = hovered if hovered and session.recording.intrinsics.contains(hovered) else None
        if not (centre := self._dragged_point() or over_image or session.position):
            return
        area = QRectF(self.width() - _LOUPE_SIDE - 10, 10, _LOUPE_SIDE, _LOUPE_SIDE)
        if area.adjusted(-30, -30, 30, 30).contains(view.to_screen(centre)):
            area.moveLeft(10)
        loupe = square_view(
            area, centre, max(10, 2.5 * session.annotation.apparent_radius(session.frame, session.sticker))
        )
        if loupe.scale > 1.5 * view.scale:
            painter.fillRect(area, QColor("black"))
            loupe.draw(painter, self._frame_image(with_depth=False))  # only the image says where a sticker is
            draw_crosshair(painter, area.center(), _LOUPE_SIDE / 2, gap=3)
            painter.setPen(QColor(OVER_PHOTO.text))
            painter.drawRect(area)
            draw_tag(painter, area.bottomLeft() + QPointF(0, 4), f"{centre[0]:.2f}, {centre[1]:.2f}")
