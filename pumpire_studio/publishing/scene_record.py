"""What a release says about a scene of the workspace."""

import numpy as np

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.metrics import split_for
from pumpire_studio.release.format import AuditRecord, FrameRecord, HandChanges, PairRecord, SceneRecord, draw_groups
from pumpire_studio.release.reader import sensor_metrics
from pumpire_studio.scenes.scene import Scene


def describe_scene(name: str, scene: Scene, frames: list[int], seal: str) -> SceneRecord:
    annotation, recording = scene.annotation, scene.recording
    first, last = annotation.trim or (recording.numbers[0], recording.numbers[-1])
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
            trimmed=sum(not first <= number <= last for number in recording.numbers),
        ),
        image_seal=seal,
        pairs=tuple(
            PairRecord(stickers=pair.stickers, length_m=pair.length_m, readings_m=pair.readings_m)
            for pair in annotation.pairs
            if pair.length_m
        ),
        frames=tuple(_describe_frame(scene, frame) for frame in frames),
        groups=draw_groups(name, len(frames)),
        audit=_audit(annotation, frames),
    )
    rsd = sensor_metrics(record, np.asarray(record.stored_sensor_units()))["rsd"]
    # Rounded, since the last digits differ between processors and the same workspace must give the same bytes.
    return record.but(split=split_for(rsd), sensor_rsd=None if rsd is None else round(rsd, 8))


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
