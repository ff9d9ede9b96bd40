"""The measurement model: points in inverse-depth form, seen by a camera whose shutter rolls.

Inverse depth (Civera, Davison and Montiel, 2008) lets a point serve before it has any parallax.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pumpire_studio.core.camera import Intrinsics

_NEAREST_Z = 1e-3  # of a unit ray: anything less lies beside or behind the camera
_FARTHEST = 1e-4


@dataclass(frozen=True)
class Rows:
    """Arrays that share their first axis."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: np.ndarray | list[int] | slice) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    def __setitem__(self, rows: np.ndarray | list[int] | slice, other: Self) -> None:
        for name, array in vars(self).items():
            array[rows] = getattr(other, name)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])))


@dataclass(frozen=True)
class Points(Rows):
    """Each lies at `origin + ray / nearness`."""

    origins: np.ndarray
    rays: np.ndarray
    """Of unit length."""
    nearness: np.ndarray

    @classmethod
    def at(cls, places: np.ndarray, origins: np.ndarray) -> Self:
        ranges = np.linalg.norm(places - origins, axis=1)
        return cls(origins + np.zeros_like(places), (places - origins) / ranges[:, None], 1 / ranges)

    @property
    def places(self) -> np.ndarray:
        return self.origins + self.rays / self.nearness[:, None]

    @property
    def tangents(self) -> np.ndarray:
        """(n, 3, 2): two directions across each ray."""
        first = unit(cross(self.rays, np.eye(3)[np.abs(self.rays).argmin(axis=1)]))
        return np.stack([first, cross(self.rays, first)], axis=2)

    def stepped(self, steps: np.ndarray) -> Self:
        """By (n, 3): along the two tangents, and in nearness."""
        rays = unit(self.rays + (self.tangents @ steps[:, :2, None])[..., 0])
        return replace(self, rays=rays, nearness=np.maximum(self.nearness + steps[:, 2], _FARTHEST))

    def covariances(self, information: np.ndarray) -> np.ndarray:
        """(n, 3, 3) in space, from the information on `stepped`'s three numbers."""
        nearness = self.nearness[:, None, None]
        slopes = np.concatenate([self.tangents / nearness, -self.rays[..., None] / nearness**2], axis=2)
        return slopes @ np.linalg.solve(information, slopes.mT)


@dataclass(frozen=True)
class Observations(Rows):
    """In order of frame."""

    frames: np.ndarray
    points: np.ndarray
    pixels: np.ndarray
    sigmas: np.ndarray
    """In pixels."""

    @classmethod
    def of_table(cls, pixels: np.ndarray, sigmas: np.ndarray) -> Self:
        """From (F, n, 2) and (F, n), which is NaN where a point was not seen."""
        frames, points = np.nonzero(np.isfinite(sigmas))
        return cls(frames, points, pixels[frames, points], sigmas[frames, points])

    def of_frames(self, renumbered: np.ndarray) -> Self:
        return replace(self, frames=renumbered[self.frames])

    def matched(self, other: Self) -> tuple[Self, Self]:
        """Of two frames' observations, those of the points that both see."""
        _, own, others = np.intersect1d(self.points, other.points, True, return_indices=True)
        return self[own], other[others]

    def of_points(self, wanted: np.ndarray) -> Self:
        """Those of the points that the mask `wanted` marks, numbered as in `points[wanted]`."""
        kept = self[wanted[self.points]]
        return replace(kept, points=np.cumsum(wanted)[kept.points] - 1)


@dataclass(frozen=True)
class Poses(Rows):
    rotations: np.ndarray
    translations: np.ndarray
    """World to camera, as the middle row is read."""
    twists: np.ndarray
    """(F, 6): how the world turns and shifts before the camera, from the top row to the bottom one."""

    @classmethod
    def of_matrices(cls, matrices: np.ndarray) -> Self:
        return cls(matrices[:, :3, :3].copy(), matrices[:, :3, 3].copy(), np.zeros((len(matrices), 6)))

    @property
    def matrices(self) -> np.ndarray:
        matrices = np.tile(np.eye(4), (len(self), 1, 1))
        matrices[:, :3, :3], matrices[:, :3, 3] = self.rotations, self.translations
        return matrices

    @property
    def centres(self) -> np.ndarray:
        return -(self.translations[:, None] @ self.rotations)[:, 0]

    def stepped(self, steps: np.ndarray) -> Self:
        """By (F, 6) turns and shifts in each camera's own axes, or by (F, 9) with a change of the turn's rate."""
        turns = rotation_matrices(steps[:, :3])
        twists = self.twists.copy()
        twists[:, : steps.shape[1] - 6] += steps[:, 6:]
        return type(self)(
            turns @ self.rotations, (turns @ self.translations[..., None])[..., 0] + steps[:, 3:6], twists
        )


@dataclass(frozen=True)
class Lens:
    """The stated camera, and how far the images say that it is off."""

    stated: Intrinsics
    error: tuple[float, ...] = (0.0,) * 5
    """The focal length's, the principal point's two (all as shares of the focal length), and two radial terms."""

    @property
    def focal(self) -> np.ndarray:
        return np.array([self.stated.fx, self.stated.fy])

    def to_pixels(self, slopes: np.ndarray) -> np.ndarray:
        bent = slopes * self._gain(slopes) + self.error[1:3]
        return bent * self.focal + (self.stated.cx, self.stated.cy)

    def to_rays(self, pixels: np.ndarray) -> np.ndarray:
        """(n, 3), with z = 1."""
        bent = (pixels - (self.stated.cx, self.stated.cy)) / self.focal - self.error[1:3]
        return np.column_stack([bent / self._gain(bent / self._gain(bent)), np.ones(len(bent))])

    def row_times(self, pixels: np.ndarray) -> np.ndarray:
        """From -1/2 at the top to 1/2 at the bottom."""
        return np.clip(pixels[:, 1] / self.stated.height, 0, 1) - 0.5

    def shows(self, pixels: np.ndarray, margin: float | np.ndarray = 0) -> np.ndarray:
        far_corner = np.array([self.stated.width, self.stated.height]) - 1 - margin
        return ((pixels >= margin) & (pixels <= far_corner)).all(axis=1)

    def _gain(self, slopes: np.ndarray) -> np.ndarray | float:
        if not any(self.error):
            return 1.0
        # Far outside the image the polynomial would fold points back into it.
        squares = np.minimum(slopes[:, :1] ** 2 + slopes[:, 1:] ** 2, 1)
        return 1 + self.error[0] + (self.error[3] + self.error[4] * squares) * squares


class Projection:
    """Row i is point `indices[i]` in frame `frames[i]`, at the moment `times[i]` of its readout."""

    def __init__(
        self, lens: Lens, poses: Poses, points: Points, frames: np.ndarray, indices: np.ndarray, times: np.ndarray
    ) -> None:
        self._lens, self._points, self._indices, self.times = lens, points, indices, times
        self._rotations, self._nearness = poses.rotations.take(frames, 0), points.nearness[indices, None]
        self._origins = np.einsum("mij,mj->mi", self._rotations, points.origins.take(indices, 0))
        self._origins += poses.translations.take(frames, 0)
        seen = np.einsum("mij,mj->mi", self._rotations, points.rays.take(indices, 0)) + self._nearness * self._origins
        if poses.twists.any():
            twists = poses.twists.take(frames, 0) * times[:, None]
            seen += cross(twists[:, :3], seen) + self._nearness * twists[:, 3:]
            self._origins += cross(twists[:, :3], self._origins) + twists[:, 3:]
        self._z = np.maximum(seen[:, 2:], _NEAREST_Z)
        self._slopes = seen[:, :2] / self._z
        self.pixels = lens.to_pixels(self._slopes)

    @classmethod
    def of(cls, lens: Lens, poses: Poses, points: Points, seen: Observations) -> Self:
        return cls(lens, poses, points, seen.frames, seen.points, lens.row_times(seen.pixels))

    @classmethod
    def into(cls, lens: Lens, poses: Poses, points: Points, frame: int) -> Self:
        """Every point, each at the moment that its own row is read."""
        frames, indices = np.full(len(points), frame), np.arange(len(points))
        projection = cls(lens, poses, points, frames, indices, np.zeros(len(points)))
        for _ in range(2 * poses.twists[frame].any()):
            projection = cls(lens, poses, points, frames, indices, lens.row_times(projection.pixels))
        return projection

    @property
    def depths(self) -> np.ndarray:
        return (self._z / self._nearness)[:, 0]

    def by_pose(self) -> np.ndarray:
        """(m, 2, 6): the pixels' derivatives by `Poses.stepped`."""
        (x, y), near = self._slopes.T, (self._nearness / self._z)[:, 0]
        zero = np.zeros_like(x)
        along_u, along_v = [-x * y, 1 + x * x, -y, near, zero, -x * near], [-1 - y * y, x * y, x, zero, near, -y * near]
        return np.array([along_u, along_v]).transpose(2, 0, 1) * self._lens.focal[:, None]

    def by_point(self) -> np.ndarray:
        """(m, 2, 3): by `Points.stepped`."""
        across = self._rotations @ self._points.tangents.take(self._indices, 0)
        moves = np.concatenate([across, self._origins[..., None]], axis=2)
        return (moves[:, :2] - self._slopes[..., None] * moves[:, 2:]) * (self._lens.focal / self._z)[..., None]

    def by_lens(self) -> np.ndarray:
        """(m, 2, 5): by `Lens.error`."""
        slopes = self._slopes[..., None]
        shifts = np.broadcast_to(np.eye(2), (len(slopes), 2, 2))
        squares = np.minimum(np.square(slopes).sum(axis=1, keepdims=True), 1)
        return (
            np.concatenate([slopes, shifts, slopes * squares, slopes * squares**2], axis=2) * self._lens.focal[:, None]
        )


def points_along(lens: Lens, poses: Poses, frames: np.ndarray, pixels: np.ndarray, depths: np.ndarray) -> Points:
    """The points that `pixels` show at `depths`, each in its own frame."""
    rays = np.einsum("mji,mj->mi", poses.rotations[frames], lens.to_rays(pixels))
    return Points(poses.centres[frames], unit(rays), 1 / (depths * np.linalg.norm(rays, axis=1)))


def rotation_matrices(vectors: np.ndarray) -> np.ndarray:
    """Rodrigues' formula, for (n, 3)."""
    angles = np.linalg.norm(vectors, axis=1)[:, None, None]
    skew = np.zeros((len(vectors), 3, 3))
    skew[:, (2, 0, 1), (1, 2, 0)], skew[:, (1, 2, 0), (2, 0, 1)] = vectors, -vectors
    return np.eye(3) + np.sinc(angles / np.pi) * skew + np.sinc(angles / (2 * np.pi)) ** 2 / 2 * skew @ skew


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For (n, 3), where `np.cross` spends most of its time on being general."""
    (x, y, z), (a, b, c) = first.T, second.T
    return np.array([y * c - z * b, z * a - x * c, x * b - y * a]).T


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def places_in_runs(rising: np.ndarray) -> np.ndarray:
    """How many equal values come before each."""
    return np.arange(len(rising)) - np.searchsorted(rising, rising)
