"""The protocol's metrics as they are titled and printed, in a dataset card and on a leaderboard alike."""

from collections.abc import Sequence

from pumpire_studio.core.metrics import DELTA_THRESHOLDS, Metrics

METRIC_TITLES = {
    "ae": "AE",
    "re": "RE",
    "le": "LE",
    "rsd": "RSD",
    **{name: name.replace("delta_", "δ") for name in DELTA_THRESHOLDS},
}
FIGURE_TITLES = [*METRIC_TITLES.values(), "Coverage"]


def printed(metric: str, value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:.2f}" if metric in DELTA_THRESHOLDS else f"{value:.3f}"


def printed_coverage(metrics: Metrics) -> str:
    """Rounded down, so that neither 100% nor the 99% that a rank needs is shown for less."""
    return f"{int(round(1000 * (metrics['coverage'] or 0), 6)) / 10:.1f}%"


def figure_cells(metrics: Metrics) -> list[str]:
    """One for each of FIGURE_TITLES."""
    return [*(printed(metric, metrics[metric]) for metric in METRIC_TITLES), printed_coverage(metrics)]


def counted_noun(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(frames: Sequence[int]) -> str:
    if len(frames) > 4:
        return f"{len(frames)} frames"
    return f"frame{'s' if len(frames) > 1 else ''} {', '.join(map(str, frames))}"
