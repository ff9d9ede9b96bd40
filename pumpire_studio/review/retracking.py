"""When a scene that is being edited is tracked again without being asked."""

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.review.edits.editor import UndoStep
from pumpire_studio.review.propagation import awaiting_click, untracked

TRACK_STEP = "Track"
"""The name of the undo step that a person's own request to track makes."""


def may_be_found(annotation: Annotation) -> bool:
    """The stickers are looked for with no click only in a scene that has no label at all, when it is opened."""
    return not annotation.labels


def needs_tracking(annotation: Annotation, under_way: Annotation | None = None) -> bool:
    """`under_way` is what a run that has not yet ended started from: it is left to finish if it will still serve."""
    if annotation.approved or awaiting_click(annotation):
        return False
    return any(not under_way or under_way.anchors(name) != annotation.anchors(name) for name in untracked(annotation))


def outdates_tracking(step: UndoStep) -> bool:
    """Whether undoing or redoing `step` makes a run that is under way useless."""
    return step.before.labels != step.after.labels


def may_track_after(step: UndoStep) -> bool:
    """Tracking straight after its own undo would bring back what the person has just taken away."""
    return step.name != TRACK_STEP
