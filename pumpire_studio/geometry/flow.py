"""Following corners from frame to frame, by pyramidal Lucas-Kanade on small images."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pumpire_studio.core.workers import workers
from pumpire_studio.geometry.projection import Observations, places_in_runs

_WORKING_SIDE = 640
_CELLS, MOST_CORNERS = 170, 210
_FAINTEST_CORNER = 0.4  # squared grey levels per pixel
_WINDOW = 11
_LARGEST_SLIP = 1.5  # working pixels: the shift along a window's weakest direction that its mismatch could hide
_LARGEST_MISMATCH = 0.5  # of a window's contrast; two windows of pure noise differ by more
_LEAST_ROUNDNESS = 0.1  # the weakest direction's share of a corner's gradients, without which it slides along an edge
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
_RENEWAL_SURVIVORS, _RENEWAL_TRAVEL = 0.85, 16  # a share of the corners, and working pixels
_READ_AHEAD = 3
SIGMA = 0.25
"""Of a followed corner, in working pixels."""


def read_ahead[Loaded](load: Callable[[int], Loaded], numbers: Sequence[int]) -> Iterator[Loaded]:
    with workers() as pool:
        jobs = [pool.submit(load, number) for number in numbers[:_READ_AHEAD]]
        for place in range(_READ_AHEAD, len(numbers) + _READ_AHEAD):
            jobs += [pool.submit(load, number) for number in numbers[place : place + 1]]
            yield jobs.pop(0).result()


class FlowImage:
    """A frame shrunk, and divided by its local brightness so that a change of exposure leaves it the same."""

    def __init__(self, full: np.ndarray) -> None:
        self.shrink = -(-max(full.shape) // _WORKING_SIDE)
        height, width = (max(side // self.shrink, 1) for side in full.shape)
        full = full[: height * self.shrink, : width * self.shrink]
        lifted = cv2.convertScaleAbs(cv2.resize(full, (width, height), interpolation=cv2.INTER_AREA), None, 0.94, 15)
        self.pixels = cv2.divide(lifted, cv2.blur(lifted, (65, 65)), scale=100)
        self._cell = max(round(np.sqrt(self.pixels.size / _CELLS) / 2), 4)  # at half of that size

    def follow(self, after: FlowImage, starts: np.ndarray, guesses: np.ndarray, tolerances: np.ndarray) -> np.ndarray:
        """Where `starts` lie in `after`; NaN where they are lost. The guesses also give the image's turn and zoom."""
        ends = np.full_like(guesses, np.nan)
        if len(starts) < 3:
            return ends
        starts, guesses = (((pixels + 0.5) / self.shrink - 0.5).astype(np.float32) for pixels in (starts, guesses))
        # However slight the turn: on the rim of something round, a window that does not turn with it creeps along.
        warp = fit_affine(starts, guesses)
        before = cv2.warpAffine(self.pixels, warp, self.pixels.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        starts = cv2.transform(starts[None], warp)[0]
        # Close to the guess first: among tiles, a coarse level can carry a corner off to its neighbour.
        for levels in (0, 3):
            if len(rows := np.flatnonzero(np.isnan(ends[:, 0]) & (tolerances > 0))):
                found, mismatches = _lucas_kanade(before, after.pixels, starts[rows], guesses[rows], levels)
                alike = mismatches < tolerances[rows] * (1 if levels else 0.5)
                ends[rows[alike]] = found[alike]
        return (ends + 0.5) * self.shrink - 0.5

    def uncrowded(self, pixels: np.ndarray) -> np.ndarray:
        """The indices to keep, with each cell served in turn. Corners bunch up as the camera backs away."""
        return take_in_turn(np.floor(pixels / (2 * self.shrink * self._cell)) @ (1, _WORKING_SIDE), MOST_CORNERS)

    def new_corners(self, taken: np.ndarray) -> np.ndarray:
        strengths = corner_strengths(cv2.pyrDown(self.pixels), 5)
        corners = best_in_free_cells(strengths, self._cell, 4, taken / (2 * self.shrink), _FAINTEST_CORNER)
        return (2 * corners + 0.5) * self.shrink - 0.5

    def tolerances(self, pixels: np.ndarray) -> np.ndarray:
        """The mismatch, in grey levels, that each one's window can bear; 0 for one that holds only an edge."""
        if min(self.pixels.shape) < _WINDOW:
            return np.zeros(len(pixels))
        places = (pixels + 0.5) / self.shrink - 0.5
        corners = (np.rint(places).astype(int) - _WINDOW // 2).clip(0, np.subtract(self.pixels.shape[::-1], _WINDOW))
        windows = sliding_window_view(self.pixels, (_WINDOW, _WINDOW))[corners[:, 1], corners[:, 0]].astype(np.float32)
        du, dv = windows[:, 1:-1, 2:] - windows[:, 1:-1, :-2], windows[:, 2:, 1:-1] - windows[:, :-2, 1:-1]
        uu, uv, vv = (np.einsum("nij,nij->n", *pair) for pair in ((du, du), (du, dv), (dv, dv)))
        weakest = (uu + vv - np.hypot(uu - vv, 2 * uv)) / 2
        gradients = np.sqrt(np.where(weakest > _LEAST_ROUNDNESS * (uu + vv) / 2, weakest, 0)) / (2 * (_WINDOW - 2))
        return np.minimum(_LARGEST_SLIP * gradients, _LARGEST_MISMATCH * windows.std(axis=(1, 2)))


def _lucas_kanade(
    before: np.ndarray, after: np.ndarray, starts: np.ndarray, guesses: np.ndarray, levels: int
) -> tuple[np.ndarray, np.ndarray]:
    """The ends, and each window's mean mismatch: infinite where it was lost or left the image."""
    ends, found, mismatches = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        starts,
        guesses.copy(),
        winSize=(_WINDOW, _WINDOW),
        maxLevel=levels,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    inside = (np.minimum(starts, ends) > 2) & (np.maximum(starts, ends) < np.subtract(after.shape[::-1], 3))
    return ends, np.where(inside[:, 0] & inside[:, 1] & (found[:, 0] == 1), mismatches[:, 0], np.inf)


def corner_strengths(image: np.ndarray, window: int) -> np.ndarray:
    """Harris's measure, in squared grey levels per pixel. It is negative along an edge, however faint its texture."""
    du, dv = (cv2.Sobel(image, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    uu, uv, vv = (cv2.blur(product, (window, window)) for product in (du * du, du * dv, dv * dv))
    energy = uu + vv + 1e-6
    return (uu * vv - uv * uv) / energy - _LEAST_ROUNDNESS / 2 * energy


def best_in_free_cells(scores: np.ndarray, cell: int, margin: int, taken: np.ndarray, least: float) -> np.ndarray:
    """(n, 2): the best pixel of each square cell that holds none of `taken`."""
    rows, columns = (max(side - 2 * margin, 0) // cell for side in scores.shape)
    free = np.ones((rows + 2, columns + 2), bool)
    column, row = np.floor((taken - margin) / cell).astype(int).T
    free[row.clip(-1, rows) + 1, column.clip(-1, columns) + 1] = False
    row, column = np.nonzero(free[1:-1, 1:-1])
    cells = scores[margin : margin + rows * cell, margin : margin + columns * cell].reshape(rows, cell, columns, cell)
    best = cells[row, :, column].reshape(len(row), cell * cell).argmax(axis=1)
    u, v = margin + column * cell + best % cell, margin + row * cell + best // cell
    return np.column_stack([u, v])[scores[v, u] > least].astype(float)


def take_in_turn(groups: np.ndarray, count: int) -> np.ndarray:
    """The rising indices of `count` items: the first of each group, then the second of each, and so on."""
    order, turns = np.argsort(groups, kind="stable"), np.empty(len(groups), int)
    turns[order] = places_in_runs(groups[order])
    return np.sort(np.argsort(turns, kind="stable")[:count])


def fit_affine(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(2, 3), pulled towards a plain shift where the points are too few or lie in a line."""
    centre, shift = starts.mean(axis=0), (ends - starts).mean(axis=0)
    spread = starts - centre
    change = np.linalg.solve(spread.T @ spread + 1e3 * np.eye(2), spread.T @ (ends - starts - shift)).T
    return np.column_stack([np.eye(2) + change, shift - change @ centre])


def follow_corners(images: Iterator[FlowImage]) -> Iterator[Observations]:
    """Each frame's corners, numbered by track. Each is expected to move as it last did.

    Once some are lost or the view has moved on, the gaps are filled, and each corner takes its neighbours' pace.
    """
    tracks, pixels, pace, tolerances = np.empty(0, int), np.empty((0, 2)), np.empty((0, 2)), np.empty(0)
    before, count, renewed, travel = None, 0, 0, 0.0
    for frame, image in enumerate(images):
        if before:
            follow = partial(before.follow, image, pixels, tolerances=tolerances)
            ends = follow(pixels + pace)
            if _lost(ends) > len(ends) / 2 or not pace.any():
                ends = _second_try(follow, pixels, ends)
            found = np.isfinite(ends[:, 0])
            tracks, pace, pixels, tolerances = tracks[found], (ends - pixels)[found], ends[found], tolerances[found]
            travel += float(np.hypot(*pace.T).sum()) / max(len(pace), 1) / image.shrink
        if len(tracks) <= _RENEWAL_SURVIVORS * renewed or travel > _RENEWAL_TRAVEL:
            corners = image.new_corners(pixels)
            tracks, count = np.concatenate([tracks, count + np.arange(len(corners))]), count + len(corners)
            followed, pixels = pixels, np.concatenate([pixels, corners])
            kept = np.flatnonzero(tolerances := image.tolerances(pixels))
            kept = kept[image.uncrowded(pixels[kept])]
            tracks, pixels, tolerances = tracks[kept], pixels[kept], tolerances[kept]
            pace, renewed, travel = median_nearby(pixels, followed, pace), len(kept), 0
        before = image
        yield Observations(np.full(len(tracks), frame), tracks, pixels, np.full(len(tracks), SIGMA * image.shrink))


def _second_try(follow: Callable[[np.ndarray], np.ndarray], pixels: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The pace has changed: the camera may have stopped short, or the few that were found may show the way."""
    ends = min(ends, follow(pixels), key=_lost)
    found = np.isfinite(ends[:, 0])
    return min(ends, follow(pixels + median_nearby(pixels, pixels[found], (ends - pixels)[found])), key=_lost)


def _lost(ends: np.ndarray) -> int:
    return int(np.isnan(ends[:, 0]).sum())


def median_nearby(places: np.ndarray, known: np.ndarray, values: np.ndarray, count: int = 5) -> np.ndarray:
    """For each place, the median of `values` over the nearest of `known`; zero if there are too few."""
    if len(known) < count or not len(places):
        return np.zeros((len(places), *values.shape[1:]))
    known, values = (array[:: len(known) // 300 + 1] for array in (known, values))
    _, nearest = cv2.batchDistance(places.astype(np.float32), known.astype(np.float32), cv2.CV_32F, K=count)
    return np.sort(values[np.asarray(nearest, int)], axis=1)[:, count // 2]
