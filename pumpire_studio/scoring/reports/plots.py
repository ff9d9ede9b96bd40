"""What the report plots."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from pumpire_studio.core.metrics import DELTA_THRESHOLDS
from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.evaluation.results import SENSOR, RunResult
from pumpire_studio.scoring.evaluation.scoreboard import SPLITS, Scoreboard, Variant
from pumpire_studio.scoring.reports.charts import Axis, Chart, Mark, Series, linear_axis, log_axis
from pumpire_studio.scoring.reports.tables import run_label

_THRESHOLDS = np.linspace(1, 1.5, 51)
_ROW_SPREAD = 0.2  # keeps two marks of one row apart


def setting_charts(board: Scoreboard, setting: str) -> list[Chart]:
    names = [*board.standings(setting, "all"), SENSOR]
    splits = [split for split in SPLITS[:2] if board.splits[split]]
    curves = [_accuracy_curve(board, names, split) for split in splits]
    return [_errors(board, names, splits), _scene_scatter(board, names), *curves]


def analysis_charts(board: Scoreboard) -> list[Chart]:
    charts = [_robustness(board), _intrinsics_swap(board), _aligned(board), *_prior_curves(board)]
    return [chart for chart in charts if chart]


def scene_chart(board: Scoreboard, scene: str, names: list[str]) -> Chart:
    """Each run's distance over the tape's, frame by frame. Several predictions of a frame are averaged."""
    series = []
    for name in names:
        ratios = defaultdict(list)
        for score in board.frames(name, scene):
            ratios[score.frame].append(score.distance_m / score.length_m)
        marks = [Mark(frame, sum(values) / len(values)) for frame, values in sorted(ratios.items())]
        series.append(_run_series(board, names, name, marks, line=True, dots=False))
    limit = min(DELTA_THRESHOLDS.values())
    heights = [0.9, 1.1, *(mark.y for each in series for mark in each.marks)]
    y_axis = (log_axis if max(heights) > 4 else linear_axis)("Distance / tape", heights)
    frames = linear_axis("Frame", (0, max(len(board.scenes[scene].source_frames) - 1, 5)))
    return Chart(f"{scene} ({board.scenes[scene].split})", frames, series, y_axis, band=(1 / limit, limit))


def _errors(board: Scoreboard, names: list[str], splits: list[str]) -> Chart:
    series = []
    for split in splits:
        offset = _ROW_SPREAD * (2 * splits.index(split) + 1 - len(splits))
        summaries = [board.splits[split][name] for name in names]
        marks = [
            Mark(error := summary.metrics["re"] or 0, row + offset, printed("re", error), summary.intervals["re"])
            for row, summary in enumerate(summaries)
        ]
        series.append(Series(split, SPLITS.index(split), marks))
    caption = "Lines are 95% bootstrap intervals over scenes."
    return Chart("Relative error", _error_axis(series), series, rows=_labels(board, names), caption=caption)


def _scene_scatter(board: Scoreboard, names: list[str]) -> Chart:
    series = []
    for name in names:
        figures = ((scene, result.metrics) for scene, result in board.runs[name].scenes.items())
        marks = [Mark(own["re"] or 0, own["rsd"], scene) for scene, own in figures if own["rsd"] is not None]
        series.append(_run_series(board, names, name, marks))
    spread = log_axis("RSD", [0.1, *(mark.y for each in series for mark in each.marks)])
    caption = "One mark a scene. Low and to the right is steady from frame to frame, but at the wrong scale."
    return Chart("Accuracy against consistency", _error_axis(series), series, spread, caption=caption)


def _accuracy_curve(board: Scoreboard, names: list[str], split: str) -> Chart:
    series = []
    for name in names:
        shares = board.share_within(name, board.subsets("split")[split], _THRESHOLDS)
        marks = [Mark(threshold, share) for threshold, share in zip(_THRESHOLDS.tolist(), shares.tolist(), strict=True)]
        series.append(_run_series(board, names, name, marks, line=True, dots=False))
    return Chart(f"δ by threshold, {split}", linear_axis("Threshold", (1, 1.5)), series, linear_axis("δ (%)", (0, 100)))


def _robustness(board: Scoreboard) -> Chart | None:
    ratios = {name: ratio for name in board.runs if (ratio := board.robustness(name)) is not None}
    names = sorted(ratios, key=ratios.__getitem__)
    if not names:
        return None
    marks = [Mark(ratios[name], row, f"{ratios[name]:.2f}", (1, ratios[name])) for row, name in enumerate(names)]
    axis = log_axis("Hard RE / normal RE", [1, *ratios.values()])
    caption = "At 1, hard scenes cost nothing."
    return Chart("Robustness", axis, [Series("", 0, marks)], rows=_labels(board, names), caption=caption)


def _intrinsics_swap(board: Scoreboard) -> Chart | None:
    names = [name for name, run in board.runs.items() if run.uses_own_k]
    variants: dict[str, Variant] = {"predicted K": "metrics", "dataset's K": "with_dataset_k"}
    return _variant_chart(board, "Intrinsics swap", names, variants)


def _aligned(board: Scoreboard) -> Chart | None:
    names = list(board.runs) if any(run.input == "video" for run in board.runs.values()) else []
    return _variant_chart(board, "Aligned comparison", names, {"own frames": "metrics", "groups' frames": "aligned"})


def _variant_chart(board: Scoreboard, title: str, names: list[str], variants: dict[str, Variant]) -> Chart | None:
    series = []
    for style, (label, variant) in enumerate(variants.items()):
        means = [board.mean(name, list(board.scenes), variant) for name in names]
        errors = {row: metrics["re"] or 0 for row, metrics in enumerate(means) if metrics}
        offset = _ROW_SPREAD * (2 * style - 1)
        series.append(Series(label, style, [Mark(re, row + offset, printed("re", re)) for row, re in errors.items()]))
    caption = "Over all scenes."
    return Chart(title, _error_axis(series), series, rows=_labels(board, names), caption=caption) if names else None


def _prior_curves(board: Scoreboard) -> Iterator[Chart]:
    """A model's runs with more and more of the sensor's depth, ending with its run on all of it."""
    sparse = {run.name: run.prior.pixels for run in board.runs.values() if run.prior and not run.prior.views}
    partial = {run.name: run.prior.views for run in board.runs.values() if run.prior and not run.prior.pixels}
    if pixels := sorted(filter(None, sparse.values())):
        whole = 10 * pixels[-1]
        ticks: dict[float, str] = {pixels[0] / 2: "", **{count: f"{count:,}" for count in pixels}, whole: "all"}
        yield _prior_chart(board, "Sparse priors", Axis("Sensor pixels given", ticks, log=True), sparse)
    if any(partial.values()):
        yield _prior_chart(board, "Partial priors", linear_axis("Share of views with depth", (0, 1)), partial)


def _prior_chart(board: Scoreboard, title: str, axis: Axis, amounts: Mapping[str, float | None]) -> Chart:
    def family(run: RunResult) -> str:
        return f"{run.model or run.name}, {run.input}"

    families: dict[str, list[Mark]] = {family(board.runs[name]): [] for name in amounts}
    for name, run in board.runs.items():
        if family(run) in families and (name in amounts or not run.prior):
            error = board.splits["all"][name].metrics["re"] or 0
            families[family(run)].append(Mark(amounts.get(name) or max(axis.ticks), error, printed("re", error)))
    series = [
        Series(name, style, sorted(marks, key=lambda mark: mark.x), line=True)
        for style, (name, marks) in enumerate(families.items())
    ]
    errors = log_axis("RE", [mark.y for each in series for mark in each.marks])
    return Chart(title, axis, series, errors, caption="Over all scenes.")


def _run_series(
    board: Scoreboard, names: list[str], name: str, marks: list[Mark], line: bool = False, dots: bool = True
) -> Series:
    return Series(run_label(board.runs[name]), None if name == SENSOR else names.index(name), marks, line, dots)


def _error_axis(series: list[Series]) -> Axis:
    return log_axis("RE", [0.1, *(x for each in series for mark in each.marks for x in mark.span or (mark.x,))])


def _labels(board: Scoreboard, names: list[str]) -> list[str]:
    return [run_label(board.runs[name]) for name in names]
