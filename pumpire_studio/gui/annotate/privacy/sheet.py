"""Every chosen frame, whole, with its faces and masks. The current one is large, and takes drawn boxes."""

import math
import time

import cv2
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton, QSplitter, QWidget

from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.gui.annotate.privacy.commands import BoxTool, PrivacyCommands
from pumpire_studio.gui.annotate.privacy.marks import draw_mark
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.annotate.tool import Tool
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row, set_role
from pumpire_studio.gui.widgets.markers import draw_marker
from pumpire_studio.gui.widgets.pictures import to_qimage
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.gui.widgets.viewport import Viewport
from pumpire_studio.gui.widgets.waiting import progress_text
from pumpire_studio.privacy.concerns import frames_to_screen
from pumpire_studio.scenes.recording import DamagedFrames, Recording

_MARGIN, _GAP = 10, 4
_THUMBNAIL_PX = 320
_READ_BUDGET_S = 0.04


def _fitting(area: QRectF, recording: Recording) -> Viewport:
    width, height = recording.info.size
    return Viewport(area, ((width - 1) / 2, (height - 1) / 2), min(area.width() / width, area.height() / height))


def _picture(recording: Recording, frame: int, most_width: int | None = None) -> QImage:
    """A null image if the frame is damaged, which the checks tell."""
    try:
        color = recording.color(frame)
    except DamagedFrames:
        return QImage()
    if most_width and (scale := most_width / color.shape[1]) < 1:
        color = cv2.resize(color, (most_width, math.ceil(scale * color.shape[0])), interpolation=cv2.INTER_AREA)
    return to_qimage(color)


class FaceSheet(QWidget):
    def __init__(self, session: Session, commands: PrivacyCommands) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self.large, self.grid = _LargeFrame(session, commands), _Grid(session, commands)
        self.status, self.advice = plain_label(wrap=True), plain_label(role="muted", wrap=True)
        self._buttons: dict[QPushButton, tuple[str, ...]] = {}
        for text, action, kinds in (
            ("Mask it", commands.mask, ("face",)),
            ("Dismiss it", commands.dismiss, ("face",)),
            ("Accept the mask", commands.accept, ("unsure",)),
            ("Not in view here", commands.gone, ("unsure", "mask")),
            ("Remove it", commands.remove, ("unsure", "mask")),
            ("Take it back", commands.remove, ("dismissed",)),
        ):
            self._buttons[_key_button(text, action)] = kinds
        self._next = _key_button("Next", commands.next)
        panel, upper, splitter = QWidget(), QWidget(), QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        panel.setLayout(column(self.status, *self._buttons, self._next, None, self.advice, spacing=5))
        panel.setFixedWidth(200)
        upper.setLayout(row(self.large, panel, spacing=12, margins=(_MARGIN, 6)))
        splitter.addWidget(upper)
        splitter.addWidget(self.grid)
        splitter.setSizes([1000, 1100])
        self.setLayout(column(splitter))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Faces and masks")
        for signal in (session.edited, session.moved, session.view_changed, session.redraw_wanted, commands.changed):
            signal.connect(self._refresh)
        commands.screening.progressed.connect(lambda *report: self.status.setText(progress_text(*report)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._session.show("frame")

    def _refresh(self) -> None:
        if not (self._session.is_open and self._session.view == "faces"):
            return
        commands, annotation = self._commands, self._session.annotation
        mark, waiting, frames = commands.current, commands.waiting, frames_to_screen(annotation)
        for made, kinds in self._buttons.items():
            made.setVisible(mark is not None and mark.kind in kinds)
        self._next.setVisible(bool(waiting))
        advice = "Drag a box around a plate, a screen or a person. It is followed through the take."
        if waiting:
            status, role = (
                f"{counted_noun(len(waiting), 'frame')} need{'s' * (len(waiting) == 1)} an answer.",
                "warning",
            )
        elif commands.found.why_not:
            status, role = f"Not screened for faces. {commands.found.why_not}", "warning"
        elif any(frame not in commands.found.faces for frame in frames):
            status, role = "Looking for faces…", "muted"
        else:
            found = any(commands.found.faces[frame] for frame in frames)
            status, role = "Each face has its answer." if found else "No face was found.", "good"
        if mark and mark.kind == "unsure":
            advice = (
                "The mask lost its thing here. Drag a box around that, or look through the marked frames and accept."
            )
        self.status.setText(status)
        set_role(self.status, role)
        self.advice.setText(advice)
        self.update()


def _key_button(text: str, action: QAction) -> QPushButton:
    made = button(f"{text}  ({action.shortcut().toString()})", action.trigger)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return made


class _LargeFrame(QWidget):
    def __init__(self, session: Session, commands: PrivacyCommands) -> None:
        super().__init__()
        self._session, self._commands, self._own_tool = session, commands, BoxTool(commands)
        self._images: dict[int, QImage] = {}
        self.setMinimumSize(160, 90)
        self.setCursor(Qt.CursorShape.CrossCursor)
        session.opened.connect(self._images.clear)
        for signal in (session.moved, session.cancelled):
            signal.connect(self._own_tool.abandon)

    @property
    def viewport(self) -> Viewport:
        return _fitting(QRectF(self.rect()), self._session.recording)

    @property
    def _tool(self) -> Tool:
        return self._session.tool if isinstance(self._session.tool, BoxTool) else self._own_tool

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._tool.press(self.viewport.to_image(event.position()), self.viewport)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._tool.move(self.viewport.to_image(event.position()), self.viewport)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._tool.release(self.viewport.to_image(event.position()), self.viewport)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        session = self._session
        if not session.is_open:
            return
        if session.frame not in self._images:
            self._images.clear()
            self._images[session.frame] = _picture(session.recording, session.frame)
        with QPainter(self) as painter:
            view = self.viewport
            view.draw(painter, self._images[session.frame])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for sticker in session.annotation.stickers:
                if position := session.annotation.position(session.frame, sticker):
                    draw_marker(painter, view.to_screen(position), 5, session.annotation.state(session.frame, sticker))
            self._commands.draw_marks(painter, view)
            self._tool.draw(painter, view)


class _Grid(QWidget):
    def __init__(self, session: Session, commands: PrivacyCommands) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self._thumbnails: dict[int, QImage] = {}
        self.complete = False
        """Whether the last painting had every frame."""
        self.setMinimumHeight(100)
        session.opened.connect(self._thumbnails.clear)

    def tiles(self) -> dict[int, QRectF]:
        """By frame, as large as they can all be."""
        frames, (width, height) = self._session.annotation.chosen, self._session.recording.info.size
        across, down = self.width() - 2 * _MARGIN + _GAP, self.height() - 2 * _MARGIN + _GAP

        def tile_width(columns: int) -> float:
            return min(across / columns - _GAP, (down / math.ceil(len(frames) / columns) - _GAP) * width / height)

        if not frames:
            return {}
        columns = max(range(1, len(frames) + 1), key=tile_width)
        wide = max(int(tile_width(columns)), 2)
        tall = max(wide * height // width, 1)
        left = (self.width() - columns * (wide + _GAP) + _GAP) // 2
        return {
            frame: QRectF(
                left + index % columns * (wide + _GAP), _MARGIN + index // columns * (tall + _GAP), wide, tall
            )
            for index, frame in enumerate(frames)
        }

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for frame, area in self.tiles().items():
            if area.contains(event.position()):
                self._session.go_to(frame)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if any(area.contains(event.position()) for area in self.tiles().values()):
            self._session.show("frame")

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._session.is_open:
            return
        deadline, tiles = time.monotonic() + _READ_BUDGET_S, self.tiles()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for frame, area in tiles.items():
                if frame not in self._thumbnails and time.monotonic() < deadline:
                    self._thumbnails[frame] = _picture(self._session.recording, frame, _THUMBNAIL_PX)
                self._draw_tile(painter, frame, area)
        self.complete = tiles.keys() <= self._thumbnails.keys()
        if not self.complete:  # a slow disk fills the sheet in over several paintings, and never freezes the window
            QTimer.singleShot(0, self, self.update)

    def _draw_tile(self, painter: QPainter, frame: int, area: QRectF) -> None:
        theme, marks = colours(), self._commands.marks(frame)
        painter.fillRect(area, QColor(theme.raised))
        painter.drawImage(area, self._thumbnails.get(frame, QImage()))
        painter.setClipRect(area)
        for mark in reversed(marks):
            draw_mark(painter, _fitting(area, self._session.recording), mark, titled=False)
        painter.setClipping(False)
        if any(mark.needs_answer for mark in marks):
            painter.fillRect(area.adjusted(0, area.height() - 3, 0, 0), QColor(theme.warning))
        if frame == self._session.frame:
            painter.setPen(QPen(QColor(theme.text), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(area.adjusted(-1, -1, 1, 1))
