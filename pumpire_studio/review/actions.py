"""What the commands and the library do to one scene."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.lengths import parse_length
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.review.approval import approve, withdraw
from pumpire_studio.review.checks.assessment import assess
from pumpire_studio.review.edits import scene_edits
from pumpire_studio.review.showing import describe
from pumpire_studio.scenes.scene import Scene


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
