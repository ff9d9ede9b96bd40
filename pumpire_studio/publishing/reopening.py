"""A release, opened back as a workspace's scenes for correction."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast, get_args

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES, Annotation, Approval, AuditClick, Pair
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label, Origin
from pumpire_studio.core.limits import MAX_STICKERS
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.release.format import FrameRecord, SceneRecord
from pumpire_studio.release.reader import Release, ReleasedScene
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import check_new_scene, create_scene


def reopen_release(release: Path | str, workspace: Path | str, progress: Progress = silent) -> list[Path]:
    """Add each of the release's scenes to `workspace`, all or none, and return their folders.

    A scene stays approved if it is exactly as it was exported.
    """
    source = Release(release)
    folders = [Path(workspace) / name for name in source.manifest.scenes]
    for folder in folders:
        check_new_scene(folder)
    made: list[Path] = []
    try:
        for folder in folders:
            _reopen_scene(source.scene(folder.name), folder, progress)
            made.append(folder)
    except BaseException:
        for folder in made:
            shutil.rmtree(folder)
        raise
    return folders


def _reopen_scene(scene: ReleasedScene, folder: Path, progress: Progress) -> None:
    record, numbers = scene.record, _source_numbers(scene.record)
    if faults := scene.geometry_faults():
        raise PumpireError(faults[0])
    if len(_all_stickers(record)) > MAX_STICKERS:
        raise PumpireError(f"{scene.path} names more than the {MAX_STICKERS} stickers that a scene may have.")

    def frames() -> Iterator[Frame]:
        for index in counted(range(len(scene)), f"Opening {scene.name}", progress):
            yield Frame(scene.rgb(index), scene.depth(index), number=numbers[index])

    manifest = scene.release.manifest
    device = Device(name=f"Release {manifest.name}", simulated=manifest.simulated)
    info = RecordingInfo(intrinsics=record.intrinsics, depth_scale=record.depth_scale, device=device)
    create_scene(folder, info, frames(), partial(_annotate, scene, numbers))


def _source_numbers(record: SceneRecord) -> list[int]:
    """The recorded frame numbers, if the release has them in order; otherwise the frames' positions."""
    numbers = sorted({frame.source_frame for frame in record.frames if frame.source_frame is not None})
    usable = numbers == [frame.source_frame for frame in record.frames] and numbers[-1] < 2**31
    return numbers if usable else list(range(len(record.frames)))


def _all_stickers(record: SceneRecord) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for frame in record.frames for name in frame.points))


def _annotate(scene: ReleasedScene, numbers: list[int], blank: Annotation) -> Annotation:
    record = scene.record
    annotation = blank.but(
        stickers=_all_stickers(record),
        pairs=tuple(
            Pair(stickers=pair.stickers, readings_m=pair.readings_m or (pair.length_m,)) for pair in record.pairs
        ),
        environment=record.environment if record.environment in ENVIRONMENTS else None,
        surfaces=tuple(surface for surface in record.surfaces if surface in SURFACES),
        chosen=tuple(numbers),
        excluded=tuple(frame for frame in record.changed_by_hand.excluded if frame not in numbers),
        pinned=tuple(frame for frame in record.changed_by_hand.swapped_in if frame in numbers),
        audit=tuple(
            AuditClick(frame=numbers[click.frame], sticker=click.sticker, position=click.position)
            for click in record.audit
        ),
        labels={
            number: {name: _label(frame, name) for name in frame.points}
            for number, frame in zip(numbers, record.frames, strict=True)
        },
    )
    if not (record.approved and scene.untouched):
        return annotation
    reason = "Overridden before the release was exported." if record.overridden_checks else None
    approval = Approval(digest=annotation.digest(), override_reason=reason, overridden=record.overridden_checks)
    return annotation.but(approval=approval)


def _label(frame: FrameRecord, sticker: str) -> Label:
    origin = frame.origins.get(sticker)
    return Label(
        position=frame.points[sticker],
        # Another dataset's labels are its ground truth, which no tracker may move.
        origin=cast(Origin, origin) if origin in get_args(Origin) else "placed",
        accepted=sticker in frame.accepted,
        doubt="it was still doubtful when the release was exported" if sticker in frame.doubtful else None,
    )
