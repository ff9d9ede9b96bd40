"""What a release holds, added up over its scenes."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from pumpire_studio.core.camera import back_project
from pumpire_studio.core.metrics import Metrics
from pumpire_studio.release.format import SceneRecord
from pumpire_studio.release.landmarks import Landmarks
from pumpire_studio.release.reader import ReleasedScene, sensor_metrics

UNTAGGED = "environment not set"


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    cameras: dict[tuple[str | None, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    """Each scene's horizontal field of view in degrees, by camera model and image size."""
    tagged: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Scenes, by tag and split."""
    sensor: dict[str, list[Metrics]] = field(default_factory=lambda: defaultdict(list))
    readings_m: list[tuple[float, ...]] = field(default_factory=list)
    lengths_m: list[float] = field(default_factory=list)
    ranges_m: list[float] = field(default_factory=list)
    angles_deg: list[float] = field(default_factory=list)
    origins: Counter[str] = field(default_factory=Counter)
    overridden: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Scenes, by the check's code."""
    audit_errors_px: list[float] = field(default_factory=list)
    unscreened: list[str] = field(default_factory=list)
    masked_shares: list[float] = field(default_factory=list)
    """Of each frame that has a mask. Masks that overlap count twice."""
    chord_lengths_m: list[np.ndarray] = field(default_factory=list)
    chord_sigmas: list[np.ndarray] = field(default_factory=list)
    """As shares of their lengths."""
    without_landmarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Scenes, by why."""
    held_out_errors: list[float] = field(default_factory=list)

    def add(self, scene: ReleasedScene) -> None:
        record = scene.record
        units = np.asarray(record.stored_sensor_units())
        metrics, camera = sensor_metrics(record, units), record.intrinsics
        field_of_view = math.degrees(2 * math.atan(camera.width / 2 / camera.fx))
        self.cameras[record.camera_model, f"{camera.width}×{camera.height}"].append(field_of_view)
        for split in (record.split, "all"):
            self.tagged.update((tag, split) for tag in {"all", record.environment or UNTAGGED, *record.surfaces})
            self.sensor[split].append(metrics)
        self.readings_m += [pair.readings_m for pair in record.pairs]
        self.lengths_m += [pair.length_m for pair in record.pairs]
        self.held_out_errors += [abs(pair.held_out_m / pair.length_m - 1) for pair in record.pairs if pair.held_out_m]
        self._add_views(record, units)
        self._add_review(scene.name, record)
        self._add_masking(scene.name, record)
        self._add_landmarks(scene.name, record, scene.landmarks())

    def _add_views(self, record: SceneRecord, units: np.ndarray) -> None:
        points = back_project(record.positions(), units * record.depth_scale, record.intrinsics.matrix)
        for columns in record.pair_columns:
            first, second = points[(units[:, columns] > 0).all(axis=1)][:, columns].transpose(1, 0, 2)
            middle, chord = (first + second) / 2, second - first
            along, across = np.abs((middle * chord).sum(axis=1)), np.linalg.norm(np.cross(middle, chord), axis=1)
            self.ranges_m += np.linalg.norm(middle, axis=1).tolist()
            self.angles_deg += np.degrees(np.arctan2(along, across)).tolist()

    def _add_review(self, name: str, record: SceneRecord) -> None:
        changes = record.changed_by_hand
        self.counts.update(
            frames=len(record.frames),
            unapproved=int(not record.approved),
            accepted=sum(len(frame.accepted) for frame in record.frames),
            doubtful=sum(len(frame.doubtful) for frame in record.frames),
            excluded=len(changes.excluded),
            swapped_in=len(changes.swapped_in),
            trimmed=changes.trimmed,
            audited_scenes=int(bool(record.audit)),
        )
        self.origins.update(origin for frame in record.frames for origin in frame.origins.values())
        for code in set(record.overridden_checks):
            self.overridden[code].append(name)
        self.audit_errors_px += [
            math.dist(click.position, record.frames[click.frame].points[click.sticker]) for click in record.audit
        ]

    def _add_masking(self, name: str, record: SceneRecord) -> None:
        masking, pixels = record.masking, record.intrinsics.width * record.intrinsics.height
        self.counts.update(
            masks=len(masking.masks),
            face_masks=sum(mask.kind == "face" for mask in masking.masks),
            masked_scenes=int(bool(masking.masks)),
            dismissed=len(masking.dismissed_faces),
            masked_out=len(masking.frames_left_out),
        )
        if not masking.screened:
            self.unscreened.append(name)
        for boxes in filter(None, map(masking.boxes, range(len(record.frames)))):
            self.masked_shares.append(min(sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in boxes) / pixels, 1))

    def _add_landmarks(self, name: str, record: SceneRecord, landmarks: Landmarks | None) -> None:
        if landmarks is None:
            self.without_landmarks[record.why_no_landmarks or "No reason is given."].append(name)
            return
        self.counts.update(landmarks=len(landmarks.points), chords=len(landmarks.chords))
        self.chord_lengths_m.append(landmarks.lengths_m)
        self.chord_sigmas.append(landmarks.length_sigmas_m / landmarks.lengths_m)
