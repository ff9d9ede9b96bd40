"""Turning what real models output into the protocol's z-depth, K and box. Pixel centres lie at whole numbers.

Models import this in their own interpreters, so it keeps to numpy and to Python 3.9.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from pumpire_studio.core.errors import PumpireError

Size = tuple[int, int]
"""Width, then height."""
Box = tuple[float, float, float, float]


def k_from_focal(focal_px: float, width: int, height: int, *, focal_y_px: float | None = None) -> np.ndarray:
    """K for a map of `width` × `height`, with its principal point in the middle."""
    return np.array([[focal_px, 0, (width - 1) / 2], [0, focal_y_px or focal_px, (height - 1) / 2], [0, 0, 1]])


def k_from_fov(degrees: float, width: int, height: int, *, vertical_degrees: float | None = None) -> np.ndarray:
    """From the horizontal field of view. Pixels are square unless the vertical one is given too."""

    def focal(side: int, angle: float) -> float:
        if not math.pi < angle < 180:
            raise PumpireError(f"A field of view of {angle:g} is not in degrees; convert radians with math.degrees.")
        return side / 2 / math.tan(math.radians(angle) / 2)

    focal_y = None if vertical_degrees is None else focal(height, vertical_degrees)
    return k_from_focal(focal(width, degrees), width, height, focal_y_px=focal_y)


def k_from_normalised(matrix: ArrayLike, width: int, height: int) -> np.ndarray:
    """From a K (..., 3, 3) in which the image spans 0 to 1."""
    return k_from_half_centres(np.diag([width, height, 1]) @ np.asarray(matrix, float))


def k_from_half_centres(matrix: ArrayLike) -> np.ndarray:
    """From a K (..., 3, 3) whose top-left pixel has its centre at (0.5, 0.5)."""
    return _shift(-0.5) @ np.asarray(matrix, float)


def k_resized(matrix: ArrayLike, old: Size, new: Size) -> np.ndarray:
    """The same camera for the image stretched from `old` to `new`."""
    return _shift(-0.5) @ np.diag([new[0] / old[0], new[1] / old[1], 1]) @ _shift(0.5) @ np.asarray(matrix, float)


def k_from_points(points: ArrayLike) -> np.ndarray:
    """The K that best fits a camera-frame point map (h, w, 3), or one for each of (N, h, w, 3)."""
    maps = np.asarray(points, float)
    if maps.ndim == 4:
        return np.array([k_from_points(view) for view in maps])
    rows, columns = np.nonzero(np.isfinite(maps).all(axis=-1) & (maps[..., 2] > 0))
    valid, matrix = maps[rows, columns], np.eye(3)
    for axis, pixels in enumerate((columns, rows)):
        slopes = valid[:, axis] / valid[:, 2]
        if len(slopes) < 2 or not slopes.std() > 0:
            raise PumpireError("The point map has too few points in front of the camera to fit a K.")
        (focal, centre), *_ = np.linalg.lstsq(np.stack([slopes, np.ones_like(slopes)], axis=1), pixels, rcond=None)
        if focal <= 0 or np.median(abs(focal * slopes + centre - pixels)) > 0.05 * max(maps.shape[:2]):
            raise PumpireError("No pinhole fits the point map; it must be in its own camera's frame, x right, y down.")
        matrix[axis, axis], matrix[axis, 2] = focal, centre
    return matrix


def z_from_ray_length(lengths: ArrayLike, matrix: ArrayLike) -> np.ndarray:
    """z-depth from each pixel's distance to the camera (h, w), given the map's own K."""
    distances = np.asarray(lengths, float)
    rows, columns = np.indices(distances.shape[-2:])
    rays = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(np.asarray(matrix, float)).T
    return distances / np.linalg.norm(rays, axis=-1)


def box_after(frame: Size, resized: Size, *, pad: Box = (0, 0, 0, 0), crop: Box = (0, 0, 0, 0)) -> Box:
    """The box of a frame that was resized, then padded or cropped by (left, top, right, bottom) resized pixels."""
    left, top, right, bottom = np.subtract(pad, crop) * np.tile(np.divide(frame, resized), 2)
    return float(-left), float(-top), float(frame[0] + right), float(frame[1] + bottom)


def _shift(pixels: float) -> np.ndarray:
    return np.array([[1, 0, pixels], [0, 1, pixels], [0, 0, 1]])
