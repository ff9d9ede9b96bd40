"""Plots of why runs are wrong."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pumpire_studio.core.metrics import DELTA_THRESHOLDS
from pumpire_studio.scoring.diagnosis.verdict import RATIO_TOLERANCE
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.reports.diagnoses import Binning, bins_of, in_order
from pumpire_studio.scoring.reports.figures import marks
from pumpire_studio.scoring.reports.figures.canvas import Plot
from pumpire_studio.scoring.reports.figures.marks import GREY, gridded, legend, logarithmic, look, run_look

_THINNEST_BIN = 0.005  # of a run's values; the median of fewer is mostly chance
_MOST_STICKER_MARKS = 400  # of a run; more would only hide one another


def diagnosis_plots(board: Scoreboard) -> Iterator[Plot]:
    figures = {name: board.diagnoses["all"][name].figures for name in in_order(board)}
    if names := [name for name in figures if figures[name].depth_ratio or figures[name].focal_ratio]:
        caption = f"Small marks are scenes, and the large one is their median. The band is ±{RATIO_TOLERANCE:.0%}."
        yield Plot("Depth and focal length", partial(_ratios, board, names), caption, marks.rows_inches(len(names)))
    if names := [name for name in figures if figures[name].by_range]:
        caption = "The median error of depth at the landmarks. A level line is a fault of scale alone."
        yield Plot("Depth error by range", partial(_bins, board, names, "range"), caption)
    if names := [name for name in figures if figures[name].by_length]:
        caption = "RE of derived chords. A curve that falls is noise, which long chords outgrow."
        yield Plot("Error by chord length", partial(_bins, board, names, "length"), caption)
    if any(facts.sticker_depths_m for facts in board.scenes.values()):
        caption = "An even sample of the stickers in all frames. On the line, the depth is right."
        yield Plot("Depth at the stickers", partial(_stickers, board, list(figures)), caption)


def scene_plot(board: Scoreboard, scene: str, names: list[str]) -> Plot:
    caption = "The band is δ1.05. Several predictions of one frame are averaged."
    return Plot(f"{scene}: frame by frame", partial(_frames, board, scene, names), caption)


def _band(axes: Axes, low: float, high: float, *, upright: bool = False) -> None:
    (axes.axvspan if upright else axes.axhspan)(low, high, color=GREY, alpha=0.18, linewidth=0)


def _ratios(board: Scoreboard, names: list[str], figure: Figure) -> None:
    axes, lines = gridded(figure, "Predicted / true"), []
    _band(axes, 1 - RATIO_TOLERANCE, 1 + RATIO_TOLERANCE, upright=True)
    for index, (key, label) in enumerate((("depth_ratio", "depth"), ("focal_ratio", "focal length"))):
        style, rows = look(index, joined=False), np.arange(len(names)) + 0.18 * (2 * index - 1)
        for row, name in zip(rows, names, strict=True):
            scenes = [getattr(result.diagnosis, key) for result in board.runs[name].scenes.values() if result.diagnosis]
            axes.plot(np.array(scenes, float), [row] * len(scenes), markersize=2.5, alpha=0.45, **style)
        medians = np.array([getattr(board.diagnoses["all"][name].figures, key) for name in names], float)
        if np.isfinite(medians).any():
            lines += axes.plot(medians, rows, markersize=6, label=label, **style)
    if axes.dataLim.x1 > 4 * axes.dataLim.x0:
        logarithmic(axes.xaxis)
    marks.name_rows(axes, [marks.short_label(board, name) for name in names])
    legend(figure, lines)


def _bins(board: Scoreboard, names: list[str], binning: Binning, figure: Figure) -> None:
    titles = ("True depth (m)", "Depth error") if binning == "range" else ("True length (m)", "RE")
    axes, lines = gridded(figure, *titles), []
    for name in names:
        bins = bins_of(board.diagnoses["all"][name].figures, binning)
        total = sum(each.count for each in bins)
        bins = [each for each in bins if each.count >= _THINNEST_BIN * total]
        heights = [each.bias if binning == "range" else each.error for each in bins]
        lines += axes.plot([each.mean_m for each in bins], heights, **run_look(board, name))
    if binning == "range":
        _band(axes, -RATIO_TOLERANCE, RATIO_TOLERANCE)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        axes.set_ylim(bottom=0)
    logarithmic(axes.xaxis)
    legend(figure, lines)


def _stickers(board: Scoreboard, names: list[str], figure: Figure) -> None:
    axes, lines = gridded(figure, "True depth (m)", "Predicted depth (m)"), []
    for name in names:
        parts = [np.empty((0, 2))]
        for scene, facts in board.scenes.items():
            if diagnosis := board.runs[name].scenes[scene].diagnosis:
                frames = [frame for _, frame in board.places(name, scene)]
                for sticker, true in facts.sticker_depths_m.items():
                    predicted = np.array(diagnosis.sticker_depths_m[sticker], float)
                    parts.append(np.column_stack([np.array(true, float)[frames], predicted]))
        points = np.concatenate(parts)
        points = points[(points > 0).all(axis=1)]
        style = run_look(board, name, joined=False)
        lines += axes.plot(*points[:: len(points) // _MOST_STICKER_MARKS + 1].T, markersize=2.5, alpha=0.6, **style)
    if np.isfinite(span := axes.dataLim.intervalx).all():
        axes.plot(span, span, color=GREY, linewidth=0.8)
        logarithmic(axes.xaxis)
        logarithmic(axes.yaxis)
    legend(figure, lines)


def _frames(board: Scoreboard, scene: str, names: list[str], figure: Figure) -> None:
    axes, lines, limit = gridded(figure, "Frame", "Distance / tape"), [], min(DELTA_THRESHOLDS.values())
    _band(axes, 1 / limit, limit)
    for name in names:
        ratios = defaultdict(list)
        for score in board.frames(name, scene):
            ratios[board.scenes[scene].recorded_frame(score.frame)].append(score.distance_m / score.length_m)
        frames = sorted(ratios)
        lines += axes.plot(frames, [np.mean(ratios[frame]) for frame in frames], markersize=2, **run_look(board, name))
    if axes.dataLim.y1 > 4:
        logarithmic(axes.yaxis)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure, lines)
