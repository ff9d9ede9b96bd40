"""What the person who holds the camera sees, and is told."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Frame

_PREVIEW_WIDTH = 640
_RANGE_MARGIN = 1.25
_DARKEST_LEVEL = 35
_EDGE_REACH = 8
_BLURRED_EDGE_PX = 3.4
_FAINTEST_EDGE = 24


@dataclass(frozen=True)
class Preview:
    color: np.ndarray
    """(h, w, 3) uint8, RGB."""
    depth_m: np.ndarray
    """(h / 2, w / 2) float32; 0 is no reading."""
    advice: tuple[str, ...]


def preview(frame: Frame, depth_scale: float, least_range_m: float) -> Preview:
    step = max(frame.depth.shape[1] // _PREVIEW_WIDTH, 1)
    color = cv2.resize(frame.color, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    depth_m = frame.depth[:: 2 * step, :: 2 * step] * np.float32(depth_scale)
    blur = ("Blurred: move more slowly, or shorten the exposure.",) if edge_width(color) > _BLURRED_EDGE_PX else ()
    dark = ("Too dark: add light, or lengthen the exposure.",) if color.mean() < _DARKEST_LEVEL else ()
    return Preview(color, depth_m, dark + _range_advice(depth_m, _RANGE_MARGIN * least_range_m) + blur)


def edge_width(color: np.ndarray) -> float:
    """Pixels that the strongest edges take to rise, along the direction in which they are widest; 0 with no edges."""
    grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    widths = [0.0]
    for lines in (grey[::4], grey[:, ::4].T):
        if lines.shape[1] > _EDGE_REACH:
            slope, height = (_near_top(cv2.absdiff(lines[:, reach:], lines[:, :-reach])) for reach in (1, _EDGE_REACH))
            widths.append(height / max(slope, 1) if height > _FAINTEST_EDGE else 0)
    return max(widths)


def _near_top(levels: np.ndarray) -> int:
    return int(np.searchsorted(np.bincount(levels.ravel()).cumsum(), 0.998 * levels.size))


def _range_advice(depth_m: np.ndarray, nearest_m: float) -> tuple[str, ...]:
    height, width = depth_m.shape
    middle = depth_m[height // 5 : height - height // 5, width // 5 : width - width // 5]
    if np.mean((middle > 0) & (middle < nearest_m)) > 0.03:
        return (f"Too close: stay at least {5 * math.ceil(20 * nearest_m)} cm away.",)
    if np.mean(middle == 0) > 0.6:
        return ("Hardly any depth: too close, or facing glass or sky.",)
    return ()
