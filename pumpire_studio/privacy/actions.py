"""What the `mask` command and the library do to one scene."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.masks import Region
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.core.text.figures import counted_noun, listed
from pumpire_studio.privacy import edits
from pumpire_studio.privacy.boxes import area
from pumpire_studio.privacy.concerns import frames_to_screen, open_faces
from pumpire_studio.privacy.screening import screen
from pumpire_studio.scenes.scene import Scene


def mask_scene(
    scene: Path | str, frame: int, box: Sequence[float] | None, mask: int | None = None, progress: Progress = silent
) -> Annotation:
    """Mask what is in the box (x0, y0, x1, y1) of a recorded frame, through the whole take.

    With `mask`, a number from 1, correct that one instead. A box of None then says that its thing is not in view.
    """
    with Scene(scene) as opened:
        recording = opened.recording
        _check_frame(opened, frame)
        drawn = None if box is None else edits.checked_box(recording, box)
        if mask is not None:
            return opened.update(edits.correct_mask(recording, _numbered(opened, mask), frame, drawn, progress))
        if drawn is None:
            raise PumpireError("A new mask needs a box.")
        return opened.update(edits.draw_mask(recording, frame, drawn, progress))


def mask_faces(scene: Path | str, frame: int | None = None, progress: Progress = silent) -> Annotation:
    """Mask each face that is neither masked nor dismissed, through the whole take. `frame` takes only those in it."""
    return _answer_faces(scene, frame, False, progress)


def dismiss_faces(scene: Path | str, frame: int | None = None, progress: Progress = silent) -> Annotation:
    """Like `mask_faces`, but says that they may be shown."""
    return _answer_faces(scene, frame, True, progress)


def restore_faces(scene: Path | str) -> Annotation:
    """Take every dismissal back."""
    with Scene(scene) as opened:
        return opened.update(partial(edits.restore_faces, dismissals=opened.annotation.dismissed_faces))


def accept_mask(scene: Path | str, mask: int) -> Annotation:
    with Scene(scene) as opened:
        return opened.update(partial(edits.accept_mask, mask=_numbered(opened, mask)))


def remove_mask(scene: Path | str, mask: int) -> Annotation:
    with Scene(scene) as opened:
        return opened.update(partial(edits.remove_mask, mask=_numbered(opened, mask)))


def describe_masks(scene: Scene, progress: Progress = silent) -> Iterator[str]:
    """A line for each mask, and for each face that still needs an answer."""
    annotation, frames = scene.annotation, frames_to_screen(scene.annotation)
    for number, mask in enumerate(annotation.masks, 1):
        covering = [frame for frame in frames if mask.box(frame)]
        unsure = [frame for frame in frames if frame in mask.unsure]
        title = f"Mask {number}{' (a face)' * (mask.kind == 'face')}"
        doubt = f", unsure in {', '.join(map(str, unsure))}" if unsure else ""
        yield f"{title}: from {listed(list(mask.anchors))}, in {len(covering)} of {len(frames)} chosen frames{doubt}."
    if annotation.dismissed_faces:
        yield f"Dismissed: {counted_noun(len(annotation.dismissed_faces), 'finding')}."
    screening = screen(scene.recording, frames, progress)
    faces = open_faces(annotation, screening, frames)
    yield from (f"Face in frame {frame} at {','.join(map(str, face))}." for frame, face in faces)
    if not faces and not screening.why_not:
        yield "No face was found that is neither masked nor dismissed."


def _answer_faces(scene: Path | str, frame: int | None, dismiss: bool, progress: Progress) -> Annotation:
    with Scene(scene) as opened:
        recording, chosen = opened.recording, frames_to_screen(opened.annotation)
        frames = chosen if frame is None else [_check_frame(opened, frame)]
        screening = screen(recording, sorted({*chosen, *frames}), progress)
        if screening.why_not:
            raise PumpireError(screening.why_not)
        answer = edits.dismiss_face if dismiss else edits.mask_face
        # The largest view of a face is the best to know it by.
        for found in sorted(open_faces(opened.annotation, screening, frames), key=lambda found: -area(found[1])):
            if found in open_faces(opened.annotation, screening, found[:1]):
                opened.update(answer(recording, *found, progress))
        return opened.annotation


def _check_frame(scene: Scene, frame: int) -> int:
    if frame not in scene.recording:
        numbers = scene.recording.numbers
        raise PumpireError(f"{scene.name} has no frame {frame}; its frames run from {numbers[0]} to {numbers[-1]}.")
    return frame


def _numbered(scene: Scene, number: int) -> Region:
    masks = scene.annotation.masks
    if not 0 < number <= len(masks):
        raise PumpireError(f"{scene.name} has {counted_noun(len(masks), 'mask')}, and no mask {number}.")
    return masks[number - 1]
