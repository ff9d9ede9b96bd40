"""How sharp a depth map's edges are. Landmarks lie off edges, so this is read from rows of the map itself."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pumpire_studio.core.metrics import has_depth

_WINDOWS_PER_ROW = 10
_LEAST_STEP = 0.05  # in log depth
_FEWEST_EDGES = 3
# A narrow surface seen at a grazing angle looks like a smeared edge, but a smearing model has no sharp one.
_SHARPEST_SHARE = 0.25


def edge_width_px(scanlines: np.ndarray) -> float | None:
    """The width of the ramp that is as steep as the map's edges, from rows (views, W). None if they cross too few."""
    window = scanlines.shape[1] // _WINDOWS_PER_ROW
    present = has_depth(scanlines)
    if window < 8 or not (rows := present.any(axis=1)).any():
        return None
    profiles = _strongest_steps(np.log(_filled(scanlines[rows], present[rows]), dtype=np.float32), window)
    steps = np.ptp(profiles, axis=1)
    # Half of an edge's step is made in a small part of the window; a slope needs half of the window.
    widths = np.full(len(profiles), np.nan)
    open_rows = np.flatnonzero(steps >= _LEAST_STEP)
    for span in range(1, window // 3 + 1):
        if not open_rows.size:
            break
        rises = np.abs(profiles[open_rows, span:] - profiles[open_rows, :-span]).max(axis=1)
        is_half = 2 * rises >= steps[open_rows]
        widths[open_rows[is_half]] = span * steps[open_rows[is_half]] / rises[is_half]
        open_rows = open_rows[~is_half]
    edges = np.sort(widths[np.isfinite(widths)])
    return float(edges[int(_SHARPEST_SHARE * len(edges))]) if len(edges) >= _FEWEST_EDGES else None


def _filled(rows: np.ndarray, present: np.ndarray) -> np.ndarray:
    """A hole takes the depth to its left, or else the row's first, so that it neither makes an edge nor widens one."""
    if present.all():
        return rows
    columns = np.where(present, np.arange(rows.shape[1]), present.argmax(axis=1)[:, None])
    return np.take_along_axis(rows, np.maximum.accumulate(columns, axis=1), axis=1)


def _strongest_steps(rows: np.ndarray, window: int) -> np.ndarray:
    """(rows, window), about the place where each row changes most."""
    span = window // 4
    middles = np.abs(rows[:, span:] - rows[:, :-span]).argmax(axis=1) + span // 2
    starts = np.clip(middles - window // 2, 0, rows.shape[1] - window)
    return sliding_window_view(rows, window, axis=1)[np.arange(len(rows)), starts]
