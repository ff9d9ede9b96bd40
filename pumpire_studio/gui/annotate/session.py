"""The open scene as the views share it: its editor, the place being looked at, and its background work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.camera import Point
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.tasks import LatestTask, stop_tasks
from pumpire_studio.review.checks.assessment import Assessment, assess
from pumpire_studio.review.edits.editor import Editor, UndoStep, Unsaved
from pumpire_studio.review.edits.label_edits import place
from pumpire_studio.review.propagation import Propagation, awaiting_click, click
from pumpire_studio.review.retracking import TRACK_STEP, may_track_after, needs_tracking, outdates_tracking
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.scenes.scene import Edit, Scene


class Session(QObject):
    opened = Signal()
    closing = Signal()
    moved = Signal()
    """Another frame or sticker is being looked at."""
    edited = Signal()
    settled = Signal()
    """An edit is finished. Anything that compares labels with the tape waits for this, so that it steers nobody."""
    assessed = Signal()
    refused = Signal(str)
    announced = Signal(str)
    frame_wanted = Signal()
    """The current frame should be shown whole."""
    labelled = Signal()
    """Tracking has filled in the last missing label."""

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self.preferences = preferences
        self.is_open = False
        self.frame, self.sticker = 0, ""
        self.assessment: Assessment | None = None
        self.save_fault = ""
        self.drafts: list[Callable[[], str]] = []
        """Each saves what is typed into a field but not yet entered, or gives the reason why it cannot."""
        self.tracking, self.assessing, self.warming = LatestTask(self), LatestTask(self), LatestTask(self)
        self._tracking_from: Annotation | None = None
        self._keep_tracked: Callable[[Edit], None]
        self.is_nudging = False
        self.tracking.succeeded.connect(self._take_tracked)
        self.tracking.busy_changed.connect(self._assess_when_idle)
        self.assessing.succeeded.connect(self._take_assessment)
        for task in (self.tracking, self.assessing):
            task.failed.connect(self.refused)

    @property
    def annotation(self) -> Annotation:
        return self.editor.annotation

    @property
    def recording(self) -> Recording:
        return self.editor.scene.recording

    @property
    def folder(self) -> Path | None:
        return self.editor.scene.folder if self.is_open else None

    @property
    def position(self) -> Point | None:
        return self.annotation.position(self.frame, self.sticker)

    def open(self, folder: Path) -> None:
        self.close()
        self.editor = Editor(Scene(folder))
        self._propagation = Propagation(self.recording)
        self.is_open, self.assessment, self.save_fault = True, None, ""
        self.frame = (self.annotation.chosen or self.recording.numbers)[0]
        self.sticker = (awaiting_click(self.annotation) or self.annotation.stickers)[0]
        self.opened.emit()
        self.edited.emit()
        self.moved.emit()
        self._settle()
        if not self.annotation.approved and not self.tracking.busy:
            self.warming.request(partial(self._propagation.warm_up, self.annotation))

    def close(self) -> None:
        if self.is_open:
            self.closing.emit()
            self.is_open = self.is_nudging = False
            stop_tasks(self)
            self.editor.scene.close()

    def go_to(self, frame: int, sticker: str | None = None) -> None:
        self.finish_nudge()
        self.frame = frame if frame in self.recording else min(self.recording.numbers, key=lambda n: abs(n - frame))
        self.sticker = sticker if sticker in self.annotation.stickers else self.sticker
        self.moved.emit()

    def show_frame(self, frame: int, sticker: str | None = None) -> None:
        self.go_to(frame, sticker)
        self.frame_wanted.emit()

    def save_pending(self) -> str:
        """Save what is typed or unsaved. Gives the reason if the disk still differs from the window."""
        if not self.is_open:
            return ""
        if self.editor.has_unsaved:
            self.sync()
        return next(filter(None, [commit() for commit in self.drafts]), self.save_fault)

    def apply(self, name: str, edit: Edit, frame: int | None = None) -> bool:
        """Make an edit and save it. False if it was refused, which `refused` has then explained."""
        self.finish_nudge()
        made = self._change(partial(self.editor.apply, name, edit, frame))
        self._settle()
        return made

    def place(self, point: Point, snapping: bool) -> None:
        """A click for the current sticker. Once every sticker has had one, each click tracks again."""
        try:
            edit = click(self.recording, self.frame, self.sticker, point, snapping)
        except PumpireError as refusal:
            self.refused.emit(str(refusal))
            return
        first_click = self.sticker in awaiting_click(self.annotation)
        placed = self.apply(f"Place {self.sticker}", edit, self.frame)
        if placed and first_click and (waiting := awaiting_click(self.annotation)):
            self.go_to(self.frame, waiting[0])

    def nudge(self, point: Point) -> None:
        """Saved at once, but one step with the nudges before it, and not settled until `finish_nudge`."""
        if self.recording.intrinsics.contains(point):
            self.tracking.cancel()
            edit = partial(place, frame=self.frame, sticker=self.sticker, point=point)
            amend, self.is_nudging = self.is_nudging, True
            self.assessing.cancel()
            self._change(partial(self.editor.apply, f"Nudge {self.sticker}", edit, self.frame, amend))

    def finish_nudge(self) -> None:
        if self.is_nudging:
            self.is_nudging = False
            self._settle()

    def undo(self) -> None:
        if self.editor.undoable:
            self._travel(self.editor.undo, self.editor.undoable[-1])

    def redo(self) -> None:
        if self.editor.redoable:
            self._travel(self.editor.redo, self.editor.redoable[-1])

    def sync(self) -> None:
        """Try again to save, and show what another program has saved."""
        before = self.annotation
        self._change(self.editor.sync)
        if self.annotation != before:
            self._settle()

    def track(self) -> None:
        """At the person's own request, and so a step of its own."""
        self._start_tracking(partial(self.editor.apply, TRACK_STEP))

    def _start_tracking(self, keep: Callable[[Edit], None]) -> None:
        self._tracking_from, self._keep_tracked = self.annotation, keep
        self.tracking.request(partial(self._propagation.track, self.annotation, self.preferences["tracker"]))
        self.assessing.cancel()

    def _travel(self, action: Callable[[], None], step: UndoStep) -> None:
        self.is_nudging = False
        if outdates_tracking(step):
            self.tracking.cancel()
        self._change(action)
        self._settle(may_track=may_track_after(step))
        if step.frame is not None:
            self.go_to(step.frame, next(iter(awaiting_click(self.annotation)), None))

    def _change(self, action: Callable[[], None]) -> bool:
        refusal = ""
        try:
            action()
        except Unsaved as error:
            self.save_fault = str(error)
        except (PumpireError, OSError) as error:
            refusal = explain(error)
        if not self.editor.has_unsaved:
            self.save_fault = ""
        if self.sticker not in self.annotation.stickers:
            self.sticker = self.annotation.stickers[0]
        self.edited.emit()
        if refusal:
            self.refused.emit(refusal)
        return not refusal

    def _settle(self, may_track: bool = True) -> None:
        self.settled.emit()
        if may_track and needs_tracking(self.annotation, self._tracking_from if self.tracking.busy else None):
            last_step = self.editor.undoable[-1] if self.editor.undoable else None
            self._start_tracking(partial(self.editor.backdate, since=last_step))
        self._assess_when_idle()

    def _has_missing(self) -> bool:
        return any("missing" in self.annotation.states(frame) for frame in self.annotation.chosen)

    def _take_tracked(self, merge: Edit) -> None:
        had_missing = self._has_missing()
        self._change(partial(self._keep_tracked, merge))
        self.settled.emit()
        if had_missing and not self._has_missing():
            self.labelled.emit()

    def _assess_when_idle(self) -> None:
        if self.is_open and not self.tracking.busy and not self.is_nudging:
            self.assessing.request(partial(assess, self.recording, self.annotation))

    def _take_assessment(self, assessment: Assessment) -> None:
        self.assessment = assessment
        self.assessed.emit()
