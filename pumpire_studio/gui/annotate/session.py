"""The open scene as the views share it: its editor, the place being looked at, and its background work."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, QTimer, Signal

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.camera import Point
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.labels import TrackerName
from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.annotate.tool import Overlay, Tool
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.tasks import LatestTask, stop_tasks
from pumpire_studio.review.checks.assessment import Assessment, assess, assess_quickly
from pumpire_studio.review.checks.check import Check
from pumpire_studio.review.edits.editor import Editor, UndoStep, Unsaved
from pumpire_studio.review.edits.frame_edits import exclude_range
from pumpire_studio.review.edits.label_edits import place
from pumpire_studio.review.propagation import NeedsClick, Propagation, awaiting_click, click
from pumpire_studio.review.retracking import (
    TRACK_STEP,
    may_be_found,
    may_track_after,
    needs_tracking,
    outdates_tracking,
)
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.scenes.scene import Edit, Scene

_PATIENCE_FOR_CHECKS_MS = 250

View = Literal["frame", "sheet", "faces", "map"]


class Session(QObject):
    opened = Signal()
    closing = Signal()
    moved = Signal()
    """Another frame, sticker or range is being looked at."""
    edited = Signal()
    settled = Signal()
    """An edit is finished. Anything that compares labels with the tape waits for this, so that it steers nobody."""
    assessed = Signal()
    refused = Signal(str)
    announced = Signal(str, str)
    """A sentence for the line above the frame, and its role in the theme."""
    view_changed = Signal()
    zoom_wanted = Signal(float)
    """By this factor, or 0 to fit. It is meant for the view that is shown."""
    redraw_wanted = Signal()
    """The tool or an overlay has something else to show."""
    cancelled = Signal()

    def __init__(self, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self.preferences = preferences
        self.is_open = False
        self.frame, self.sticker = 0, ""
        self.view: View = "frame"
        self.range: tuple[int, int] | None = None
        """The first and last of the frames that are selected on the timeline."""
        self.tool: Tool | None = None
        self.overlays: list[Overlay] = []
        self._vetted: set[int] | None = None
        self.assessment: Assessment | None = None
        self.save_fault = ""
        self.why_click = ""
        """Why the stickers were not found without one."""
        self.drafts: list[Callable[[], str]] = []
        """Each saves what is typed into a field but not yet entered, or gives the reason why it cannot."""
        self.tracking, self.assessing, self.warming = LatestTask(self), LatestTask(self), LatestTask(self)
        self._tracking_from: Annotation | None = None
        self._keep_tracked: Callable[[Edit], None]
        self.is_nudging = False
        self._impatience = QTimer(self, singleShot=True, interval=_PATIENCE_FOR_CHECKS_MS)
        self._impatience.timeout.connect(self._assess_meanwhile)
        self.tracking.succeeded.connect(self._take_tracked)
        self.tracking.busy_changed.connect(self.reassess)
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

    @property
    def is_finding(self) -> bool:
        """Whether the stickers are being looked for with no click."""
        return self.tracking.busy and self._tracking_from is not None and may_be_found(self._tracking_from)

    @property
    def objections(self) -> list[Check]:
        """The blockers, and the warnings that no approval has answered."""
        checks, answered = self.assessment.checks if self.assessment else [], self.annotation.overridden
        return [check for check in checks if check.level != "note" and check.code not in answered]

    @property
    def disputed(self) -> dict[tuple[int, str], Point]:
        """Where the blind audit's clicks fell, for the frames and stickers whose label a check says that they miss."""
        named = {label for check in (self.assessment.checks if self.assessment else ()) for label in check.labels}
        return {
            key: click.position for click in self.annotation.audit if (key := (click.frame, click.sticker)) in named
        }

    @property
    def unseen(self) -> list[int]:
        """The frames that have entered the choice since the person first excluded one, and were not yet shown whole."""
        return [] if self._vetted is None else [frame for frame in self.annotation.chosen if frame not in self._vetted]

    def memory_key(self, what: str) -> str:
        """For `preferences`. It survives the scene's renaming."""
        return f"{what}/{self.recording.info.recording_id}"

    def open(self, folder: Path) -> None:
        self.close()
        self.editor = Editor(Scene(folder))
        self._propagation = Propagation(self.recording)
        self.is_open, self.assessment, self.save_fault, self.why_click = True, None, "", ""
        self.range = self.tool = None
        unseen = self.preferences[self.memory_key("unseen")]
        self._vetted = set(self.annotation.chosen).difference(map(int, unseen.split())) if unseen else None
        self.frame = (self.annotation.chosen or self.recording.numbers)[0]
        self.sticker = (awaiting_click(self.annotation) or self.annotation.stickers)[0]
        self.opened.emit()
        self.edited.emit()
        self.moved.emit()
        self._settle()
        if may_be_found(self.annotation):
            self._start_tracking(partial(self.editor.backdate, since=None))
        elif not self.annotation.approved and not self.tracking.busy:
            self._warm_up()

    def close(self) -> None:
        if self.is_open:
            self.closing.emit()
            self.preferences[self.memory_key("unseen")] = " ".join(map(str, self.unseen)) or None
            self.is_open = self.is_nudging = False
            stop_tasks(self)
            self.editor.scene.close()

    def go_to(self, frame: int, sticker: str | None = None) -> None:
        self.finish_nudge()
        self.frame = frame if frame in self.recording else min(self.recording.numbers, key=lambda n: abs(n - frame))
        self.sticker = sticker if sticker in self.annotation.stickers else self.sticker
        self._note_seen()
        self.moved.emit()

    def choose_sticker(self, index: int) -> None:
        if index < len(stickers := self.annotation.stickers):
            self.go_to(self.frame, stickers[index])

    def labels_named_by(self, check: Check) -> Sequence[tuple[int, str]]:
        """Where it names only frames, the current sticker stands for all."""
        return check.labels or [(frame, self.sticker) for frame in check.frames]

    def visit_next(self, labels: Sequence[tuple[int, str]]) -> None:
        """Go to the next of these frames and stickers, and after the last to the first."""
        stickers = self.annotation.stickers
        places = sorted((frame, stickers.index(sticker)) for frame, sticker in labels if sticker in stickers)
        here = (self.frame, stickers.index(self.sticker))
        for frame, index in ([later for later in places if later > here] or places)[:1]:
            self.go_to(frame, stickers[index])

    def show(self, view: View) -> None:
        self.view = view
        self._note_seen()
        self.view_changed.emit()

    def show_frame(self, frame: int, sticker: str | None = None) -> None:
        self.go_to(frame, sticker)
        self.show("frame")

    def select_range(self, ends: tuple[int, int] | None) -> None:
        self.range = ends and (min(ends), max(ends))
        self.moved.emit()

    def use_tool(self, tool: Tool | None) -> None:
        self.tool = tool
        self.announced.emit("", "")
        self.redraw_wanted.emit()

    def cancel(self) -> None:
        """Call off a drag, and the nearest of the tool, the range and tracking."""
        self.cancelled.emit()
        if self.tool:
            self.use_tool(None)
        elif self.range:
            self.select_range(None)
        else:
            self.tracking.cancel()

    def exclude(self, first: int, last: int) -> bool:
        """Whatever was wrong with these frames may be wrong with those that replace them: see `unseen`."""
        if self._vetted is None:
            self._vetted = set(self.annotation.chosen)
        return self.apply("Exclude frames", partial(exclude_range, first=first, last=last), self.frame)

    def reassess(self) -> None:
        """For when something outside the annotation has changed what the checks would say."""
        if self.is_open and not self.tracking.busy and not self.is_nudging:
            self.assessing.request(partial(assess, self.recording, self.annotation))
            self._impatience.start()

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
        self.tracking.request(partial(_track, self._propagation, self.annotation, self.preferences["tracker"]))
        self.assessing.cancel()

    def _warm_up(self) -> None:
        self.warming.request(partial(self._propagation.warm_up, self.annotation))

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
        if self.is_finding and not may_be_found(self.annotation):  # the person has begun to click
            self.tracking.cancel()
            self._warm_up()
        if may_track and needs_tracking(self.annotation, self._tracking_from if self.tracking.busy else None):
            last_step = self.editor.undoable[-1] if self.editor.undoable else None
            self._start_tracking(partial(self.editor.backdate, since=last_step))
        self.reassess()

    def _has_missing(self) -> bool:
        return any("missing" in self.annotation.states(frame) for frame in self.annotation.chosen)

    def _take_tracked(self, merge: Edit | NeedsClick) -> None:
        if isinstance(merge, NeedsClick):
            self.why_click = str(merge).partition(";")[0]  # the remedy that follows is the command's
            self._warm_up()
            return
        had_missing = self._has_missing()
        self._change(partial(self._keep_tracked, merge))
        self.settled.emit()
        if had_missing and not self._has_missing():
            self.show("sheet")

    def _note_seen(self) -> None:
        if self._vetted is not None and self.view == "frame":
            self._vetted.add(self.frame)

    def _assess_meanwhile(self) -> None:
        if self.assessing.busy:
            with suppress(PumpireError):  # the full assessment says what is wrong
                self._take_assessment(assess_quickly(self.recording, self.annotation))

    def _take_assessment(self, assessment: Assessment) -> None:
        self.assessment = assessment
        self.assessed.emit()


def _track(
    propagation: Propagation, annotation: Annotation, tracker: TrackerName, progress: Progress
) -> Edit | NeedsClick:
    try:
        return propagation.track(annotation, tracker, progress)
    except NeedsClick as answer:
        return answer
