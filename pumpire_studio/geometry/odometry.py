"""How the camera moved between two frames, from the flow of image features and their depth.

Edges count as well as corners, each only across itself, so that blank and tiled rooms still give an answer.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.scenes.recording import Recording

GRID = (9, 16)
"""One feature is followed from each cell."""
FEATURES = GRID[0] * GRID[1]

_WORKING_SIDE = 640
_SMALLEST_SIDE = 96
_FAINTEST_GRADIENT = 0.6  # grey levels per pixel
_FEWEST_FEATURES = 12
_SKEW_STIFFNESS = 1e5
_AMPLE_AGREEMENT = 0.65
_LARGEST_MISS = 1.2  # working pixels
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)


class RelativePose(NamedTuple):
    transform: np.ndarray
    """(4, 4), from the earlier camera's coordinates to the later one's."""
    metric: bool
    """Whether enough features with depth agree on `transform`. If not, it is only a guess."""
    flow: np.ndarray
    """(FEATURES, 2, 2): each corner's pixel in the earlier and the later frame; NaN where there is none."""
    scene_depth: float
    """The median over the features, in metres; 1 without depth."""


class View:
    """One frame, reduced to what odometry needs."""

    def __init__(self, recording: Recording, number: int) -> None:
        camera = recording.intrinsics
        self.shrink = -(-max(camera.width, camera.height) // _WORKING_SIDE)
        width, height = camera.width // self.shrink, camera.height // self.shrink
        self.usable = min(width, height) >= _SMALLEST_SIDE
        if not self.usable:
            return
        grey = cv2.cvtColor(recording.color(number), cv2.COLOR_RGB2GRAY)[: height * self.shrink, : width * self.shrink]
        self.fine = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
        half = cv2.pyrDown(self.fine)
        self.coarse = cv2.pyrDown(half)
        corners, self.certainty = _pick_features(half)
        self.features = 2 * corners
        self._depth, self._depth_scale = recording.depth(number), recording.info.depth_scale
        self.depths = self.depths_at(self.to_pixels(self.features))

    def depths_at(self, pixels: np.ndarray) -> np.ndarray:
        """In metres; 0 without a reading. An outline moves with the nearer surface, and so takes its depth."""
        offsets = 3 * self.shrink * np.array([-1, 0, 1])
        height, width = self._depth.shape
        u, v = np.rint(pixels).astype(int).T[..., None] + offsets
        u, v = u.clip(0, width - 1), v.clip(0, height - 1)
        around = self._depth[v[:, :, None], u[:, None]].reshape(-1, 9) * self._depth_scale
        around[around == 0] = np.inf
        nearest, own = around.min(axis=1), around[:, 4]
        return np.nan_to_num(np.where(nearest < 0.9 * own, nearest, own), posinf=0)

    def to_pixels(self, working: np.ndarray) -> np.ndarray:
        return (working + 0.5) * self.shrink - 0.5

    def from_pixels(self, pixels: np.ndarray) -> np.ndarray:
        return ((pixels + 0.5) / self.shrink - 0.5).astype(np.float32)


def measure_steps(views: Iterable[View], camera: Intrinsics) -> Iterator[RelativePose]:
    """The step between each two views. A poor one is tried again, from the guess that the camera kept its pace."""
    pace = None
    for before, after in pairwise(views):
        agreement, step = _measure_step(before, after, camera, np.eye(4))
        if agreement < _AMPLE_AGREEMENT and pace is not None:
            agreement, step = max(
                (agreement, step), _measure_step(before, after, camera, pace), key=lambda pair: pair[0]
            )
        pace = step.transform if agreement else None
        yield step


def _measure_step(before: View, after: View, camera: Intrinsics, guess: np.ndarray) -> tuple[float, RelativePose]:
    """Also returns the share of the features that agree with the step."""
    flow = np.full((FEATURES, 2, 2), np.nan, np.float32)
    if not before.usable or len(before.features) < _FEWEST_FEATURES:
        return 0, RelativePose(np.eye(4), False, flow, 1.0)
    has_depth = before.depths > 0
    scene_depth = float(np.median(before.depths[has_depth])) if has_depth.any() else 1.0
    starts = before.to_pixels(before.features)
    fit = _RigidFit(camera, starts, np.where(has_depth, before.depths, scene_depth), before.certainty, guess)
    trust = np.where(has_depth, 1, 0.05)

    # Tiles blur away in the coarse image, so its answer keeps the fine one from slipping by a tile.
    guesses = before.from_pixels(fit.projected())
    ends, found = _follow(before.coarse, after.coarse, before.features / 4, guesses / 4, window=11)
    fit.refine(before.to_pixels(4 * ends), trust * found, before.shrink * np.array([40, 15, 8, 5, 3, 3]))
    guesses = before.from_pixels(fit.projected())
    ends, found = _follow(before.fine, after.fine, before.features, guesses, window=13)
    ends = before.to_pixels(ends)
    fit.second_depths = after.depths_at(ends)
    misses = fit.refine(ends, trust * found, before.shrink * np.array([3, 2, 1.2, 1]))

    agrees, measured = found & (misses < _LARGEST_MISS * before.shrink), found & has_depth
    is_metric = np.count_nonzero(agrees & measured) >= max(_FEWEST_FEATURES, 0.4 * measured.sum())
    corners = found & (np.linalg.det(before.certainty) > 0.25)
    flow[: corners.sum()] = np.stack([starts, ends], axis=1)[corners]
    return float(agrees.mean()), RelativePose(fit.transform, bool(is_metric), flow, scene_depth)


def _pick_features(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's most distinct pixel (n, 2), and (n, 2, 2) matrices that keep what its flow really tells."""
    du, dv = (cv2.Sobel(image, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    uu, uv, vv = (cv2.blur(product, (5, 5)) for product in (du * du, du * dv, dv * dv))
    energy = uu + vv
    distinctness = (uu * vv - uv * uv) / (energy + 1e-3) + 0.01 * energy
    margin = 4
    rows, columns = GRID
    tall, wide = (image.shape[0] - 2 * margin) // rows, (image.shape[1] - 2 * margin) // columns
    cells = distinctness[margin : margin + rows * tall, margin : margin + columns * wide]
    best = cells.reshape(rows, tall, columns, wide).swapaxes(1, 2).reshape(rows, columns, -1).argmax(axis=2)
    v = (margin + np.arange(rows)[:, None] * tall + best // wide).ravel()
    u = (margin + np.arange(columns) * wide + best % wide).ravel()
    strong = energy[v, u] > _FAINTEST_GRADIENT**2
    u, v = u[strong], v[strong]
    tensors = np.stack([uu[v, u], uv[v, u], uv[v, u], vv[v, u]], axis=1).reshape(-1, 2, 2).astype(float)
    floors = (0.1 * energy[v, u] + _FAINTEST_GRADIENT**2)[:, None, None] * np.eye(2)
    return np.stack([u, v], axis=1).astype(np.float32), tensors @ np.linalg.inv(tensors + floors)


def _follow(
    before: np.ndarray, after: np.ndarray, starts: np.ndarray, guesses: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    ends, status, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        starts,
        guesses.copy(),
        winSize=(window, window),
        maxLevel=2,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        minEigThreshold=1e-6,
    )
    inside = ((ends > 1) & (ends < np.array(after.shape[::-1]) - 2)).all(axis=1)
    return np.where(inside[:, None], ends, guesses), inside & (status.ravel() == 1)


class _RigidFit:
    """The rigid motion that takes 3D points to their new pixels, by Gauss-Newton with a shrinking tolerance."""

    def __init__(
        self, camera: Intrinsics, pixels: np.ndarray, depths: np.ndarray, certainty: np.ndarray, guess: np.ndarray
    ) -> None:
        self._focal, self._principal = np.array([camera.fx, camera.fy]), np.array([camera.cx, camera.cy])
        self._points = np.column_stack([(pixels - self._principal) / self._focal * depths[:, None], depths])
        self._certainty = certainty * self._focal
        self.transform = guess
        self.second_depths = np.zeros(len(depths))
        """Independent readings of the moved points; 0 where there is none."""
        self._skew = np.zeros(2)  # a rolling shutter shears the image, which must not pass for parallax

    def _moved(self) -> tuple[np.ndarray, np.ndarray]:
        points = self._points @ self.transform[:3, :3].T + self.transform[:3, 3]
        nearness = 1 / np.maximum(points[:, 2], 0.02)
        return points[:, :2] * nearness[:, None], nearness

    def projected(self) -> np.ndarray:
        return self._moved()[0] * self._focal + self._principal

    def refine(self, pixels: np.ndarray, weights: np.ndarray, tolerances: np.ndarray) -> np.ndarray:
        """Returns how many pixels each point misses by."""
        targets = (pixels - self._principal) / self._focal
        for tolerance in tolerances:
            rays, nearness = self._moved()
            (x, y), zero = rays.T, np.zeros(len(rays))
            misses = targets - rays - y[:, None] * self._skew
            # Noisy depth in both the misses and their slopes would shrink the translation (regression dilution).
            nearness = 1 / np.where(np.abs(self.second_depths * nearness - 1) < 0.15, self.second_depths, 1 / nearness)
            along_u = [-x * y, 1 + x * x, -y, nearness, zero, -x * nearness, y, zero, misses[:, 0]]
            along_v = [-1 - y * y, x * y, x, zero, nearness, -y * nearness, zero, y, misses[:, 1]]
            system = self._certainty @ np.array([along_u, along_v]).transpose(2, 0, 1)
            squares = np.square(system[..., -1]).sum(axis=1)
            system = (system * (np.sqrt(weights) / (1 + squares / tolerance**2))[:, None, None]).reshape(-1, 9)
            normal = system.T @ system
            prior = np.array([0] * 6 + [_SKEW_STIFFNESS * tolerance**2] * 2)
            pull = normal[:-1, -1] - prior * np.concatenate([np.zeros(6), self._skew])
            change = np.linalg.solve(normal[:-1, :-1] + np.diag(prior + 100), pull)
            self._skew += change[6:]
            update = np.eye(4)
            update[:3, :3], update[:3, 3] = cv2.Rodrigues(change[:3])[0], change[3:6]
            self.transform = update @ self.transform
        return np.sqrt(squares)
