"""What a scene's masks cover."""

from collections.abc import Iterable

import numpy as np

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.masks import Box, Region
from pumpire_studio.privacy.boxes import Size, area, clipped, covered_share, grown, inside

MASK_GREY = 128
_HEAD_MARGIN = 0.35  # a detector's box leaves out the hair and the ears
_FEATURES_MARGIN, _FEATURES_COVERED = -0.1, 0.95
_LARGEST_BOX = 10  # in areas of the face


def masks_in(annotation: Annotation, frame: int) -> list[Box]:
    return [box for mask in annotation.masks if (box := mask.box(frame))]


def blanked(image: np.ndarray, boxes: Iterable[Box]) -> np.ndarray:
    """In place: colour becomes one grey and depth no reading, so that nothing of either can be recovered."""
    for x0, y0, x1, y1 in boxes:
        image[y0:y1, x0:x1] = MASK_GREY if image.ndim == 3 else 0
    return image


def covered_stickers(annotation: Annotation, frame: int) -> list[str]:
    """Those that a mask touches."""
    boxes = masks_in(annotation, frame)
    return [
        name
        for name in annotation.stickers
        if boxes
        and (position := annotation.position(frame, name))
        and inside(np.array([position]), boxes, annotation.apparent_radius(frame, name))[0]
    ]


def head_of(face: Box, size: Size) -> Box:
    return clipped(grown(face, _HEAD_MARGIN), size) or face


def is_masked(annotation: Annotation, frame: int, face: Box) -> bool:
    return _covers(masks_in(annotation, frame), face)


def answers_for(box: Box, face: Box) -> bool:
    """Whether the box is that face's own, and not a larger thing's that it is passing."""
    return area(box) <= _LARGEST_BOX * area(face) and _covers([box], face)


def dismissal_of(annotation: Annotation, frame: int, face: Box) -> Region | None:
    for region in annotation.dismissed_faces:
        if (box := region.box(frame)) and answers_for(box, face):
            return region
    return None


def is_answered(annotation: Annotation, frame: int, face: Box) -> bool:
    return is_masked(annotation, frame, face) or dismissal_of(annotation, frame, face) is not None


def _covers(boxes: list[Box], face: Box) -> bool:
    features = clipped(grown(face, _FEATURES_MARGIN), face[2:]) or face
    return covered_share(features, boxes) >= _FEATURES_COVERED
