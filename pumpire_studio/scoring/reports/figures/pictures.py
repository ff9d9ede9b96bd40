"""Pictures of one scored frame: where a run is wrong, its depth, and its chord from above."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pumpire_studio.core.camera import back_project
from pumpire_studio.core.metrics import has_depth
from pumpire_studio.scoring.reports.figures.canvas import Plot
from pumpire_studio.scoring.reports.figures.marks import COLOURS, GREY, shortened
from pumpire_studio.scoring.reports.frames import FramePrediction, FrameTruth

_WIDEST_PX = 700
_LEAST_ERROR_RANGE = 0.05
_OUTLINED = [patheffects.withStroke(linewidth=2.2, foreground="black", alpha=0.7)]
_PANEL_INCHES = (3.7, 2.7)


def frame_plot(title: str, truth: FrameTruth, runs: Sequence[FramePrediction], *, with_sensor: bool = True) -> Plot:
    """A column for each run, or one row for a single run. Like panels share their scales."""
    caption = (
        "Landmarks are red where the depth is too long, and blue where it is too short. From above is along the "
        "camera's own vertical, with the true landmarks in grey."
    )
    rows, columns = _layout(runs, with_sensor)
    inches = (_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows)
    return Plot(title, partial(_draw, truth, runs, with_sensor), caption if truth.landmark_depths.size else "", inches)


def _layout(runs: Sequence[FramePrediction], with_sensor: bool) -> tuple[int, int]:
    return (len(runs), 3) if len(runs) > 1 or not with_sensor else (2, 2)


def _draw(truth: FrameTruth, runs: Sequence[FramePrediction], with_sensor: bool, figure: Figure) -> None:
    grid = figure.subplots(*_layout(runs, with_sensor), squeeze=False)
    beside_sensor = grid.shape[1] == 2
    photos, maps, plans = (grid[0, :1], grid[1], grid[0, 1:]) if beside_sensor else grid.T
    errors = [run.landmark_depths / truth.landmark_depths - 1 for run in runs]
    reach = max(_percentile(np.abs(np.concatenate(errors)), 90, 0), _LEAST_ERROR_RANGE)
    error_scale = ScalarMappable(Normalize(-reach, reach), "coolwarm")
    depth_scale = ScalarMappable(_depth_range(truth, runs), colormaps["viridis_r"].with_extremes(bad="black"))
    for run, error, photo, depth_map, plan in zip(runs, errors, photos, maps, plans, strict=False):
        _photo(photo, truth, run, error, error_scale)
        _depth(depth_map, truth, run.depth, run.box, depth_scale, f"Depth: {shortened(run.label)}", run.why_no_map)
        _from_above(plan, truth, run)
    for plan in plans[1:]:
        plan.update_datalim(plans[0].dataLim.get_points())
        plans[0].update_datalim(plan.dataLim.get_points())
    if beside_sensor:
        _depth(maps[1], truth, truth.sensor_m, truth.box, depth_scale, "Depth: sensor")
    for photo, error in zip(photos, errors, strict=True):
        if np.isfinite(error).any():
            figure.colorbar(error_scale, _bar_beside(photo), format=PercentFormatter(1, decimals=0))
    for depth_map in maps:
        if depth_map.images:
            figure.colorbar(depth_scale, _bar_beside(depth_map), format="%.3g m")


def _bar_beside(axes: Axes) -> Axes:
    return axes.inset_axes((1.02, 0, 0.03, 1))


def _percentile(values: np.ndarray, share: float, otherwise: float) -> float:
    known = values[np.isfinite(values)]
    return float(np.percentile(known, share)) if known.size else otherwise


def _depth_range(truth: FrameTruth, runs: Sequence[FramePrediction]) -> Normalize:
    maps = [truth.sensor_m, *(run.depth for run in runs if run.depth is not None)]
    samples = [values[has_depth(values)] for values in (depth[::8, ::8] for depth in maps)]
    ends = [(_percentile(values, 2, 0), _percentile(values, 95, 1)) for values in samples if values.size] or [(0, 1)]
    near, far = min(near for near, _ in ends), max(far for _, far in ends)
    return Normalize(0.99 * near, 1.01 * far)


def _show(axes: Axes, truth: FrameTruth, image: np.ndarray | None, box: np.ndarray, title: str) -> None:
    """In the frame's pixels, whatever part of it the image spans."""
    if image is not None:
        left, top, right, bottom = (box - 0.5).tolist()
        axes.imshow(image, extent=(left, right, bottom, top))
    height, width = truth.sensor_m.shape
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5), title=title, aspect="equal")
    axes.set_axis_off()


def _thinned(image: np.ndarray) -> np.ndarray:
    step = image.shape[1] // _WIDEST_PX + 1
    return image[step // 2 :: step, step // 2 :: step]


def _photo(axes: Axes, truth: FrameTruth, run: FramePrediction, errors: np.ndarray, scale: ScalarMappable) -> None:
    known = np.isfinite(errors)
    title = f"{'Error at the landmarks' if known.any() else 'The frame'}: {shortened(run.label)}"
    _show(axes, truth, _thinned(truth.rgb), truth.box, title)
    if known.any():
        (u, v), colours = truth.landmark_pixels[known].T, scale.to_rgba(errors[known])
        axes.scatter(u, v, s=7, c=colours, linewidths=0.2, edgecolors="k", rasterized=True)
        axes.plot(*truth.landmark_pixels[~known].T, "kx", markersize=2.5, rasterized=True)
    _chord(axes, truth)


def _depth(
    axes: Axes,
    truth: FrameTruth,
    depth: np.ndarray | None,
    box: np.ndarray,
    scale: ScalarMappable,
    title: str,
    why_none: str = "",
) -> None:
    if depth is None:
        _show(axes, truth, None, box, title)
        axes.text(0.5, 0.5, why_none, transform=axes.transAxes, ha="center", va="center", color=GREY)
        return
    thinned = _thinned(depth)
    _show(axes, truth, scale.to_rgba(np.ma.masked_where(~has_depth(thinned), thinned), bytes=True), box, title)
    _chord(axes, truth)


def _chord(axes: Axes, truth: FrameTruth) -> None:
    axes.plot(*truth.labels.T, "o--", color="white", fillstyle="none", markersize=8, lw=0.9, path_effects=_OUTLINED)
    for name, (u, v) in truth.stickers.items():
        tag = axes.annotate(shortened(name), (u, v), (5, 5), textcoords="offset points", color="white")
        tag.set(path_effects=_OUTLINED, in_layout=False)


def _from_above(axes: Axes, truth: FrameTruth, run: FramePrediction) -> None:
    def plan(pixels: np.ndarray, depths: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return back_project(pixels, depths, matrix)[:, ::2].T

    score = run.score
    true_chord = plan(truth.labels, truth.sticker_depths, truth.matrix)
    chord = plan(truth.labels, run.sticker_depths, run.matrix)
    clouds = (
        (plan(truth.landmark_pixels, truth.landmark_depths, truth.matrix), GREY),
        (plan(truth.landmark_pixels, run.landmark_depths, run.matrix), COLOURS[1]),
    )
    for points, colour in clouds:
        # A few far points would shrink the chord to a dot.
        near = points[1] <= 1.2 * _percentile(points[1], 90, 0)
        axes.plot(*points[:, near], ".", color=colour, markersize=1.5, alpha=0.4, rasterized=True)
    axes.plot(0, 0, "v", color=GREY, markersize=7)
    measured = f"{score.distance_m:.3f} m" if score.covered else "no depth"
    placed = "" if np.isfinite(true_chord).all() else ", place unknown"
    axes.plot(*true_chord, "o-", color=COLOURS[0], label=f"true, {score.length_m:.3f} m{placed}")
    axes.plot(*chord, "s-", color=COLOURS[1], label=f"predicted, {measured}")
    axes.set(title="From above (m)")
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid()
    axes.legend(loc="lower left", fontsize="small", handlelength=1.5, borderaxespad=0.1)
