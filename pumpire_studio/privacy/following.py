"""Following a region from its anchors, both ways. Where it is not recognised, its box grows and asks for a look."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from pumpire_studio.core.masks import Box, Region
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.privacy.appearance import Appearance, View, background_motion
from pumpire_studio.privacy.boxes import hull, overlap
from pumpire_studio.scenes.recording import Recording

Detections = Mapping[int, Sequence[Box]]
"""By frame, where a detector saw things of the region's kind."""

_RECOGNISED, _FOUND_AGAIN = 0.65, 0.8
"""The likeness that suffices where the thing is expected, and anywhere else in the image."""
_MARGIN, _UNCHECKED_MARGIN, _GROWTH, _WIDEST_MARGIN = 0.1, 0.3, 0.05, 0.6
"""As shares of the box: where it is recognised, where it is not, what each unsure frame adds, and the limit."""
_SAME_THING_OVERLAP = 0.2
_ANCHORS_SEARCHED_FOR = 2
_SPEED_KEPT = 0.98
_FRAMES_PER_SEARCH = 100
_SPARSEST_SEARCH = 3


@dataclass(frozen=True)
class _Estimate:
    box: Box | None
    recognised: bool = False
    unsure: bool = False
    """It should be in view, and is not recognised. A thing that is mostly outside the image is neither."""


@dataclass(frozen=True)
class _State:
    appearance: Appearance
    view: View
    carried: np.ndarray
    """The pose that the optical flow gives. It goes with a thing that turns, but also with whatever covers it."""
    coasting: np.ndarray
    """The pose if it keeps its own speed against the background."""
    speed: np.ndarray
    missed: int = 0
    """Frames since it was recognised."""
    gone: bool = False
    """A person said that it is not in view, so it is only searched for."""
    detected: Box | None = None

    @classmethod
    def at(cls, view: View, box: Box) -> _State:
        appearance = Appearance(view, box)
        return cls(appearance, view, appearance.pose, appearance.pose, np.zeros(2))

    def recognised_at(self, pose: np.ndarray, speed: np.ndarray | None = None) -> _State:
        return _State(self.appearance, self.view, pose, pose, np.zeros(2) if speed is None else speed)

    def estimate(self) -> _Estimate:
        if self.gone:
            return _Estimate(None)
        poses = (self.carried, self.coasting)
        unsure = bool(self.missed) and any(self.appearance.is_in_view(self.view, pose) for pose in poses)
        margin = _MARGIN if not self.missed else min(_UNCHECKED_MARGIN + _GROWTH * self.missed * unsure, _WIDEST_MARGIN)
        boxes = [self.appearance.box(pose, margin, self.view.size) for pose in poses]
        return _Estimate(hull([*boxes, self.detected]), not self.missed, unsure)

    def advance(self, view: View) -> _State:
        if self.gone:
            return replace(self, view=view, missed=self.missed + 1)
        appearance, background = self.appearance, background_motion(self.view, view)
        at_rest = background @ self.coasting
        coasting = at_rest.copy()
        coasting[:2, 2] += self.speed
        guess = background @ self.carried
        guess[:2, 2] += self.speed
        # At the image's very edge, the flow would hold a thing there that has left.
        carried = appearance.carry(self.view, self.carried, view, guess) if appearance.is_in_view(view, guess) else None
        moved = replace(
            self, view=view, carried=guess if carried is None else carried, coasting=coasting, detected=None
        )
        for start in (moved.carried, coasting, self.carried):
            likeness, pose = appearance.match(view, start)
            found = moved.recognised_at(pose, self.speed if self.missed else (pose - at_rest)[:2, 2])
            if likeness >= _RECOGNISED and appearance.is_in_view(view, pose):
                return found
            if (
                likeness >= _FOUND_AGAIN
            ):  # a sliver keeps the box on a thing that lingers at the edge, but ends no search
                return replace(found, missed=self.missed + 1, speed=(pose - at_rest)[:2, 2])
        return replace(moved, speed=_SPEED_KEPT * self.speed, missed=self.missed + 1)


def follow(
    recording: Recording, region: Region, anchor: int, detections: Detections | None = None, progress: Progress = silent
) -> Region:
    """The region, followed anew from the frame `anchor` to the anchors on either side of it, and back from those."""
    numbers = recording.numbers
    anchors = [index for index, frame in enumerate(numbers) if frame in region.anchors]
    here = numbers.index(anchor)
    before = max((index for index in anchors if index < here), default=-1)
    after = min((index for index in anchors if index > here), default=len(numbers))
    sweeps = [(here, numbers[before + 1 : here][::-1]), (here, numbers[here + 1 : after])]
    sweeps += [(before, numbers[before + 1 : here])] * (before >= 0)
    sweeps += [(after, numbers[here + 1 : after][::-1])] * (after < len(numbers))
    steps, total = count(), sum(len(frames) for _, frames in sweeps)
    follower = _Follower(recording, detections or {}, lambda: progress("Following the box", next(steps), total))
    estimates: dict[int, list[_Estimate]] = {}
    for start, frames in sweeps:
        for frame, estimate in follower.sweep(region, numbers[start], frames).items():
            estimates.setdefault(frame, []).append(estimate)
    return _with_estimates(region, {frame: _combined(both) for frame, both in estimates.items()})


class _Follower:
    def __init__(self, recording: Recording, detections: Detections, report: Callable[[], None]) -> None:
        self._recording, self._detections, self._report = recording, detections, report
        # Going back from where it is found makes up for the frames that a long take does not search.
        self._search_every = int(np.clip(len(recording.numbers) // _FRAMES_PER_SEARCH, 1, _SPARSEST_SEARCH))

    def sweep(self, region: Region, anchor: int, frames: Sequence[int]) -> dict[int, _Estimate]:
        drawn = {frame: box for frame, box in region.anchors.items() if box and frame in self._recording}
        if not drawn or not frames:
            return {}
        nearest = sorted(drawn, key=lambda frame: abs(frame - anchor))[:_ANCHORS_SEARCHED_FOR]
        known = [_State.at(self._view(frame), drawn[frame]) for frame in nearest]
        onward = 1 if frames[0] > anchor else -1
        state = self._moving(known[0], anchor, onward) if anchor in drawn else replace(known[0], gone=True)
        estimates, last_seen = {}, known[0]
        for index, frame in enumerate(frames):
            self._report()
            missed = state.missed
            state = self._step(state, frame)
            expected = state.estimate()
            if state.missed and (state.missed - 1) % self._search_every == 0:
                others = [each for each in known if each.appearance is not last_seen.appearance]
                state = _searched(state, [last_seen, *others])
            estimates[frame] = found = state.estimate()
            if expected.unsure and expected.box and found.box and not overlap(expected.box, found.box):
                estimates[frame] = _Estimate(hull((expected.box, found.box)), unsure=True)  # it may be a look-alike
            if not state.missed:
                last_seen = state
                if missed:
                    estimates |= self._retrace(
                        self._moving(state, frame, -onward), frames[index - missed : index][::-1]
                    )
        return estimates

    def _moving(self, state: _State, frame: int, onward: int) -> _State:
        """With the speed that the frame behind it shows, since the one ahead may show too little."""
        numbers = self._recording.numbers
        behind = numbers.index(frame) - onward
        speed = state.advance(self._view(numbers[behind])).speed if 0 <= behind < len(numbers) else state.speed
        return replace(state, speed=-speed)

    def _step(self, state: _State, frame: int) -> _State:
        """A detection where it is expected is covered too, and teaches a look that is new, as when a head turns."""
        state = state.advance(self._view(frame))
        if not (expected := state.estimate()).box:
            return state
        overlaps = {box: overlap(box, expected.box) for box in self._detections.get(frame, ())}
        if not overlaps or overlaps[detected := max(overlaps, key=overlaps.__getitem__)] < _SAME_THING_OVERLAP:
            return state
        if expected.unsure:
            return replace(_State.at(state.view, detected), speed=state.speed)
        return replace(state, detected=detected)

    def _retrace(self, state: _State, frames: Sequence[int]) -> Iterator[tuple[int, _Estimate]]:
        """Back through the frames that missed it, as far as it is recognised or on its way into the image."""
        for frame in frames:
            state = self._step(state, frame)
            if (estimate := state.estimate()).unsure or not estimate.box:
                return
            yield frame, estimate

    def _view(self, frame: int) -> View:
        return View(self._recording.color(frame))


def _searched(state: _State, earlier: list[_State]) -> _State:
    for each in earlier:
        likeness, pose = each.appearance.search(state.view, each.carried)
        if likeness >= _FOUND_AGAIN and each.appearance.is_in_view(state.view, pose):
            return replace(each, view=state.view).recognised_at(pose)
    return state


def _combined(estimates: list[_Estimate]) -> _Estimate:
    trusted = [estimate for estimate in estimates if estimate.recognised] or estimates
    return _Estimate(hull(each.box for each in trusted), unsure=any(each.unsure for each in trusted))


def _with_estimates(region: Region, estimates: dict[int, _Estimate]) -> Region:
    """A box that a person has looked at, and that has not changed, asks for no second look."""
    looked_at = {frame: box for frame, box in region.followed.items() if frame not in region.unsure}
    boxes = region.followed | {frame: estimate.box for frame, estimate in estimates.items()}
    followed = {frame: box for frame, box in sorted(boxes.items()) if box and frame not in region.anchors}
    unsure = {frame for frame in region.unsure if frame not in estimates}
    unsure |= {
        frame for frame, estimate in estimates.items() if estimate.unsure and estimate.box != looked_at.get(frame)
    }
    return region.but(followed=followed, unsure=tuple(sorted(unsure & followed.keys())))
