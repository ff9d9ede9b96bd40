"""The quick first stage: the camera's motion through a whole recording, good to a pixel or two."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pumpire_studio.core.camera import nearest_pixel
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.geometry.bundle import Bundle
from pumpire_studio.geometry.flow import FlowImage, follow_corners, read_ahead
from pumpire_studio.geometry.odometry import Odometry, turn_rate
from pumpire_studio.geometry.projection import Lens, unit
from pumpire_studio.geometry.store import Kept
from pumpire_studio.scenes.recording import Recording

_FEWEST_POSED = 3
_FRAMES_FOR_SCALE = 8
_PARALLAX_FOR_DEPTH = np.radians(2)
_FEWEST_DEPTHS = 30


@dataclass(frozen=True, eq=False)
class CameraMotion(Kept):
    NAME, VERSION = "motion", 6

    poses: np.ndarray
    """(F, 4, 4), world to camera; NaN where there is none. The unit is arbitrary, and the errors change smoothly."""
    stretches: np.ndarray
    """Frames share a world only where these are equal; -1 where there is no pose."""
    flows: np.ndarray
    """(F - 1, n, 2, 2): each followed corner's pixel in one frame and in the next; padded with NaN."""
    depths: np.ndarray
    """(F, n, 3): the pixel and the depth of corners that were seen from well apart; padded with NaN."""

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


def _measure(recording: Recording, progress: Progress) -> CameraMotion:
    numbers, lens = recording.numbers, Lens(recording.intrinsics)
    corners = follow_corners(read_ahead(lambda number: FlowImage(recording.grey(number)), numbers))
    frames = [frame for _, frame in zip(counted(numbers, "Following the camera", progress), corners, strict=True)]
    room = max(map(len, frames))
    poses, stretches = np.full((len(numbers), 4, 4), np.nan), np.full(len(numbers), -1)
    depths, flows = np.full((len(numbers), room, 3), np.nan), np.full((len(numbers) - 1, room, 2, 2), np.nan)
    turns = np.zeros((len(numbers), 3))
    for place, (before, after) in enumerate(pairwise(frames)):
        flow = np.stack([view.pixels for view in before.matched(after)], axis=1)
        flows[place, : len(flow)], turns[place + 1] = flow, turn_rate(lens, flow)
    turn_rates = np.gradient(turns.cumsum(axis=0), numbers, axis=0) if len(numbers) > 1 else turns

    start = 0
    while start < len(frames) - 1:
        odometry = Odometry(lens, frames[start], turn_rates[start:])
        for place in range(start + 1, len(frames)):
            progress("Placing the camera", place, len(frames))
            if not odometry.take(frames[place]):
                break
        placed = odometry.finish()
        end = start + len(placed.poses)
        if end - start >= _FEWEST_POSED:
            poses[start:end], stretches[start:end] = placed.poses.matrices, stretches.max() + 1
            _note_depths(placed, depths[start:end])
        start = end
    return CameraMotion(np.array(numbers), poses, stretches, flows.astype(np.float32), depths.astype(np.float32))


def _note_depths(placed: Bundle, depths: np.ndarray) -> None:
    seen, points = placed.seen, placed.points
    views = unit(points.places[seen.points] - placed.poses.centres[seen.frames])
    parallax = np.zeros(len(points))
    np.maximum.at(parallax, seen.points, np.linalg.norm(views - points.rays[seen.points], axis=1))
    known = parallax[seen.points] > _PARALLAX_FOR_DEPTH
    frames = seen.frames[known]
    slots = np.arange(len(frames)) - np.searchsorted(frames, frames)
    depths[frames, slots] = np.column_stack([seen.pixels, placed.projection.depths])[known]
