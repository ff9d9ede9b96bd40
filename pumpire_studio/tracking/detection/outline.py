"""What shape a sticker should have from where the camera is now.

A flat ellipse in space is a symmetric 3×3 matrix Q, and its image is J Q Jᵀ, where J is the slope of the projection.
That is linear in Q, so a Kalman filter learns size and tilt from a few views. A disc that is being covered, however
slowly, then stands out as smaller than it can be.
"""

import numpy as np

from pumpire_studio.tracking.detection.discs import DIRECTIONS, radii
from pumpire_studio.tracking.detection.sightings import Sighting

_PROBES = np.array([[1, 0], [0.5, 0.75**0.5], [-0.5, 0.75**0.5]])  # three widths fix an ellipse
_IDENTITY, _AT_REST = np.eye(9), np.zeros(2)
_LARGEST_SMEAR = 0.06  # of a frame's travel, added to a radius


class Outline:
    """Q is kept in the camera's coordinates, flattened. Each `slope` is J, (2, 3), in pixels per metre."""

    def __init__(self, sighting: Sighting, slope: np.ndarray) -> None:
        facing = np.linalg.pinv(slope) @ sighting.axes
        self._shape = (facing @ facing.T).ravel()
        self._size = float(np.square(facing).sum()) / 2
        self._covariance = (0.5 * self._size) ** 2 * _IDENTITY
        self.learn(sighting, slope)

    def turn(self, rotation: np.ndarray, angle_error: float, scale_error: float) -> None:
        turning = (rotation[:, None, :, None] * rotation[:, None]).reshape(9, 9)
        self._shape = turning @ self._shape
        self._covariance = turning @ self._covariance @ turning.T + (self._size * angle_error) ** 2 * _IDENTITY
        self._covariance += (2 * scale_error) ** 2 * np.outer(self._shape, self._shape)

    def rescale(self, factor: float) -> None:
        """The sticker has proved to be `factor` times as far away, and so as large."""
        self._shape, self._size = factor**2 * self._shape, factor**2 * self._size
        self._covariance *= factor**4

    def learn(self, sighting: Sighting, slope: np.ndarray, velocity: np.ndarray = _AT_REST) -> None:
        """`velocity` is in pixels per frame. Blur may have stretched the sighting that way, so that counts less."""
        probes = _squared_reaches(_PROBES, slope)
        seen = np.square(_PROBES @ sighting.axes).sum(axis=1)
        if scale := uniform_scale(sighting.axes, self.expect(slope, sighting.axes)[0]):
            self.rescale(1 + 0.3 * (min(scale, 1) - 1))
        error = 0.15 + 0.02 * radii(sighting.axes)[0] + 0.5 * max(sighting.softness - 2.3, 0)
        error += _LARGEST_SMEAR * np.abs(_PROBES @ velocity)
        shared = self._covariance @ probes.T
        spread, surprise = probes @ shared + np.diag(4 * seen * error**2), seen - probes @ self._shape
        if (surprise < -1.5 * np.sqrt(spread.diagonal())).any():  # this may be the start of a covering
            return
        gain = shared @ np.linalg.inv(spread)
        self._shape = self._shape + gain @ surprise
        self._covariance = self._covariance - gain @ shared.T

    def expect(self, slope: np.ndarray, like: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The axes, turned as those of `like` are, and the standard deviation of the radius in each of DIRECTIONS."""
        squares, principal = np.linalg.eigh(slope @ self._shape.reshape(3, 3) @ slope.T)
        longest = np.sqrt(max(squares[1], self._size * np.square(slope).sum() / 8))
        lengths = np.array([np.sqrt(max(squares[0], longest**2 / 25)), longest])
        left, _, right = np.linalg.svd(like)
        axes = principal * lengths @ principal.T @ left @ right
        probes = _squared_reaches(DIRECTIONS, slope)
        deviations = np.sqrt(np.abs(((probes @ self._covariance) * probes).sum(axis=1)))
        return axes, deviations / (2 * np.hypot(*(DIRECTIONS @ axes).T))


def uniform_scale(found: np.ndarray, expected: np.ndarray) -> float | None:
    """The ratio of two outlines, if it is the same all round: a target that moves away does that, and no covering."""
    most, least = radii(np.linalg.solve(expected, found))
    is_uniform = most - least < 0.06 and least > 0.75 and radii(found)[1] > 5
    return (most + least) / 2 if is_uniform else None


def _squared_reaches(directions: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """(n, 9): takes Q to the square of how far its image reaches in each direction."""
    rays = directions @ slope
    return (rays[:, :, None] * rays[:, None]).reshape(-1, 9)
