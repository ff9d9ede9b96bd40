"""A scene's landmarks as a run's predictions see them: which prediction sees which landmark, and which chord."""

from dataclasses import dataclass

import numpy as np

from pumpire_studio.core.camera import back_project
from pumpire_studio.core.metrics import Distances, has_depth
from pumpire_studio.release.landmarks import Landmarks

_WEAKEST_PARALLAX = 1e-5  # the mean squared angle between the rays, in radians
_WIDEST_MISS = 0.005  # in radians; rays that miss their point by more are of a sticker that moved


@dataclass(frozen=True)
class Sightings:
    """A sighting is one landmark in one prediction, and a span is one chord in one prediction that sees both ends.

    Spans are ordered by chord, as `chord_metrics` needs them.
    """

    seen: np.ndarray
    """(views, n) bool."""
    views: np.ndarray
    """(sightings,): the prediction of each."""
    pixels: np.ndarray
    """(2, sightings)."""
    true_depths: np.ndarray
    ends: np.ndarray
    """(2, spans): indices of sightings."""
    counts: np.ndarray
    """The number of spans of each chord that has any."""
    lengths_m: np.ndarray
    """Of those chords."""

    @classmethod
    def of(cls, landmarks: Landmarks, frames: list[int]) -> Sightings:
        """`frames` has the frame of each prediction."""
        seen = landmarks.seen[frames]
        count, cells = seen.shape[1], np.flatnonzero(seen)
        views = np.arange(len(frames)).repeat(seen.sum(axis=1))
        stored = cells + ((np.array(frames) - np.arange(len(frames))) * count).take(views)
        by_landmark = np.ascontiguousarray(seen.T)
        spanned = by_landmark[landmarks.chords[:, 0]] & by_landmark[landmarks.chords[:, 1]]
        counts = spanned.sum(axis=1)
        numbers = np.zeros(seen.size, np.int32)
        numbers[cells] = np.arange(len(cells))
        numbers = np.ascontiguousarray(numbers.reshape(seen.shape).T)
        spans = np.flatnonzero(spanned)
        return cls(
            seen=seen,
            views=views,
            pixels=np.ascontiguousarray(landmarks.pixels.reshape(-1, 2).take(stored, axis=0).T),
            true_depths=landmarks.depths.take(stored),
            ends=np.array([numbers[end].take(spans) for end in landmarks.chords.T], np.intp),
            counts=counts[counts > 0],
            lengths_m=landmarks.lengths_m[counts > 0],
        )

    def pick(self, depths: np.ndarray) -> np.ndarray:
        """Each sighting's, from (views, n). Missing depth becomes 0, as the protocol has it."""
        picked = depths.take(np.flatnonzero(self.seen)).astype(float)
        picked[~has_depth(picked)] = 0
        return picked

    def distances(self, depths: np.ndarray, matrices: np.ndarray) -> Distances:
        """Each span's, from each sighting's depth, and each prediction's K (views, 3, 3) in the frame's pixels."""
        inverses, per_view, (first, second) = np.linalg.inv(matrices), self.seen.sum(axis=1), self.ends
        # `back_project` would need a copy of K for each of these hundreds of thousands of points.
        nearer, farther = depths.take(first), depths.take(second)
        squares = (nearer - farther) ** 2
        for axis in (0, 1):
            along_u, along_v, offset = inverses[:, axis].T.repeat(per_view, axis=1)
            coordinates = (along_u * self.pixels[0] + along_v * self.pixels[1] + offset) * depths
            squares += (coordinates.take(first) - coordinates.take(second)) ** 2
        return Distances(np.sqrt(squares), (nearer > 0) & (farther > 0))


def sticker_depths(landmarks: Landmarks, positions: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Each sticker's true z (frames, stickers), from its labels and the poses. NaN where they cannot place it."""
    depths = np.full(positions.shape[:2], np.nan)
    posed = np.flatnonzero(np.isfinite(landmarks.poses).all(axis=(1, 2)) & landmarks.seen.any(axis=1))
    if len(posed) < 2:
        return depths
    rotations, centres = landmarks.poses[posed, :3, :3], landmarks.poses[posed, :3, 3]
    rows = np.nan_to_num(landmarks.pixels[posed, :, 1].astype(np.float32), copy=False, nan=1e9)
    for sticker, labels in enumerate(positions[posed].swapaxes(0, 1)):
        # A pose is that of the middle row. The shutter moved the sticker as it moved a landmark of the same row.
        beside = np.abs(rows - labels[:, 1:].astype(np.float32)).argmin(axis=1)
        local = np.einsum("fji,fj->fi", rotations, landmarks.points[beside] - centres)
        with np.errstate(all="ignore"):
            shifts = local / local[:, 2:] - back_project(landmarks.pixels[posed, beside], 1.0, matrix)
            rays = np.einsum("fij,fj->fi", rotations, back_project(labels, 1.0, matrix) + shifts)
            rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        across = np.eye(3) - rays[:, :, None] * rays[:, None]
        if np.isfinite(across).all() and np.linalg.eigvalsh(across.mean(axis=0))[0] > _WEAKEST_PARALLAX:
            point = np.linalg.solve(across.sum(axis=0), np.einsum("fij,fj->i", across, centres))
            ahead = np.einsum("fj,fj->f", rotations[:, :, 2], point - centres)
            misses = np.linalg.norm(np.einsum("fij,fj->fi", across, point - centres), axis=1)
            if misses.mean() < _WIDEST_MISS * ahead.mean():
                depths[posed, sticker] = ahead
    return np.where(depths > 0, depths, np.nan)
