"""A sticker as a point in space."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.camera import back_project
from pumpire_studio.tracking.association.prediction import Predictor
from pumpire_studio.tracking.detection.detections import Detection
from pumpire_studio.tracking.parameters import STATIC_ERROR

_FEWEST_VIEWS = 6
_LEAST_PARALLAX = 0.02  # radians


class Views(NamedTuple):
    """The point that best explains some detections, as each of their cameras sees it."""

    stretch: int
    indices: np.ndarray
    """(n,): which of the detections."""
    depths: np.ndarray
    slopes: np.ndarray
    """(n, 2, 3): pixels per unit of movement in the world."""
    is_static: bool


def triangulate(detections: Sequence[Detection], predictor: Predictor) -> list[Views]:
    """By the midpoint method, in each stretch of poses that sees the detections from places far enough apart."""
    motion, matrix = predictor.motion, predictor.camera.matrix
    places = np.array([motion.places[detection.frame] for detection in detections], int)
    found = []
    for stretch in sorted(set(motion.stretches[places].tolist()) - {-1}):
        indices = np.flatnonzero(motion.stretches[places] == stretch)
        rotations, translations = motion.poses[places[indices], :3, :3], motion.poses[places[indices], :3, 3]
        pixels = np.array([detections[index].position for index in indices.tolist()])
        rays = np.einsum("nji,nj->ni", rotations, back_project(pixels, 1, matrix))
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        across = np.eye(3) - rays[:, :, None] * rays[:, None]
        if len(indices) < _FEWEST_VIEWS or np.linalg.eigvalsh(across.mean(axis=0))[0] < _LEAST_PARALLAX**2:
            continue
        eyes = -np.einsum("nji,nj->ni", rotations, translations)
        point = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, eyes))
        seen = (rotations @ point + translations) @ matrix.T
        depths = np.maximum(seen[:, 2], 1e-9)
        projected = seen[:, :2] / depths[:, None]
        slopes = (matrix[:2] - projected[:, :, None] * matrix[2]) @ rotations / depths[:, None, None]
        error = float(np.median(np.linalg.norm(projected - pixels, axis=1)))
        found.append(Views(stretch, indices, depths, slopes, error < STATIC_ERROR * predictor.camera.fx))
    return found
