"""What the protocol reads from one prediction: the depth at each label, and the camera that goes with it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.camera import Intrinsics, nearest_pixel
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_IMAGE_SIDE
from pumpire_studio.scoring.runs.npz import StoredArray

KEYS = ("depth", "points", "K", "box", "samples", "landmark_samples", "scanline_samples", "grid_samples", "size")
_GOLDEN_SHARE = 0.618034  # so that the rows of any run of frames spread evenly

Array = np.ndarray | StoredArray
Arrays = Mapping[str, Array | None]


class Readout(NamedTuple):
    """Each field has one entry for each view, so that readouts can be joined end to end."""

    depths: np.ndarray
    """(views, N), as predicted; NaN where a position lies outside the array."""
    sizes: np.ndarray
    """(views, 2): w, h."""
    boxes: np.ndarray
    """(views, 4)."""
    matrices: np.ndarray
    """(views, 3, 3); NaN where the run's K is not used."""


def joined(readouts: list[Readout]) -> Readout:
    return Readout(*map(np.concatenate, zip(*readouts, strict=True)))


def to_prediction_pixels(positions: np.ndarray, sizes: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """From frame pixels (views, N, 2) to the prediction's own."""
    starts, ends = boxes[:, None, :2], boxes[:, None, 2:]
    return (positions + 0.5 - starts) * sizes[:, None] / (ends - starts) - 0.5


def dense_positions(camera: Intrinsics, landmarks: np.ndarray, frames: list[int]) -> dict[str, np.ndarray]:
    """The frames' landmarks, and one row of each frame, which crosses the edges that landmarks avoid."""
    scanlines = np.empty((len(frames), camera.width, 2))
    scanlines[..., 0], scanlines[..., 1] = np.arange(camera.width), scanline_rows(camera, frames)[:, None]
    return {"landmark_samples": landmarks[frames], "scanline_samples": scanlines}


def scanline_rows(camera: Intrinsics, frames: list[int]) -> np.ndarray:
    return ((0.5 + _GOLDEN_SHARE * np.array(frames)) % 1 * camera.height).astype(int)


def read_out(
    arrays: Arrays, positions: Mapping[str, np.ndarray], camera: Intrinsics, needs_k: bool, source: object
) -> Readout:
    """`positions` are sets of frame pixels (views, N, 2), NaN where unseen, named as a sampled file names their depths.

    The readout's depths hold the sets side by side.
    """
    together = np.concatenate(list(positions.values()), axis=1)
    views = len(together)
    boxes = _boxes(arrays, views, camera, source)
    if "samples" in arrays:
        depths = np.hstack([_per_view(arrays, key, at.shape[1:2], views, source) for key, at in positions.items()])
        sizes = _per_view(arrays, "size", (2,), views, source)[:, ::-1]
        if not ((sizes >= 1) & (sizes <= MAX_IMAGE_SIDE)).all():
            raise PumpireError(f"{source} has a size that is not its map's h and w.")
    else:
        depths, sizes = _sample_maps(arrays, together, boxes, source)
    if not needs_k:
        return Readout(depths, sizes, boxes, np.full((views, 3, 3), np.nan))
    if "K" not in arrays:
        raise PumpireError(
            f"{source} has no K, which estimation needs; it holds {', '.join(arrays)}. "
            "If the model predicts none, use the dataset's: "
            '"intrinsics": "dataset" in run.json, or the option --intrinsics dataset.'
        )
    return Readout(depths, sizes, boxes, _per_view(arrays, "K", (3, 3), views, source))


def _boxes(arrays: Arrays, views: int, camera: Intrinsics, source: object) -> np.ndarray:
    if "box" not in arrays:
        return np.array([[0.0, 0.0, camera.width, camera.height]] * views)
    boxes = _per_view(arrays, "box", (4,), views, source)
    for x0, y0, x1, y1 in boxes.tolist():
        overlaps = x0 < camera.width and y0 < camera.height and x1 > 0 and y1 > 0
        if not (overlaps and 1 < x1 - x0 < math.inf and 1 < y1 - y0 < math.inf):
            raise PumpireError(
                f"{source} has the box {x0:g}, {y0:g}, {x1:g}, {y1:g}, which is not x0, y0, x1, y1 in the pixels "
                f"of a {camera.width}×{camera.height} frame."
            )
    return boxes


def whole_maps(arrays: Arrays, views: int, source: object) -> Array:
    """Depth (views, h, w) or points (views, h, w, 3)."""
    key = "depth" if "depth" in arrays else "points"
    if key not in arrays:
        raise PumpireError(f"{source} has neither depth nor points; it holds {', '.join(arrays) or 'nothing'}.")
    maps, channels = _numbers(arrays, key, source), () if key == "depth" else (3,)
    leading = (views,) if views > 1 else ()
    shape = _without_spare_axes(maps.shape, len(leading) + 2 + len(channels))
    size = shape[len(leading) : len(leading) + 2]
    if shape != (*leading, *size, *channels) or len(size) < 2 or min(size) < 1:
        wanted = ", ".join(map(str, (*leading, "h", "w", *channels)))
        raise PumpireError(f"{source} has {key} of shape {maps.shape}, where ({wanted}) is needed.")
    if max(size) > MAX_IMAGE_SIDE:
        raise PumpireError(f"{source} has {key} of shape {maps.shape}; a side may be at most {MAX_IMAGE_SIDE}.")
    return maps.reshape((views, *size, *channels))


def _sample_maps(
    arrays: Arrays, positions: np.ndarray, boxes: np.ndarray, source: object
) -> tuple[np.ndarray, np.ndarray]:
    maps = whole_maps(arrays, len(positions), source)
    views, height, width, *channels = maps.shape
    sizes = np.array([[width, height]] * views)
    pixels = to_prediction_pixels(positions, sizes, boxes)
    u, v = pixels[..., 0], pixels[..., 1]
    inside = (u + 0.5 >= 0) & (u + 0.5 < width) & (v + 0.5 >= 0) & (v + 0.5 < height)  # never where it is NaN
    indices = (
        inside.nonzero()[0],
        nearest_pixel(v[inside]),
        nearest_pixel(u[inside]),
        *(np.array(2) for _ in channels),
    )
    depths = np.full(inside.shape, np.nan)
    depths[inside] = maps[indices]
    return depths, sizes


def _per_view(arrays: Arrays, key: str, shape: tuple[int, ...], views: int, source: object) -> np.ndarray:
    """(views, *shape), from an array that is given once or for each view."""
    array = _numbers(arrays, key, source)
    if array.shape not in (shape, (1, *shape), (views, *shape), (1, views, *shape)):
        wanted = f"{shape} or {(views, *shape)}" if views > 1 else shape
        raise PumpireError(f"{source} has {key} of shape {array.shape}, where {wanted} is needed.")
    values = np.empty((views, *shape))
    values[:] = array.copy()
    return values


def _numbers(arrays: Arrays, key: str, source: object) -> Array:
    array = arrays.get(key)
    if array is None or array.dtype.kind not in "fiu":
        raise PumpireError(f"{source} has no plain array of numbers as its {key}; pickled objects are never read.")
    return array


def _without_spare_axes(shape: tuple[int, ...], axes: int) -> tuple[int, ...]:
    """Models often leave a batch or channel axis of length 1."""
    while len(shape) > axes and 1 in shape:
        spare = len(shape) - 1 if shape[0] != 1 and shape[-1] == 1 else shape.index(1)
        shape = shape[:spare] + shape[spare + 1 :]
    return shape
