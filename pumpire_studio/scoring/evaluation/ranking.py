"""The paper's mean rank."""

from collections.abc import Sequence

from pumpire_studio.core.metrics import DELTA_THRESHOLDS, Metrics
from pumpire_studio.core.text.figures import METRIC_TITLES, printed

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
    """Each run's mean rank over the seven metrics. The runs must share a release, a setting and a split."""
    by_metric = [metric_ranks(metric, runs) for metric in METRIC_TITLES]
    return [sum(ranks) / len(ranks) for ranks in zip(*by_metric, strict=True)]


def is_rankable(metrics: Metrics) -> bool:
    """Predicting nothing scores RE 1, which would beat honest models on hard scenes."""
    return round(metrics["coverage"] or 0, 9) >= LEAST_RANKED_COVERAGE
