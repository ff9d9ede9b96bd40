"""Where the ROS wrapper's depth camera stands beside its colour camera."""

from collections.abc import Iterable
from typing import Any

import numpy as np

# Along x, from depth to colour, on a D415 or D435 and on a D455.
_BASELINES_M = (0.015, -0.059)
_SAME_PLACE_M = 0.002
_REVERSED = (
    "The recorded extrinsics run from colour to depth, as in the wrapper's versions 4.0 to 4.51, and were reversed."
)


def depth_to_color(extrinsics: Any, from_tf: np.ndarray | None) -> tuple[np.ndarray | None, list[str]]:
    """(4, 4), and notes. The `extrinsics` message has the camera's own digits; the transforms say which way it runs."""
    if extrinsics is None:
        return from_tf, []
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = np.reshape(extrinsics.rotation, (3, 3), order="F"), extrinsics.translation
    if from_tf is None:
        backwards = any(abs(pose[0, 3] + baseline) < _SAME_PLACE_M for baseline in _BASELINES_M)
    else:
        along, against = (np.linalg.norm(pose[:3, 3] - sign * from_tf[:3, 3]) for sign in (1, -1))
        backwards = bool(against < _SAME_PLACE_M < along)
    return (np.linalg.inv(pose), [_REVERSED]) if backwards else (pose, [])


def pose_between(source: str, target: str, transforms: Iterable[Any]) -> np.ndarray | None:
    """(4, 4), from the frame named `source` to that named `target`, if the transforms join them."""
    links = {each.child_frame_id.lstrip("/"): each for each in transforms}

    def to_root(frame: str) -> tuple[str, np.ndarray]:
        pose, unvisited = np.eye(4), dict(links)
        while link := unvisited.pop(frame := frame.lstrip("/"), None):
            frame, pose = link.header.frame_id, _matrix(link.transform) @ pose
        return frame, pose

    (root, from_source), (other_root, from_target) = to_root(source), to_root(target)
    return np.linalg.inv(from_target) @ from_source if root == other_root and source != target else None


def _matrix(transform: Any) -> np.ndarray:
    from scipy.spatial.transform import Rotation  # slow to load

    turn, shift, pose = transform.rotation, transform.translation, np.eye(4)
    pose[:3, :3] = Rotation.from_quat((turn.x, turn.y, turn.z, turn.w)).as_matrix()
    pose[:3, 3] = shift.x, shift.y, shift.z
    return pose
