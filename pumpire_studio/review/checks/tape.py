"""Whether the tape's length can be true. The images are asked first, and the sensor where they have no answer."""

import math
from collections.abc import Iterator

import numpy as np

from pumpire_studio.core.annotation import Annotation, Pair
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.labels import SHEET_DIAMETERS_MM
from pumpire_studio.core.lengths import format_length
from pumpire_studio.review.checks.check import Check
from pumpire_studio.review.sensor import SensorSummary

TAPE_MISMATCH = 0.05
READINGS_MAY_DIFFER_M, READINGS_MAY_DIFFER = 0.003, 0.01
DIAMETER_MAY_DIFFER = 0.2
_HARD_TO_SENSE = {"transparent", "reflective", "slender"}
_INCH_FACTORS = (2.54, 25.4, 3.28, 12, 30.48, 39.37)
_DEPTH_FACTORS = (4, 5, 8, 10, 100, 1000)  # against millimetres: the L515, TUM, SUN RGB-D, the D405, and decimal slips


def reading_checks(pair: Pair) -> Iterator[Check]:
    if (length := pair.length_m) is None:
        yield Check("no-length", "blocker", f"{pair.name} has no tape length.")
        return
    spread = max(pair.readings_m) - min(pair.readings_m)
    if spread > max(READINGS_MAY_DIFFER_M, READINGS_MAY_DIFFER * length):
        message = f"The tape readings of {pair.name} differ by {format_length(spread, 'mm')}; measure again."
        yield Check("readings-disagree", "warning", message)


def length_checks(
    annotation: Annotation, camera: Intrinsics, sensor: SensorSummary, triangulated_m: list[float | None]
) -> Iterator[Check]:
    for pair, by_images, by_sensor in zip(annotation.pairs, triangulated_m, sensor.steady_lengths_m, strict=True):
        if (length := pair.length_m) is None:
            continue
        if by_images:
            yield from _mismatch(pair, length, by_images, "the images give")
        elif not by_sensor:
            yield _unchecked(pair, length, "the sensor has no steady length for it")
        elif _differs(length, by_sensor) and _sensor_may_miss(annotation, camera, sensor, pair, length / by_sensor):
            yield _unchecked(pair, length, f"the sensor, which gives {_about(by_sensor)}, may miss the stickers")
        else:
            yield from _mismatch(pair, length, by_sensor, "the sensor gives")


def _differs(length: float, other: float) -> bool:
    return abs(length / other - 1) > TAPE_MISMATCH


def _about(metres: float) -> str:
    return f"about {format_length(float(f'{metres:.3g}'))}"


def _unchecked(pair: Pair, length: float, sensor: str) -> Check:
    message = (
        f"Nothing confirms the tape's {format_length(length)} for {pair.name}: the images give no length, and "
        f"{sensor}. Check the number and its unit yourself."
    )
    return Check("tape-unchecked", "warning", message)


def _mismatch(pair: Pair, length: float, other: float, source: str) -> Iterator[Check]:
    """The images' length is at the sensor's scale, so a wrong depth unit shows here just as a wrong tape unit does."""
    if not _differs(length, other):
        return
    ratio = max(length / other, other / length)
    factor = min((*_INCH_FACTORS, *_DEPTH_FACTORS), key=lambda factor: abs(math.log(ratio / factor)))
    finding = f"The tape gives {format_length(length)} for {pair.name}, but {source} {_about(other)}."
    if _differs(ratio, factor):
        yield Check("tape-mismatch", "warning", f"{finding} Check the number and its unit.")
        return
    suspects = f"That is a factor of {factor:g}: either the tape's unit or the recording's depth unit is wrong."
    yield Check("tape-mismatch", "warning", f"{finding} {suspects}")
    if factor in _DEPTH_FACTORS:
        message = (
            f"If the tape of {pair.name} is right, the depth unit is {factor:g} times too "
            f"{'small' if length > other else 'large'}; import the recording again with the true --depth-scale."
        )
        yield Check("depth-mismatch", "warning", message)


def _sensor_may_miss(
    annotation: Annotation, camera: Intrinsics, sensor: SensorSummary, pair: Pair, tape_over_sensor: float
) -> bool:
    """Behind glass or a thin post, it can read the background, and steadily so if the camera barely moves.

    A tag tells of that. So do stickers that have their printed size at the tape's scale, and not at the sensor's.
    Seeing too far does not shorten a chord by much, and one that is a hundred times off is a matter of units.
    """
    if not 1 / 8 < tape_over_sensor < 2:
        return False
    diameters = [
        2 * label.radius_px * depth / camera.fx
        for name in pair.stickers
        for frame, depth in zip(sensor.frames, sensor.depths_m[name].tolist(), strict=True)
        if depth and (label := annotation.label(frame, name)) and label.radius_px
    ]
    oversizes = [1000 * float(np.median(diameters)) / printed for printed in SHEET_DIAMETERS_MM] if diameters else []
    sizes_fit_tape = any(abs(over * tape_over_sensor - 1) < DIAMETER_MAY_DIFFER < over - 1 for over in oversizes)
    return sizes_fit_tape or not _HARD_TO_SENSE.isdisjoint(annotation.surfaces)
