"""Editing with undo. Edit, undo and redo share one path to disk."""

from collections import deque
from dataclasses import dataclass

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.review.edits.frame_edits import then_choose
from pumpire_studio.scenes.scene import Edit, Scene, check_fit, encode_annotation

UNDO_STEPS = 500


class Unsaved(PumpireError):
    """The edit stands in the editor, but has not reached the disk."""


@dataclass(eq=False)
class UndoStep:
    name: str
    before: Annotation
    after: Annotation
    frame: int | None
    """Where it happened, so that undoing it can show the place."""


class Editor:
    """`annotation` is what the person sees. It is ahead of the disk only while saving fails."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.annotation = scene.annotation
        self.undoable: deque[UndoStep] = deque(maxlen=UNDO_STEPS)
        self.redoable: list[UndoStep] = []
        self._stored = scene.annotation
        self._unsaved: list[Edit] = []

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def apply(self, name: str, edit: Edit, frame: int | None = None, amend: bool = False) -> None:
        """With `amend`, the edit joins the last step, and one undo takes back both."""
        edit = then_choose(edit, self.scene.recording.numbers)
        step = UndoStep(name, self.annotation, edit(self.annotation), frame)
        if step.after == step.before:
            return
        # What could never be saved is refused now, and not left waiting.
        check_fit(step.after, self.scene.recording, "The change")
        encode_annotation(step.after)
        if amend and self.undoable:
            last = self.undoable.pop()
            step = UndoStep(last.name, last.before, step.after, last.frame)
        self.undoable.append(step)
        self.redoable.clear()
        self._commit(edit, step.after)

    def backdate(self, edit: Edit, since: UndoStep | None) -> None:
        """Apply `edit` as if it had been part of the step `since`, and so present through all the later ones.

        Work that a step set off in the background is then undone with it, whatever the person did meanwhile.
        """
        edit = then_choose(edit, self.scene.recording.numbers)
        result = edit(self.annotation)
        later = result
        for step in reversed(self.undoable):
            step.after = later
            if step is since:
                break
            later = step.before = edit(step.before)
        earlier = result
        for step in reversed(self.redoable):
            step.before = earlier
            earlier = step.after = edit(step.after)
        self._commit(edit, result)

    def undo(self) -> None:
        if self.undoable:
            self.redoable.append(step := self.undoable.pop())
            self._restore(step.after, step.before)

    def redo(self) -> None:
        if self.redoable:
            self.undoable.append(step := self.redoable.pop())
            self._restore(step.before, step.after)

    def sync(self) -> None:
        """Save what is unsaved, and take in what another program saved. The latter ends the undo history."""
        refusals: list[PumpireError] = []

        def replay(stored: Annotation) -> Annotation:
            if stored == self._stored:
                return self.annotation
            self.undoable.clear()
            self.redoable.clear()
            for edit in self._unsaved:
                try:
                    stored = edit(stored)
                except PumpireError as refusal:
                    refusals.append(refusal)
            return stored

        if not self._unsaved:  # reading alone needs no lock, and so works in a read-only folder
            self.scene.reload()
            self.annotation = self._stored = replay(self.scene.annotation)
            return
        try:
            self.annotation = self._stored = self.scene.update(replay)
        except (OSError, PumpireError) as error:
            raise Unsaved(f"Not saved. {explain(error)}") from error
        self._unsaved.clear()
        if refusals:
            raise PumpireError(f"Another program changed this scene, and your edit no longer fits: {refusals[0]}")

    def _restore(self, current: Annotation, wanted: Annotation) -> None:
        def restore(stored: Annotation) -> Annotation:
            if stored != current:
                raise PumpireError("undoing or redoing it would erase that program's work.")
            return wanted

        self._commit(restore, wanted)

    def _commit(self, edit: Edit, result: Annotation) -> None:
        self.annotation = result
        self._unsaved.append(edit)
        self.sync()
