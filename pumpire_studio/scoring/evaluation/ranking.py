"""The paper's mean rank, and who is ranked with whom."""

import math
from collections.abc import Sequence

from pumpire_studio.core.metrics import DELTA_THRESHOLDS, Metrics
from pumpire_studio.core.text.figures import METRIC_TITLES, printed
from pumpire_studio.scoring.runs.format import Prior, RunInfo

SETTINGS = ("image estimation", "video estimation", "image completion", "video completion")
LEAST_RANKED_COVERAGE = 0.99


def badness(metric: str, value: float) -> float:
    """Lower is better, whatever the metric."""
    return -value if metric in DELTA_THRESHOLDS else value


def metric_ranks(metric: str, runs: Sequence[Metrics]) -> list[int]:
    """Values are ranked as printed, and ties share the best rank. A run without the value comes last."""
    values = [run[metric] for run in runs]
    keys = [float("inf") if value is None else badness(metric, float(printed(metric, value))) for value in values]
    return [1 + sum(other < key for other in keys) for key in keys]


def mean_ranks(runs: Sequence[Metrics]) -> list[float]:
    """Each run's mean rank over the seven metrics. The runs must share a release, a contest and a split."""
    by_metric = [metric_ranks(metric, runs) for metric in METRIC_TITLES]
    return [sum(ranks) / len(ranks) for ranks in zip(*by_metric, strict=True)]


def is_rankable(metrics: Metrics) -> bool:
    """Predicting nothing scores RE 1, which would beat honest models on hard scenes."""
    return round(metrics["coverage"] or 0, 9) >= LEAST_RANKED_COVERAGE


def contest_of(run: RunInfo) -> str:
    """The title of the runs that it is ranked with: those of its setting that were given as much as it was."""
    dataset_k, pixels, views = _given(run)
    amounts = ([f"{pixels:,.0f} px"] if pixels < math.inf else []) + (
        [f"{100 * views:g}% of views"] if views < 1 else []
    )
    prior = f" from {' in '.join(amounts)}" if amounts else ""
    return run.setting + (" with the dataset's K" if dataset_k else prior)


def contest_order(run: RunInfo) -> tuple[int, bool, float, float]:
    """The paper's settings in its order, each followed by its variants."""
    dataset_k, pixels, views = _given(run)
    return SETTINGS.index(run.setting), dataset_k, -views, -pixels


def _given(run: RunInfo) -> tuple[bool, float, float]:
    prior = run.prior or Prior()
    return run.task == "estimation" and not run.uses_own_k, prior.pixels or math.inf, prior.views or 1
