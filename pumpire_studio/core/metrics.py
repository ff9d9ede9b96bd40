"""The Pumpire protocol's distance and metrics."""

from collections.abc import Iterable
from dataclasses import dataclass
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


def measure_pair(positions: ArrayLike, depths: ArrayLike, matrix: ArrayLike) -> Distances:
    """From labels (M, 2, 2), the depths read at them (M, 2), and K (3, 3) or (M, 3, 3).

    Depth that is zero, negative or not finite is missing: it enters as 0, and its frame is not dropped.
    """
    depths = np.asarray(depths, float)
    present = np.isfinite(depths) & (depths > 0)
    ends = back_project(positions, np.where(present, depths, 0.0), np.asarray(matrix)[..., None, :, :])
    return Distances(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=-1), np.all(present, axis=1))


def relative_deviation(metres: np.ndarray) -> float | None:
    if len(metres) < 2 or not metres.any():
        return None
    return float(metres.std(ddof=1) / metres.mean())


def pair_metrics(distances: Distances, length_m: float) -> Metrics:
    metres = distances.metres
    error = float(np.abs(metres - length_m).mean())
    with np.errstate(divide="ignore"):
        ratio = np.maximum(metres / length_m, length_m / metres)
    return {
        "ae": error,
        "re": error / length_m,
        "le": float(np.abs(np.log(np.maximum(metres, SHORTEST_LOGGED_M) / length_m)).mean()),
        "rsd": relative_deviation(metres),
        **{name: 100 * float(np.mean(distances.covered & (ratio < limit))) for name, limit in DELTA_THRESHOLDS.items()},
        "coverage": float(distances.covered.mean()),
    }


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None


def mean_metrics(parts: list[Metrics]) -> Metrics:
    """Equal weight to each part: a scene's pairs, or a split's scenes."""
    return {name: mean_of_known(part[name] for part in parts) for name in parts[0]}


def split_for(sensor_rsd: float | None) -> Split:
    return "hard" if sensor_rsd is None or sensor_rsd > HARD_ABOVE_RSD else "normal"
