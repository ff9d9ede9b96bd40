"""Edits to which frames may be chosen. None of them touches a label."""

from collections.abc import Sequence

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.choice import choose_frames
from pumpire_studio.scenes.scene import Edit

_UNSEEN = ("hidden", "missing")
_FRAMES_IN_A_TOUCH_UP = 2


def trim(annotation: Annotation, span: tuple[int, int] | None) -> Annotation:
    if span and span[0] > span[1]:
        raise PumpireError(f"The first frame, {span[0]}, would come after the last, {span[1]}.")
    return annotation.but(trim=span)


def exclude(annotation: Annotation, frame: int) -> Annotation:
    return annotation.but(excluded=_with(annotation.excluded, frame), pinned=_without(annotation.pinned, frame))


def include(annotation: Annotation, frame: int) -> Annotation:
    return annotation.but(excluded=_without(annotation.excluded, frame))


def swap_in(annotation: Annotation, frame: int) -> Annotation:
    """Choose `frame`, in place of a chosen one near it."""
    if annotation.trim and not annotation.trim[0] <= frame <= annotation.trim[1]:
        raise PumpireError(f"Frame {frame} is trimmed off; clear the trim first.")
    if frame in annotation.chosen:
        raise PumpireError(f"Frame {frame} is chosen already; step to a recorded frame beside it first.")
    nearest = min(annotation.chosen, key=lambda chosen: abs(chosen - frame), default=frame)
    swapped = _with(_without(annotation.chosen, nearest), frame)
    return include(annotation, frame).but(pinned=_with(annotation.pinned, frame), chosen=swapped)


def then_choose(edit: Edit, numbers: Sequence[int]) -> Edit:
    """`edit`, followed by a fresh choice of frames if it changed anything that the choice rests on."""

    def edit_and_choose(old: Annotation) -> Annotation:
        new = edit(old)
        if all(getattr(new, field) is getattr(old, field) for field in ("labels", "trim", "excluded", "pinned")):
            return new
        return new.but(chosen=choose_frames(new, numbers, steady=_is_a_touch_up(old, new)))

    return edit_and_choose


def _is_a_touch_up(old: Annotation, new: Annotation) -> bool:
    """As against a first tracking, a trim or a repaired stretch, after which the frames are spread afresh."""
    changed = (frame for frame, row in new.labels.items() if row is not old.labels.get(frame))
    appeared = sum(not old.states(f).isdisjoint(_UNSEEN) and new.states(f).isdisjoint(_UNSEEN) for f in changed)
    return new.trim == old.trim and appeared <= _FRAMES_IN_A_TOUCH_UP


def _with(frames: tuple[int, ...], frame: int) -> tuple[int, ...]:
    return tuple(sorted({*frames, frame}))


def _without(frames: tuple[int, ...], frame: int) -> tuple[int, ...]:
    return tuple(other for other in frames if other != frame)
