"""Pictures of one scored frame: where a run is wrong, its depth, and its chord from above."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pumpire_studio.core.camera import back_project
from pumpire_studio.core.metrics import has_depth
from pumpire_studio.scoring.reports.figures.canvas import Plot
from pumpire_studio.scoring.reports.figures.marks import COLOURS, GREY, shortened
from pumpire_studio.scoring.reports.frames import Aspect, FramePrediction, FrameTruth

_WIDEST_PX = 700
_LEAST_ERROR_RANGE = 0.05
_PANEL_INCHES = (3.7, 2.5)
_CAPTIONS: dict[Aspect, str] = {
    "errors": "Landmarks are red where the depth is too long, blue where it is too short, and crossed without one.",
    "depth": "Black is no depth.",
    "above": "From above is along the camera's own vertical; the true landmarks are grey.",
}

Panel = tuple[Aspect, FramePrediction]


def frame_plot(title: str, truth: FrameTruth, panels: Sequence[Panel]) -> Plot:
    """The panels stand in a row, and those of one aspect share their scales."""
    aspects = dict.fromkeys(aspect for aspect, _ in panels if truth.landmark_depths.size or aspect == "depth")
    caption = " ".join(_CAPTIONS[aspect] for aspect in aspects)
    return Plot(title, partial(_draw, truth, panels), caption, (_PANEL_INCHES[0] * len(panels), _PANEL_INCHES[1]))


def _draw(truth: FrameTruth, panels: Sequence[Panel], figure: Figure) -> None:
    placed = list(zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True))
    for wanted, draw in (("errors", _errors), ("depth", _depths), ("above", _from_above)):
        if runs := {axes: run for axes, (aspect, run) in placed if aspect == wanted}:
            draw(truth, runs)


def _errors(truth: FrameTruth, runs: dict[Axes, FramePrediction]) -> None:
    errors = np.array([run.landmark_depths for run in runs.values()]) / truth.landmark_depths - 1
    reach = max(_percentile(np.abs(errors), 90), _LEAST_ERROR_RANGE)
    scale = ScalarMappable(Normalize(-reach, reach), "coolwarm")
    for (axes, run), error, known in zip(runs.items(), errors, np.isfinite(errors), strict=True):
        title = f"Depth error: {shortened(run.label)}" if known.any() else "The frame"
        _show(axes, truth, _thinned(truth.rgb), truth.box, title)
        _name_stickers(axes, truth, run.sticker_depths)
        if known.any():
            (u, v), colours = truth.landmark_pixels[known].T, scale.to_rgba(error[known])
            axes.scatter(u, v, s=7, c=colours, linewidths=0.2, edgecolors="k", rasterized=True)
            axes.plot(*truth.landmark_pixels[~known].T, "kx", markersize=2.5, rasterized=True)
    if np.isfinite(errors).any():
        axes.figure.colorbar(scale, _bar_beside(axes), format=PercentFormatter(1, decimals=0))


def _depths(truth: FrameTruth, runs: dict[Axes, FramePrediction]) -> None:
    samples = [run.depth[::4, ::4] for run in runs.values() if run.depth is not None]
    ends = [np.percentile(depth[has_depth(depth)], (2, 95)) for depth in samples if has_depth(depth).any()]
    span = Normalize(0.99 * np.min(ends), 1.01 * np.max(ends)) if ends else Normalize(0, 1)
    scale = ScalarMappable(span, colormaps["viridis_r"].with_extremes(bad="black"))
    for axes, run in runs.items():
        title = f"Depth: {shortened(run.label)}"
        if run.depth is None:
            _blank(axes, truth, title)
            axes.text(0.5, 0.5, run.why_no_map, transform=axes.transAxes, ha="center", va="center", color=GREY)
        else:
            depth = _thinned(run.depth)
            _show(axes, truth, scale.to_rgba(np.ma.masked_where(~has_depth(depth), depth), bytes=True), run.box, title)
    if samples:
        axes.figure.colorbar(scale, _bar_beside(axes), format="%.3g m")


def _from_above(truth: FrameTruth, runs: dict[Axes, FramePrediction]) -> None:
    def plan(pixels: np.ndarray, depths: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return back_project(pixels, depths, matrix)[:, ::2].T

    true_chord = plan(truth.labels, truth.sticker_depths, truth.matrix)
    true_points = plan(truth.landmark_pixels, truth.landmark_depths, truth.matrix)
    for axes, run in runs.items():
        predicted_points = plan(truth.landmark_pixels, run.landmark_depths, run.matrix)
        for points, colour in ((true_points, GREY), (predicted_points, COLOURS[1])):
            near = points[1] <= 1.2 * _percentile(points[1], 90)  # a few far points would shrink the chord to a dot
            axes.plot(*points[:, near], ".", color=colour, markersize=1.5, alpha=0.4, rasterized=True)
        axes.plot(0, 0, "v", color=GREY, markersize=7)
        axes.annotate("camera", (0, 0), (6, 0), textcoords="offset points", color=GREY, fontsize="small", va="center")
        true = f"tape {run.score.length_m:.3f} m{'' if np.isfinite(true_chord).all() else ', place unknown'}"
        predicted = f"predicted {run.score.distance_m:.3f} m" if run.score.covered else "no depth at a sticker"
        axes.plot(*true_chord, "o-", color=COLOURS[0], markersize=6, label=true)
        axes.plot(*plan(truth.labels, run.sticker_depths, run.matrix), "s-", color=COLOURS[1], ms=3.5, label=predicted)
        axes.set_title(f"From above (m): {shortened(run.label)}")
        axes.set_aspect("equal", adjustable="datalim")
        axes.grid()
        axes.legend(loc="lower left", fontsize="small", handlelength=1.5, borderaxespad=0.1)
    corners = np.concatenate([axes.dataLim.get_points() for axes in runs])
    for axes in runs:
        axes.update_datalim(corners)
        axes.autoscale_view()


def _show(axes: Axes, truth: FrameTruth, image: np.ndarray, box: np.ndarray, title: str) -> None:
    """In the frame's pixels, whatever part of it the image spans, with the scored pair on it."""
    left, top, right, bottom = (box - 0.5).tolist()
    axes.imshow(image, extent=(left, right, bottom, top))
    for colour, width in (("black", 2.2), ("white", 0.9)):
        axes.plot(*truth.labels.T, "o-", color=colour, mfc="none", mew=width, markersize=8, lw=width, zorder=3)
    _blank(axes, truth, title)


def _name_stickers(axes: Axes, truth: FrameTruth, depths: np.ndarray) -> None:
    """With the predicted depth beside the true one. The upper sticker's goes above it, and the other's below."""
    upper = truth.labels[:, 1].argmin()
    for index, (name, (u, v)) in enumerate(truth.stickers.items()):
        known = [
            (word, depth) for word, depth in (("", depths[index]), ("true ", truth.sticker_depths[index])) if depth > 0
        ]
        text = f"{shortened(name)}  {', '.join(f'{word}{depth:.2f} m' for word, depth in known)}".strip()
        tag = axes.annotate(text, (u, v), (0, 13 if index == upper else -13), textcoords="offset points", color="white")
        tag.set(ha="center", va="center", fontsize="small", in_layout=False)
        tag.set_bbox({"boxstyle": "round,pad=0.25", "facecolor": "black", "alpha": 0.65, "linewidth": 0})


def _blank(axes: Axes, truth: FrameTruth, title: str) -> None:
    left, top, right, bottom = (truth.box - 0.5).tolist()
    axes.set(xlim=(left, right), ylim=(bottom, top), title=title, aspect="equal")
    axes.set_axis_off()


def _bar_beside(axes: Axes) -> Axes:
    return axes.inset_axes((1.02, 0, 0.03, 1))


def _thinned(image: np.ndarray) -> np.ndarray:
    step = image.shape[1] // _WIDEST_PX + 1
    return image[:: min(step, len(image)), ::step]


def _percentile(values: np.ndarray, share: float) -> float:
    known = values[np.isfinite(values)]
    return float(np.percentile(known, share)) if known.size else 0
