"""A scene's landmarks as a release takes them: clear of its masks, and with the sensor's values."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from pumpire_studio.core.annotation import Pair
from pumpire_studio.core.progress import Progress
from pumpire_studio.geometry.landmarks import Derived, scene_landmarks
from pumpire_studio.privacy.boxes import near_masks
from pumpire_studio.publishing.provenance import read_provenance
from pumpire_studio.release.format import SceneRecord
from pumpire_studio.release.landmarks import Landmarks, sensor_values
from pumpire_studio.scenes.scene import Scene

Wanted = Literal["none", "trusted", "despite surfaces"]
_NONE_WANTED = "The authors chose to release none."


def derive_landmarks(
    scene: Scene, record: SceneRecord, wanted: Wanted, progress: Progress
) -> tuple[SceneRecord, Landmarks | None]:
    """Also gives the record, with the held-out lengths, or with why there are none."""
    if wanted == "none":
        return record.but(why_no_landmarks=_NONE_WANTED), None
    despite_surfaces, derived = wanted == "despite surfaces", _inherited(scene, record)
    if derived is None or (derived.landmarks is None and despite_surfaces):
        frames, masked = record.source_frames, partial(_masked, record)
        derived = scene_landmarks(scene.recording, scene.annotation, frames, progress, masked, despite_surfaces)
    held_out = {pair.stickers: round(float(metres), 6) for pair, metres in derived.held_out}
    pairs = tuple(pair.but(held_out_m=held_out.get(pair.stickers)) for pair in record.pairs)
    landmarks = derived.landmarks and _as_released(derived.landmarks, scene, record)
    return record.but(pairs=pairs, why_no_landmarks=derived.why_none), landmarks


def _masked(record: SceneRecord, frame: int, pixels: np.ndarray) -> np.ndarray:
    return near_masks(pixels, record.masking.boxes(record.source_frames.index(frame)))


def _as_released(landmarks: Landmarks, scene: Scene, record: SceneRecord) -> Landmarks:
    pixels, depths, sensor = landmarks.pixels.astype(np.float32), landmarks.depths.copy(), []
    for index, frame in enumerate(record.source_frames):
        covered = _masked(record, frame, pixels[index])
        pixels[index, covered], depths[index, covered] = np.nan, np.nan
        sensor.append(sensor_values(scene.recording.depth(frame), pixels[index]))  # at the pixels as they are stored
    return replace(landmarks, pixels=pixels, depths=depths, sensor_depth=np.array(sensor))


def _inherited(scene: Scene, record: SceneRecord) -> Derived | None:
    """What the release that the scene was reopened from found, with the whole recording to draw on.

    It follows a corrected tape, but no longer holds once a label has moved or a surface is tagged differently.
    """
    if not (provenance := read_provenance(scene.folder)):
        return None
    earlier = provenance.record
    places = {frame: index for index, frame in enumerate(earlier.source_frames)}
    rows = [places[frame] for frame in record.source_frames]
    if _basis(earlier.but(frames=tuple(earlier.frames[row] for row in rows))) != _basis(record):
        return None
    scale = record.pairs[0].length_m / earlier.pairs[0].length_m
    held_out = [(Pair(stickers=pair.stickers), scale * pair.held_out_m) for pair in earlier.pairs if pair.held_out_m]
    if not (kept := provenance.landmarks()):
        is_finding = earlier.why_no_landmarks not in (None, _NONE_WANTED) and len(rows) == len(places)
        return Derived(why_none=earlier.why_no_landmarks, held_out=held_out) if is_finding else None
    poses = kept.poses[rows]
    poses[:, :3, 3] *= scale
    points, sigmas, depths = scale * kept.points, scale * kept.sigma_m, scale * kept.depths[rows]
    return Derived(Landmarks(points, sigmas, kept.pixels[rows], depths, kept.chords, poses), held_out=held_out)


def _basis(record: SceneRecord) -> object:
    return [frame.points for frame in record.frames], [pair.stickers for pair in record.pairs], set(record.surfaces)
