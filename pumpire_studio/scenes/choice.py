"""Choosing a scene's 64 frames. Depth and the tape have no say in it."""

from collections.abc import Sequence

import numpy as np

from pumpire_studio.core.annotation import Annotation

CHOSEN_FRAMES = 64
FEWEST_FRAMES = 10

# How far, in even spacings, the choice strays to avoid a smeared or unsure frame, and to keep one that a person
# may have looked at already. Both are bounded, so that a difficult stretch of the recording is still sampled.
_STRAY_TO_AVOID = 1.2
_STRAY_TO_KEEP = 0.6


def eligible_frames(annotation: Annotation, numbers: Sequence[int]) -> list[int]:
    excluded = set(annotation.excluded)
    return [number for number in numbers if number not in excluded and not annotation.trims_off(number)]


def choose_frames(annotation: Annotation, numbers: Sequence[int], steady: bool = False) -> tuple[int, ...]:
    """Spread the choice evenly over the frames that show every sticker, keeping those that a person worked on.

    `steady` changes no more than it must, for a choice that a person has been looking at.
    """
    eligible = eligible_frames(annotation, numbers)
    in_view = {frame for frame in eligible if "hidden" not in annotation.states(frame)}
    kept = {frame for frame in eligible if _is_kept_by_person(annotation, frame)}
    candidates = sorted(in_view | kept) if len(in_view | kept) >= CHOSEN_FRAMES else eligible
    if len(candidates) <= CHOSEN_FRAMES:
        return tuple(candidates)

    earlier = _refilled(annotation, candidates) if steady else annotation.chosen
    poor = np.array([_is_poor(annotation, frame) for frame in candidates])
    keeping = np.where(steady & ~poor, CHOSEN_FRAMES**2, _STRAY_TO_KEEP**2)
    costs = _STRAY_TO_AVOID**2 * poor - keeping * np.isin(candidates, annotation.chosen)
    priority = np.array([(frame in in_view) + 2 * (frame in kept) for frame in candidates])
    costs -= (priority - priority.min()) * float(CHOSEN_FRAMES**3)  # outweighs any unevenness
    if steady and len(earlier) == CHOSEN_FRAMES:
        places = np.interp(candidates, earlier, range(CHOSEN_FRAMES))
    else:
        places = np.linspace(0, CHOSEN_FRAMES - 1, len(candidates))
    return tuple(candidates[index] for index in _fill_slots(costs, places))


def _refilled(annotation: Annotation, candidates: list[int]) -> tuple[int, ...]:
    """The earlier choice, with the middle of its widest gap in place of each frame that has been ruled out.

    Of equal gaps the farthest goes first, since frames near an excluded stretch are the likeliest to share its fault.
    """
    frames = [frame for frame in annotation.chosen if not annotation.ruled_out(frame)]
    lost = [frame for frame in annotation.chosen if frame not in frames]
    while 1 < len(frames) < len(annotation.chosen):
        starts, stops = np.searchsorted(candidates, frames[:-1], "right"), np.searchsorted(candidates, frames[1:])
        unbroken = np.diff(frames) == stops - starts + 1
        remoteness = np.abs(np.subtract.outer(frames[:-1], lost)).min(axis=1)
        widest = np.lexsort((remoteness, stops - starts, unbroken & (stops > starts)))[-1]
        if stops[widest] == starts[widest]:
            break
        frames.insert(widest + 1, candidates[(starts[widest] + stops[widest]) // 2])
    return tuple(frames)


def _is_kept_by_person(annotation: Annotation, frame: int) -> bool:
    """A person who hides a sticker wants another frame, whatever else they placed in this one."""
    states = {label.state for label in annotation.labels.get(frame, {}).values() if label.by_person}
    return "hidden" not in states and ("manual" in states or frame in annotation.pinned)


def _is_poor(annotation: Annotation, frame: int) -> bool:
    smeared = any(label.smeared for label in annotation.labels.get(frame, {}).values())
    return smeared or not annotation.states(frame).isdisjoint(("doubtful", "missing"))


def _fill_slots(costs: np.ndarray, places: np.ndarray) -> list[int]:
    """Rising indices, one for each slot, with the least sum of their costs and their places' squared offsets."""
    totals = [costs + places**2]
    for slot in range(1, CHOSEN_FRAMES):
        best_before = np.concatenate([[np.inf], np.minimum.accumulate(totals[-1])[:-1]])
        totals.append(best_before + costs + (places - slot) ** 2)
    indices = [len(costs)]
    for total in reversed(totals):
        indices.append(int(total[: indices[-1]].argmin()))
    return indices[:0:-1]
