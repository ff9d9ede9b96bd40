"""What a release says about a scene of the workspace."""

from collections.abc import Iterable, Iterator

import numpy as np

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES, Annotation
from pumpire_studio.core.masks import Region
from pumpire_studio.core.metrics import split_for
from pumpire_studio.publishing.provenance import read_provenance
from pumpire_studio.release.format import (
    AuditRecord,
    FrameRecord,
    HandChanges,
    Masking,
    PairRecord,
    RegionRecord,
    SceneRecord,
    draw_groups,
)
from pumpire_studio.release.reader import sensor_metrics
from pumpire_studio.scenes.scene import Scene, trimmed_frames

_NOT_CAMERAS = ("Imported folder", "ROS recording", "Release ")
"""How the device's name starts where the source did not tell it."""


def describe_scene(name: str, scene: Scene, frames: list[int]) -> SceneRecord:
    """All but what writing it tells: the seal, the screening and the landmarks."""
    annotation, recording = scene.annotation, scene.recording
    camera = recording.info.device.name
    record = SceneRecord(
        intrinsics=recording.intrinsics,
        depth_scale=recording.info.depth_scale,
        split="hard",  # settled below, from the record's own labels and depths
        environment=annotation.environment,
        surfaces=annotation.surfaces,
        approved=annotation.approved,
        overridden_checks=annotation.approval.overridden if annotation.approval and annotation.approved else (),
        changed_by_hand=HandChanges(
            excluded=tuple(sorted(annotation.excluded)),
            swapped_in=tuple(frame for frame in frames if frame in annotation.pinned),
            trimmed=trimmed_frames(recording, annotation),
        ),
        camera_model=None if camera.startswith(_NOT_CAMERAS) else camera,
        masking=Masking(
            masks=tuple(_listed(annotation.masks, frames)),
            dismissed_faces=tuple(_listed(annotation.dismissed_faces, frames)),
            frames_left_out=tuple(frame for frame in annotation.usable_frames if frame not in frames),
        ),
        pairs=tuple(
            PairRecord(stickers=pair.stickers, length_m=pair.length_m, readings_m=pair.readings_m)
            for pair in annotation.pairs
            if pair.length_m
        ),
        frames=tuple(_describe_frame(scene, frame) for frame in frames),
        groups=draw_groups(name, len(frames)),
        audit=_audit(annotation, frames),
    )
    if provenance := read_provenance(scene.folder):
        record = _inheriting(record, provenance.record)
    rsd = sensor_metrics(record, np.asarray(record.stored_sensor_units()))["rsd"]
    # Rounded, since the last digits differ between processors and the same workspace must give the same bytes.
    return record.but(split=split_for(rsd), sensor_rsd=None if rsd is None else round(rsd, 8))


def as_region(record: RegionRecord, frames: list[int]) -> Region:
    return Region(kind=record.kind, anchors={frames[index]: box for index, box in record.boxes.items()})


def _listed(regions: Iterable[Region], frames: list[int]) -> Iterator[RegionRecord]:
    for region in regions:
        if boxes := {index: box for index, frame in enumerate(frames) if (box := region.box(frame))}:
            yield RegionRecord(kind=region.kind, boxes=boxes)


def _inheriting(record: SceneRecord, earlier: SceneRecord) -> SceneRecord:
    """With what the release that the scene was reopened from said, and an annotation cannot."""
    frames, its_frames = record.source_frames, earlier.source_frames
    kept_surfaces = [tag for tag in earlier.surfaces if tag in record.surfaces or tag not in SURFACES]
    blanked = _listed((as_region(mask, its_frames) for mask in earlier.masking.masks), frames)
    return record.but(
        environment=record.environment or (None if earlier.environment in ENVIRONMENTS else earlier.environment),
        surfaces=tuple(dict.fromkeys([*kept_surfaces, *record.surfaces])),
        groups=earlier.groups if earlier.groups and frames == its_frames else record.groups,
        masking=record.masking.but(
            screened=earlier.masking.screened,
            masks=(*blanked, *record.masking.masks),
            frames_left_out=tuple(sorted({*earlier.masking.frames_left_out, *record.masking.frames_left_out})),
        ),
    )


def _describe_frame(scene: Scene, frame: int) -> FrameRecord:
    labels = {name: scene.annotation.labels[frame][name] for name in scene.annotation.stickers}
    points = {name: label.position for name, label in labels.items() if label.position}
    scale = scene.recording.info.depth_scale
    return FrameRecord(
        source_frame=frame,
        points=points,
        origins={name: label.origin for name, label in labels.items()},
        accepted=tuple(name for name, label in labels.items() if label.accepted),
        doubtful=tuple(name for name, label in labels.items() if label.state == "doubtful"),
        sensor_depth={name: round(scene.recording.depth_at(frame, point) / scale) for name, point in points.items()},
    )


def _audit(annotation: Annotation, frames: list[int]) -> tuple[AuditRecord, ...]:
    return tuple(
        AuditRecord(frame=frames.index(click.frame), sticker=click.sticker, position=click.position)
        for click in annotation.audit
        if click.frame in frames and click.sticker in annotation.stickers
    )
