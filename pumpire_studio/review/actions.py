"""What the commands and the library do to scenes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.lengths import parse_readings
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.review.approval import approve, withdraw
from pumpire_studio.review.checks.assessment import assess
from pumpire_studio.review.edits import frame_edits, scene_edits
from pumpire_studio.review.showing import describe
from pumpire_studio.scenes.housekeeping import check_droppable, drop_unchosen_frames
from pumpire_studio.scenes.scene import Scene

Texts = str | Sequence[str]
Folders = Path | str | Iterable[Path | str]


@dataclass(frozen=True)
class Exclusion:
    annotation: Annotation
    frames: list[int]
    """Those that were newly excluded, or restored."""
    replacements: list[int]
    """The frames that are newly chosen, and that nobody has looked at yet."""


@dataclass
class Batch:
    """What became of several scenes. One that fails does not stop the others."""

    done: list[Path] = field(default_factory=list)
    failed: dict[Path, str] = field(default_factory=dict)
    freed_bytes: int = 0


def set_scene(
    scene: Path | str,
    lengths: Texts = (),
    pair: Sequence[str] | None = None,
    environment: str | None = None,
    surfaces: Texts | None = None,
    new_stickers: Texts = (),
    removed_stickers: Texts = (),
    notes: str | None = None,
    look_again: bool | None = None,
) -> Annotation:
    """Replace a pair's tape readings (such as "73.5 cm"), or the scene's tags or notes. What is not given stays."""
    readings = parse_readings(";".join(_each(lengths)))
    if _each(lengths) and not readings:
        raise PumpireError("The length is empty; write it like 73.5 cm.")
    if pair and not readings:
        raise PumpireError("A pair needs its tape length; give --length with --pair.")

    def edit(annotation: Annotation) -> Annotation:
        for name in _each(new_stickers):
            annotation = scene_edits.add_sticker(annotation, name)
        if readings:
            if not pair and len(annotation.pairs) > 1:
                names = ", ".join(each.name for each in annotation.pairs)
                raise PumpireError(f"This scene has the pairs {names}; say which one with --pair.")
            annotation = scene_edits.set_readings(annotation, pair or annotation.pairs[0].stickers, readings)
        for name in _each(removed_stickers):
            annotation = scene_edits.remove_sticker(annotation, name)
        if environment is not None:
            annotation = scene_edits.set_environment(annotation, environment)
        if surfaces is not None:
            annotation = scene_edits.set_surfaces(annotation, _each(surfaces))
        if notes is not None:
            annotation = scene_edits.set_notes(annotation, notes)
        return annotation if look_again is None else scene_edits.set_look_again(annotation, look_again)

    with Scene(scene) as opened:
        return opened.update(frame_edits.then_choose(edit, opened.recording.numbers))


def exclude_frames(scene: Path | str, frames: int | str | Iterable[int | str], restore: bool = False) -> Exclusion:
    """Rule out recorded frames, such as "100-130 7". A single chosen frame takes the stretch that it stands for."""
    spans = frame_edits.parse_frames(str(frames) if isinstance(frames, int | str) else " ".join(map(str, frames)))
    with Scene(scene) as opened:
        before, numbers = opened.annotation, opened.recording.numbers
        end = max(numbers[-1], *before.excluded, 0)
        if beyond := [frame for span in spans for frame in span if frame and frame > end]:
            raise PumpireError(f"There is no frame {beyond[0]}; the last of {opened.name} is {end}.")

        def edit(annotation: Annotation) -> Annotation:
            for first, last in spans:
                if last is None:
                    annotation = (frame_edits.include if restore else frame_edits.exclude)(annotation, first)
                else:
                    change = frame_edits.include_range if restore else frame_edits.exclude_range
                    annotation = change(annotation, first, last)
            return annotation

        after = opened.update(frame_edits.then_choose(edit, numbers))
    return Exclusion(after, sorted(set(before.excluded) ^ set(after.excluded)), frame_edits.replacements(before, after))


def show_scene(scene: Path | str, progress: Progress = silent) -> dict[str, Any]:
    """What `show --json` prints."""
    with Scene(scene) as opened:
        return describe(opened, assess(opened.recording, opened.annotation, progress))


def approve_scene(scene: Path | str, override: str | None = None, progress: Progress = silent) -> Annotation:
    """Approve the scene for release. `override` is the recorded reason for going ahead despite warnings."""
    with Scene(scene) as opened:
        assessment = assess(opened.recording, opened.annotation, progress)
        return opened.update(partial(approve, assessment=assessment, reason=override))


def withdraw_approval(scene: Path | str) -> Annotation:
    with Scene(scene) as opened:
        return opened.update(withdraw)


def tag_scenes(scenes: Folders, add: Texts = (), remove: Texts = (), progress: Progress = silent) -> Batch:
    """Add and remove environments and surfaces. Each scene's other tags stay."""
    edit = partial(scene_edits.change_tags, add=_each(add), remove=_each(remove))
    edit(Annotation.blank(""))  # a misspelt tag is the caller's mistake, and no scene's

    def tag(folder: Path) -> int:
        with Scene(folder) as scene:
            scene.update(edit)
        return 0

    return _for_each(scenes, tag, "Tagging", progress)


def free_disk(scenes: Folders, progress: Progress = silent) -> Batch:
    """Delete each approved scene's unchosen frames for good."""

    def free(folder: Path) -> int:
        with Scene(folder) as scene:
            check_droppable(scene)
            if len(scene.recording.numbers) > len(scene.annotation.chosen):
                assess(scene.recording, scene.annotation, progress)  # stores what needs every frame, while it can
        return drop_unchosen_frames(folder, progress)

    return _for_each(scenes, free, "Freeing disk", progress)


def _for_each(scenes: Folders, work: Callable[[Path], int], stage: str, progress: Progress) -> Batch:
    """`work` returns the bytes that it freed."""
    folders = [Path(scenes)] if isinstance(scenes, Path | str) else [Path(scene) for scene in scenes]
    batch = Batch()
    for folder in counted(folders, stage, progress):
        try:
            batch.freed_bytes += work(folder)
            batch.done.append(folder)
        except (PumpireError, OSError) as error:
            batch.failed[folder] = explain(error)
    return batch


def _each(texts: Texts) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts
