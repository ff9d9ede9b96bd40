"""What the scene's geometry says against its labels and its depth."""

from collections import Counter
from collections.abc import Iterator

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.text.figures import listed
from pumpire_studio.geometry.sensor_fit import SensorFit
from pumpire_studio.geometry.stickers import Move
from pumpire_studio.geometry.survey import Survey
from pumpire_studio.review.checks.check import Check

LEAST_RANGE_RATIO, LEAST_VIEW_ANGLE_DEG = 1.2, 10.0
FEWEST_FROZEN = 3


def geometry_checks(geometry: Survey, annotation: Annotation) -> Iterator[Check]:
    if not geometry.sensor:
        return
    if swapped := geometry.swapped:
        yield Check("swapped-stickers", "warning", f"Two stickers seem swapped in {listed(swapped)}.", swapped)
    for name, sticker in geometry.stickers.items():
        if sticker.move:
            yield _moved(name, sticker.move, geometry, annotation)
        if sticker.is_restless:
            yield Check("sticker-moved", "warning", f"{name} does not stay put in the scene; record it again.")
        if frames := [frame for frame in sticker.strays if frame not in swapped]:
            message = f"{name} disagrees with the camera's motion in {listed(frames)}."
            yield Check("motion-mismatch", "warning", message, frames, labels=[(frame, name) for frame in frames])
    yield from _depth_checks(geometry.sensor, annotation)
    if unplaced := geometry.unplaced:
        frames = [] if len(unplaced) == len(annotation.chosen) else unplaced
        message = (
            f"The images give no geometry in {listed(frames)}, so the labels there are not checked against it."
            if frames
            else "The images give no geometry, so nothing has checked that the stickers stay put or that depth is on "
            "time, and its alignment only roughly."
        )
        yield Check("geometry-unchecked", "note", message, frames)
    ratio, angle = geometry.range_ratio, geometry.view_angle_deg
    if ratio is not None and angle is not None and ratio < LEAST_RANGE_RATIO and angle < LEAST_VIEW_ANGLE_DEG:
        message = "The view barely changes. When recording, move nearer and farther, and around the stickers."
        yield Check("low-variety", "note", message)  # a weaker test of models, but its labels are no less true


def _moved(name: str, move: Move, geometry: Survey, annotation: Annotation) -> Check:
    first, last = annotation.trim or (0, max(annotation.labels))
    trim = (first, move.last_before) if move.keeps_before else (move.first_after, last)
    scale = geometry.metres_per_unit
    distance = f" about {1000 * scale * move.distance:.0f} mm" if scale else ""
    message = (
        f"{name} moved{distance} between frames {move.last_before} and {move.first_after}. Trim to frames {trim[0]} to "
        f"{trim[1]}, and give the tape length that was true {'before' if move.keeps_before else 'after'} it moved."
    )
    return Check("sticker-moved", "warning", message, [move.last_before, move.first_after], trim)


def _depth_checks(sensor: SensorFit, annotation: Annotation) -> Iterator[Check]:
    if sensor.zoom != 1:
        message = (
            f"Depth is not aligned with colour: things are about {float(sensor.zoom):.2f} times as large in it. "
            "Import the recording again with aligned depth, or with both cameras' calibration."
        )
        yield Check("depth-mismatch", "warning", message)
    if lag := int(sensor.lag):
        message = (
            f"Depth comes {abs(lag)} frame{'s' * (abs(lag) > 1)} {'late' if lag > 0 else 'early'} against colour. "
            "Pair the images by their times, and import them again."
        )
        yield Check("depth-mismatch", "warning", message)
    firsts = {frame: int(sensor.repeats[sensor.places[frame]]) for frame in annotation.chosen}
    runs = Counter(sensor.repeats.tolist())
    if frozen := [frame for frame, first in firsts.items() if frame != first and runs[first] >= FEWEST_FROZEN]:
        message = f"Depth is frozen in {listed(frozen)}, from frame {firsts[frozen[0]]} on. Exclude or trim them."
        yield Check("depth-mismatch", "warning", message, frozen)
