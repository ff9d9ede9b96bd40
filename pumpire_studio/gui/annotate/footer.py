"""The strip under the frame: the timeline with its legend, the stickers, and the current frame's number."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.annotate.views.timeline import LEGEND, Timeline
from pumpire_studio.gui.widgets.controls import chip, clear_layout, column, plain_label, row, tool_button
from pumpire_studio.gui.widgets.legends import Legend


class Footer(QFrame):
    def __init__(self, session: Session, play: QAction, add_sticker: QAction) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "panel")
        self.timeline, self.place = Timeline(session), plain_label(role="muted")
        self.place.setFixedWidth(self.fontMetrics().horizontalAdvance("Frame 0000 · not chosen") + 4)
        self.place.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.add_sticker = tool_button(add_sticker, flat=True)
        self._sticker_row = row(spacing=4)
        self._chips: dict[str, QPushButton] = {}
        above = row(tool_button(play, flat=True), self.timeline, self.place, spacing=8)
        below = row(self._sticker_row, self.add_sticker, Legend(LEGEND, Qt.AlignmentFlag.AlignRight), spacing=2)
        self.setLayout(column(above, below, spacing=0, margins=(12, 4)))
        session.edited.connect(self._refresh)
        session.moved.connect(self._refresh)

    def _refresh(self) -> None:
        frame, annotation = self._session.frame, self._session.annotation
        if tuple(self._chips) != annotation.stickers:
            self._build_chips()
        for name, made in self._chips.items():
            made.setChecked(name == self._session.sticker)
        if annotation.ruled_out(frame):
            standing = "excluded" if frame in annotation.excluded else "trimmed"
        else:
            standing = "chosen" if frame in annotation.chosen else "not chosen"
        self.place.setText(f"Frame {frame} · {standing}")

    def _build_chips(self) -> None:
        clear_layout(self._sticker_row)
        self._chips = {}
        for index, name in enumerate(self._session.annotation.stickers):
            text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 36).replace("&", "&&")
            made = self._chips[name] = chip(text, partial(self._session.choose_sticker, index))
            made.setFixedWidth(self.fontMetrics().horizontalAdvance(text) + 18)
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            made.setToolTip(f"The sticker that a click places ({index + 1})")
            self._sticker_row.addWidget(made)
