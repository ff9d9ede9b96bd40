"""Finding a point that is no disc, such as a corner, by aligning the patch around it with the anchor's own.

The patch always comes from a frame that a person labelled, so errors cannot add up from frame to frame.
"""

import math
from functools import cache, partial

import cv2
import numpy as np

from pumpire_studio.core.camera import Point
from pumpire_studio.core.labels import Doubt
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.chroma import LUMA
from pumpire_studio.tracking.detection.detections import Detection, Gate, distance, distinct
from pumpire_studio.tracking.detection.discs import Window, radii
from pumpire_studio.tracking.detection.searching import SearchArea
from pumpire_studio.tracking.parameters import CONVINCING, GATE, LARGEST_SIGMA_PX

_HALF = 16
_UNIT = 4.0  # pixels in the anchor frame: a detection's `axes` outline a circle of this radius
_SIDE = 2 * _HALF + 1
_GRID = np.stack(np.meshgrid(*[np.arange(-_HALF, _HALF + 1) / _UNIT] * 2), axis=-1).reshape(-1, 2)
_WIDE, _NARROW = 8, 4  # pixels: the standard deviations of a patch's weights
_SMOOTHING = 0.8
_BLURS = (0.8, 1.3, 1.8, 2.5)
_SUPPLE = 0.002  # the stiffness of a warp that may change
_MOST_FITS = 12
_GREATEST_ZOOM = 2.0  # magnifies the error of the click too
_SAME, _SIMILAR = 0.88, 0.65  # correlations


class PatchDetector:
    """A detection's `template` is the grey patch."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._aligner = cache(lambda template, *how: _Aligner(np.frombuffer(template, np.float32), *how))

    def at_anchor(self, frame: int, point: Point) -> Detection:
        position, axes = np.array(point, float), _UNIT * np.eye(2)
        template = _patch(Window.of_frame(self._recording, frame, position, _HALF + 2, grey=True), position, axes)
        return Detection(frame, position, axes, template, flaw=None if _is_distinct(template) else Doubt.FEATURELESS)

    def detect(self, gate: Gate, like: Detection) -> list[Detection]:
        if like.flaw or not _UNIT / 8 < radii(gate.axes)[0] < 8 * _UNIT:
            return []
        found = distinct([self._measure(gate, like.template, gate.position)] if gate.reach.max() < 2 * _UNIT else [])
        if not (found and found[0].convincing):
            guesses = self._matches(gate, like.template)
            found = distinct([*found, *(self._measure(gate, like.template, guess) for guess in guesses)])
        return [detection for detection in found if gate.sigmas(detection.position) < GATE]

    def shows_trace(self, gate: Gate, like: Detection) -> bool:
        """A patch that no longer matches may have changed as well as gone."""
        return True

    def _matches(self, gate: Gate, template: np.ndarray) -> np.ndarray:
        half = int(np.clip(0.7 * _HALF / _UNIT * radii(gate.axes)[1], 4, 40))
        area = SearchArea(self._recording, gate, half)
        if min(area.pixels.shape[:2]) <= 2 * half:
            return np.empty((0, 2))
        scale = gate.axes / _UNIT
        warp = np.column_stack([scale, half - scale @ (_HALF, _HALF)])
        warped = cv2.warpAffine(template, warp, (2 * half + 1,) * 2, borderMode=cv2.BORDER_REPLICATE)
        scores = cv2.matchTemplate(area.pixels @ LUMA, warped, cv2.TM_CCOEFF_NORMED)
        return area.peaks(np.pad(scores, half), _SIMILAR, _MOST_FITS)

    def _measure(self, gate: Gate, template: np.ndarray, guess: np.ndarray) -> Detection | None:
        camera, aligner = self._recording.intrinsics, partial(self._aligner, template.tobytes())
        reach = 1.6 * _HALF / _UNIT * radii(gate.axes)[0] + 6
        window = Window.of_frame(self._recording, gate.frame, guess, reach, grey=True)
        position, _, _ = aligner(0, _WIDE, 1).align(window, guess, gate.axes, rounds=3)
        # A difference in sharpness would pass for zoom, so the sharper of the two is blurred to match.
        seen = _standardised(_patch(window, position, gate.axes), _WIDE)
        blur = max((0, *_BLURS), key=lambda blur: aligner(blur, _WIDE, _SUPPLE).correlation(seen))
        best = aligner(blur, _WIDE, _SUPPLE).correlation(seen)
        for softer in () if blur else _BLURS:
            seen = _standardised(_patch(window, position, gate.axes, softer), _WIDE)
            if (correlation := aligner(0, _WIDE, _SUPPLE).correlation(seen)) < best:
                break
            blur, best = -softer, correlation
        position, axes, correlation = aligner(blur, _WIDE, _SUPPLE).align(window, position, gate.axes)
        if correlation < _SIMILAR or not camera.contains(tuple(position)):
            return None
        # If the middle of the patch aligns elsewhere than the whole, part of it is another surface or is covered.
        close_up, _, close_correlation = aligner(blur, _NARROW, 1).align(window, position, axes)
        longer, shorter = radii(axes @ np.linalg.inv(gate.axes))
        sigma, flaw = distance(position, close_up) / 2, None
        if not (camera.contains(tuple(position - _UNIT)) and camera.contains(tuple(position + _UNIT))):
            flaw = Doubt.CUT_OFF
        elif (
            close_correlation < _SAME
            or radii(axes)[0] > _GREATEST_ZOOM * _UNIT
            or sigma > LARGEST_SIGMA_PX
            or max(longer - 1, 1 - shorter) > 0.2 + 2 * gate.slack
        ):
            flaw = Doubt.CHANGED
        mismatch = CONVINCING * (1 - correlation) / (1 - _SAME)
        return Detection(gate.frame, (position + close_up) / 2, axes, template, sigma, mismatch, flaw)


class _Aligner:
    """Inverse-compositional affine alignment with one template, blind to brightness and contrast."""

    def __init__(self, template: np.ndarray, blur: float, spread: int, stiffness: float) -> None:
        """`blur` is of the template; below zero, of the frame."""
        self._spread, self._frame_blur, weights = spread, max(-blur, 0), _weights(spread)
        self._wanted = wanted = _standardised(_blurred(template.reshape(_SIDE, _SIDE), blur), spread)
        self._weighted = weights * wanted
        gradients = _UNIT * _gradients(wanted.reshape(_SIDE, _SIDE))
        jacobian = np.column_stack([gradients, (gradients[:, :, None] * _GRID[:, None]).reshape(-1, 4)])
        jacobian -= weights @ jacobian + np.outer(wanted, self._weighted @ jacobian)
        weighted = jacobian.T * weights
        normal = weighted @ jacobian + np.diag([1e-4] * 2 + [100 * stiffness] * 4)
        self._solver = (np.linalg.inv(normal) @ weighted).astype(np.float32)

    def correlation(self, seen: np.ndarray) -> float:
        return float(self._weighted @ seen)

    def align(
        self, window: Window, position: np.ndarray, axes: np.ndarray, rounds: int = 12
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Also returns the correlation."""
        for _ in range(rounds):
            seen = _standardised(_patch(window, position, axes, self._frame_blur), self._spread)
            change = [min(max(each, -0.3), 0.3) for each in (self._solver @ (seen - self._wanted)).tolist()]
            axes = axes @ np.array([[1 - change[2], -change[3]], [-change[4], 1 - change[5]]])
            position = position - axes @ change[:2]
            if max(map(abs, change)) < 0.004:
                break
        return position, axes, self.correlation(seen)


@cache
def _weights(spread: int) -> np.ndarray:
    weights = np.exp(-np.square(_GRID * _UNIT / spread).sum(axis=1) / 2)
    return (weights / weights.sum()).astype(np.float32)


def _blurred(patch: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(patch, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE) if sigma > 0 else patch


def _standardised(patch: np.ndarray, spread: int) -> np.ndarray:
    centred = patch.ravel() - _weights(spread) @ patch.ravel()
    return centred / math.sqrt(_weights(spread) @ np.square(centred) + 1e-6)


def _patch(window: Window, position: np.ndarray, axes: np.ndarray, blur: float = 0) -> np.ndarray:
    warp = np.empty((2, 3))
    warp[:, :2], warp[:, 2] = axes / _UNIT, position - window.origin + axes @ _GRID[0]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(window.pixels, warp, (_SIDE, _SIDE), None, flags, cv2.BORDER_REPLICATE)
    return _blurred(patch, math.hypot(_SMOOTHING, blur))


def _gradients(patch: np.ndarray) -> np.ndarray:
    """(pixels, 2), in grey levels per pixel."""
    return np.stack([cv2.Sobel(patch, -1, *order, scale=1 / 8).ravel() for order in ((1, 0), (0, 1))], axis=1)


def _is_distinct(patch: np.ndarray) -> bool:
    """A blank patch could be anywhere, and one with a single edge anywhere along it."""
    gradients = _gradients(patch)
    weakest, strongest = np.linalg.eigvalsh((gradients.T * _weights(_WIDE)) @ gradients)
    return bool(weakest > 0.5 + 0.02 * strongest)
