"""Diagnosing one run in one scene."""

from typing import NamedTuple

import numpy as np

from pumpire_studio.core.metrics import DELTA_THRESHOLDS, Distances, mean_over_chords
from pumpire_studio.scoring.diagnosis.edges import edge_width_px
from pumpire_studio.scoring.diagnosis.records import Bin, FrameFigures, SceneDiagnosis, column
from pumpire_studio.scoring.diagnosis.sightings import Sightings

_BINS_PER_OCTAVE = 2
_FARTHEST_LOG = 15.0
_LEAST_LOG_SPREAD = 0.01
_STICKER_MISS = np.log(DELTA_THRESHOLDS["delta_1.10"])


class AtLandmarks(NamedTuple):
    """A run's predictions at one scene's landmarks."""

    sightings: Sightings
    depths: np.ndarray
    """Each sighting's; 0 where it is missing."""
    distances: Distances
    """Each span's."""
    scanlines: np.ndarray | None
    sticker_ratios: np.ndarray
    """Predicted over true depth: 0 where the one is missing, and NaN where the other is."""


def diagnose_tape(
    taped: Distances, lengths_m: np.ndarray, sticker_depths: dict[str, np.ndarray], focal_ratios: np.ndarray | None
) -> SceneDiagnosis:
    """What can be told without landmarks, from distances (pairs, predictions) and lengths (pairs, 1)."""
    ratios = np.where(taped.covered, taped.metres / lengths_m, np.nan)
    with np.errstate(invalid="ignore"):
        by_view = np.nansum(ratios, axis=0) / taped.covered.sum(axis=0)
    typical = median(ratios)
    return SceneDiagnosis(
        bias=None if typical is None else typical - 1,
        focal_ratio=None if focal_ratios is None else median(focal_ratios),
        sticker_depths_m={name: column(depths) for name, depths in sticker_depths.items()},
        frames=FrameFigures(bias=column(by_view - 1), focal_ratio=() if focal_ratios is None else column(focal_ratios)),
    )


def with_landmarks(
    diagnosis: SceneDiagnosis, taped: Distances, lengths_m: np.ndarray, predicted: AtLandmarks
) -> SceneDiagnosis:
    sightings, present = predicted.sightings, np.flatnonzero(predicted.depths)
    if not sightings.views.size:
        return diagnosis
    diagnosis = diagnosis.but(holes=1 - len(present) / len(predicted.depths))
    if not present.size:
        return diagnosis
    views, true_depths = sightings.views.take(present), sightings.true_depths.take(present)
    ratios = predicted.depths.take(present) / true_depths
    logs, log_depths = _logs(ratios), np.log(true_depths)
    view_logs = _medians(logs, views, len(sightings.seen))
    scale, view_scales = float(np.exp(median(logs) or 0)), np.exp(view_logs)
    sticker_logs = np.abs(_logs(predicted.sticker_ratios[np.isfinite(predicted.sticker_ratios)] / scale))
    diagnosis = diagnosis.but(
        depth_ratio=scale,
        re_rescaled=float(np.abs(taped.metres / scale / lengths_m - 1).mean()),
        flicker=float(np.nanmean(np.abs(view_logs - np.log(scale)))),
        scatter=float(np.abs(logs - view_logs.take(views)).mean()),
        sticker_misses=float(np.mean(sticker_logs > _STICKER_MISS)) if sticker_logs.size else None,
        edge_width_px=None if predicted.scanlines is None else edge_width_px(predicted.scanlines),
        by_range=_bins(log_depths, ratios, logs),
        frames=diagnosis.frames.but(
            depth_ratio=column(view_scales),
            range_slope=column(_slopes(log_depths, logs, views, len(view_scales))),
            re_rescaled=column(np.abs(taped.metres / view_scales / lengths_m - 1).mean(axis=0)),
        ),
    )
    return _with_chords(diagnosis, predicted, scale, view_scales) if sightings.counts.size else diagnosis


def _with_chords(
    diagnosis: SceneDiagnosis, predicted: AtLandmarks, scale: float, view_scales: np.ndarray
) -> SceneDiagnosis:
    sightings, covered = predicted.sightings, np.flatnonzero(predicted.distances.covered)
    views, count = sightings.views.take(sightings.ends[0]), len(sightings.seen)
    ratios = predicted.distances.metres / sightings.lengths_m.repeat(sightings.counts)
    covered_ratios, spans = ratios.take(covered), np.bincount(views, minlength=count)
    logs, covered_views = _logs(covered_ratios), views.take(covered)
    log_lengths = np.log(sightings.lengths_m).repeat(sightings.counts).take(covered)

    def error_by_view(values: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return np.bincount(views, np.abs(values - 1), count) / spans

    typical = median(logs)
    return diagnosis.but(
        derived_bias=None if typical is None else float(np.expm1(typical)),
        derived_re_rescaled=mean_over_chords(np.abs(ratios / scale - 1), sightings.counts),
        by_length=_bins(log_lengths, covered_ratios, logs),
        frames=diagnosis.frames.but(
            derived_re=column(error_by_view(ratios)),
            derived_bias=column(np.expm1(_medians(logs, covered_views, count))),
            length_slope=column(_slopes(log_lengths, logs, covered_views, count)),
            derived_re_rescaled=column(error_by_view(ratios / view_scales.take(views))),
        ),
    )


def median(values: np.ndarray) -> float | None:
    """Of those that are finite."""
    ordered = np.sort(values[np.isfinite(values)])  # numpy sorts with vector instructions, faster than its median
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2 if ordered.size else None


def _logs(ratios: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(ratios).clip(-_FARTHEST_LOG, _FARTHEST_LOG)


def _medians(logs: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Each group's, or NaN. With the groups moved apart, one sort orders them all."""
    sizes, offsets = np.bincount(groups, minlength=count), 4 * _FARTHEST_LOG * np.arange(count)
    ordered, starts, filled = np.sort(logs + offsets.take(groups)), sizes.cumsum() - sizes, sizes > 0
    medians = np.full(count, np.nan)
    lower, upper = (ordered[(starts + middle // 2)[filled]] for middle in (sizes - 1, sizes))
    medians[filled] = (lower + upper) / 2 - offsets[filled]
    return medians


def _slopes(x: np.ndarray, y: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Each group's, by least squares. NaN where its x hardly varies."""
    sizes = np.bincount(groups, minlength=count)
    centred = x - (np.bincount(groups, x, count) / np.maximum(sizes, 1)).take(groups)
    squares = np.bincount(groups, centred**2, count)
    return np.bincount(groups, centred * y, count) / np.where(squares > _LEAST_LOG_SPREAD**2 * sizes, squares, np.nan)


def _bins(log_metres: np.ndarray, ratios: np.ndarray, logs: np.ndarray) -> tuple[Bin, ...]:
    if not ratios.size:
        return ()
    numbers = np.floor(log_metres * (_BINS_PER_OCTAVE / np.log(2))).astype(np.intp)
    first = int(numbers.min())
    numbers -= first
    counts, places, errors = (np.bincount(numbers, values) for values in (None, log_metres, np.abs(ratios - 1)))
    biases = np.expm1(_medians(logs, numbers, len(counts)))
    return tuple(
        Bin(
            from_m=round(2 ** ((first + index) / _BINS_PER_OCTAVE), 4),
            to_m=round(2 ** ((first + index + 1) / _BINS_PER_OCTAVE), 4),
            mean_m=np.exp(places[index] / counts[index]),
            count=counts[index],
            bias=biases[index],
            error=errors[index] / counts[index],
        )
        for index in np.flatnonzero(counts).tolist()
    )
