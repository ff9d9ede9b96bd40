"""One thing's pixels through a take, as a point in the space of the rough poses."""

from typing import NamedTuple

import numpy as np

from pumpire_studio.core.camera import Intrinsics, back_project
from pumpire_studio.geometry.motion import CameraMotion

_FEWEST_VIEWS = 6
_LEAST_PARALLAX = 0.02  # radians
_STATIC_ERROR = 0.01  # of the focal length: the most that rough poses leave of a point that stays put


class Views(NamedTuple):
    """The point that best explains some pixels, as each of their cameras sees it."""

    stretch: int
    indices: np.ndarray
    """(n,): which of the pixels."""
    depths: np.ndarray
    slopes: np.ndarray
    """(n, 2, 3): pixels per unit of movement in the world."""
    is_static: bool


def views_of(motion: CameraMotion, camera: Intrinsics, sightings: dict[int, np.ndarray]) -> list[Views]:
    """From a pixel by frame. By the midpoint method, in each stretch that sees it from places far enough apart."""
    places, all_pixels = np.array([motion.places[frame] for frame in sightings], int), np.array([*sightings.values()])
    found, matrix = [], camera.matrix
    for stretch in sorted(set(motion.stretches[places].tolist()) - {-1}):
        indices = np.flatnonzero(motion.stretches[places] == stretch)
        rotations, translations = motion.poses[places[indices], :3, :3], motion.poses[places[indices], :3, 3]
        pixels = all_pixels[indices]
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
        found.append(Views(stretch, indices, depths, slopes, error < _STATIC_ERROR * camera.fx))
    return found
