"""Whether a scene's landmarks agree with their own poses, and with the scene."""

from collections.abc import Iterator

import numpy as np

from pumpire_studio.privacy.boxes import inside
from pumpire_studio.release.format import SceneRecord
from pumpire_studio.release.landmarks import Landmarks, sensor_values

# A pose holds for the middle row of a shutter that rolls, and the focal length was refined, so neither is exact.
_RAY_TOLERANCE, _DEPTH_TOLERANCE = 0.03, 0.03
"""For a frame's median point: in focal lengths, and as a share of its depth."""
_WORST_POINT = 4
"""In tolerances."""


def landmark_faults(landmarks: Landmarks, record: SceneRecord) -> Iterator[str]:
    """Each is to follow the file's name. Only the first frame that has a fault is named."""
    if len(np.unique(np.sort(landmarks.chords), axis=0)) < len(landmarks.chords):
        yield "lists a chord twice"
    seen = landmarks.seen
    for index in np.flatnonzero(seen.any(axis=1)).tolist():
        if fault := _frame_fault(landmarks, record, index, seen[index]):
            yield f"has {fault} in frame {index}"
            return


def has_sensor_values(landmarks: Landmarks, index: int, depth: np.ndarray) -> bool:
    """Whether what it stores of that frame's depth image, if anything, is true."""
    stored = landmarks.sensor_depth
    return stored is None or np.array_equal(stored[index], sensor_values(depth, landmarks.pixels[index]))


def _frame_fault(landmarks: Landmarks, record: SceneRecord, index: int, seen: np.ndarray) -> str | None:
    pose, pixels, camera = landmarks.poses[index], landmarks.pixels[index, seen], record.intrinsics
    rotation = pose[:3, :3]
    is_rigid = np.isfinite(pose).all() and np.allclose(rotation.T @ rotation, np.eye(3), atol=1e-3)
    if not (is_rigid and np.linalg.det(rotation) > 0 and np.allclose(pose[3], (0, 0, 0, 1))):
        return "a pose that is not a rotation and a translation"
    if inside(pixels, record.masking.boxes(index)).any():
        return "a point under a mask"
    points, depths = (landmarks.points[seen] - pose[:3, 3]) @ rotation, landmarks.depths[index, seen]
    if _exceeds(np.abs(points[:, 2] / depths - 1), _DEPTH_TOLERANCE):
        return "depths that its points and pose do not give"
    rays = (pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
    if _exceeds(np.linalg.norm(points[:, :2] / points[:, 2:] - rays, axis=1), _RAY_TOLERANCE):
        return "pixels that its points and pose do not give"
    return None


def _exceeds(errors: np.ndarray, tolerance: float) -> bool:
    return bool(np.median(errors) > tolerance or errors.max() > _WORST_POINT * tolerance)
