"""Where stickers are in space, from their labels and the camera's motion. Sensor depth at a sticker is never used."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pumpire_studio.core.camera import Intrinsics, back_project
from pumpire_studio.geometry.motion import CameraMotion

_LEAST_PARALLAX = np.radians(6)
_FEWEST_RAYS = 8
_FEWEST_VIEW_PAIRS = 20
_WIDEST_SCATTER = 0.08
_MOVING_GAP = 0.11  # as a share of the parallax: rays that mostly miss by more belong to a target that moved


@dataclass(frozen=True)
class Rays:
    """One sticker's lines of sight, one for each frame, in the first camera's coordinates."""

    origins: np.ndarray
    directions: np.ndarray
    """Of unit length; NaN where the sticker has no label."""
    stretches: np.ndarray
    """Rays can be compared only where these are equal; see `CameraMotion.stretches`."""

    @classmethod
    def through(cls, pixels: np.ndarray, frames: np.ndarray, camera: Intrinsics, motion: CameraMotion) -> Self:
        places = np.searchsorted(motion.numbers, frames)
        to_world = np.linalg.inv(motion.poses[places])
        directions = (to_world[:, :3, :3] @ back_project(pixels, 1, camera.matrix)[..., None])[..., 0]
        return cls(to_world[:, :3, 3], _unit(directions), motion.stretches[places])

    @property
    def seen(self) -> np.ndarray:
        return np.isfinite(self.directions[:, 0])

    def without(self, unwanted: np.ndarray) -> Self:
        return replace(self, directions=np.where(unwanted[:, None], np.nan, self.directions))

    def misses(self, point: np.ndarray) -> np.ndarray:
        """(frames, 3): the angle by which each ray passes `point`, as a vector."""
        return self.directions - _unit(point - self.origins)

    def meeting_point(self, fallback_range: float = 1.0) -> np.ndarray:
        """The point that most rays pass closest to. Parallel ones, from a camera at rest, meet at `fallback_range`."""
        origins, directions = self.origins[self.seen], self.directions[self.seen]
        across = np.eye(3) - directions[:, :, None] * directions[:, None]
        point = fallback = np.median(origins + fallback_range * directions, axis=0)
        weights = np.ones(len(origins))
        for _ in range(12):
            weighted = across * (weights / weights.sum())[:, None, None]
            pull = (weighted @ origins[..., None]).sum(axis=0)[:, 0]
            point = np.linalg.solve(weighted.sum(axis=0) + 1e-5 * np.eye(3), pull + 1e-5 * fallback)
            angles = np.linalg.norm(directions - _unit(point - origins), axis=1)
            weights = 1 / (angles**2 + np.median(angles) ** 2 + 1e-8) ** 2
        return point


def chord_length(first: Rays, second: Rays) -> float | None:
    """The median over pairs of views, which the drift of odometry harms less than it would one fit to all."""
    seen = np.flatnonzero(first.seen & second.seen)
    i, j = (seen[index] for index in np.triu_indices(len(seen), 1))
    (one, parallax, gap), (other, other_parallax, other_gap) = _cross(first, i, j), _cross(second, i, j)
    parallax, gap = np.minimum(parallax, other_parallax), np.maximum(gap, other_gap)
    telling = (first.stretches[i] == first.stretches[j]) & (parallax > _LEAST_PARALLAX)
    good = telling & (gap < 0.03 * parallax)
    if good.sum() < _FEWEST_VIEW_PAIRS or np.median((gap / parallax.clip(1e-9))[telling]) > _MOVING_GAP:
        return None
    low, length, high = np.percentile(np.linalg.norm(one - other, axis=1)[good], [25, 50, 75])
    return float(length) if high - low < _WIDEST_SCATTER * length else None


def _cross(rays: Rays, i: np.ndarray, j: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where rays i and j pass closest, the angle between them, and the angle by which they miss each other."""
    first, second, baseline = rays.directions[i], rays.directions[j], rays.origins[j] - rays.origins[i]
    cosine, along_first, along_second = (
        (a * b).sum(axis=1) for a, b in ((first, second), (first, baseline), (second, baseline))
    )
    sine_squared = np.maximum(1 - cosine**2, 1e-12)
    ranges = np.array([along_first - cosine * along_second, cosine * along_first - along_second]) / sine_squared
    near_first, near_second = (
        rays.origins[i] + ranges[0, :, None] * first,
        rays.origins[j] + ranges[1, :, None] * second,
    )
    gap = np.linalg.norm(near_first - near_second, axis=1) / np.maximum(ranges.min(axis=0), 1e-9)
    return (near_first + near_second) / 2, np.arccos(np.clip(cosine, -1, 1)), gap


def stray_rays(stickers: list[Rays], frames: np.ndarray, smallest_jump: float) -> list[np.ndarray]:
    """For each sticker, marks the rays that clearly miss the point where its others meet.

    Odometry drifts smoothly or slips for all stickers alike, whereas a label goes astray alone and in one jump, of at
    least `smallest_jump` radians.
    """
    strays = np.zeros((len(stickers), len(stickers[0].origins)), bool)
    for stretch in np.unique(stickers[0].stretches):
        parts = [rays.without(rays.stretches != stretch) for rays in stickers]
        misses = {
            index: part.misses(part.meeting_point())
            for index, part in enumerate(parts)
            if np.count_nonzero(part.seen) >= _FEWEST_RAYS
        }
        for index, own in misses.items():
            seen = np.flatnonzero(parts[index].seen)
            companions = [other[seen] for other in misses.values() if other is not own]
            strays[index, seen] = _jumped_away(own[seen], companions, np.diff(frames[seen]), smallest_jump)
    return list(strays)


def _jumped_away(
    misses: np.ndarray, companions: list[np.ndarray], steps: np.ndarray, smallest_jump: float
) -> np.ndarray:
    def changes(series: np.ndarray) -> np.ndarray:
        return np.linalg.norm(np.diff(series, axis=0), axis=1) / np.maximum(steps / np.median(steps), 1)

    own = changes(misses)
    shared = np.fmin.reduce([np.full(len(own), np.nan), *map(changes, companions)])
    padded = np.pad(shared, 1, mode="edge")
    shared = np.fmax(shared, np.fmax(padded[:-2], padded[2:]))  # odometry that slips is seldom sound a step away
    # With nothing to compare with, only a jump far beyond what odometry does will count.
    excuse = 4 * np.where(np.isnan(shared), smallest_jump, shared)
    jumps = np.flatnonzero(own > np.maximum(excuse, max(smallest_jump, 5 * np.percentile(own, 70))))
    sizes = np.linalg.norm(misses, axis=1)
    stray = np.zeros(len(misses), bool)
    for run in np.split(np.arange(len(misses)), jumps + 1):
        is_spike = len(run) == 1 and 0 < run[0] < len(misses) - 1
        is_apart = np.median(sizes[run]) > max(3 * np.median(sizes), smallest_jump)
        stray[run] = len(run) < len(misses) / 2 and (is_spike or is_apart)
    return stray


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
