"""What the thing in a box looks like, and where another frame shows it.

A pose is a 3×3 affine map from the template's pixels, counted from its centre, to the image's.
"""

import math
from contextlib import suppress
from functools import cached_property, partial

import cv2
import numpy as np

from pumpire_studio.core.masks import Box
from pumpire_studio.privacy.boxes import clipped, grown

_TEMPLATE_PX = 32
_CORES = (0.7, 1.0, 1.3)
"""The share of a box that is compared: its middle, since people draw loosely, or more where that is blank."""
_LEAST_CONTRAST = 6.0
_LEAST_IN_VIEW, _LEAST_COMPARED = 0.4, 0.12
_SEARCH_PX = 14
_SEARCH_SCALES = (0.5, 0.63, 0.8, 1.0, 1.25, 1.6, 2.0)
_COST_OF_STRAYING = 0.3
"""In likeness, for a move of its own size from where it was expected: its neighbour may look just the same."""
_MOST_RESHAPING = 0.2
_MOST_STRETCH = 2.5
_BACKGROUND_PX = 400
_FLOW_AGREES_PX = 1.0


class View:
    """One frame, at whatever resolution is asked of it."""

    def __init__(self, rgb: np.ndarray) -> None:
        self.size = rgb.shape[1], rgb.shape[0]
        self._levels = [rgb]

    def level(self, reduction: float) -> tuple[np.ndarray, int]:
        """The smallest image of the pyramid that is reduced by no more than that, and its own reduction."""
        index = int(math.log2(max(min(reduction, min(self.size) / 8), 1)))
        while len(self._levels) <= index:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[index], 2**index

    def sample(self, pose: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """(h, w, 3) uint8 about the pose's centre."""
        image, reduction = self.level(scale_of(pose))
        to_level = (pose @ _from_corner(size))[:2] / reduction
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, to_level, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def contains(self, pose: np.ndarray, points: np.ndarray) -> np.ndarray:
        pixels = _mapped(pose, points)
        return np.all((pixels >= 0) & (pixels <= np.subtract(self.size, 1)), axis=-1)

    @cached_property
    def overview(self) -> tuple[np.ndarray, int]:
        image, reduction = self.level(2 * max(self.size) / _BACKGROUND_PX)
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), reduction


def background_motion(before: View, after: View) -> np.ndarray:
    """How the image as a whole moved, as a 3×3 similarity."""
    (first, reduction), (second, _) = before.overview, after.overview
    # An even grid, since the strongest corners may all lie on the thing that moves.
    grid = np.dstack(np.meshgrid(*(np.linspace(0, side, 12)[1:-1] for side in first.shape[::-1])))
    motion = _flow(first, second, grid.reshape(-1, 2))
    return np.eye(3) if motion is None else _scaling(reduction) @ motion @ _scaling(1 / reduction)


class Appearance:
    def __init__(self, view: View, box: Box) -> None:
        sides = np.array([box[2] - box[0], box[3] - box[1]])
        centre = (box[0] + box[2] - 1) / 2, (box[1] + box[3] - 1) / 2
        for core in _CORES:
            scale = core * math.sqrt(sides.prod()) / _TEMPLATE_PX
            width, height = np.maximum(np.round(core * sides / scale), 4).astype(int).tolist()
            self.pose, self._size = _shift(centre) @ _scaling(scale), (width, height)
            self._template = _smooth(view.sample(self.pose, self._size))
            if self._template.std(axis=(0, 1)).max() >= _LEAST_CONTRAST:
                break
        _, axes = cv2.PCACompute(self._template.reshape(-1, 3), np.empty(0, np.float32), maxComponents=1)
        weights = axes[0] / np.abs(axes[0]).sum()
        self._projection = np.append(weights, -255 * weights.clip(max=0).sum())[None]
        self._grid = _mapped(_from_corner(self._size), np.dstack(np.meshgrid(range(width), range(height))))
        self._known = view.contains(self.pose, self._grid)
        # A thing that the image's edge cuts off goes on beyond it.
        cut = np.equal(box, (0, 0, *view.size)).reshape(2, 2)
        (x0, y0), (x1, y1) = (sides / 2 + cut * np.maximum(sides, sides.max() - sides)) * [[-1], [1]] / scale
        self._corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])

    def box(self, pose: np.ndarray, margin: float, size: tuple[int, int]) -> Box | None:
        corners = _mapped(pose, self._corners) + 0.5
        return clipped(grown((*corners.min(axis=0), *corners.max(axis=0)), margin), size)

    def is_in_view(self, view: View, pose: np.ndarray, share: float = _LEAST_IN_VIEW) -> bool:
        """By default, enough of it to be recognised."""
        return bool((view.contains(pose, self._grid) & self._known).sum() >= share * self._known.sum())

    def likeness(self, view: View, pose: np.ndarray) -> float:
        """Normalised cross-correlation, in colour."""
        if not self.is_in_view(view, pose, _LEAST_COMPARED):
            return 0.0
        common = view.contains(pose, self._grid) & self._known
        ours, theirs = self._template[common], _smooth(view.sample(pose, self._size))[common]
        ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
        return float((ours * theirs).sum() / (np.linalg.norm(ours) * np.linalg.norm(theirs) + common.sum()))

    def carry(self, before: View, pose: np.ndarray, after: View, guess: np.ndarray) -> np.ndarray | None:
        """Where the optical flow takes whatever was at `pose`, starting from `guess`."""
        side = 3 * max(self._size)
        points = self._grid[2::4, 2::4].reshape(-1, 2)
        points, centred = points[before.contains(pose, points)], _from_corner((side, side))
        first, second = (self._plane(view.sample(at, (side, side))) for view, at in ((before, pose), (after, guess)))
        motion = _flow(first, second, points - centred[:2, 2])
        if motion is None or abs(scale_of(motion) - 1) > _MOST_RESHAPING:
            return None
        return guess @ centred @ motion @ np.linalg.inv(centred)

    def match(self, view: View, guess: np.ndarray) -> tuple[float, np.ndarray]:
        """The best likeness within the template's own size of `guess`, and its pose."""
        if not self.box(guess, 0, view.size):
            return 0.0, guess
        reach = _TEMPLATE_PX
        around = _smooth(view.sample(guess, (self._size[0] + 2 * reach, self._size[1] + 2 * reach)))
        shown = view.contains(guess, self._grid) & self._known
        part = shown.astype(np.uint8) if _LEAST_COMPARED <= shown.mean() < 1 else None
        scores = cv2.matchTemplate(self._plane(around), self._plane(self._template), cv2.TM_CCOEFF_NORMED, mask=part)
        peak = cv2.minMaxLoc(np.nan_to_num(scores, posinf=0))[3]
        poses = [guess, self._aligned(view, guess)]
        if np.abs(offset := np.subtract(peak, reach)).max() > 1:
            poses += [shifted := guess @ _shift(offset), self._aligned(view, shifted)]

        def merit(scored: tuple[float, np.ndarray]) -> float:
            moved = np.linalg.norm(_mapped(scored[1] - guess, self._grid), axis=-1).mean() / scale_of(guess)
            return scored[0] - _COST_OF_STRAYING * moved / _TEMPLATE_PX

        return max(((self.likeness(view, pose), pose) for pose in poses), key=merit)

    def search(self, view: View, shape: np.ndarray) -> tuple[float, np.ndarray]:
        """The best likeness anywhere in the image, at about the size of the pose `shape`."""
        upright, plane, peaks = scale_of(shape), self._plane(self._template), []
        for scale in upright * np.array(_SEARCH_SCALES):
            image, reduction = view.level(1.4 * scale * _TEMPLATE_PX / _SEARCH_PX)
            width, height = np.round(np.multiply(self._size, scale / reduction)).astype(int).tolist()
            if 4 <= width <= image.shape[1] and 4 <= height <= image.shape[0] and width * height >= _SEARCH_PX**2 / 2:
                template = cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA).astype(np.uint8)
                x, y = cv2.minMaxLoc(cv2.matchTemplate(self._plane(image), template, cv2.TM_CCOEFF_NORMED))[3]
                centre = reduction * (x + (width - 1) / 2), reduction * (y + (height - 1) / 2)
                peaks.append(_shift(centre) @ _scaling(scale))
        return self.match(view, max(peaks, key=partial(self.likeness, view))) if peaks else (0.0, shape)

    def _plane(self, rgb: np.ndarray) -> np.ndarray:
        """The one mix of the colours in which the thing has most contrast. In plain grey it may have none."""
        return cv2.transform(rgb, self._projection)

    def _aligned(self, view: View, pose: np.ndarray) -> np.ndarray:
        """By enhanced correlation (Evangelidis and Psarakis, 2008), which keeps the pose from drifting."""
        pad = _TEMPLATE_PX // 4
        size = self._size[0] + 2 * pad, self._size[1] + 2 * pad
        if not view.contains(pose, self._grid[:: self._size[1] - 1, :: self._size[0] - 1]).all():
            return pose
        around, start = self._plane(_smooth(view.sample(pose, size))), _shift((pad, pad))[:2].astype(np.float32)
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
        with suppress(cv2.error):  # raised where it does not converge
            _, warp = cv2.findTransformECC(
                self._plane(self._template), around, start, cv2.MOTION_AFFINE, stop, np.ones_like(around, np.uint8), 1
            )
            aligned = pose @ _from_corner(size) @ np.vstack([warp, (0, 0, 1)]) @ np.linalg.inv(_from_corner(self._size))
            gentle = np.abs(warp[:, :2] - np.eye(2)).max() < _MOST_RESHAPING
            if gentle and np.linalg.cond(aligned[:2, :2]) < _MOST_STRETCH:
                return aligned
        return pose


def scale_of(pose: np.ndarray) -> float:
    return math.sqrt(abs(pose[0, 0] * pose[1, 1] - pose[0, 1] * pose[1, 0]))


def _flow(first: np.ndarray, second: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """The similarity that fits the points which track there and back (Kalal, Mikolajczyk and Matas, 2010)."""
    if len(points) < 4:
        return None
    points = points.astype(np.float32)
    there, found, _ = cv2.calcOpticalFlowPyrLK(first, second, points, points.copy(), winSize=(11, 11))
    back, returned, _ = cv2.calcOpticalFlowPyrLK(second, first, there, there.copy(), winSize=(11, 11))
    good = np.logical_and(found, returned).ravel() & (np.linalg.norm(back - points, axis=1) < _FLOW_AGREES_PX)
    if good.sum() < max(4, len(points) / 4):
        return None
    motion, _ = cv2.estimateAffinePartial2D(points[good], there[good], ransacReprojThreshold=2 * _FLOW_AGREES_PX)
    return None if motion is None else np.vstack([motion, (0, 0, 1)])


def _mapped(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ pose[:2, :2].T + pose[:2, 2]


def _shift(offset: tuple[float, float] | np.ndarray) -> np.ndarray:
    return np.array([[1, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]], float)


def _scaling(factor: float) -> np.ndarray:
    return np.diag([factor, factor, 1.0])


def _from_corner(size: tuple[int, int]) -> np.ndarray:
    """From an array's columns and rows to offsets from its centre."""
    return _shift(((1 - size[0]) / 2, (1 - size[1]) / 2))


def _smooth(rgb: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 0.8)
