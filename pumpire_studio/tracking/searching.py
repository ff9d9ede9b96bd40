"""What the two finders share: cutting out an area to search, and turning a map of scores into sightings."""

from collections.abc import Callable

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.discs import radii
from pumpire_studio.tracking.sightings import Sighting, distance

_MOST_PEAKS = 24


class SearchArea:
    """The part of a frame within `reach` of a point, made `shrink` times smaller."""

    def __init__(self, recording: Recording, frame: int, around: np.ndarray, reach: float, shrink: int) -> None:
        size = (recording.intrinsics.width, recording.intrinsics.height)
        self._shrink = shrink
        self._origin = np.clip(around - reach, 0, size).astype(int)
        width, height = ((np.clip(around + reach + 1, 0, size).astype(int) - self._origin) // shrink).tolist()
        self.pixels = recording.color_crop(frame, *self._origin.tolist(), width * shrink, height * shrink)
        if shrink > 1 and self.pixels.size:
            self.pixels = cv2.resize(self.pixels, (width, height), interpolation=cv2.INTER_AREA)

    def sightings(
        self, scores: np.ndarray, lowest: float, measure: Callable[[np.ndarray], Sighting | None]
    ) -> list[Sighting]:
        """Measure at the best local maxima of `scores`, which has one value for each of `pixels`."""
        peaks = np.flatnonzero((scores > lowest) & (scores >= cv2.dilate(scores, np.ones((5, 5), np.uint8))))
        best = peaks[np.argsort(-scores.ravel()[peaks], kind="stable")[:_MOST_PEAKS]]
        guesses = (np.column_stack(np.divmod(best, scores.shape[1])[::-1]) + 0.5) * self._shrink - 0.5 + self._origin
        return distinct([sighting for guess in guesses if (sighting := measure(guess))])


def distinct(sightings: list[Sighting]) -> list[Sighting]:
    """One sighting of each thing, flawless where there is a choice."""
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda sighting: sighting.flaw is not None):
        if not any(coincide(sighting, other) for other in kept):
            kept.append(sighting)
    return kept


def coincide(first: Sighting, second: Sighting) -> bool:
    return distance(first.position, second.position) < max(2, radii(first.axes)[1])
