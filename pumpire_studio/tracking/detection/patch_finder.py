"""Finding a point that is no disc, such as a corner, by aligning the patch around it with the anchor's own.

The patch always comes from a frame that a person labelled, so errors cannot add up from frame to frame.
"""

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.discs import Window, radii
from pumpire_studio.tracking.detection.searching import SearchArea, distinct
from pumpire_studio.tracking.detection.sightings import CONVINCING, Doubt, Likeness, Sighting, distance

_HALF = 16
_UNIT = 4.0  # pixels in the anchor frame: a sighting's `axes` outline a circle of this radius
_GRID = np.stack(np.meshgrid(*[np.arange(-_HALF, _HALF + 1) / _UNIT] * 2), axis=-1)
_WIDE, _NARROW = (np.exp(-np.square(_GRID * _UNIT / sigma).sum(axis=-1) / 2).ravel() for sigma in (8, 4))
_GREY = np.array([0.299, 0.587, 0.114], np.float32)
_GREATEST_ZOOM = 2.0  # magnifies the error of the click too
_SAME, _SIMILAR = 0.88, 0.65  # correlations


class PatchFinder:
    """A sighting's `look` is the grey patch."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def at_anchor(self, frame: int, point: np.ndarray) -> Sighting:
        axes = _UNIT * np.eye(2)
        return Sighting(
            frame, point, axes, _patch(Window.of_frame(self._recording, frame, point, _HALF + 2), point, axes)
        )

    def centre(self, frame: int, guess: np.ndarray, likeness: Likeness) -> Sighting | None:
        camera, template = self._recording.intrinsics, likeness.look
        if not camera.contains(tuple(guess)) or not _UNIT / 8 < radii(likeness.axes)[0] < 8 * _UNIT:
            return None
        if not _is_distinct(template):
            return Sighting(frame, guess, likeness.axes, template, Doubt.FEATURELESS)
        window = Window.of_frame(self._recording, frame, guess, 1.6 * _HALF / _UNIT * radii(likeness.axes)[0] + 6)
        position, axes, correlation = _align(window, template, guess, likeness.axes, _WIDE, stiffness=0.002)
        if correlation < _SIMILAR or not camera.contains(tuple(position)):
            return None
        # If the middle of the patch aligns elsewhere than the whole, part of it is another surface or is covered.
        close_up, _, close_correlation = _align(window, template, position, axes, _NARROW, stiffness=1)
        longer, shorter = radii(axes @ np.linalg.inv(likeness.axes))
        mismatch = CONVINCING * (1 - correlation) / (1 - _SAME)
        flaw = None
        if not (camera.contains(tuple(position - _UNIT)) and camera.contains(tuple(position + _UNIT))):
            flaw = Doubt.CUT_OFF
        elif (
            min(correlation, close_correlation) < _SAME
            or radii(axes)[0] > _GREATEST_ZOOM * _UNIT
            or distance(position, close_up) > 0.7
            or max(longer - 1, 1 - shorter) > 0.2 + 2 * np.max(likeness.slack) / radii(likeness.axes)[0]
        ):
            flaw = Doubt.CHANGED
        return Sighting(frame, (position + close_up) / 2, axes, template, flaw, mismatch=mismatch)

    def search(self, frame: int, around: np.ndarray, reach: float, likeness: Likeness) -> list[Sighting]:
        half = int(np.clip(0.7 * _HALF / _UNIT * radii(likeness.axes)[1], 4, 40))
        area = SearchArea(self._recording, frame, around, reach + half, shrink=1)
        if min(area.pixels.shape[:2]) <= 2 * half or not _is_distinct(likeness.look):
            return []
        scale = likeness.axes / _UNIT
        warp = np.column_stack([scale, half - scale @ (_HALF, _HALF)])
        template = cv2.warpAffine(likeness.look, warp, (2 * half + 1,) * 2, borderMode=cv2.BORDER_REPLICATE)
        scores = cv2.matchTemplate(area.pixels @ _GREY, template, cv2.TM_CCOEFF_NORMED)
        return distinct(
            self.centre(frame, guess, likeness) for guess in area.peaks(np.pad(scores, half), _SIMILAR)[:16]
        )


def _patch(window: Window, position: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(window.sample(position + _GRID @ axes.T) @ _GREY, (0, 0), 0.8)


def _gradients(patch: np.ndarray) -> np.ndarray:
    """(pixels, 2), in grey levels per pixel."""
    return np.stack([cv2.Sobel(patch, -1, *order, scale=1 / 8).ravel() for order in ((1, 0), (0, 1))], axis=1)


def _is_distinct(patch: np.ndarray) -> bool:
    """A blank patch could be anywhere, and one with a single edge anywhere along it."""
    gradients = _gradients(patch)
    weakest, strongest = np.linalg.eigvalsh((gradients.T * _WIDE) @ gradients / _WIDE.sum())
    return bool(weakest > 0.5 + 0.02 * strongest)


def _align(
    window: Window, template: np.ndarray, position: np.ndarray, axes: np.ndarray, weights: np.ndarray, stiffness: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Inverse-compositional affine alignment, blind to brightness and contrast. Also returns the correlation."""
    weights = weights / weights.sum()

    def standardised(patch: np.ndarray) -> np.ndarray:
        centred = patch.ravel() - weights @ patch.ravel()
        return centred / np.sqrt(weights @ centred**2 + 1e-6)

    wanted = standardised(template)
    gradients = _UNIT * _gradients(wanted.reshape(template.shape))
    jacobian = np.column_stack([gradients, (gradients[:, :, None] * _GRID.reshape(-1, 1, 2)).reshape(-1, 4)])
    jacobian -= weights @ jacobian + np.outer(wanted, (weights * wanted) @ jacobian)
    weighted = jacobian.T * weights
    solver = np.linalg.solve(weighted @ jacobian + np.diag([1e-4] * 2 + [100 * stiffness] * 4), weighted)
    for _ in range(12):
        seen = standardised(_patch(window, position, axes))
        change = np.clip(solver @ (seen - wanted), -0.3, 0.3)
        axes = axes @ (np.eye(2) - change[2:].reshape(2, 2))
        position = position - axes @ change[:2]
        if np.abs(change).max() < 0.004:
            break
    return position, axes, float(weights @ (seen * wanted))
