"""The Privacy menu, and what the sheet and the frame share: the faces that were found, and the mark that is picked."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QMenu, QWidget

from pumpire_studio.core.camera import Point
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.masks import Box
from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.annotate.privacy.marks import Mark, draw_mark, marks_in
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.annotate.tool import Tool
from pumpire_studio.gui.widgets.markers import OVER_PHOTO, SHADE
from pumpire_studio.gui.widgets.menus import command
from pumpire_studio.gui.widgets.tasks import LatestTask
from pumpire_studio.gui.widgets.viewport import Viewport
from pumpire_studio.gui.widgets.waiting import run_with_dialog
from pumpire_studio.privacy import edits
from pumpire_studio.privacy.boxes import area, overlap
from pumpire_studio.privacy.concerns import frames_to_screen
from pumpire_studio.privacy.screening import Screening, screen
from pumpire_studio.scenes.scene import Edit

_SHORTEST_DRAG = 5
_CORRECTING_OVERLAP = 0.3


class PrivacyCommands(QObject):
    changed = Signal()

    def __init__(self, session: Session, menu: QMenu, page: QWidget) -> None:
        super().__init__(menu)
        self._session, self._page = session, page
        self.found = Screening({})
        self._picked: tuple[int, Box] | None = None
        self.screening = LatestTask(session)  # the session stops it before the recording closes
        self.screening.succeeded.connect(self._take_screening)
        self.screening.failed.connect(lambda why: self._take_screening(Screening({}, why)))
        self.next = command(menu, "Next face or unsure mask", ("J",), self._go_to_next)
        self.mask = command(menu, "Mask this face", ("K",), partial(self._answer, edits.mask_face, "Mask a face"))
        self.dismiss = command(
            menu, "Dismiss this face", ("Q",), partial(self._answer, edits.dismiss_face, "Dismiss a face")
        )
        menu.addSeparator()
        self.draw = command(menu, "Draw or correct a mask", ("B",), partial(self._start_drawing, True))
        command(menu, "Draw a new mask", ("Shift+B",), partial(self._start_drawing, False))
        self.accept = command(menu, "Accept this mask", ("V",), self._accept)
        self.gone = command(menu, "Its thing is not in view here", ("U",), self._mark_gone)
        self.remove = command(menu, "Remove this mask or dismissal", ("Shift+U",), self._remove)
        session.overlays.append(self.draw_marks)
        session.opened.connect(lambda: self._take_screening(Screening({})))
        session.view_changed.connect(self._screen_if_shown)
        session.settled.connect(self._screen_if_shown)
        session.assessed.connect(self._recall)

    def marks(self, frame: int) -> list[Mark]:
        return marks_in(self._session.annotation, frame, self.found.faces.get(frame, ()))

    @property
    def current(self) -> Mark | None:
        marks = self.marks(self._session.frame)
        picked = (mark for mark in marks if (self._session.frame, mark.box) == self._picked)
        return next(picked, marks[0] if marks else None)

    @property
    def waiting(self) -> list[int]:
        """The frames with something that needs an answer."""
        frames = frames_to_screen(self._session.annotation)
        return [frame for frame in frames if any(mark.needs_answer for mark in self.marks(frame))]

    def pick(self, point: Point) -> None:
        frame, (u, v) = self._session.frame, point
        boxes = [mark.box for mark in self.marks(frame)]
        under = [box for box in boxes if box[0] <= u + 0.5 <= box[2] and box[1] <= v + 0.5 <= box[3]]
        self._picked = (frame, min(under, key=area)) if under else None
        self.changed.emit()

    def draw_marks(self, painter: QPainter, view: Viewport) -> None:
        current = self.current
        for mark in reversed(self.marks(self._session.frame)):
            draw_mark(painter, view, mark, mark == current)

    def take_box(self, first: Point, second: Point, may_correct: bool) -> None:
        session = self._session
        recording, frame = session.recording, session.frame
        session.use_tool(None)
        try:
            box = edits.checked_box(recording, [value + 0.5 for value in (*first, *second)])
        except PumpireError as refusal:
            session.refused.emit(str(refusal))
            return
        self._picked = frame, box
        # A box that has grown says little about the size of its thing.
        meant = [
            mark
            for mark in self.marks(frame)
            if mark.is_mask and overlap(mark.box, box) > (0 if mark.kind == "unsure" else _CORRECTING_OVERLAP)
        ]
        mark = max(meant, key=lambda mark: overlap(mark.box, box)) if meant and may_correct else None
        if mark and mark.region:
            self._follow("Correct a mask", partial(edits.correct_mask, recording, mark.region, frame, box))
        else:
            self._follow("Draw a mask", partial(edits.draw_mask, recording, frame, box))

    def _screen_if_shown(self) -> None:
        """The checks screen too, but only after tracking and the geometry."""
        session = self._session
        if session.is_open and session.view == "faces":
            self.screening.request(partial(screen, session.recording, frames_to_screen(session.annotation)))

    def _recall(self) -> None:
        session = self._session
        if session.is_open and session.view != "faces":
            self.screening.request(partial(screen, session.recording, ()))

    def _take_screening(self, found: Screening) -> None:
        is_news, self.found = found.faces != self.found.faces and any(found.faces.values()), found
        self.changed.emit()
        if is_news and self._session.view == "frame":
            self._session.redraw_wanted.emit()

    def _go_to_next(self) -> None:
        session, waiting = self._session, self.waiting
        if session.view != "frame":
            session.show("faces")
        if waiting:
            session.go_to(next((frame for frame in waiting if frame > session.frame), waiting[0]))
        else:
            session.announced.emit(
                "No face or mask needs an answer." if self.found.faces else "No face is known yet.", ""
            )

    def _shown(self, wanted: Callable[[Mark], bool], what: str) -> Mark | None:
        """The current mark, if it is of the kind that a key acts on. No key acts on what is not on the screen."""
        if self._session.view not in ("frame", "faces"):
            self._session.show("faces")
        elif (mark := self.current) and wanted(mark):
            return mark
        else:
            self._session.refused.emit(f"No {what} is picked in this frame. J goes to the next that needs an answer.")
        return None

    def _answer(self, answer: Callable[..., Edit], name: str) -> None:
        session = self._session
        if mark := self._shown(lambda mark: mark.kind == "face", "face"):
            self._follow(name, partial(answer, session.recording, session.frame, mark.box), go_on=True)

    def _start_drawing(self, may_correct: bool) -> None:
        if self._session.view != "faces":
            self._session.show("frame")
        self._session.use_tool(BoxTool(self, may_correct))

    def _accept(self) -> None:
        if (mark := self._shown(lambda mark: mark.kind == "unsure", "unsure mask")) and mark.region:
            self._apply("Accept a mask", True, partial(edits.accept_mask, mask=mark.region))

    def _mark_gone(self) -> None:
        session = self._session
        if (mark := self._shown(lambda mark: mark.is_mask, "mask")) and mark.region:
            self._follow(
                "Correct a mask", partial(edits.correct_mask, session.recording, mark.region, session.frame, None)
            )

    def _remove(self) -> None:
        if (mark := self._shown(lambda mark: mark.kind != "face", "mask or dismissal")) and mark.region:
            if mark.is_mask:
                self._apply("Remove a mask", False, partial(edits.remove_mask, mask=mark.region))
            else:
                self._apply("Take a dismissal back", False, partial(edits.restore_faces, dismissals=[mark.region]))

    def _follow(self, name: str, work: Callable[[Progress], Edit], go_on: bool = False) -> None:
        run_with_dialog(self._page, name, work, partial(self._apply, name, go_on))

    def _apply(self, name: str, go_on: bool, edit: Edit) -> None:
        session = self._session
        if session.apply(name, edit, session.frame) and go_on and self.waiting and session.frame not in self.waiting:
            self._go_to_next()


class BoxTool(Tool):
    def __init__(self, commands: PrivacyCommands, may_correct: bool = True) -> None:
        self._commands, self._may_correct = commands, may_correct
        self._corners: tuple[Point, Point] | None = None

    @property
    def hint(self) -> str:
        return f"Drag a box around what must not be shown.{' Over a mask, it corrects that mask.' * self._may_correct}"

    def press(self, point: Point, viewport: Viewport) -> None:
        self._corners = point, point

    def move(self, point: Point, viewport: Viewport) -> None:
        self._corners = self._corners and (self._corners[0], point)

    def release(self, point: Point, viewport: Viewport) -> None:
        corners, self._corners = self._corners, None
        if corners and (viewport.to_screen(point) - viewport.to_screen(corners[0])).manhattanLength() > _SHORTEST_DRAG:
            self._commands.take_box(corners[0], point, self._may_correct)
        elif corners:
            self._commands.pick(point)

    def abandon(self) -> None:
        self._corners = None

    def draw(self, painter: QPainter, viewport: Viewport) -> None:
        if self._corners:
            for pen in (QPen(SHADE, 3.5), QPen(QColor(OVER_PHOTO.text), 1.5)):
                painter.setPen(pen)
                painter.drawRect(QRectF(*map(viewport.to_screen, self._corners)).normalized())
