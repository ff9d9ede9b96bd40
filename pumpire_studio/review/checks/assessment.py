"""What may be wrong with a scene. The window, `show`, `approve` and `export` all ask here. No check changes a value."""

from collections.abc import Iterator
from dataclasses import dataclass

from pumpire_studio.core.annotation import Annotation, Pair
from pumpire_studio.core.lengths import format_length
from pumpire_studio.core.metrics import HARD_ABOVE_RSD
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.geometry.survey import survey
from pumpire_studio.review.checks.check import Check, listed
from pumpire_studio.review.checks.geometry import geometry_checks
from pumpire_studio.review.propagation import outdated
from pumpire_studio.review.sensor import SensorSummary, summarise_sensor
from pumpire_studio.scenes.choice import FEWEST_FRAMES
from pumpire_studio.scenes.recording import Recording

TAPE_MISMATCH = 0.05
READINGS_MAY_DIFFER_M, READINGS_MAY_DIFFER = 0.003, 0.01
FRAGILE_RSD_MARGIN = 0.01


@dataclass(frozen=True)
class Variety:
    """How much the view changes over the chosen frames. None where the camera's motion is unknown."""

    range_ratio: float | None
    view_angle_deg: float | None
    image_travel: float | None
    """How far the stickers move about the image, as a share of its width or height."""


@dataclass(frozen=True)
class Assessment:
    annotation: Annotation
    sensor: SensorSummary
    triangulated_m: list[float | None]
    """One for each pair."""
    variety: Variety
    checks: list[Check]


def assess(recording: Recording, annotation: Annotation, progress: Progress = silent) -> Assessment:
    sensor, geometry = summarise_sensor(recording, annotation), survey(recording, annotation, progress)
    triangulated = [geometry.triangulated_m(pair) for pair in annotation.pairs]
    variety = Variety(geometry.range_ratio, geometry.view_angle_deg, _image_travel(recording, annotation))
    checks = [*_label_checks(annotation), *geometry_checks(geometry), *_split_checks(sensor)]
    for pair, triangulated_m in zip(annotation.pairs, triangulated, strict=True):
        checks += _tape_checks(pair, triangulated_m)
    checks.sort(key=lambda check: ("blocker", "warning", "note").index(check.level))
    return Assessment(annotation, sensor, triangulated, variety, checks)


def run_checks(recording: Recording, annotation: Annotation, progress: Progress = silent) -> list[Check]:
    return assess(recording, annotation, progress).checks


def _label_checks(annotation: Annotation) -> Iterator[Check]:
    states = {frame: annotation.states(frame) for frame in annotation.chosen}
    hidden = [frame for frame in states if "hidden" in states[frame]]
    if missing := [frame for frame in states if "missing" in states[frame]]:
        yield Check("missing-labels", "blocker", f"Labels are missing in {listed(missing)}.", missing)
    if doubtful := [frame for frame in states if "doubtful" in states[frame]]:
        yield Check("doubtful-labels", "warning", f"Labels are in doubt in {listed(doubtful)}.", doubtful)
    if stale := outdated(annotation):
        message = f"The labels of {' and '.join(stale)} were tracked before the last correction; track again."
        yield Check("stale-labels", "warning", message)
    if hidden:
        message = f"A sticker is hidden in {listed(hidden)}, which a release leaves out."
        yield Check("hidden-frames", "note", message, hidden)
    if (count := len(states) - len(hidden)) < FEWEST_FRAMES:
        message = f"A release needs {FEWEST_FRAMES} frames that show every sticker, and this scene has {count}."
        yield Check("too-few-frames", "blocker", message)


def _split_checks(sensor: SensorSummary) -> Iterator[Check]:
    if (rsd := sensor.rsd) is not None and abs(rsd - HARD_ABOVE_RSD) < FRAGILE_RSD_MARGIN:
        message = f"Sensor RSD {rsd:.3f} is so near {HARD_ABOVE_RSD} that a few frames could change the split."
        yield Check("fragile-split", "warning", message)


def _tape_checks(pair: Pair, triangulated_m: float | None) -> Iterator[Check]:
    if (length := pair.length_m) is None:
        yield Check("no-length", "blocker", f"{pair.name} has no tape length.")
        return
    spread = max(pair.readings_m) - min(pair.readings_m)
    if spread > max(READINGS_MAY_DIFFER_M, READINGS_MAY_DIFFER * length):
        message = f"The tape readings of {pair.name} differ by {format_length(spread, 'mm')}; measure again."
        yield Check("readings-disagree", "warning", message)
    if triangulated_m and abs(length / triangulated_m - 1) > TAPE_MISMATCH:
        message = (
            f"The tape gives {format_length(length)} for {pair.name}, but the images give about "
            f"{format_length(round(triangulated_m, 3))}. Check the number and its unit."
        )
        yield Check("tape-mismatch", "warning", message)


def _image_travel(recording: Recording, annotation: Annotation) -> float | None:
    size = (recording.intrinsics.width, recording.intrinsics.height)
    travels = []
    for sticker in annotation.stickers:
        points = [point for frame in annotation.chosen if (point := annotation.position(frame, sticker))]
        if len(points) > 1:
            travels += [
                (max(axis) - min(axis)) / side for axis, side in zip(zip(*points, strict=True), size, strict=True)
            ]
    return max(travels, default=None)
