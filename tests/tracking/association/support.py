"""A camera that moves past a point, with no images: poses, flows and detections are exact."""

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.geometry.motion import CameraMotion
from pumpire_studio.tracking.association.prediction import Predictor
from pumpire_studio.tracking.detection.detections import Detection

CAMERA = Intrinsics(width=640, height=480, fx=600, fy=600, cx=320, cy=240)
FRAMES = 40
POINT = np.array([0.1, -0.05, 1.0])


def poses(unit=1.0):
    stack = np.tile(np.eye(4), (FRAMES, 1, 1))
    for frame, pose in enumerate(stack):
        pose[:3, :3] = cv2.Rodrigues(np.array([0.02 * np.sin(frame / 3), 0.01 * frame - 0.2, 0.005 * frame]))[0]
        pose[:3, 3] = unit * np.array([0.3 - 0.015 * frame, 0.03 * np.cos(frame / 4), 0.005 * frame])
    return stack


def pixels(points):
    """(frames, points, 2)."""
    seen = (np.einsum("fij,nj->fni", poses()[:, :3, :3], points) + poses()[:, None, :3, 3]) @ CAMERA.matrix.T
    return seen[..., :2] / seen[..., 2:]


def predictor(has_poses=True, wall_m=3.0, unit=1.0):
    """The flows are those of a wall, or absent if there is none."""
    wall = np.column_stack([np.random.default_rng(0).uniform(-0.5, 0.5, (150, 2)), np.ones(150)]) * (wall_m or np.nan)
    flows, depths = np.stack([pixels(wall)[:-1], pixels(wall)[1:]], axis=2), np.full((FRAMES, 1, 3), 2 * unit)
    motion = CameraMotion(np.arange(FRAMES), poses(unit), np.full(FRAMES, 0 if has_poses else -1), flows, depths)
    return Predictor(motion, CAMERA)


def disc(frame, position=None, axes=None, lopsidedness=0.03, border=None):
    position = pixels(POINT[None])[frame, 0] if position is None else np.array(position, float)
    axes, border = 6 * np.eye(2) if axes is None else axes, np.zeros((32, 3)) if border is None else border
    return Detection(frame, position, axes, np.zeros((5, 3)), softness=2, lopsidedness=lopsidedness, border=border)
