"""What the `track` command and its library function do."""

from collections.abc import Mapping
from pathlib import Path

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.camera import Point
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import TRACKERS, TrackerName
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.review.edits.frame_edits import then_choose
from pumpire_studio.review.edits.label_edits import set_label
from pumpire_studio.review.propagation import Propagation, click
from pumpire_studio.scenes.scene import Scene


def track_scene(
    scene: Path | str,
    frame: int | None = None,
    points: Mapping[str, Point] | None = None,
    tracker: TrackerName = "builtin",
    snap: bool = True,
    progress: Progress = silent,
) -> Annotation:
    """Add `points` as anchors in `frame`, then label every frame from all of the scene's anchors.

    With no anchor at all, find the printed sheet's stickers: red for the first and blue for the second.
    """
    if tracker not in TRACKERS:
        raise PumpireError(f"There is no tracker {tracker!r}; choose from {', '.join(TRACKERS)}.")
    if points and frame is None:
        raise PumpireError("Say which frame the points are in, with --frame.")
    with Scene(scene) as opened:
        recording = opened.recording
        clicks = [click(recording, frame or 0, name, point, snap) for name, point in (points or {}).items()]

        def add_anchors(annotation: Annotation) -> Annotation:
            for name in points or {}:  # all go first, so that two stickers can trade places
                if (label := annotation.label(frame or 0, name)) and label.by_person:
                    annotation = set_label(annotation, frame or 0, name, label.but(position=None))
            for edit in clicks:
                annotation = edit(annotation)
            return annotation

        # One save at the end: a tracker that cannot run, or is stopped, leaves the scene as it was.
        merge = Propagation(recording).track(add_anchors(opened.annotation), tracker, progress)
        return opened.update(then_choose(lambda stored: merge(add_anchors(stored)), recording.numbers))
