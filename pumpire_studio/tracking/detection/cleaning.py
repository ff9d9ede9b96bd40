"""Undoing what a camera adds to a disc before it is measured: lagging chroma, and the noise of dim light."""

from functools import lru_cache

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.chroma import lag_in, without_lag

_FRAMES, _ROWS = 8, 120
_BEARABLE_NOISE = 3.5  # grey levels
_SECOND_DIFFERENCE = np.array([[1, -2, 1]]) / 6**0.5  # it keeps the size of noise, and takes out shading
_SIGMAS_PER_MEDIAN = 1.48


def cleaned(pixels: np.ndarray, recording: Recording) -> np.ndarray:
    """Float RGB pixels of the recording."""
    lag, smoothing = _measured(recording)
    pixels = without_lag(pixels, lag) if lag else pixels
    return cv2.GaussianBlur(pixels, (0, 0), smoothing) if smoothing else pixels


@lru_cache(maxsize=4)
def _measured(recording: Recording) -> tuple[float, float]:
    frames = recording.numbers[:: len(recording.numbers) // _FRAMES + 1]
    rows = np.vstack([recording.original(frame).color[:: recording.intrinsics.height // _ROWS + 1] for frame in frames])
    return lag_in(rows), smoothing_for(rows)


def smoothing_for(rows: np.ndarray) -> float:
    """The standard deviation, in pixels, of a blur that makes their noise bearable."""
    grey = cv2.cvtColor(rows[::8], cv2.COLOR_RGB2GRAY)
    noise = _SIGMAS_PER_MEDIAN * float(np.median(np.abs(cv2.filter2D(grey, cv2.CV_32F, _SECOND_DIFFERENCE))))
    return min(max(noise / _BEARABLE_NOISE - 1, 0) ** 0.5 * 0.7, 1.2)
