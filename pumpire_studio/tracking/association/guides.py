"""Three ways to guess a sticker's next pixel, each trusted as far as it has been right.

The camera's rigid motion serves a still scene; the flow of nearby features a target that moves, or a camera without
depth; and the sticker's own momentum an image with nothing else in it.
"""

import math
from typing import Literal

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.tracking.detection.sightings import distance

Guide = Literal["camera", "rough camera", "flow", "momentum"]
"""The camera's motion is rough where odometry could not confirm it."""

# Errors before any has been measured, as shares of the focal length.
_FIRST_ERRORS: dict[Guide, float] = {"camera": 0.008, "flow": 0.01, "rough camera": 0.012, "momentum": 0.04}
_LEAST_ERROR_PX = 0.3
_GOOD_ENOUGH_PX = 2.0


class Guides:
    def __init__(self, camera: Intrinsics) -> None:
        self._camera = camera
        self._errors = {guide: share * camera.fx for guide, share in _FIRST_ERRORS.items()}
        self.guesses: dict[Guide, np.ndarray] = {}
        """For the latest step."""

    def error(self, guide: Guide) -> float:
        """Pixels in one step."""
        return _LEAST_ERROR_PX + self._errors[guide]

    def choose(self, guesses: dict[Guide, np.ndarray], flow: np.ndarray, start: np.ndarray, unseen_steps: int) -> Guide:
        """The best of `guesses`, to which the flow's from `start` is added if it may be needed."""
        self.guesses = guesses
        # Nearby features may be behind glass or on something that passes in front, so the camera leads where it can.
        has_camera = "camera" in guesses
        if has_camera and (self._errors["camera"] < _GOOD_ENOUGH_PX or not self._camera.contains(tuple(start))):
            return "camera"
        if (flowed := _local_flow(flow, start)) is not None:
            guesses["flow"] = flowed
        handicaps = {"flow": 3 if unseen_steps or has_camera else 1, "momentum": 2 + unseen_steps}
        return min(guesses, key=lambda guide: self._errors[guide] * handicaps.get(guide, 1))

    def grade(self, truth: np.ndarray) -> None:
        """Trust is lost at once and regained over a few steps."""
        for guide, guess in self.guesses.items():
            error = distance(guess, truth)
            self._errors[guide] = max(0.6 * self._errors[guide] + 0.4 * error, 0.7 * error)


def _local_flow(flow: np.ndarray, position: np.ndarray) -> np.ndarray | None:
    """Where the features nearest to `position` take it, by a robust affine fit."""
    flow = flow[~np.isnan(flow[:, 0, 0])]
    if len(flow) < 6:
        return None
    offsets, moves = flow[:, 0] - position, flow[:, 1] - flow[:, 0]
    squares = np.square(offsets).sum(axis=1)
    nearest = np.argsort(squares)[:12]
    scale = math.sqrt(squares[nearest].mean()) + 1
    design, moves = np.column_stack([np.ones(len(nearest)), offsets[nearest] / scale]), moves[nearest]
    closeness = 1 / (squares[nearest] / scale**2 + 0.1)
    misses = moves - np.sort(moves[:5], axis=0)[2]
    for tolerance in (4, 1.5):
        weighted = design.T * closeness / (1 + np.square(misses).sum(axis=1) / tolerance**2) ** 2
        fit = np.linalg.solve(weighted @ design + np.diag([1e-9, 0.05, 0.05]), weighted @ moves)
        misses = moves - design @ fit
    return position + fit[0]
