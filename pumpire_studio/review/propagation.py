"""From a person's clicks to labels in every frame."""

import math
from contextlib import suppress
from functools import partial
from threading import Lock

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.camera import Point
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import TrackerName
from pumpire_studio.core.progress import Progress
from pumpire_studio.review.edits.label_edits import merge_tracked, place
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.scenes.scene import Edit
from pumpire_studio.tracking.errors import NeedsClick

__all__ = ["NeedsClick", "Propagation", "awaiting_click", "click", "outdated", "untracked"]


def click(recording: Recording, frame: int, sticker: str, point: Point, snapping: bool = True) -> Edit:
    """The edit that a click makes: on a disc it goes to the centre, and elsewhere it stays where it is."""
    from pumpire_studio.tracking.detection.snapping import snap

    if frame not in recording:
        held = f"{len(recording.numbers)} frames, from {recording.numbers[0]} to {recording.numbers[-1]}"
        raise PumpireError(f"There is no frame {frame}; the scene holds {held}.")
    if not recording.intrinsics.contains(point):
        size = f"{recording.intrinsics.width}×{recording.intrinsics.height}"
        raise PumpireError(f"{sticker} at {point[0]:g}, {point[1]:g} lies outside the {size} image.")
    centre = snap(recording, frame, point) if snapping else None
    position = centre or point

    def place_apart(annotation: Annotation) -> Annotation:
        for other, label in annotation.labels.get(frame, {}).items():
            if other != sticker and label.by_person and label.position and math.dist(label.position, position) < 1:
                raise PumpireError(f"{sticker} would land on the same spot as {other} in frame {frame}.")
        return place(annotation, frame, sticker, position, snapped=centre is not None)

    return place_apart


def outdated(annotation: Annotation) -> list[str]:
    """The stickers with tracked labels in the chosen frames that rest on anchors which have since changed."""

    def has_tracked_labels(sticker: str) -> bool:
        labels = (annotation.label(frame, sticker) for frame in annotation.chosen)
        return any(label and not label.by_person for label in labels)

    return list(filter(has_tracked_labels, annotation.stale))


def untracked(annotation: Annotation) -> list[str]:
    """The stickers that tracking has work to do for."""
    lacking = {name for name in annotation.stickers for frame in annotation.chosen if not annotation.label(frame, name)}
    lacking.update(outdated(annotation))
    return [name for name in annotation.stickers if name in lacking]


def awaiting_click(annotation: Annotation) -> list[str]:
    """Those of them that have no anchor to start from."""
    return [sticker for sticker in untracked(annotation) if not annotation.anchors(sticker)]


class Propagation:
    """Tracks one recording. Keep it between calls: tracking again reuses its work."""

    def __init__(self, recording: Recording) -> None:
        from pumpire_studio.tracking.scene_tracker import SceneTracker  # listing scenes need not wait for it

        self._tracker = SceneTracker(recording)
        self._one_at_a_time = Lock()

    def warm_up(self, annotation: Annotation, progress: Progress) -> None:
        """Do ahead of time what the next click would otherwise wait for."""
        with self._one_at_a_time:
            self._tracker.prepare(progress)
            with suppress(NeedsClick):
                self._tracker.track(annotation, "builtin", progress)

    def track(self, annotation: Annotation, tracker: TrackerName, progress: Progress) -> Edit:
        """The edit that takes in the tracker's labels. With no anchor it finds the stickers, or raises `NeedsClick`."""
        with self._one_at_a_time:
            return partial(merge_tracked, tracked=self._tracker.track(annotation, tracker, progress), source=annotation)
