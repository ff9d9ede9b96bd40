"""What detection and association tell each other."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pumpire_studio.core.labels import Doubt
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.parameters import CONVINCING, GATE, JOLT


@dataclass(frozen=True, eq=False)
class Detection:
    """Something in one frame that looks like the sticker. Whether it is the same one is decided elsewhere."""

    frame: int
    position: np.ndarray
    axes: np.ndarray
    """(2, 2): takes the unit circle to its outline in the image."""
    template: np.ndarray
    """What to search for next, in the terms of the detector that saw it."""
    sigma: float = 0
    """The standard deviation of `position`, in pixels."""
    mismatch: float = 0
    """The evidence against its being the thing that was searched for, as a cost."""
    flaw: Doubt | None = None
    """Why `position` may be off."""
    softness: float = 0
    """How blurred it is, in pixels."""
    lopsidedness: float = 0
    """How far its outline is from symmetric, in pixels."""
    usual_roughness: float = 0
    """How far this sticker's edge has been from an ellipse, in pixels, over the detections that led here."""
    border: np.ndarray | None = None
    """For a disc, the colours around it."""

    @property
    def convincing(self) -> bool:
        return self.flaw is None and self.mismatch < CONVINCING

    @property
    def is_disc(self) -> bool:
        return self.border is not None

    def radii_to(self, position: np.ndarray) -> float:
        """A distance in the sticker's own plane, which no tilt changes."""
        return math.hypot(*np.linalg.solve(self.axes, position - self.position))

    def coincides(self, other: Detection) -> bool:
        return distance(self.position, other.position) < max(2, 0.6 * radii(self.axes)[1])


class Gate(NamedTuple):
    """Where to look in a frame, and for what shape."""

    frame: int
    position: np.ndarray
    covariance: np.ndarray
    axes: np.ndarray
    slack: float
    """The share by which a radius may differ from that of `axes`."""

    @property
    def reach(self) -> np.ndarray:
        """Pixels to either side, across and down."""
        return GATE * np.sqrt(self.covariance.diagonal())

    @property
    def widened(self) -> Gate:
        """As far as a jolt might throw the target."""
        return self._replace(covariance=JOLT**2 * self.covariance)

    @property
    def spread(self) -> float:
        """The product of the two standard deviations."""
        (a, b), (_, d) = self.covariance.tolist()
        return math.sqrt(a * d - b * b)

    def sigmas(self, positions: np.ndarray) -> np.ndarray:
        """The Mahalanobis distance of each of `positions` (..., 2)."""
        (a, b), (_, d) = self.covariance.tolist()
        across, down = (positions - self.position).T
        return ((d * across**2 - 2 * b * across * down + a * down**2) / (a * d - b * b)) ** 0.5


class Detector(Protocol):
    """Measures one kind of target in the image, and in nothing else."""

    def detect(self, gate: Gate, like: Detection) -> list[Detection]:
        """Everything in the gate that could be what `like` is, the best first."""

    def shows_trace(self, gate: Gate, like: Detection) -> bool:
        """Whether the target may be in the gate after all, too unclear to be detected."""


def distinct(detections: Iterable[Detection | None]) -> list[Detection]:
    """The best detection of each thing."""
    kept: list[Detection] = []
    for detection in sorted(filter(None, detections), key=lambda found: (found.flaw is not None, found.mismatch)):
        if not any(other.coincides(detection) for other in kept):
            kept.append(detection)
    return kept


def distance(first: np.ndarray, second: np.ndarray) -> float:
    return math.dist(first.tolist(), second.tolist())
