"""What the commands and the library do to one scene."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pumpire_studio.core.annotation import TRACKERS, Annotation, TrackerName
from pumpire_studio.core.camera import Point
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.lengths import parse_length
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.review import scene_edits
from pumpire_studio.review.approval import approve, withdraw
from pumpire_studio.review.checks import assess
from pumpire_studio.review.description import describe
from pumpire_studio.review.frame_edits import then_choose
from pumpire_studio.review.label_edits import set_label
from pumpire_studio.review.propagation import Propagation, click
from pumpire_studio.scenes.scene import Scene


def track_scene(
    folder: Path | str,
    frame: int | None = None,
    points: Mapping[str, Point] | None = None,
    tracker: TrackerName = "builtin",
    snap: bool = True,
    progress: Progress = silent,
) -> Annotation:
    """Add `points` as anchors in `frame`, then label every frame from all of the scene's anchors."""
    if tracker not in TRACKERS:
        raise PumpireError(f"There is no tracker {tracker!r}; choose from {', '.join(TRACKERS)}.")
    if points and frame is None:
        raise PumpireError("Say which frame the points are in, with --frame.")
    with Scene(folder) as scene:
        recording = scene.recording
        clicks = [click(recording, frame or 0, name, point, snap) for name, point in (points or {}).items()]

        def add_anchors(annotation: Annotation) -> Annotation:
            for name in points or {}:  # all go first, so that two stickers can trade places
                annotation = set_label(annotation, frame or 0, name, None)
            for edit in clicks:
                annotation = edit(annotation)
            return annotation

        # One save at the end: a tracker that cannot run, or is stopped, leaves the scene as it was.
        merge = Propagation(recording).track(add_anchors(scene.annotation), tracker, progress)
        return scene.update(then_choose(lambda stored: merge(add_anchors(stored)), recording.numbers))


def set_scene(
    folder: Path | str,
    lengths: str | Sequence[str] = (),
    pair: Sequence[str] | None = None,
    environment: str | None = None,
    surfaces: Sequence[str] | None = None,
    new_stickers: Sequence[str] = (),
) -> Annotation:
    """Replace a pair's tape readings (such as "73.5 cm") or the scene's tags. What is not given stays."""
    readings = [parse_length(text) for text in ([lengths] if isinstance(lengths, str) else lengths)]

    def edit(annotation: Annotation) -> Annotation:
        for name in new_stickers:
            annotation = scene_edits.add_sticker(annotation, name)
        if readings:
            if not pair and len(annotation.pairs) > 1:
                names = ", ".join(each.name for each in annotation.pairs)
                raise PumpireError(f"This scene has the pairs {names}; say which one with --pair.")
            annotation = scene_edits.set_readings(annotation, pair or annotation.pairs[0].stickers, readings)
        if environment is not None:
            annotation = scene_edits.set_environment(annotation, environment)
        return annotation if surfaces is None else scene_edits.set_surfaces(annotation, surfaces)

    with Scene(folder) as scene:
        return scene.update(edit)


def show_scene(folder: Path | str, progress: Progress = silent) -> dict[str, Any]:
    """What `show --json` prints."""
    with Scene(folder) as scene:
        return describe(scene, assess(scene.recording, scene.annotation, progress))


def approve_scene(folder: Path | str, override: str | None = None, progress: Progress = silent) -> Annotation:
    """Approve the scene for release. `override` is the recorded reason for going ahead despite warnings."""
    with Scene(folder) as scene:
        assessment = assess(scene.recording, scene.annotation, progress)
        return scene.update(partial(approve, assessment=assessment, reason=override))


def withdraw_approval(folder: Path | str) -> Annotation:
    with Scene(folder) as scene:
        return scene.update(withdraw)
