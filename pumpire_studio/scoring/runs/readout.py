"""What the protocol reads from one prediction: the depth at each label, and the camera that goes with it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.camera import Intrinsics, nearest_pixel
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_IMAGE_SIDE
from pumpire_studio.scoring.runs.npz import StoredArray, open_npz

KEYS = ("depth", "points", "K", "box", "samples", "size")

Array = np.ndarray | StoredArray
Arrays = Mapping[str, Array | None]


class Readout(NamedTuple):
    """Each field has one entry for each view, so that readouts can be joined end to end."""

    depths: np.ndarray
    """(views, stickers), as predicted; NaN where a label lies outside the array."""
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


def read_file(path: Path, positions: np.ndarray, camera: Intrinsics, needs_k: bool) -> Readout:
    with open_npz(path, KEYS) as arrays:
        return read_out(arrays, positions, camera, needs_k, path)


def read_out(arrays: Arrays, positions: np.ndarray, camera: Intrinsics, needs_k: bool, source: object) -> Readout:
    """`positions` (views, stickers, 2) are the labels of the frames that the prediction is for."""
    views = len(positions)
    boxes = _boxes(arrays, views, camera, source)
    if "samples" in arrays:
        depths = _per_view(arrays, "samples", positions.shape[1:2], views, source)
        sizes = _per_view(arrays, "size", (2,), views, source)[:, ::-1]
        if not ((sizes >= 1) & (sizes <= MAX_IMAGE_SIDE)).all():
            raise PumpireError(f"{source} has a size that is not its map's h and w.")
    else:
        depths, sizes = _sample_maps(arrays, positions, boxes, source)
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


def _sample_maps(
    arrays: Arrays, positions: np.ndarray, boxes: np.ndarray, source: object
) -> tuple[np.ndarray, np.ndarray]:
    views, key = len(positions), "depth" if "depth" in arrays else "points"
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
    sizes = np.array([size[::-1]] * views)
    pixels = nearest_pixel(to_prediction_pixels(positions, sizes, boxes))
    inside = ((pixels >= 0) & (pixels < sizes[0])).all(axis=-1)
    indices = (inside.nonzero()[0], pixels[inside, 1], pixels[inside, 0], *(np.array(2) for _ in channels))
    depths = np.full(inside.shape, np.nan)
    depths[inside] = maps.reshape((views, *size, *channels))[indices]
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
