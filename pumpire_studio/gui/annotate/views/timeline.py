"""The whole recording in a strip: one lane for each sticker, coloured by state, under a tick for each chosen frame."""

from itertools import groupby

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.legends import Key
from pumpire_studio.gui.widgets.theme import colours
from pumpire_studio.review.edits.frame_edits import runs_of

_TICKS, _INSET = 8, 3
# A lane's thickness, in tenths, tells the state too, for eyes that do not part the colours.
_LANES = {
    "confident": Key("by machine", "accent", height=4.5),
    "doubtful": Key("in doubt", "warning"),
    "manual": Key("yours", "text"),
    "hidden": Key("hidden", "faint", height=1.5),
    "missing": Key("no label", "border", height=4.5),
}
_CHOSEN = Key("chosen", "muted", width=2, height=6)
_EXCLUDED = Key("excluded", "error", pattern=Qt.BrushStyle.BDiagPattern)
_RANGE = Key("range", "accent", opacity=0.3)
LEGEND = (_CHOSEN, *list(_LANES.values())[:-1], _EXCLUDED, _LANES["missing"])


class Timeline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._lanes: tuple[object, QPixmap] | None = None
        self._range_from: int | None = None
        self.setFixedHeight(38)
        self.setMinimumWidth(120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")
        self.setToolTip("One lane for each sticker. Drag to move; Shift+drag selects a range of frames.")
        session.moved.connect(self.update)
        session.edited.connect(self._forget_lanes)

    def span(self, first: int, last: int, top: float, height: float) -> QRectF:
        width = (self.width() - 2 * _INSET) / (self._session.recording.numbers[-1] + 1)
        return QRectF(_INSET + first * width, top, max(2, (last + 1 - first) * width), height)

    def _forget_lanes(self) -> None:
        self._lanes = None
        self.update()

    def _frame_under(self, event: QMouseEvent) -> int:
        share, last = (event.position().x() - _INSET) / (self.width() - 2 * _INSET), self._session.recording.numbers[-1]
        return min(max(int(share * (last + 1)), 0), last)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        selecting = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        self._range_from = self._frame_under(event) if selecting else None
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._session.go_to(frame := self._frame_under(event))
        self._session.select_range(None if self._range_from is None else (self._range_from, frame))

    def paintEvent(self, event: QPaintEvent) -> None:
        session = self._session
        if not session.is_open:
            return
        looks = (self.size(), self.devicePixelRatioF(), colours())
        if not self._lanes or self._lanes[0] != looks:
            self._lanes = looks, self._draw_lanes()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._lanes[1])
            if session.range:
                _RANGE.fill(painter, self.span(*session.range, 0, self.height()))
            for frame in session.unseen:
                middle = self.span(frame, frame, 0, 0).center().x()
                painter.fillRect(QRectF(middle - 2, 0, 4, _TICKS - 1), QColor(colours().warning))
            here = self.span(session.frame, session.frame, 0.5, self.height() - 1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours().text))
            painter.drawRoundedRect(here.adjusted(-2, 0, 2, 0), 2, 2)

    def _draw_lanes(self) -> QPixmap:
        annotation, numbers = self._session.annotation, self._session.recording.numbers
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(Qt.GlobalColor.transparent)
        lane_height = (self.height() - _TICKS - 3) / len(annotation.stickers)
        ruled_out = set(filter(annotation.ruled_out, numbers))
        with QPainter(pixmap) as painter:
            for frame in annotation.chosen:
                _CHOSEN.fill(painter, QRectF(self.span(frame, frame, 0, 0).center().x() - 1, 2, 2, _TICKS - 4))
            for first, last in runs_of(annotation.excluded):
                _EXCLUDED.fill(painter, self.span(first, last, 2, self.height() - 4))
            for lane, sticker in enumerate(annotation.stickers):
                states = ((annotation.state(frame, sticker), frame in ruled_out, frame) for frame in numbers)
                for (state, is_out), run in groupby(states, key=lambda entry: entry[:2]):
                    frames = [entry[2] for entry in run]
                    thickness = max(1.5, (lane_height - 2) * _LANES[state].height / 10)
                    top = _TICKS + (lane + 0.5) * lane_height - thickness / 2
                    painter.setOpacity(0.25 if is_out else 1)
                    _LANES[state].fill(painter, self.span(frames[0], frames[-1], top, thickness))
        return pixmap
