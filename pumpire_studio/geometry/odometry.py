"""Rough poses from followed corners: bundle adjustment over a sliding window of keyframes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from pumpire_studio.geometry.bundle import Bundle, Shutter, adjust, adjust_on_best, intersect, resect
from pumpire_studio.geometry.flow import median_nearby
from pumpire_studio.geometry.projection import Lens, Observations, Points, Poses, cross, points_along, unit

_FEWEST_CORNERS = 15
_WINDOW, _UNDECIDED_WINDOW, _MOST_TOGETHER = 7, 12, 150
_GRID = 8
_KEYFRAME_FLOW = 0.07  # of the image's width
_KEYFRAME_SURVIVORS = 0.6
_AMPLE_PARALLAX = np.radians(4)
_DECISIVE_COST = 1.4
_ANOTHER_DIRECTION = np.cos(np.radians(12))
_OUTLIER_SIGMAS = 6
_LEAST_AGREEMENT = 0.4


class Odometry:
    """One stretch: frames that share a world. It ends where too few corners agree on the next pose."""

    def __init__(self, lens: Lens, first: Observations, turn_rate: np.ndarray) -> None:
        """A frame's `turn_rate` is the turn that would explain its flow."""
        self._lens, self._frames, self._readout = lens, [first], 0.0
        self._turn_rates = [turn_rate]
        self._keyframes, self._views = [0], [first]
        self._poses = Poses.of_matrices(np.eye(4)[None])
        self._tracks, self._points = first.points, self._points_of(first, np.ones(len(first)))
        self._next_decision: int | None = 2
        """At how many keyframes to weigh other readings of the motion; None once the images have ruled them out."""

    def take(self, frame: Observations, turn_rate: np.ndarray) -> bool:
        """False if the stretch cannot be carried into `frame`."""
        if not self._is_near(frame):
            if self._keyframes[-1] < len(self._frames) - 1 and not self._add_keyframe():
                return False
            if len(self._frames[-1].matched(frame)[0]) < _FEWEST_CORNERS:
                return False
        self._frames.append(frame)
        self._turn_rates.append(turn_rate)
        return True

    def finish(self) -> Bundle:
        """With a pose for each frame, up to the last that could be placed."""
        if self._keyframes[-1] < len(self._frames) - 1:
            self._add_keyframe()
        if self._next_decision and len(self._views) > 1:
            self._next_decision = len(self._views)
            self._adjust_last(_UNDECIDED_WINDOW, 3)
        if _WINDOW < len(self._views) <= _MOST_TOGETHER:
            whole, rows = self._bundle(self._poses, self._views, self._keyframes)
            self._keep(adjust_on_best(whole, 4, _GRID)[0], rows)
        places = np.arange(self._keyframes[-1] + 1)
        after = np.searchsorted(self._keyframes, places)
        # Each frame rests on the tracks that the keyframes to either side share.
        lasting = [earlier.matched(later)[0] for earlier, later in pairwise([*self._views[:2][-1:], *self._views])]
        views = [self._frames[place].matched(lasting[index])[0] for place, index in enumerate(after.tolist())]
        return resect(self._bundle(self._poses[after], views, places)[0], (300, 20, 1))

    def _is_near(self, frame: Observations) -> bool:
        keyframe = self._frames[self._keyframes[-1]]
        then, now = keyframe.matched(frame)
        if len(now) < max(_KEYFRAME_SURVIVORS * len(keyframe), _FEWEST_CORNERS):
            return False
        return bool(np.median(np.hypot(*(now.pixels - then.pixels).T)) < _KEYFRAME_FLOW * self._lens.stated.width)

    def _add_keyframe(self) -> bool:
        frame, place = self._frames[-1], len(self._frames) - 1
        view = self._views[-1].matched(frame)[1]
        if len(view) < _FEWEST_CORNERS:
            return False
        placed = resect(self._bundle(self._poses[-1:], [view], [place])[0], (300, 30, 8))
        self._poses = Poses.joined([self._poses, placed.poses])
        self._keyframes.append(place)
        self._views.append(view)
        if self._next_decision:
            recent = self._views[-_UNDECIDED_WINDOW:]
            window = self._adjust_last(sum(len(older.matched(view)[0]) >= _FEWEST_CORNERS for older in recent), 8)
        else:
            window = self._adjust_last(_WINDOW, 2)

        last = window.seen.frames == len(window.poses) - 1
        agreeing = window.misses[last] < _OUTLIER_SIGMAS
        if agreeing.sum() < max(_FEWEST_CORNERS, _LEAST_AGREEMENT * len(agreeing)):
            self._poses, self._keyframes, self._views = self._poses[:-1], self._keyframes[:-1], self._views[:-1]
            return False
        fresh = frame[frame.points > self._tracks[-1]]
        depths = median_nearby(fresh.pixels, view.pixels[agreeing], window.projection.depths[last][agreeing])
        self._tracks = np.concatenate([self._tracks, fresh.points])
        self._points = Points.joined([self._points, self._points_of(fresh, depths)])
        self._views[-1] = Observations.joined([view[agreeing], fresh])
        return True

    def _adjust_last(self, count: int, iterations: int) -> Bundle:
        window, rows = self._bundle(self._poses[-count:], self._views[-count:], self._keyframes[-count:])
        holds_scale = len(self._poses) > count and not self._next_decision
        if self._next_decision:  # a readout could excuse a wrong reading
            window = replace(window, shutter=None)
        window = adjust(intersect(window, (10,))[0], iterations, fixed=1 + holds_scale)
        if self._next_decision and len(self._views) >= self._next_decision:
            window, is_clear = _best_reading(window)
            is_decided = is_clear and len(window.poses) > 2 and _parallax(window) > _AMPLE_PARALLAX
            self._next_decision = None if is_decided else len(self._views) + min(len(self._views) // 2 + 1, 6)
        self._keep(window, rows)
        return window

    def _keep(self, window: Bundle, rows: np.ndarray) -> None:
        self._poses[-len(window.poses) :], self._points[rows] = window.poses, window.points
        self._readout = window.shutter.readout if window.shutter else self._readout

    def _points_of(self, view: Observations, depths: np.ndarray) -> Points:
        return points_along(self._lens, self._poses[-1:], np.zeros(len(view), int), view.pixels, depths)

    def _bundle(
        self, poses: Poses, views: list[Observations], places: list[int] | np.ndarray
    ) -> tuple[Bundle, np.ndarray]:
        """Also which of all the points it holds."""
        seen = Observations.joined(views)
        tracks, points = np.unique(seen.points, return_inverse=True)
        seen = replace(seen, frames=np.repeat(np.arange(len(views)), [len(view) for view in views]), points=points)
        velocities = np.column_stack([[self._turn_rates[place] for place in places], np.zeros((len(places), 3))])
        rows, shutter = np.searchsorted(self._tracks, tracks), Shutter(velocities, self._readout)
        return Bundle(self._lens, poses, self._points[rows], seen).with_shutter(shutter), rows


def turn_between(lens: Lens, flow: np.ndarray) -> np.ndarray:
    """The small turn (3,) that best explains matched pixels (n, 2, 2). It tells how a rolling shutter skews them."""
    before, after = (unit(lens.to_rays(flow[:, side])) for side in (0, 1))
    stiffness = (len(flow) + 1e-3) * np.eye(3) - before.T @ before
    return np.linalg.solve(stiffness, cross(before, after).sum(axis=0))


def _parallax(window: Bundle) -> float:
    """The median angle between the window's first and last views of the points that the last one sees."""
    places = window.points.places[window.seen.points[window.seen.frames == len(window.poses) - 1]]
    first, last = (unit(places - centre) for centre in window.poses.centres[[0, -1]])
    return float(np.median(np.linalg.norm(first - last, axis=1)))


def _best_reading(window: Bundle) -> tuple[Bundle, bool]:
    """Adjustment can settle on the scene's mirror image in depth, or on the twin that every plane has.

    Tries the others, and says whether the best is clearly so.
    """
    seen, last = window.seen, len(window.poses) - 1
    then, now = seen[seen.frames == 0].matched(seen[seen.frames == last])
    if len(now) < _FEWEST_CORNERS:
        return window, True
    readings, baseline = [window], np.linalg.norm(window.poses.centres[-1] - window.poses.centres[0])
    for rotation, direction in _two_view_motions(window.lens, then, now):
        if any(_direction(reading) @ direction > _ANOTHER_DIRECTION for reading in readings):
            continue
        whole = np.concatenate([cv2.Rodrigues(rotation)[0][:, 0], baseline * direction])
        poses = window.poses[np.zeros(last + 1, int)].stepped(np.linspace(0, 1, last + 1)[:, None] * whole)
        rival = replace(window, poses=replace(poses, twists=window.poses.twists), seen=Observations.joined([then, now]))
        rival = replace(intersect(rival, (1000, 30, 4))[0], seen=seen[np.isin(seen.points, now.points)])
        rival = replace(resect(rival, (100, 10, 3)), seen=seen)
        readings.append(adjust(intersect(rival, (100, 10))[0], 5))
    best = min(readings, key=lambda reading: reading.cost())
    others = [reading for reading in readings if _direction(reading) @ _direction(best) < _ANOTHER_DIRECTION]
    return best, all(other.cost() > _DECISIVE_COST * best.cost() for other in others)


def _direction(window: Bundle) -> np.ndarray:
    """Of the first camera, from the last."""
    return unit(window.poses.rotations[-1] @ (window.poses.centres[0] - window.poses.centres[-1]))


def _two_view_motions(lens: Lens, then: Observations, now: Observations) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rotations and unit translations: the five-point solution, and those of the dominant plane."""
    before, after = (lens.to_rays(view.pixels)[:, :2].copy() for view in (then, now))
    tolerance = 4 * now.sigmas[0] / lens.stated.fx
    essential, inliers = cv2.findEssentialMat(before, after, np.eye(3), cv2.USAC_FAST, 0.999, tolerance)
    if essential is not None and essential.shape == (3, 3):
        _, rotation, direction, _ = cv2.recoverPose(essential, before, after, np.eye(3), mask=inliers)
        yield rotation, direction[:, 0]
    homography, inliers = cv2.findHomography(before, after, cv2.USAC_FAST, 2 * tolerance)
    if homography is not None:
        rays = lens.to_rays(then.pixels[inliers[:, 0] == 1])
        for rotation, translation, normal in zip(*cv2.decomposeHomographyMat(homography, np.eye(3))[1:], strict=True):
            if np.mean(rays @ normal > 0) > 0.9:
                yield rotation, unit(translation[:, 0])
