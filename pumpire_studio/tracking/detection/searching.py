"""What the two detectors share: cutting out an area to search, and finding the peaks of its scores."""

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.detections import Gate
from pumpire_studio.tracking.parameters import GATE

_NEIGHBOURHOOD = np.ones((5, 5), np.uint8)


class SearchArea:
    """The part of a frame within `margin` pixels of a gate, made `shrink` times smaller."""

    def __init__(self, recording: Recording, gate: Gate, margin: float, shrink: int = 1) -> None:
        size, reach = recording.info.size, gate.reach + margin
        self._gate, self._shrink = gate, shrink
        self._origin = np.clip(gate.position - reach, 0, size).astype(int)
        width, height = ((np.clip(gate.position + reach + 1, 0, size).astype(int) - self._origin) // shrink).tolist()
        left, top = self._origin.tolist()
        self.pixels = recording.color_crop(gate.frame, left, top, width * shrink, height * shrink)
        if shrink > 1 and self.pixels.size:
            self.pixels = cv2.resize(self.pixels, (width, height), interpolation=cv2.INTER_AREA)

    def peaks(self, scores: np.ndarray, lowest: float, most: int) -> np.ndarray:
        """(n, 2): the best local maxima in the gate, as frame positions. `scores` has a value for each of `pixels`."""
        peaks = np.flatnonzero((scores > lowest) & (scores >= cv2.dilate(scores, _NEIGHBOURHOOD)))
        best = peaks[np.argsort(-scores.ravel()[peaks], kind="stable")]
        places = (np.column_stack(np.divmod(best, scores.shape[1])[::-1]) + 0.5) * self._shrink - 0.5 + self._origin
        return places[self._gate.sigmas(places) < GATE + self._shrink][:most]

    def sample(self, points: np.ndarray) -> np.ndarray:
        """Colours (m, n, 3) at frame positions (m, n, 2)."""
        places = ((points - self._origin + 0.5) / self._shrink - 0.5).astype(np.float32)
        return cv2.remap(self.pixels, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(
            np.float32
        )
