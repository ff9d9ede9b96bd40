"""Changes to a scene's masks. The slow part, following, is done first; what it returns is a quick edit."""

import math
from collections.abc import Sequence
from functools import partial
from operator import ne

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.masks import Box, Region
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.privacy.boxes import clipped, overlap
from pumpire_studio.privacy.concerns import LEAKS
from pumpire_studio.privacy.following import Detections, follow
from pumpire_studio.privacy.masking import answers_for, head_of
from pumpire_studio.privacy.screening import screen
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.scenes.scene import Edit

SMALLEST_BOX_PX = 4


def checked_box(recording: Recording, corners: Sequence[float]) -> Box:
    """From any two opposite corners, which may lie outside the image."""
    if len(corners) != 4 or not all(map(math.isfinite, corners)):
        raise PumpireError("A box is four numbers of pixels: X0,Y0,X1,Y1.")
    (x0, x1), (y0, y1), (width, height) = sorted(corners[::2]), sorted(corners[1::2]), recording.info.size
    box = clipped((x0, y0, x1, y1), (width, height))
    if not box or min(box[2] - box[0], box[3] - box[1]) < SMALLEST_BOX_PX:
        raise PumpireError(f"A box needs at least {SMALLEST_BOX_PX} pixels each way inside the {width}×{height} image.")
    return box


def draw_mask(recording: Recording, frame: int, box: Box, progress: Progress = silent) -> Edit:
    return partial(_add, field="masks", region=follow(recording, Region(anchors={frame: box}), frame, None, progress))


def mask_face(recording: Recording, frame: int, face: Box, progress: Progress = silent) -> Edit:
    return partial(_add, field="masks", region=_follow_face(recording, frame, face, _heads(recording), progress))


def dismiss_face(recording: Recording, frame: int, face: Box, progress: Progress = silent) -> Edit:
    """Only where it is recognised, and never by another finding, which may be somebody else."""
    region = _follow_face(recording, frame, face, None, progress)
    sure = {number: box for number, box in region.followed.items() if number not in region.unsure}
    return partial(_add, field="dismissed_faces", region=region.but(followed=sure, unsure=()))


def correct_mask(recording: Recording, mask: Region, frame: int, box: Box | None, progress: Progress = silent) -> Edit:
    """Put the mask's box right in one frame, or say with None that what it covers is not in view there."""
    anchors = dict(sorted((mask.anchors | {frame: box}).items()))
    if not any(anchors.values()):
        raise PumpireError("That is the mask's only drawn box; draw it in another frame first, or remove the mask.")
    heads = _heads(recording) if mask.kind == "face" else None
    return partial(_replace, old=mask, new=follow(recording, mask.but(anchors=anchors), frame, heads, progress))


def accept_mask(annotation: Annotation, mask: Region) -> Annotation:
    """A person has looked at the frames where it is unsure."""
    return _replace(annotation, mask, mask.but(unsure=()))


def remove_mask(annotation: Annotation, mask: Region) -> Annotation:
    return _replace(annotation, mask, None)


def restore_faces(annotation: Annotation, dismissals: Sequence[Region]) -> Annotation:
    kept = tuple(region for region in annotation.dismissed_faces if region not in dismissals)
    return _changed(annotation, dismissed_faces=kept)


def _follow_face(
    recording: Recording, frame: int, face: Box, detections: Detections | None, progress: Progress
) -> Region:
    """A face is first met at the image's edge, where too little shows to know it by. A whole view serves better."""

    def followed_from(anchor: int, head: Box) -> Region:
        return follow(recording, Region(kind="face", anchors={anchor: head}), anchor, detections, progress)

    head = head_of(face, recording.info.size)
    if (whole := _whole_view(recording, frame, head)) and whole != (frame, head):
        region = followed_from(*whole)
        if frame not in region.unsure and (box := region.box(frame)) and answers_for(box, face):
            return region
    return followed_from(frame, head)


def _whole_view(recording: Recording, frame: int, head: Box) -> tuple[int, Box] | None:
    """The first finding that is clear of the image's edges, in a chain of overlapping ones from `head`."""
    heads, edges = _heads(recording), (0, 0, *recording.info.size)
    for onward in (sorted(n for n in heads if n > frame), sorted((n for n in heads if n < frame), reverse=True)):
        number, box = frame, head
        for following in onward:
            touching = [other for other in heads[following] if overlap(other, box)]
            if all(map(ne, box, edges, strict=True)) or not touching:
                break
            number, box = following, max(touching, key=partial(overlap, box))
        if all(map(ne, box, edges, strict=True)):
            return number, box
    return None


def _heads(recording: Recording) -> Detections:
    size = recording.info.size
    return {frame: [head_of(face, size) for face in faces] for frame, faces in screen(recording, ()).faces.items()}


def _add(annotation: Annotation, field: str, region: Region) -> Annotation:
    regions = getattr(annotation, field)
    return annotation if region in regions else _changed(annotation, **{field: (*regions, region)})


def _replace(annotation: Annotation, old: Region, new: Region | None) -> Annotation:
    if old not in annotation.masks:
        raise PumpireError("That mask has changed meanwhile; look at it again.")
    masks = (new if mask == old else mask for mask in annotation.masks)
    return _changed(annotation, masks=tuple(filter(None, masks)))


def _changed(annotation: Annotation, **changes: tuple[Region, ...]) -> Annotation:
    """An override answered for the masks as they were. Without it, the next export judges them afresh."""
    if approval := annotation.approval:
        standing = tuple(code for code in approval.overridden if code not in LEAKS)
        annotation = annotation.but(approval=approval.but(overridden=standing))
    return annotation.but(**changes)
