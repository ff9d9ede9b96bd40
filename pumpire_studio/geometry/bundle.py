"""Bundle adjustment, and its two halves: resection and intersection.

Levenberg-Marquardt on the Schur complement, with a Cauchy loss (Triggs et al., 2000).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from pumpire_studio.geometry.projection import Lens, Observations, Points, Poses, Projection, cross, points_along

_CAUCHY_SIGMAS = 2.5
_LEAST_DAMPING = 1e-7
_CONVERGED = 5e-3
_READOUT_STEP = 0.05  # frame intervals: keeps views with little motion from throwing the readout about
_LENS_SIGMAS = np.array([0.005, 0.003, 0.003, 0.01, 0.02])  # how far a factory's calibration is usually off


class Shutter(NamedTuple):
    """Each frame's twist is the readout's length times the path's velocity there, plus a tremor of the hand."""

    velocities: np.ndarray
    """(F, 6), per frame interval."""
    readout: float = 0.0
    """In frame intervals; 0 for a global shutter."""
    tremor: float = 0.0
    """The standard deviation of the turn that the path does not explain, in radians per readout."""

    def tremors(self, poses: Poses) -> np.ndarray:
        return (poses.twists - self.readout * self.velocities)[:, :3]


@dataclass(frozen=True)
class Bundle:
    lens: Lens
    poses: Poses
    points: Points
    seen: Observations
    shutter: Shutter | None = None
    """With it, adjustment estimates the readout too. With a tremor it is a fine one, and also estimates the lens."""

    @property
    def is_fine(self) -> bool:
        return bool(self.shutter and self.shutter.tremor)

    @cached_property
    def projection(self) -> Projection:
        return Projection.of(self.lens, self.poses, self.points, self.seen)

    @cached_property
    def residuals(self) -> np.ndarray:
        """(m, 2), in pixels."""
        return self.seen.pixels - self.projection.pixels

    @cached_property
    def misses(self) -> np.ndarray:
        """In standard deviations."""
        return np.hypot(*self.residuals.T) / self.seen.sigmas

    def cost(self, widening: float = 1) -> float:
        scale = widening * _CAUCHY_SIGMAS
        cost = scale**2 * np.log1p((self.misses / scale) ** 2).sum()
        if self.shutter and self.is_fine:
            cost += np.square(self.shutter.tremors(self.poses) / self.shutter.tremor).sum()
            cost += np.square(self.lens.error / _LENS_SIGMAS).sum()
        return float(cost)

    def whitened(self, *derivatives: np.ndarray, widening: float = 1) -> np.ndarray:
        """The derivatives and the residuals side by side, (m, 2, columns + 1), weighted for the loss."""
        weights = 1 / (self.seen.sigmas * np.sqrt(1 + (self.misses / (widening * _CAUCHY_SIGMAS)) ** 2))
        return np.concatenate([*derivatives, self.residuals[..., None]], axis=2) * weights[:, None, None]

    def by_frame(self) -> list[np.ndarray]:
        by_pose = self.projection.by_pose()
        return [by_pose, by_pose[..., :3] * self.projection.times[:, None, None]] if self.is_fine else [by_pose]

    def with_shutter(self, shutter: Shutter) -> Self:
        """Each frame keeps its tremor."""
        twists = shutter.readout * shutter.velocities
        twists[:, :3] += self.shutter.tremors(self.poses) if self.shutter else 0
        return replace(self, poses=replace(self.poses, twists=twists), shutter=shutter)


def resect(bundle: Bundle, widenings: tuple[float, ...] = (4, 1, 1)) -> Bundle:
    """Each frame's pose from fixed points. One step for each of `widenings`, which widen the loss for a poor start."""
    for widening in widenings:
        system = _sum_by_frame(bundle, bundle.whitened(*bundle.by_frame(), widening=widening))
        _add_tremor_prior(bundle, system)
        steps = np.linalg.solve(_damped(system[:, :-1, :-1], _LEAST_DAMPING), system[:, :-1, -1:])[..., 0]
        bundle = replace(bundle, poses=bundle.poses.stepped(steps))
    return bundle


def triangulate(lens: Lens, poses: Poses, seen: Observations, count: int) -> Points:
    """A start for `intersect`: along each point's first ray, at the nearness that its other rays best agree on."""
    rays = points_along(lens, poses, seen.frames, seen.pixels, np.ones(len(seen)))
    firsts = np.zeros(count, int)
    firsts[seen.points[::-1]] = np.arange(len(seen))[::-1]
    points = rays[firsts]
    parallax, baseline = cross(rays.rays, points.rays[seen.points]), rays.origins - points.origins[seen.points]
    offset = cross(rays.rays, baseline)
    pull, stiffness = (np.bincount(seen.points, (each * offset).sum(axis=1), count) for each in (parallax, offset))
    return replace(points, nearness=np.maximum((pull + 1e-6) / (stiffness + 1e-6), 0.01))


def intersect(bundle: Bundle, widenings: tuple[float, ...] = (30, 4, 1, 1)) -> tuple[Bundle, np.ndarray]:
    """Each point from fixed poses, and the information (n, 3, 3) on it."""
    for widening in widenings:
        system = _sum_by_point(bundle, bundle.whitened(bundle.projection.by_point(), widening=widening))
        information = _damped(system[..., :3], _LEAST_DAMPING)
        bundle = replace(bundle, points=bundle.points.stepped(np.linalg.solve(information, system[..., 3:])[..., 0]))
    return bundle, information


def adjust(bundle: Bundle, iterations: int, fixed: int = 1, waiting: Callable[[], None] = lambda: None) -> Bundle:
    """Everything together, but for the poses of the first `fixed` frames."""
    damping, normal = 1e-5, None
    for _ in range(iterations):
        waiting()
        if not normal:
            # While many misses are large, they are no outliers, and a narrow loss would only crawl.
            widening = max(float(np.percentile(bundle.misses, 70)) / 1.5, 1)
            normal, cost = _NormalEquations(bundle, fixed, widening), bundle.cost(widening)
        trial = normal.stepped(np.linalg.solve(*normal.reduced(damping)))
        gain = cost - trial.cost(widening)
        if gain > 0:
            bundle, normal, damping = trial, None, max(damping / 10, _LEAST_DAMPING)
        else:
            damping *= 100
        if abs(gain) < _CONVERGED * cost:
            break
    return bundle


def adjust_on_best(
    bundle: Bundle, iterations: int, grid: int, waiting: Callable[[], None] = lambda: None
) -> tuple[Bundle, Bundle]:
    """The cameras rest on one point in each cell of a grid, and the others follow. Also gives the bundle of those."""
    best = _best_in_each_cell(bundle, grid)
    core = replace(bundle, points=bundle.points[best], seen=bundle.seen.of_points(best))
    core = adjust(core, iterations, waiting=waiting)
    return intersect(replace(core, points=bundle.points, seen=bundle.seen), (10, 1))[0], core


def _best_in_each_cell(bundle: Bundle, grid: int) -> np.ndarray:
    """Marks the longest and truest track in each part of each keyframe, so that every pose is held at its edges too."""
    seen, camera = bundle.seen, bundle.lens.stated
    fits = 1 / (1 + (bundle.misses / (2 * np.median(bundle.misses) + 1e-6)) ** 2) / np.sqrt(seen.sigmas)
    best_first = np.argsort(-np.bincount(seen.points, fits)[seen.points], kind="stable")
    column, row = (seen.pixels / (camera.width, camera.height) * grid).astype(int).T
    _, firsts = np.unique(((seen.frames * grid + row) * grid + column)[best_first], return_index=True)
    return np.bincount(seen.points[best_first[firsts]], minlength=len(bundle.points)) > 0


def plausible_cameras(bundle: Bundle, count: int) -> list[Bundle]:
    """Draws from the uncertainty that adjustment leaves in the poses, the shutter and the lens."""
    normal = _NormalEquations(bundle, fixed=1)
    root = np.linalg.cholesky(normal.reduced(_LEAST_DAMPING)[0])
    draws = np.linalg.solve(root.T, np.random.default_rng(0).standard_normal((len(root), count)))
    return [normal.stepped(draw) for draw in draws.T]


class _NormalEquations:
    """The cameras' unknowns are each frame's own, and then the shared ones: the readout and the lens."""

    def __init__(self, bundle: Bundle, fixed: int, widening: float = 1) -> None:
        self._bundle, seen, count = bundle, bundle.seen, len(bundle.poses)
        by_camera = bundle.by_frame()
        self._own = own = sum(part.shape[2] for part in by_camera)
        if bundle.shutter:
            by_readout = by_camera[0] @ bundle.shutter.velocities[seen.frames, :, None]
            by_camera.append(by_readout * bundle.projection.times[:, None, None])
        if bundle.is_fine:
            by_camera.append(bundle.projection.by_lens())
        rows = bundle.whitened(bundle.projection.by_point(), *by_camera, widening=widening)
        by_point, rest = rows[..., :3], rows[..., 3:]

        frames = _sum_by_frame(bundle, rest)
        _add_tremor_prior(bundle, frames)
        start, size = count * own, count * own + rest.shape[2] - own  # the last column is the right-hand side
        self._cameras = np.zeros((size, size))
        places = np.arange(start).reshape(count, own)
        self._cameras[places[:, :, None], places[:, None]] = frames[:, :own, :own]
        self._cameras[:start, start:] = frames[:, :own, own:].reshape(start, -1)
        self._cameras[start:, :start] = self._cameras[:start, start:].T
        self._cameras[start:, start:] = frames[:, own:, own:].sum(axis=0)
        if bundle.shutter:
            self._cameras[start, start] += _READOUT_STEP**-2
        if bundle.is_fine:
            lens = np.arange(start + 1, size - 1)
            self._cameras[lens, lens] += _LENS_SIGMAS**-2
            self._cameras[lens, -1] -= bundle.lens.error / _LENS_SIGMAS**2
        held = places[:fixed, :6].ravel()
        self._cameras[held, held] += 1e18

        sums = _sum_by_point(bundle, np.concatenate([by_point, rest[..., own:]], axis=2))
        self._points = sums[..., :3]
        self._coupling = np.zeros((len(bundle.points), size, 3))
        self._coupling[seen.points[:, None], places[seen.frames]] = rest[..., :own].mT @ by_point
        self._coupling[:, start:] = sums[..., 3:].mT

    def reduced(self, damping: float) -> tuple[np.ndarray, np.ndarray]:
        self._root = np.linalg.inv(np.linalg.cholesky(_damped(self._points, damping)))
        self._scaled = (self._root @ self._coupling.mT).reshape(-1, len(self._cameras))
        eliminated = self._scaled.T @ self._scaled
        return _damped(self._cameras[:-1, :-1], damping) - eliminated[:-1, :-1], (self._cameras - eliminated)[:-1, -1]

    def stepped(self, step: np.ndarray) -> Bundle:
        bundle, start = self._bundle, len(self._bundle.poses) * self._own
        point_steps = self._root.mT @ (self._scaled @ np.append(-step, 1)).reshape(-1, 3, 1)
        poses = bundle.poses.stepped(step[:start].reshape(-1, self._own))
        bundle = replace(bundle, poses=poses, points=bundle.points.stepped(point_steps[..., 0]))
        if bundle.is_fine:
            bundle = replace(bundle, lens=replace(bundle.lens, error=tuple(bundle.lens.error + step[start + 1 :])))
        if shutter := bundle.shutter:
            bundle = bundle.with_shutter(shutter._replace(readout=shutter.readout + step[start]))
        return bundle


def _sum_by_frame(bundle: Bundle, rows: np.ndarray) -> np.ndarray:
    flat = rows.reshape(-1, rows.shape[2])
    bounds = 2 * np.searchsorted(bundle.seen.frames, np.arange(len(bundle.poses) + 1))
    return np.array([flat[start:end].T @ flat[start:end] for start, end in pairwise(bounds)])


def _sum_by_point(bundle: Bundle, rows: np.ndarray) -> np.ndarray:
    """(n, 3, columns): the first three columns' products with all."""
    products = (rows[..., :3].mT @ rows).reshape(len(rows), 3 * rows.shape[2])
    sums = [np.bincount(bundle.seen.points, column, len(bundle.points)) for column in products.T]
    return np.array(sums, float).T.reshape(-1, 3, rows.shape[2])


def _add_tremor_prior(bundle: Bundle, frames: np.ndarray) -> None:
    if bundle.shutter and bundle.is_fine:
        frames[:, (6, 7, 8), (6, 7, 8)] += bundle.shutter.tremor**-2
        frames[:, 6:9, -1] -= bundle.shutter.tremors(bundle.poses) / bundle.shutter.tremor**2


def _damped(matrices: np.ndarray, damping: float) -> np.ndarray:
    """The constant holds still whatever the images say nothing about. The world's unit is about the scene's depth."""
    diagonal = np.arange(matrices.shape[-1])
    damped = matrices.copy()
    damped[..., diagonal, diagonal] += damping * matrices[..., diagonal, diagonal] + 4
    return damped
