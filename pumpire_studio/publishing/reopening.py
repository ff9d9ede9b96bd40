"""A release, opened back as a workspace's scenes for correction."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import cast, get_args

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES, Annotation, Approval, AuditClick, Pair
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import flush_to_disk, staged_folder
from pumpire_studio.core.labels import Doubt, Label, Origin
from pumpire_studio.core.limits import MAX_STICKERS
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.publishing.details import DETAILS_FILE, Details, write_details
from pumpire_studio.publishing.provenance import read_provenance, write_provenance
from pumpire_studio.publishing.scene_record import as_region
from pumpire_studio.publishing.versions import Dataset, ReleaseState, SceneState, write_dataset
from pumpire_studio.release.checksums import combined, file_sha256
from pumpire_studio.release.format import FrameRecord, SceneRecord, VersionChanges, scene_path
from pumpire_studio.release.landmarks import Landmarks, landmarks_path
from pumpire_studio.release.reader import Release, ReleasedScene
from pumpire_studio.scenes.recording import FRAMES_FILE, Device, Frame, RecordingInfo, write_recording
from pumpire_studio.scenes.scene import check_new_scene, write_annotation
from pumpire_studio.scenes.workspace import scene_folders


def reopen_release(release: Path | str, workspace: Path | str, progress: Progress = silent) -> list[Path]:
    """Add each of the release's scenes to `workspace`, and return their folders. An error adds none.

    A scene stays approved if it is exactly as it was exported. Those that an earlier import added, perhaps before it
    was killed, stay as they are.
    """
    source, workspace = Release(release), Path(workspace)
    folders = [workspace / name for name in source.manifest.scenes]
    wanted = [folder for folder in folders if not _came_from(source.scene(folder.name), folder)]
    for folder in wanted:
        check_new_scene(folder)
    made: list[Path] = []
    try:
        for folder in wanted:
            _reopen_scene(source.scene(folder.name), folder, progress)
            made.append(folder)
        if not (workspace / DETAILS_FILE).exists() and len(scene_folders(workspace)) == len(folders):
            _carry_on_from(source, workspace)
    except BaseException:
        for folder in made:
            shutil.rmtree(folder)
        raise
    return folders


def _sealed(scene: ReleasedScene) -> SceneRecord:
    """The record with the seal of the images that are really there, and no claim that those cannot back."""
    masking = scene.record.masking
    return scene.record.but(image_seal=scene.seal(), masking=masking.but(screened=masking.screened and scene.untouched))


def _came_from(scene: ReleasedScene, folder: Path) -> bool:
    provenance = read_provenance(folder)
    return provenance is not None and provenance.record == _sealed(scene)


def _carry_on_from(release: Release, workspace: Path) -> None:
    """A workspace that holds only this release goes on with its title, licence and versions."""
    manifest = release.manifest
    details = Details(name=manifest.name, license=manifest.license or "", **manifest.card_details.model_dump())
    if manifest.version and not manifest.draft:
        scenes = (release.scene(name) for name in manifest.scenes)
        states = {s.name: SceneState.of(s.record, s.checksums.get(landmarks_path(s.name))) for s in scenes}
        history = manifest.version_history or (VersionChanges(version=manifest.version),)
        state = ReleaseState(details=details, scenes=states)
        write_dataset(workspace, details.name, Dataset(history=history, states={history[-1].version: state}))
    write_details(workspace, details)


def _reopen_scene(scene: ReleasedScene, folder: Path, progress: Progress) -> None:
    record, numbers = _sealed(scene), scene.record.source_frames
    if faults := scene.geometry_faults():
        raise PumpireError(faults[0])
    if len(_all_stickers(record)) > MAX_STICKERS:
        raise PumpireError(f"{scene.path} names more than the {MAX_STICKERS} stickers that a scene may have.")

    def frames() -> Iterator[Frame]:
        for index in counted(range(len(scene)), f"Opening {scene.name}", progress):
            yield Frame(scene.rgb(index), scene.depth(index), number=numbers[index])

    manifest = scene.release.manifest
    info = RecordingInfo(
        # The same wherever it is reopened, so that two people's corrections can be merged.
        recording_id=combined([scene.name, record.image_seal, record.intrinsics, record.depth_scale, numbers])[:32],
        intrinsics=record.intrinsics,
        depth_scale=record.depth_scale,
        device=Device(name=record.camera_model or f"Release {manifest.name}", simulated=manifest.simulated),
        dropped_by_trim=record.changed_by_hand.trimmed,
    )
    with staged_folder(folder) as staging:
        write_recording(staging / FRAMES_FILE, info, frames())
        flush_to_disk(staging / FRAMES_FILE)
        write_annotation(staging, _annotate(scene, numbers, Annotation.blank(info.recording_id)))
        write_provenance(staging, record, _sound_landmarks(scene))


def _sound_landmarks(scene: ReleasedScene) -> Landmarks | None:
    """Those of a scene that was altered may not fit its labels or its tape, and the next export derives new ones."""
    if (path := scene.landmarks_file) and scene.checksums:
        listed = [scene.checksums.get(landmarks_path(scene.name)), scene.checksums.get(scene_path(scene.name))]
        if listed != [file_sha256(path), file_sha256(scene.path)]:
            return None
    return scene.landmarks()


def _all_stickers(record: SceneRecord) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for frame in record.frames for name in frame.points))


def _annotate(scene: ReleasedScene, numbers: list[int], blank: Annotation) -> Annotation:
    record = scene.record
    is_numbered = numbers == [frame.source_frame for frame in record.frames]
    excluded = record.changed_by_hand.excluded if is_numbered else ()
    annotation = blank.but(
        stickers=_all_stickers(record),
        pairs=tuple(
            Pair(stickers=pair.stickers, readings_m=pair.readings_m or (pair.length_m,)) for pair in record.pairs
        ),
        environment=record.environment if record.environment in ENVIRONMENTS else None,
        surfaces=tuple(surface for surface in record.surfaces if surface in SURFACES),
        chosen=tuple(number for number in numbers if number not in excluded),
        excluded=excluded,
        dismissed_faces=tuple(as_region(region, numbers) for region in record.masking.dismissed_faces),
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
        doubt=Doubt.RELEASED if sticker in frame.doubtful else None,
    )
