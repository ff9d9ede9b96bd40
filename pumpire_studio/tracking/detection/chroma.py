"""How far a camera's colour lags its brightness.

A camera that samples chroma at every other column, and repeats it, draws each colour edge to the right of the
brightness edge that it belongs to. Other cameras have no lag, so it is measured in each recording.
"""

import cv2
import numpy as np

LUMA = np.array([0.299, 0.587, 0.114], np.float32)

_CHROMA = np.eye(3, dtype=np.float32) - LUMA
_SHIFTS = np.arange(-2, 3)
_REACH, _PLATEAU = 4, 4  # pixels to either side of an edge, and beyond those
_MOST_CLUTTER = 0.2  # on a plateau, as a share of the step
_FAINTEST_EDGE, _BURNT = 8, 250  # grey levels
_LEAST_COHERENCE = 0.85
_TEXTURE_ERROR, _EDGE_ERROR = 0.06, 1.5  # pixels: what a scene's own edges share, and what each adds
_MOST_EDGES = 25000
_GAIN = 16
_SLOPE = np.array([[-1, -4, -5, 0, 5, 4, 1]], np.float32)  # smoothed, over two pixels, and times that gain


def lag_in(rows: np.ndarray) -> float:
    """In pixels to the right: as measured, moved by up to its error towards what sampling gives (none, or a half)."""
    planes = cv2.cvtColor(rows, cv2.COLOR_RGB2YCrCb)
    measured, edges = _measure(rows, planes)
    steps = np.minimum(cv2.absdiff(planes[::4, 1:], planes[::4, :-1])[..., 1:], _FAINTEST_EDGE) ** 2
    is_repeated = steps[:, ::2].sum() < steps[:, 1::2].sum() / 2
    error = _TEXTURE_ERROR + _EDGE_ERROR / max(edges, 1) ** 0.5
    usual = 0.5 * (measured + error > 0.25 if is_repeated else measured - error / 2 > 0.25)
    return float(np.clip(np.clip(usual, measured - error, measured + error), -1, 1))


def _measure(rows: np.ndarray, planes: np.ndarray) -> tuple[float, int]:
    """The median shift that aligns colour with brightness at steps between even colours, and at how many.

    In a texture the two need not change together, and tiles would repeat their offset until it passed for the lag.
    """
    slopes = cv2.filter2D(planes, cv2.CV_16S, _SLOPE)
    strength, span = np.abs(slopes[..., 0]), _REACH + _PLATEAU
    is_edge = (strength > _FAINTEST_EDGE * _GAIN) & (strength == cv2.dilate(strength, np.ones((1, 7))))
    is_edge &= cv2.erode(cv2.inRange(rows, (0, 0, 0), (_BURNT,) * 3), np.ones((1, 7))) > 0
    edges, slopes = np.flatnonzero(is_edge.ravel()[span:-span]) + span, slopes.reshape(-1, 3)
    around = slopes.take(edges[:: len(edges) // _MOST_EDGES + 1, None] + np.arange(1 - span, span), 0)
    around = around.astype(np.float32) / _GAIN
    changes = np.sqrt(np.square(around) @ np.ones(3, np.float32))
    plateaus = np.maximum(changes[:, :_PLATEAU].sum(axis=1), changes[:, -_PLATEAU:].sum(axis=1))
    around = around[plateaus < _MOST_CLUTTER * changes[:, _PLATEAU:-_PLATEAU].sum(axis=1)]
    near = span - 1 + np.arange(-_REACH, _REACH + 1)
    luma, chroma = around[:, near, 0], around[:, near + _SHIFTS[:, None], 1:]
    explained = np.square(np.einsum("ek,eskc->esc", luma, chroma)).sum(axis=2) / np.square(luma).sum(axis=1)[:, None]
    energy = np.square(chroma).sum(axis=(2, 3))
    coherence = explained / (energy + _FAINTEST_EDGE)
    best = coherence[:, 1:-1].argmax(axis=1) + 1
    before, peak, after = np.take_along_axis(coherence, best[:, None] + [-1, 0, 1], axis=1).T
    usable = (peak > _LEAST_COHERENCE) & (peak > np.maximum(before, after))
    lags = _SHIFTS[best[usable]] + (after - before)[usable] / (2 * (2 * peak - before - after)[usable])
    colourfulness, rising = energy[usable, 2] / np.square(luma[usable]).sum(axis=1), luma[usable, _REACH] > 0
    # Gamma moves the two kinds of edge in opposite ways, and least where the colour changes most.
    kinds = [lags[kind][np.argsort(colourfulness[kind])[kind.sum() // 2 :]] for kind in (rising, ~rising)]
    count = min(map(len, kinds))
    return float(np.mean([np.median(kind) for kind in kinds])) if count else 0, count


def without_lag(pixels: np.ndarray, lag: float) -> np.ndarray:
    """Float RGB pixels, with their colour moved back onto their brightness."""
    change = np.array([[max(-lag, 0), -abs(lag), max(lag, 0)]], np.float32)
    return cv2.max(pixels + cv2.transform(cv2.filter2D(pixels, -1, change), _CHROMA), (0, 0, 0, 0))
