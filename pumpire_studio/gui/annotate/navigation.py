"""Moving through a scene's frames, and deciding which of them a release takes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMenu

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.menus import command, toggle
from pumpire_studio.gui.widgets.theme import icon
from pumpire_studio.review.edits import frame_edits

_BIG_STEP = 8
_PLAY_INTERVAL_MS = 100


class Navigation(QObject):
    def __init__(self, session: Session, menu: QMenu) -> None:
        super().__init__(menu)
        self._session = session
        self._detour: tuple[int, int] | None = None
        self._player = QTimer(self, interval=_PLAY_INTERVAL_MS)
        self._player.timeout.connect(self._play_on)
        for text, keys, steps, recorded in (
            ("Next chosen frame", ("Right", "D"), 1, False),
            ("Previous chosen frame", ("Left", "A"), -1, False),
            ("Big step on", ("Shift+Right", "Shift+D"), _BIG_STEP, False),
            ("Big step back", ("Shift+Left", "Shift+A"), -_BIG_STEP, False),
            ("Next recorded frame", (".",), 1, True),
            ("Previous recorded frame", (",",), -1, True),
        ):
            command(menu, text, keys, partial(self.step, steps, recorded)).setAutoRepeat(True)
        command(menu, "First frame", ("Home",), lambda: session.go_to(self._frames()[0]))
        command(menu, "Last frame", ("End",), lambda: session.go_to(self._frames()[-1]))
        self.play = toggle(menu, "Play", ("Space",), False, self._set_playing, "play")
        menu.addSeparator()
        command(menu, "Swap this frame in", ("W",), self._swap_in)
        command(menu, "Exclude or restore", ("X",), self._toggle_excluded)
        command(menu, "Start a range here", ("[",), partial(self._select_to_here, 0))
        command(menu, "End the range here", ("]",), partial(self._select_to_here, 1))
        command(menu, "Trim what comes before", ("I",), lambda: self._trim((session.frame, self._span()[1])))
        command(menu, "Trim what comes after", ("O",), lambda: self._trim((self._span()[0], session.frame)))
        command(menu, "Clear the trim", ("Shift+I",), lambda: self._trim(None))
        session.closing.connect(lambda: setattr(self, "_detour", None))
        session.edited.connect(lambda: self._set_playing(False))

    def step(self, steps: int, recorded: bool = False) -> None:
        frames, here = self._session.recording.numbers if recorded else self._frames(), self._session.frame
        if steps == 1 and not recorded and (left_at := self._left_at()) is not None:
            if self._show_replacement(left_at):
                self._session.announced.emit("This frame is newly chosen too: X excludes it, Right goes on.", "warning")
                return
            here = left_at
        self._detour = None
        index = bisect_right(frames, here) - 1 + steps if steps > 0 else bisect_left(frames, here) + steps
        self._session.go_to(frames[min(max(index, 0), len(frames) - 1)])

    def _frames(self) -> Sequence[int]:
        return self._session.annotation.chosen or self._session.recording.numbers

    def _set_playing(self, playing: bool) -> None:
        if playing == self._player.isActive():
            return
        self.play.setChecked(playing)
        self.play.setIcon(icon("pause" if playing else "play"))
        if not playing:
            self._player.stop()
            return
        if self._session.frame >= self._frames()[-1]:
            self._session.go_to(self._frames()[0])
        self._player.start()

    def _play_on(self) -> None:
        if self._session.is_open and self._session.frame < self._frames()[-1]:
            self.step(1)
        else:
            self._set_playing(False)

    def _span(self) -> tuple[int, int]:
        numbers = self._session.recording.numbers
        return self._session.annotation.trim or (numbers[0], numbers[-1])

    def _trim(self, span: tuple[int, int] | None) -> None:
        self._session.apply("Trim", partial(frame_edits.trim, span=span))

    def _swap_in(self) -> None:
        frame = self._session.frame
        self._session.apply("Swap in a frame", partial(frame_edits.swap_in, frame=frame), frame=frame)

    def _select_to_here(self, end: int) -> None:
        ends = list(self._session.range or (self._session.frame,) * 2)
        ends[end] = self._session.frame
        self._session.select_range((ends[0], ends[1]))

    def _toggle_excluded(self) -> None:
        session, selected = self._session, self._session.range
        first, last = selected or frame_edits.stretch_of(session.annotation, session.frame)
        session.select_range(None)
        if set(range(first, last + 1)).issubset(session.annotation.excluded):
            restore = partial(frame_edits.include_range, first=first, last=last)
            whole_run = partial(frame_edits.include, frame=first)
            session.apply("Restore frames", restore if selected else whole_run, session.frame)
            return
        left_at = self._left_at()
        if not session.exclude(first, last):
            return
        done = f"Frame {first} is excluded." if first == last else f"Frames {first}–{last} are excluded."
        if self._show_replacement(last if left_at is None else left_at):
            session.announced.emit(
                f"{done} This one is chosen instead: X excludes it too, and Right goes on.", "warning"
            )
        else:
            session.announced.emit(done, "")

    def _left_at(self) -> int | None:
        """Where a walk through the frames was left, if the current frame is a replacement shown on the way."""
        return self._detour[1] if self._detour and self._detour[0] == self._session.frame else None

    def _show_replacement(self, left_at: int) -> bool:
        unseen = self._session.unseen
        self._detour = (unseen[0], left_at) if unseen else None
        if unseen:
            self._session.show_frame(unseen[0])
        return bool(unseen)
