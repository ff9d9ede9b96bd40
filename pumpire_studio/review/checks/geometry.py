"""What the scene's geometry says against its labels and its depth."""

from collections.abc import Iterator

from pumpire_studio.geometry.survey import Survey
from pumpire_studio.review.checks.check import Check, listed

LEAST_RANGE_RATIO, LEAST_VIEW_ANGLE_DEG = 1.2, 10.0


def geometry_checks(geometry: Survey) -> Iterator[Check]:
    if swapped := geometry.swapped:
        yield Check("swapped-stickers", "warning", f"Two stickers seem swapped in {listed(swapped)}.", swapped)
    for sticker in sorted({sticker for _, sticker in geometry.strays}):
        if frames := [frame for frame, name in geometry.strays if name == sticker and frame not in swapped]:
            message = f"{sticker} disagrees with the camera's motion in {listed(frames)}."
            yield Check("motion-mismatch", "warning", message, frames)
    ratio, angle = geometry.range_ratio, geometry.view_angle_deg
    if ratio is not None and angle is not None and ratio < LEAST_RANGE_RATIO and angle < LEAST_VIEW_ANGLE_DEG:
        message = "The view barely changes. When recording, move nearer and farther, and around the stickers."
        yield Check("low-variety", "note", message)  # a weaker test of models, but its labels are no less true
