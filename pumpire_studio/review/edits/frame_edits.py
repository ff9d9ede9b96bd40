"""Edits to which frames may be chosen. None of them touches a label."""

import math
import re
from collections.abc import Iterable, Sequence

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
    """A chosen frame takes its stretch with it: whatever is wrong with it is likely wrong beside it, unseen."""
    return exclude_range(annotation, *stretch_of(annotation, frame))


def exclude_range(annotation: Annotation, first: int, last: int) -> Annotation:
    """Exactly these recorded frames, ends included."""
    return _with_excluded(annotation, {*annotation.excluded, *_between(first, last)})


def include(annotation: Annotation, frame: int) -> Annotation:
    """Restore the whole run of excluded frames that `frame` lies in."""
    runs = (run for run in runs_of(annotation.excluded) if run[0] <= frame <= run[1])
    return include_range(annotation, *next(runs, (frame, frame)))


def include_range(annotation: Annotation, first: int, last: int) -> Annotation:
    return _with_excluded(annotation, set(annotation.excluded).difference(_between(first, last)))


def stretch_of(annotation: Annotation, frame: int) -> tuple[int, int]:
    """The first and last recorded frames that `frame` stands for: all up to the chosen ones on either side.

    Where the choice has a gap, it stands for no more than two usual spacings of it.
    """
    chosen = annotation.chosen
    if frame not in chosen or len(chosen) < 2:
        return frame, frame
    index = chosen.index(frame)
    reach = 2 * math.ceil((chosen[-1] - chosen[0]) / (len(chosen) - 1))
    known = (*chosen, *annotation.labels)
    first = chosen[index - 1] + 1 if index else min(known)
    last = chosen[index + 1] - 1 if frame != chosen[-1] else max(known)
    return max(first, frame - reach), min(last, frame + reach)


def replacements(before: Annotation, after: Annotation) -> list[int]:
    """The frames that an edit brought into the choice, which the person has yet to see."""
    return sorted(set(after.chosen) - set(before.chosen))


def runs_of(frames: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive frames."""
    held = set(frames)
    firsts, lasts = (sorted(frame for frame in held if frame + step not in held) for step in (-1, 1))
    return list(zip(firsts, lasts, strict=True))


def format_frames(frames: Iterable[int]) -> str:
    """As the `exclude` command takes them."""
    return " ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs_of(frames))


def parse_frames(text: str) -> list[tuple[int, int | None]]:
    """From `100-130, 7`: each range's first and last frame, with no last for a single frame."""
    spans = []
    for part in re.split(r"[\s,;]+", re.sub(r"\s*(?:[-–—−]|\.\.)\s*", "-", text).strip(" ,;")):
        if not (match := re.fullmatch(r"(\d{1,10})(?:-(\d{1,10}))?", part)):
            raise PumpireError(f"{part!r} is not a frame or a range of frames, such as 7 or 100-130.")
        spans.append((int(match[1]), int(match[2]) if match[2] else None))
    return spans


def _between(first: int, last: int) -> range:
    if first > last:
        raise PumpireError(f"The frames {first}-{last} end before they start.")
    return range(first, last + 1)


def _with_excluded(annotation: Annotation, excluded: set[int]) -> Annotation:
    """A sticker that gains or loses an anchor is to be tracked again, unless that leaves none to track from."""
    edited = annotation.but(
        excluded=tuple(sorted(excluded)), pinned=tuple(frame for frame in annotation.pinned if frame not in excluded)
    )
    moved = [name for name in edited.stickers if edited.anchors(name) not in ({}, annotation.anchors(name))]
    return edited.but(stale=tuple(name for name in edited.stickers if name in edited.stale or name in moved))


def swap_in(annotation: Annotation, frame: int) -> Annotation:
    """Choose `frame`, in place of a chosen one near it."""
    if annotation.trims_off(frame):
        raise PumpireError(f"Frame {frame} is trimmed off; clear the trim first.")
    if frame in annotation.chosen:
        raise PumpireError(f"Frame {frame} is chosen already; step to a recorded frame beside it first.")
    nearest = min(annotation.chosen, key=lambda chosen: abs(chosen - frame), default=frame)
    swapped = _with(_without(annotation.chosen, nearest), frame)
    return include_range(annotation, frame, frame).but(pinned=_with(annotation.pinned, frame), chosen=swapped)


def then_choose(edit: Edit, numbers: Sequence[int]) -> Edit:
    """`edit`, followed by a fresh choice of frames if it changed anything that the choice rests on."""

    def edit_and_choose(old: Annotation) -> Annotation:
        new = edit(old)
        if all(getattr(new, field) is getattr(old, field) for field in ("labels", "trim", "excluded", "pinned")):
            return new
        return new.but(chosen=choose_frames(new, numbers, steady=_is_a_touch_up(old, new)))

    return edit_and_choose


def _is_a_touch_up(old: Annotation, new: Annotation) -> bool:
    """As against a first tracking, a trim, or a mended or restored stretch, which spread the frames afresh."""
    changed = (frame for frame, row in new.labels.items() if row is not old.labels.get(frame))
    appeared = sum(not old.states(f).isdisjoint(_UNSEEN) and new.states(f).isdisjoint(_UNSEEN) for f in changed)
    restored = len(set(old.excluded) - set(new.excluded))
    return new.trim == old.trim and appeared + restored <= _FRAMES_IN_A_TOUCH_UP


def _with(frames: tuple[int, ...], frame: int) -> tuple[int, ...]:
    return tuple(sorted({*frames, frame}))


def _without(frames: tuple[int, ...], frame: int) -> tuple[int, ...]:
    return tuple(other for other in frames if other != frame)
