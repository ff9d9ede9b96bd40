"""Arithmetic on boxes of pixels."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from pumpire_studio.core.masks import Box

Size = tuple[int, int]
"""Width and height."""
_CLEAR_OF_MASKS_PX = 2


def clipped(edges: Sequence[float], size: Size) -> Box | None:
    """The image's pixels that x0, y0, x1, y1 touch, if any."""
    x0, y0 = max(math.floor(edges[0]), 0), max(math.floor(edges[1]), 0)
    x1, y1 = min(math.ceil(edges[2]), size[0]), min(math.ceil(edges[3]), size[1])
    return (x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None


def grown(edges: Sequence[float], share: float) -> tuple[float, float, float, float]:
    """Each side moves out by `share` of the width or the height."""
    x0, y0, x1, y1 = edges
    across, down = share * (x1 - x0), share * (y1 - y0)
    return x0 - across, y0 - down, x1 + across, y1 + down


def hull(boxes: Iterable[Box | None]) -> Box | None:
    if not (given := [box for box in boxes if box]):
        return None
    lefts, tops, rights, bottoms = zip(*given, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def area(box: Box) -> int:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    (x0, y0), (x1, y1) = map(max, first[:2], second[:2], strict=True), map(min, first[2:], second[2:], strict=True)
    common = area((x0, y0, x1, y1))
    return common / (area(first) + area(second) - common)


def covered_share(box: Box, covers: Iterable[Box]) -> float:
    left, top, right, bottom = box
    covered = np.zeros((bottom - top, right - left), bool)
    for x0, y0, x1, y1 in covers:
        covered[max(y0 - top, 0) : max(y1 - top, 0), max(x0 - left, 0) : max(x1 - left, 0)] = True
    return float(covered.mean())


def inside(pixels: np.ndarray, boxes: Iterable[Box], margin: float = 0.0) -> np.ndarray:
    """(n,) bool: which positions (n, 2) lie in one of the boxes, or within `margin` of one."""
    edges = np.reshape(list(boxes), (-1, 1, 4)) - 0.5  # positions count from the first pixel's centre
    return ((pixels >= edges[..., :2] - margin) & (pixels < edges[..., 2:] + margin)).all(axis=2).any(axis=0)


def near_masks(pixels: np.ndarray, boxes: Iterable[Box]) -> np.ndarray:
    """Where no landmark may be seen."""
    return inside(pixels, boxes, _CLEAR_OF_MASKS_PX)
