"""Whether the sensor's depth belongs to its colour frames.

Depth that is merely poor, as through glass, is the sensor's own fault and no business of ours. So a fault is named only
where another reading of the same depth (shifted in time, or zoomed) fits the images clearly better.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics, nearest_pixel
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.geometry.motion import camera_motion
from pumpire_studio.geometry.reconstruction import Reconstruction, reconstruct
from pumpire_studio.geometry.store import Kept
from pumpire_studio.scenes.recording import Recording

_SAMPLED_FRAMES, _SAMPLED_POINTS = 12, 250
_FEWEST_READINGS = 100
_LAGS = range(-8, 9)
_ZOOMS, _SHIFTS = np.geomspace(0.55, 1.6, 32), np.linspace(-0.06, 0.06, 9)
_LEAST_ZOOM = 0.08
_LARGEST_MISFIT = 0.1
_BETTER_LAG, _BETTER_ZOOM = 0.85, 0.6
_COARSE_WIDTH = 320
_DEPTH_EDGE = 0.15
_FEW_LEVELS = 16
_STAGE = "Comparing depth with colour"

Misfit = Callable[[float, float], float]
"""Of depth, zoomed about the principal point and shifted sideways by a share of the width."""


@dataclass(frozen=True, eq=False)
class SensorFit(Kept):
    NAME, VERSION = "sensor", 2

    metres_per_unit: np.ndarray
    """The reconstruction's scale by the sensor; NaN if unknown."""
    lag: np.ndarray
    """How many frames after its colour each depth frame comes."""
    zoom: np.ndarray
    """How large things are in depth, against colour."""
    repeats: np.ndarray
    """For each frame, the first of the run of frames that have the very same depth."""


def sensor_fit(recording: Recording, progress: Progress = silent) -> SensorFit:
    return SensorFit.of(recording, _measure, progress)


def _measure(recording: Recording, progress: Progress) -> SensorFit:
    scene, numbers = reconstruct(recording, progress), np.array(recording.numbers)
    repeats = _repeats(recording, progress)
    fresh = numbers[repeats == numbers].tolist()
    posed = [number for number in fresh if number in scene.posed and scene.is_sound]
    scale, lag, zoom = (posed and _against_landmarks(recording, scene, _sample(posed), progress)) or (np.nan, 0, None)
    zoom = zoom or _best_warp(_edge_misfit(recording, _sample(fresh)))[0]
    return SensorFit(numbers, np.array(scale), np.array(lag if zoom == 1 else 0), np.array(zoom), repeats)


def _against_landmarks(
    recording: Recording, scene: Reconstruction, frames: list[int], progress: Progress
) -> tuple[float, int, float] | None:
    """The scale, the lag and the zoom. None if the sensor reads too few of the landmarks."""
    bundle = scene.bundle(recording.intrinsics, frames)
    thinned = slice(None, None, len(bundle.seen) // (len(frames) * _SAMPLED_POINTS) + 1)
    # As the stated camera would have them, since a short take can trade focal length against depth.
    seen, depths = bundle.seen[thinned], bundle.projection.depths[thinned] / (1 + bundle.lens.error[0])
    blank = np.zeros(recording.info.size[::-1], np.uint16)

    def depth_images(lag: int) -> np.ndarray:
        return np.array([recording.depth(frame + lag) if frame + lag in recording else blank for frame in frames])

    def log_ratios(images: np.ndarray, zoom: float = 1, shift: float = 0) -> np.ndarray:
        sensed = _read(images, seen.frames, _warped(seen.pixels, recording.intrinsics, zoom, shift))
        return np.log(sensed[sensed > 0] * recording.info.depth_scale / depths[sensed > 0])

    spreads = {lag: _spread(log_ratios(depth_images(lag))) for lag in counted(_LAGS, _STAGE, progress)}
    if not np.isfinite(spreads[0]):
        return None
    lag = min(spreads, key=spreads.__getitem__) if min(spreads.values()) < _BETTER_LAG * spreads[0] else 0
    images = depth_images(lag)
    zoom, shift = _best_warp(lambda zoom, shift: _spread(log_ratios(images, zoom, shift)))
    return float(np.exp(np.median(log_ratios(images, zoom, shift)))), lag, zoom


def _sample(numbers: list[int]) -> list[int]:
    return numbers[:: len(numbers) // _SAMPLED_FRAMES + 1]


def _repeats(recording: Recording, progress: Progress) -> np.ndarray:
    """A real sensor's noise never repeats. A blank or perfectly even image may, and so may a steady view's."""
    firsts, checksums = np.array(recording.numbers), list(recording.checksums(progress).values())
    moves = (np.abs(np.diff(camera_motion(recording, progress).flows, axis=2)) > 1).any()
    before = np.empty(0)
    for place, number in enumerate(counted(recording.numbers, _STAGE, progress)):
        depth = recording.depth(number)
        is_repeat = np.array_equal(depth, before) and (moves or checksums[place] == checksums[place - 1])
        if is_repeat and len(np.unique(depth[::8, ::8])) > _FEW_LEVELS:
            firsts[place] = firsts[place - 1]
        before = depth
    return firsts


def _spread(log_ratios: np.ndarray) -> float:
    if len(log_ratios) < _FEWEST_READINGS:
        return np.inf
    return float(np.minimum(np.abs(log_ratios - np.median(log_ratios)), _LARGEST_MISFIT).mean())


def _best_warp(misfit: Misfit) -> tuple[float, float]:
    zooms = _ZOOMS[np.abs(np.log(_ZOOMS)) > _LEAST_ZOOM].tolist()
    best = min(product(zooms, _SHIFTS.tolist()), key=lambda warp: misfit(*warp))
    return best if misfit(*best) < _BETTER_ZOOM * misfit(1, 0) < np.inf else (1, 0)


def _warped(pixels: np.ndarray, camera: Intrinsics, zoom: float, shift: float) -> np.ndarray:
    centre = np.array([camera.cx, camera.cy])
    return centre + zoom * (pixels - centre) + (shift * camera.width, 0)


def _read(images: np.ndarray, frames: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """0 outside the images."""
    u, v = nearest_pixel(pixels).T
    inside = (u >= 0) & (v >= 0) & (v < images.shape[1]) & (u < images.shape[2])
    values = np.zeros((len(frames), *images.shape[3:]))
    values[inside] = images[frames[inside], v[inside], u[inside]]
    return values


def _edge_misfit(recording: Recording, frames: list[int]) -> Misfit:
    """Without landmarks: the share of depth's outlines that no edge of the colour image follows."""
    camera = recording.intrinsics
    shrink = -(-camera.width // _COARSE_WIDTH)
    gradients, outlines = [], []
    for index, number in enumerate(frames):
        grey = cv2.GaussianBlur(recording.grey(number), (0, 0), 2 * shrink)[::shrink, ::shrink]
        gradient = _gradient(grey)
        gradients.append(gradient / max(float(np.percentile(np.hypot(*gradient.T), 93)), 1))
        depth = recording.depth(number)[::shrink, ::shrink]
        filled = np.where(depth > 0, depth, cv2.dilate(depth, np.ones((5, 5), np.uint8)))
        steps = _gradient(np.log(np.where(filled > 0, filled, np.nan)))
        v, u = np.nonzero((sizes := np.hypot(steps[..., 0], steps[..., 1])) > _DEPTH_EDGE / 2)
        outlines.append(np.column_stack([np.full(len(u), index), u, v, steps[v, u] / sizes[v, u, None]]))
    edges, images = np.concatenate(outlines), np.array(gradients)
    edges = edges[:: len(edges) // (_SAMPLED_FRAMES * _SAMPLED_POINTS) + 1]

    def misfit(zoom: float, shift: float) -> float:
        if len(edges) < _FEWEST_READINGS:
            return np.inf
        pixels = _warped(shrink * edges[:, 1:3], camera, 1 / zoom, -shift / zoom) / shrink
        across = np.abs((_read(images, edges[:, 0].astype(int), pixels) * edges[:, 3:]).sum(axis=1))
        return float(1 - np.minimum(across, 1).mean() + _LARGEST_MISFIT)

    return misfit


def _gradient(image: np.ndarray) -> np.ndarray:
    return np.dstack([cv2.Sobel(image.astype(np.float32), -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))])
