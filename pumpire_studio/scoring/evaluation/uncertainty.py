"""How far a figure could move with other scenes. Scenes are resampled, since one scene's frames are not independent."""

from functools import lru_cache

import numpy as np

RESAMPLES = 2000
SIGNIFICANCE = 0.05
FEWEST_SCENES_TO_TELL = 6  # with five, even winning every scene has p = 1/16
_MOST_SCENES_FOR_EXACT_TEST = 13
_BLOCKS = 16  # tables with a column for each scene are kept as bytes, and widened a block of rows at a time

Interval = tuple[float, float]


def bootstrap_intervals(values: np.ndarray, seed: int) -> list[Interval | None]:
    """The 95% percentile interval of each column's mean, from (scenes, columns). NaN is left out."""
    known = ~np.isnan(values)
    weights = _resampling_weights(len(values), seed)
    totals, counts = _product(weights, np.where(known, values, 0)), _product(weights, known.astype(float))
    intervals: list[Interval | None] = []
    for total, count, scenes in zip(totals.T, counts.T, known.sum(axis=0), strict=True):
        means = np.sort(total[count > 0] / count[count > 0])
        tail = int(len(means) * SIGNIFICANCE / 2)
        intervals.append((float(means[tail]), float(means[-1 - tail])) if scenes > 1 else None)
    return intervals


def paired_p_value(differences: np.ndarray, seed: int) -> float:
    """Two-sided, from a sign-flip test on the scenes' differences: the chance of such a gap if neither is better."""
    totals = np.abs(_product(_sign_flips(len(differences), seed), differences))
    return float(np.mean(totals >= abs(differences.sum()) - 1e-9 * np.abs(differences).sum()))


def _product(table: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.concatenate([block @ values for block in np.array_split(table, _BLOCKS)])


@lru_cache(maxsize=4)
def _resampling_weights(scenes: int, seed: int) -> np.ndarray:
    """(RESAMPLES, scenes): how often each scene is drawn."""
    rng, weights = np.random.default_rng(seed), np.empty((RESAMPLES, scenes), np.uint8)
    for block in np.array_split(weights, _BLOCKS):
        cells = rng.integers(scenes, size=block.shape) + scenes * np.arange(len(block))[:, None]
        block[:] = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)
    return weights


@lru_cache(maxsize=1)
def _sign_flips(scenes: int, seed: int) -> np.ndarray:
    """Every pattern of signs if there are few. Otherwise a sample, whose first row is the one that was observed."""
    if scenes <= _MOST_SCENES_FOR_EXACT_TEST:
        return np.where((np.arange(2**scenes)[:, None] >> np.arange(scenes)) & 1, -1.0, 1.0)
    flipped = np.random.default_rng(seed).integers(2, size=(2**_MOST_SCENES_FOR_EXACT_TEST, scenes), dtype=bool)
    flipped[0] = False
    return np.where(flipped, np.int8(-1), np.int8(1))
