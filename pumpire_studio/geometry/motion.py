"""The quick first stage: the camera's motion through a whole recording, good to a pixel or two."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.camera import nearest_pixel
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.core.workers import workers
from pumpire_studio.geometry.bundle import Bundle
from pumpire_studio.geometry.flow import MOST_CORNERS, FlowImage, follow_corners, read_ahead
from pumpire_studio.geometry.odometry import Odometry, turn_between
from pumpire_studio.geometry.projection import Lens, Observations, places_in_runs, unit
from pumpire_studio.geometry.store import Kept
from pumpire_studio.scenes.recording import Recording

_FEWEST_POSED = 3
_FRAMES_FOR_SCALE = 8
_PARALLAX_FOR_DEPTH = np.radians(2)
_FEWEST_DEPTHS = 30


@dataclass(frozen=True, eq=False)
class CameraMotion(Kept):
    NAME, VERSION = "motion", 7

    poses: np.ndarray
    """(F, 4, 4), world to camera; NaN where there is none. The unit is arbitrary, and the errors change smoothly."""
    stretches: np.ndarray
    """Frames share a world only where these are equal; -1 where there is no pose."""
    flows: np.ndarray
    """(F - 1, n, 2, 2): each followed corner's pixel in one frame and in the next; padded with NaN."""
    depths: np.ndarray
    """(F, n, 3): the pixel and the depth of corners that were seen from well apart; padded with NaN."""

    def usual_depth(self, frame: int) -> float:
        """Of a frame's corners. Where none is known, the camera has hardly moved from where the unit was set."""
        depths = np.sort(self.depths[self.places[frame], :, 2])
        return float(depths[known // 2]) if (known := np.isfinite(depths).sum()) else 1

    def metres_per_unit(self, recording: Recording, stretch: int) -> float | None:
        """The sensor's opinion of a stretch's scale."""
        places = [self.places[number] for number in recording.numbers if self.stretches[self.places[number]] == stretch]
        ratios: list[float] = []
        for place in places[:: len(places) // _FRAMES_FOR_SCALE + 1]:
            corners = self.depths[place][np.isfinite(self.depths[place, :, 2])]
            u, v = nearest_pixel(corners[:, :2]).T
            sensed = recording.depth(int(self.numbers[place]))[v, u] * recording.info.depth_scale
            ratios.extend((sensed / corners[:, 2])[sensed > 0])
        return float(np.median(ratios)) if len(ratios) >= _FEWEST_DEPTHS else None


def camera_motion(recording: Recording, progress: Progress = silent) -> CameraMotion:
    return CameraMotion.of(recording, _measure, progress)


class _Step(NamedTuple):
    corners: Observations
    flow: np.ndarray
    turn: np.ndarray
    """These two are since the frame before."""


def _steps(recording: Recording, lens: Lens) -> Generator[_Step]:
    before = None
    for corners in follow_corners(read_ahead(lambda number: FlowImage(recording.grey(number)), recording.numbers)):
        flow = np.stack([view.pixels for view in (before or corners[:0]).matched(corners)], axis=1)
        yield _Step(before := corners, flow, turn_between(lens, flow))


def _measure(recording: Recording, progress: Progress) -> CameraMotion:
    numbers, lens = recording.numbers, Lens(recording.intrinsics)
    poses, stretches = np.full((len(numbers), 4, 4), np.nan), np.full(len(numbers), -1)
    flows = np.full((len(numbers) - 1, MOST_CORNERS, 2, 2), np.nan, np.float32)
    depths = np.full((len(numbers), MOST_CORNERS, 3), np.nan, np.float32)
    with closing(_steps(recording, lens)) as following, workers(1) as beside:
        steps = [beside.submit(next, following) for _ in numbers]

        def view(place: int) -> tuple[Observations, np.ndarray]:
            progress("Following the camera", place, len(numbers))
            corners = steps[place].result().corners  # first, since the steps after a failed one do not say why
            first, last = max(place - 1, 0), min(place + 1, len(numbers) - 1)
            turn = np.sum([step.result().turn for step in steps[first + 1 : last + 1]], axis=0)
            return corners, turn / (numbers[last] - numbers[first])

        start = 0
        while start < len(numbers) - 1:
            odometry = Odometry(lens, *view(start))
            for place in range(start + 1, len(numbers)):
                if not odometry.take(*view(place)):
                    break
            placed = odometry.finish()
            end = start + len(placed.poses)
            if end - start >= _FEWEST_POSED:
                poses[start:end], stretches[start:end] = placed.poses.matrices, stretches.max() + 1
                _note_depths(placed, depths[start:end])
            start = end
        for row, step in zip(flows, steps[1:], strict=True):
            flow = step.result().flow
            row[: len(flow)] = flow
    return CameraMotion(np.array(numbers), poses, stretches, flows, depths)


def _note_depths(placed: Bundle, depths: np.ndarray) -> None:
    seen, points = placed.seen, placed.points
    views = unit(points.places[seen.points] - placed.poses.centres[seen.frames])
    parallax = np.zeros(len(points))
    np.maximum.at(parallax, seen.points, np.linalg.norm(views - points.rays[seen.points], axis=1))
    known = parallax[seen.points] > _PARALLAX_FOR_DEPTH
    frames = seen.frames[known]
    depths[frames, places_in_runs(frames)] = np.column_stack([seen.pixels, placed.projection.depths])[known]
