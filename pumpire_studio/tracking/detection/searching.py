"""What the two finders share: cutting out an area to search, and turning a map of scores into sightings."""

from collections.abc import Iterable

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.detection.sightings import Sighting, distance

_MOST_PEAKS = 64


class SearchArea:
    """The part of a frame within `reach` of a point, made `shrink` times smaller."""

    def __init__(self, recording: Recording, frame: int, around: np.ndarray, reach: float, shrink: int) -> None:
        size = (recording.intrinsics.width, recording.intrinsics.height)
        self._shrink = shrink
        self._origin = np.clip(around - reach, 0, size).astype(int)
        width, height = ((np.clip(around + reach + 1, 0, size).astype(int) - self._origin) // shrink).tolist()
        left, top = self._origin.tolist()
        self.pixels = recording.color_crop(frame, left, top, width * shrink, height * shrink)
        if shrink > 1 and self.pixels.size:
            self.pixels = cv2.resize(self.pixels, (width, height), interpolation=cv2.INTER_AREA)

    def peaks(self, scores: np.ndarray, lowest: float) -> np.ndarray:
        """(n, 2): the best local maxima of `scores`, which has a value for each of `pixels`, as frame positions."""
        peaks = np.flatnonzero((scores > lowest) & (scores >= cv2.dilate(scores, np.ones((5, 5), np.uint8))))
        best = peaks[np.argsort(-scores.ravel()[peaks], kind="stable")[:_MOST_PEAKS]]
        return (np.column_stack(np.divmod(best, scores.shape[1])[::-1]) + 0.5) * self._shrink - 0.5 + self._origin

    def sample(self, values: np.ndarray, points: np.ndarray) -> np.ndarray:
        """`values`, one for each of `pixels`, at frame positions (m, n, 2)."""
        places = ((points - self._origin + 0.5) / self._shrink - 0.5).astype(np.float32)
        return cv2.remap(values, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def distinct(sightings: Iterable[Sighting | None]) -> list[Sighting]:
    """The best sighting of each thing."""
    kept: list[Sighting] = []
    for sighting in sorted(
        filter(None, sightings), key=lambda sighting: (sighting.flaw is not None, sighting.mismatch)
    ):
        if not any(coincide(sighting, other) for other in kept):
            kept.append(sighting)
    return kept


def coincide(first: Sighting, second: Sighting) -> bool:
    return distance(first.position, second.position) < max(2, radii(first.axes)[1])
