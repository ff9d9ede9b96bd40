"""Plots of the leaderboards and of the paper's analyses."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from pumpire_studio.scoring.evaluation.results import SENSOR, RunResult
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard, Variant
from pumpire_studio.scoring.evaluation.standings import SPLITS, Standings
from pumpire_studio.scoring.reports.cells import titled
from pumpire_studio.scoring.reports.figures import marks
from pumpire_studio.scoring.reports.figures.canvas import Plot
from pumpire_studio.scoring.reports.figures.marks import SMALLEST_LOGGED, gridded, legend, logarithmic, look, run_look

_THRESHOLDS = np.linspace(1, 1.5, 51)
_ROW_SPREAD = 0.15  # keeps two marks of one row apart


def contest_plots(board: Scoreboard, contest: str) -> list[Plot]:
    names = [*board.standings(contest, "all"), SENSOR]
    caption = "One mark a scene. Low and to the right is steady from frame to frame, but at the wrong scale."
    return [
        error_plot(board, contest),
        Plot(titled(board, f"{contest}: accuracy against consistency"), partial(_scenes, board, names), caption),
        *(
            Plot(titled(board, f"{contest}: δ by threshold, {split}"), partial(_deltas, board, names, split))
            for split in SPLITS[:2]
            if board.splits[split]
        ),
    ]


def error_plot(board: Standings, contest: str) -> Plot:
    names = [*board.standings(contest, "all"), SENSOR]
    title, caption = titled(board, f"{contest}: relative error"), "Lines are 95% bootstrap intervals over scenes."
    return Plot(title, partial(_errors, board, names), caption, marks.rows_inches(len(names)))


def analysis_plots(board: Scoreboard) -> Iterator[Plot]:
    if ratios := {name: ratio for name in board.runs if (ratio := board.robustness(name)) is not None}:
        draw = partial(_robustness, board, ratios)
        yield Plot("Robustness", draw, "At 1, hard scenes cost nothing.", marks.rows_inches(len(ratios)))
    if names := [name for name, run in board.runs.items() if run.uses_own_k]:
        draw = partial(_variants, board, names, {"predicted K": "metrics", "dataset's K": "with_dataset_k"})
        yield Plot("Intrinsics swap", draw, "Over all scenes.", marks.rows_inches(len(names)))
    if any(run.input == "video" for run in board.runs.values()):
        draw = partial(_variants, board, list(board.runs), {"own frames": "metrics", "groups' frames": "aligned"})
        yield Plot("Aligned comparison", draw, "Over all scenes.", marks.rows_inches(len(board.runs)))
    priors = {run.name: run.prior for run in board.runs.values() if run.prior}
    if sparse := {name: prior.pixels for name, prior in priors.items() if prior.pixels and not prior.views}:
        yield Plot("Sparse priors", partial(_sparse_priors, board, sparse), "Over all scenes.")
    if shares := {name: prior.views for name, prior in priors.items() if prior.views and not prior.pixels}:
        draw = partial(_priors, board, shares, 1, "Share of views with depth")
        yield Plot("Partial priors", draw, "Over all scenes.")


def _loggable(errors: object) -> np.ndarray:
    return np.maximum(np.array(errors, float), SMALLEST_LOGGED)


def _errors(board: Standings, names: list[str], figure: Figure) -> None:
    axes, splits, lines = gridded(figure, "RE"), [split for split in SPLITS[:2] if board.splits[split]], []
    for index, split in enumerate(splits):
        summaries, style = [board.splits[split][name] for name in names], look(SPLITS.index(split), joined=False)
        rows = np.arange(len(names)) + _ROW_SPREAD * (2 * index + 1 - len(splits))
        intervals = _loggable([summary.intervals["re"] or (None, None) for summary in summaries])
        axes.hlines(rows, *intervals.T, color=style["color"])
        errors = _loggable([summary.metrics["re"] for summary in summaries])
        lines += axes.plot(errors, rows, label=split, **style)
    logarithmic(axes.xaxis)
    marks.name_rows(axes, [marks.short_label(board, name) for name in names])
    legend(figure, lines)


def _scenes(board: Scoreboard, names: list[str], figure: Figure) -> None:
    axes, lines = gridded(figure, "RE", "RSD"), []
    for name in names:
        values = _loggable([[board.metrics(name, scene)[key] for key in ("re", "rsd")] for scene in board.scenes])
        lines += axes.plot(*values.T, alpha=0.8, **run_look(board, name, joined=False))
    axes.update_datalim([(0.1, 0.1)])  # where scenes turn hard
    logarithmic(axes.xaxis)
    logarithmic(axes.yaxis)
    legend(figure, lines)


def _deltas(board: Scoreboard, names: list[str], split: str, figure: Figure) -> None:
    axes, scenes, lines = gridded(figure, "Threshold", "δ (%)"), board.subsets("split")[split], []
    for name in names:
        lines += axes.plot(
            _THRESHOLDS, board.share_within(name, scenes, _THRESHOLDS), **run_look(board, name), markevery=10
        )
    axes.set(xlim=(1, 1.5), ylim=(-2, 102))
    legend(figure, lines)


def _robustness(board: Scoreboard, ratios: dict[str, float], figure: Figure) -> None:
    axes, names = gridded(figure, "Hard RE / normal RE"), sorted(ratios, key=ratios.__getitem__)
    values = _loggable([ratios[name] for name in names])
    axes.hlines(range(len(names)), 1, values, color=marks.COLOURS[0])
    axes.plot(values, range(len(names)), **look(0, joined=False))
    logarithmic(axes.xaxis)
    marks.name_rows(axes, [marks.short_label(board, name) for name in names])


def _variants(board: Scoreboard, names: list[str], variants: dict[str, Variant], figure: Figure) -> None:
    axes, lines = gridded(figure, "RE"), []
    for index, (label, variant) in enumerate(variants.items()):
        means = [board.mean(name, list(board.scenes), variant) for name in names]
        errors = _loggable([metrics["re"] if metrics else None for metrics in means])
        rows = np.arange(len(names)) + _ROW_SPREAD * (2 * index - 1)
        lines += axes.plot(errors, rows, label=label, **look(index, joined=False))
    logarithmic(axes.xaxis)
    marks.name_rows(axes, [marks.short_label(board, name) for name in names])
    legend(figure, lines)


def _sparse_priors(board: Scoreboard, pixels: dict[str, int], figure: Figure) -> None:
    counts = sorted(set(pixels.values()))
    _priors(board, pixels, 10 * counts[-1], "Sensor pixels given", figure)
    logarithmic(figure.axes[0].xaxis)
    figure.axes[0].set_xticks([*counts, 10 * counts[-1]], [*(f"{count:,}" for count in counts), "all"])


def _priors(board: Scoreboard, amounts: Mapping[str, float], whole: float, x_title: str, figure: Figure) -> None:
    """A model's runs with more and more of the sensor's depth, ending with its run on all of it."""

    def family(run: RunResult) -> str:
        return f"{run.model or run.name}, {run.input}"

    axes, families, lines = gridded(figure, x_title, "RE"), defaultdict(list), []
    thinned = {family(board.runs[name]) for name in amounts}
    for name, run in board.runs.items():
        if family(run) in thinned and (name in amounts or not run.prior):
            families[family(run)].append((amounts.get(name, whole), board.splits["all"][name].metrics["re"]))
    for index, (name, points) in enumerate(families.items()):
        given, errors = zip(*sorted(points), strict=True)
        lines += axes.plot(given, _loggable(errors), label=marks.shortened(name), **look(index))
    logarithmic(axes.yaxis)
    legend(figure, lines)
