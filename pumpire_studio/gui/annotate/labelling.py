"""The keyboard's ways to choose, judge and move a label."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from pumpire_studio.core.camera import Point
from pumpire_studio.core.limits import MAX_STICKERS
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.annotate.stickers_dialog import free_sticker_name
from pumpire_studio.gui.annotate.views.frame_view import hide_current
from pumpire_studio.gui.widgets.menus import command, toggle
from pumpire_studio.review.edits import label_edits
from pumpire_studio.review.edits.scene_edits import add_pair, add_sticker

_WAYS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_NUDGES_PX = {"Ctrl": 0.2, "Ctrl+Shift": 5.0}


class Labelling(QObject):
    def __init__(self, session: Session, menu: QMenu, view_centre: Callable[[], Point | None]) -> None:
        super().__init__(menu)
        self._session, self._view_centre = session, view_centre
        choose = menu.addMenu("Choose a sticker")
        choose.setToolTip(f"1 to {MAX_STICKERS}")
        for index in range(MAX_STICKERS):
            command(choose, f"Sticker {index + 1}", (str(index + 1),), partial(session.choose_sticker, index))
        self.add_sticker = command(menu, "Add a sticker", ("Shift+K",), self._add_sticker, "add")
        menu.addSeparator()
        command(menu, "Next doubt", ("N",), self._next_doubt)
        command(menu, "Accept this label", ("Y",), self._accept)
        command(menu, "Mark hidden", ("H",), partial(hide_current, session))
        command(menu, "Leave to the tracker", ("Del", "Backspace"), self._clear)
        command(menu, "Exchange with its partner", ("E",), self._exchange)
        command(menu, "Snap this label", ("S",), self._snap)
        for modifier, pixels in _NUDGES_PX.items():
            nudges = menu.addMenu(f"Nudge by {pixels:g} px")
            nudges.setToolTip(f"{modifier}+arrows")
            for way, (right, down) in _WAYS.items():
                move = partial(self._nudge, right * pixels, down * pixels)
                command(nudges, way, (f"{modifier}+{way}",), move).setAutoRepeat(True)
        remember_snap = partial(session.preferences.__setitem__, "snap")
        self.snap = toggle(menu, "Snap clicks", ("Shift+S",), session.preferences["snap"], remember_snap, "snap")
        menu.addSeparator()
        self.track = command(menu, "Track", ("T",), session.track, "track")

    def _add_sticker(self) -> None:
        """Named with the next free letter, and paired with the current one. The stickers' dialog changes either."""
        session, partner = self._session, self._session.sticker
        name = free_sticker_name(session.annotation)
        if session.apply("Add a sticker", lambda old: add_pair(add_sticker(old, name), (partner, name))):
            session.show_frame(session.frame, name)

    def _next_doubt(self) -> None:
        session, annotation = self._session, self._session.annotation
        doubts = [
            (frame, sticker)
            for frame in annotation.chosen
            for sticker in annotation.stickers
            if annotation.state(frame, sticker) in ("doubtful", "missing")
        ]
        if not doubts and session.assessment:
            warned = (check for check in session.assessment.checks if check.level == "warning")
            doubts = [label for check in warned for label in session.labels_named_by(check)]
        if doubts:
            session.visit_next(doubts)
        else:
            session.refused.emit("No label is in doubt.")

    def _edit(self, verb: str, edit: Callable, **details: object) -> None:
        frame, sticker = self._session.frame, self._session.sticker
        self._session.apply(f"{verb} {sticker}", lambda old: edit(old, frame, sticker, **details), frame)

    def _accept(self) -> None:
        self._edit("Accept", label_edits.accept)

    def _snap(self) -> None:
        if position := self._session.position:
            self._session.place(position, snapping=True)

    def _clear(self) -> None:
        self._edit("Clear", label_edits.set_label, label=None)

    def _exchange(self) -> None:
        annotation, sticker = self._session.annotation, self._session.sticker
        partners = [name for pair in annotation.pairs if sticker in pair.stickers for name in pair.stickers]
        partner = next(name for name in (*partners, *annotation.stickers) if name != sticker)
        self._edit("Exchange", label_edits.exchange, second=partner)

    def _nudge(self, right: float, down: float) -> None:
        """A sticker with no position here starts from the middle of the frame, if that is in view."""
        if start := self._session.position or self._view_centre():
            self._session.nudge((start[0] + right, start[1] + down))
        else:
            self._session.refused.emit(f"{self._session.sticker} has no position to nudge; open its frame with F.")
