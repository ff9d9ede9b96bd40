"""The Pumpire protocol's distance and metrics."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pumpire_studio.core.camera import back_project

Split = Literal["normal", "hard"]
HARD_ABOVE_RSD = 0.1
DELTA_THRESHOLDS = {"delta_1.05": 1.05, "delta_1.10": 1.10, "delta_1.25": 1.25}
SHORTEST_LOGGED_M = 0.001

Metrics = dict[str, float | None]
"""ae, re, le, rsd, each δ in per cent, and coverage. Only rsd can be None."""


@dataclass(frozen=True)
class Distances:
    """One pair's M predicted distances, and whether each had both of its depths."""

    metres: np.ndarray
    covered: np.ndarray


def has_depth(depths: np.ndarray) -> np.ndarray:
    """Depth that is zero, negative or not finite is missing."""
    return np.isfinite(depths) & (depths > 0)


def measure_pair(positions: ArrayLike, depths: ArrayLike, matrix: ArrayLike) -> Distances:
    """From labels (M, 2, 2), the depths read at them (M, 2), and K (3, 3) or (M, 3, 3).

    Missing depth enters as 0, and its frame is not dropped.
    """
    depths = np.asarray(depths, float)
    present = has_depth(depths)
    ends = back_project(positions, np.where(present, depths, 0.0), np.asarray(matrix)[..., None, :, :])
    return Distances(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=-1), np.all(present, axis=1))


def measure_pairs(
    positions: np.ndarray, depths: np.ndarray, matrix: np.ndarray, pair_columns: list[list[int]]
) -> list[Distances]:
    """From a scene's labels (M, stickers, 2) and depths (M, stickers), and where each pair's ends are in them."""
    return [measure_pair(positions[:, ends], depths[:, ends], matrix) for ends in pair_columns]


def miss_factors(distances: Distances, lengths_m: np.ndarray | float) -> np.ndarray:
    """max(r, 1/r), which δ counts below its threshold. It is infinite without depth, which is never a hit."""
    with np.errstate(divide="ignore"):
        factors = np.maximum(distances.metres / lengths_m, lengths_m / distances.metres)
    return np.where(distances.covered, factors, np.inf)


def relative_deviations(metres: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each chord's RSD, laid out as for `chord_metrics`. NaN where it has one prediction, or all are 0."""
    starts = counts.cumsum() - counts
    means = np.add.reduceat(metres, starts) / counts
    squares = np.add.reduceat((metres - means.repeat(counts)) ** 2, starts)
    with np.errstate(invalid="ignore"):
        return np.sqrt(squares / (counts - 1)) / means


def relative_deviation(metres: np.ndarray) -> float | None:
    return _mean_of_finite(relative_deviations(metres, np.array([len(metres)]))) if len(metres) else None


def scene_rsd(pairs: list[Distances]) -> float | None:
    """The sensor's decides the scene's split."""
    return mean_of_known(relative_deviation(pair.metres) for pair in pairs)


def mean_over_chords(values: np.ndarray, counts: np.ndarray) -> float:
    """Each chord weighs the same, however many predictions it has. The layout is that of `chord_metrics`."""
    return float((np.add.reduceat(values, counts.cumsum() - counts, dtype=float) / counts).sum() / len(counts))


def chord_metrics(distances: Distances, lengths_m: np.ndarray, counts: np.ndarray) -> Metrics:
    """The mean over chords of each one's figures.

    `distances` holds the first chord's `counts[0]` predictions, then the second's, and so on. No count is 0.
    """
    metres, lengths, mean = distances.metres, lengths_m.repeat(counts), partial(mean_over_chords, counts=counts)
    errors, factors = np.abs(metres - lengths), miss_factors(distances, lengths)
    return {
        "ae": mean(errors),
        "re": mean(errors / lengths),
        "le": mean(np.abs(np.log(np.maximum(metres, SHORTEST_LOGGED_M) / lengths))),
        "rsd": _mean_of_finite(relative_deviations(metres, counts)),
        **{name: 100 * mean(factors < limit) for name, limit in DELTA_THRESHOLDS.items()},
        "coverage": mean(distances.covered),
    }


def scene_metrics(pairs: list[Distances], lengths_m: list[float]) -> Metrics:
    """Each of a scene's taped pairs weighs the same."""
    joined = Distances(np.concatenate([pair.metres for pair in pairs]), np.concatenate([p.covered for p in pairs]))
    return chord_metrics(joined, np.array(lengths_m), np.array([len(pair.metres) for pair in pairs]))


def _mean_of_finite(values: np.ndarray) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else None


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def mean_metrics(parts: list[Metrics]) -> Metrics:
    """Equal weight to each of a split's scenes."""
    return {name: mean_of_known(part[name] for part in parts) for name in parts[0]}


def split_for(sensor_rsd: float | None) -> Split:
    return "hard" if sensor_rsd is None or sensor_rsd > HARD_ABOVE_RSD else "normal"
