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
        command(menu, "Exclude or restore this frame", ("X",), self._toggle_excluded)
        command(menu, "Trim what comes before", ("I",), lambda: self._trim((session.frame, self._span()[1])))
        command(menu, "Trim what comes after", ("O",), lambda: self._trim((self._span()[0], session.frame)))
        command(menu, "Clear the trim", ("Shift+I",), lambda: self._trim(None))
        session.edited.connect(lambda: self._set_playing(False))

    def step(self, steps: int, recorded: bool = False) -> None:
        frames, here = self._session.recording.numbers if recorded else self._frames(), self._session.frame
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

    def _toggle_excluded(self) -> None:
        frame = self._session.frame
        excluded = frame in self._session.annotation.excluded
        name, edit = ("Restore a frame", frame_edits.include) if excluded else ("Exclude a frame", frame_edits.exclude)
        self._session.apply(name, partial(edit, frame=frame), frame=frame)
