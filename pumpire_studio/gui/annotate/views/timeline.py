"""The whole recording in a strip: one lane for each sticker, coloured by state, under a tick for each chosen frame."""

from itertools import groupby

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.scenes.choice import eligible_frames

_TICKS, _INSET = 8, 3
# A lane's thickness tells the state too, for eyes that do not part the colours.
_THICKNESS = {"manual": 1.0, "doubtful": 1.0, "confident": 0.45, "hidden": 0.15, "missing": 0.45}


class Timeline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._lanes: tuple[object, QPixmap] | None = None
        self.setFixedHeight(38)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")
        self.setToolTip("Ticks: chosen frames.\nBlue: confident. Orange: doubtful. Full height: yours. Thin: hidden.")
        session.moved.connect(self.update)
        session.edited.connect(self._forget_lanes)

    def span(self, first: int, last: int, top: float, height: float) -> QRectF:
        width = (self.width() - 2 * _INSET) / (self._session.recording.numbers[-1] + 1)
        return QRectF(_INSET + first * width, top, max(2, (last + 1 - first) * width), height)

    def _forget_lanes(self) -> None:
        self._lanes = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        share = (event.position().x() - _INSET) / (self.width() - 2 * _INSET)
        self._session.go_to(int(share * (self._session.recording.numbers[-1] + 1)))

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._session.is_open:
            return
        looks = (self.size(), self.devicePixelRatioF(), colours())
        if not self._lanes or self._lanes[0] != looks:
            self._lanes = looks, self._draw_lanes()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._lanes[1])
            here = self.span(self._session.frame, self._session.frame, 0.5, self.height() - 1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours().text))
            painter.drawRoundedRect(here.adjusted(-2, 0, 2, 0), 2, 2)

    def _draw_lanes(self) -> QPixmap:
        annotation, numbers, theme = self._session.annotation, self._session.recording.numbers, colours()
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(Qt.GlobalColor.transparent)
        lane_height = (self.height() - _TICKS - 3) / len(annotation.stickers)
        eligible = set(eligible_frames(annotation, numbers))
        with QPainter(pixmap) as painter:
            for frame in annotation.chosen:
                middle = self.span(frame, frame, 0, 0).center().x()
                painter.fillRect(QRectF(middle - 1, 2, 2, _TICKS - 4), QColor(theme.muted))
            for lane, sticker in enumerate(annotation.stickers):
                states = ((annotation.state(frame, sticker), frame in eligible, frame) for frame in numbers)
                for (state, may_be_chosen), run in groupby(states, key=lambda entry: entry[:2]):
                    frames = [entry[2] for entry in run]
                    thickness = max(1.5, (lane_height - 2) * _THICKNESS[state])
                    top = _TICKS + (lane + 0.5) * lane_height - thickness / 2
                    painter.setOpacity(1 if may_be_chosen else 0.25)
                    painter.fillRect(self.span(frames[0], frames[-1], top, thickness), QColor(theme.of_state(state)))
        return pixmap
