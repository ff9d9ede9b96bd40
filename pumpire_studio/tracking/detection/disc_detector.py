"""Finding a round sticker whose colour and size are roughly known, and judging what was found."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from pumpire_studio.core.camera import Point
from pumpire_studio.core.labels import Doubt
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.colour import colour_cost
from pumpire_studio.tracking.detection.detections import Detection, Gate, distance, distinct
from pumpire_studio.tracking.detection.discs import (
    DIRECTIONS,
    USUAL_MARGIN,
    Disc,
    Window,
    fit_disc,
    radii,
)
from pumpire_studio.tracking.detection.searching import SearchArea
from pumpire_studio.tracking.detection.snapping import disc_under
from pumpire_studio.tracking.parameters import CONCEIVABLE, CONVINCING, GATE, LARGEST_SIGMA_PX, LEAST_RADIUS_PX

_MOST_PEAKS, _MOST_FITS = 800, 12
_FAINTEST_BLOB, _FAINTEST_MARK = 10, 60  # grey levels
_RIM, _MARK = 0.7, 0.4  # of the radius: clear of both the edge and a centre mark; and a usual mark
_SPOKES = DIRECTIONS[::3]
_LEAST_SUPPORT = 0.7
_LEARNING_RATE = 0.1
# What a sticker exceeds in about one frame in twenty.
_USUAL_GAPS, _ROUGHER_PX, _USUAL_MOTTLING, _USUAL_MARK_CHANGE = 0.12, 0.05, 0.2, 0.3


class DiscDetector:
    """A detection's `template` holds the colours of the ink, the centre and the surroundings.

    Those of the ink and the surroundings follow again, from the most vivid view that led here: burnt colours cannot
    say what a sticker will look like once the glare has passed.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def at_anchor(self, frame: int, point: Point) -> Detection | None:
        disc = disc_under(self._recording, frame, point)
        # Someone who points well away from the centre means that very spot.
        if disc is None or math.dist(disc.centre, point) > max(2, 0.4 * disc.radii[0]):
            return None
        return as_detection(frame, disc)

    def detect(self, gate: Gate, like: Detection) -> list[Detection]:
        found = []
        if gate.reach.max() < 2 * radii(gate.axes)[1] + 2:  # there is no room for a second disc
            found = distinct([self._measure(gate, like, gate.position, gate.axes)])
        if not (found and found[0].convincing):
            found = distinct([*found, *(self._measure(gate, like, *guess) for guess in self._blobs(gate, like))])
        return [detection for detection in found if gate.sigmas(detection.position) < GATE]

    def shows_trace(self, gate: Gate, like: Detection) -> bool:
        """Whether there is a spot of its ink, or it would be too small or thin to leave one."""
        if radii(gate.axes)[1] < LEAST_RADIUS_PX:
            return True
        pixels = SearchArea(self._recording, gate._replace(covariance=gate.covariance / 4), 1).pixels
        ink, _, surround = like.template[:3]
        return bool(pixels.size and np.linalg.norm(pixels - ink, axis=-1).min() < 0.3 * distance(ink, surround))

    def _blobs(self, gate: Gate, like: Detection) -> list[tuple[np.ndarray, np.ndarray]]:
        """The centres and axes that are worth a fit: peaks of a centre-surround filter that are enclosed all round."""
        longer, shorter = radii(gate.axes)
        shrink = max(1, int(shorter / (2 if gate.reach.min() > 100 else 3)))
        area = SearchArea(self._recording, gate, 2 * longer + 2, shrink)
        if not area.pixels.size:
            return []
        extents = np.hypot(*gate.axes.T) / shrink
        inner, outer = (cv2.blur(area.pixels, (2 * np.rint(k * extents) + 1).astype(int)) for k in (0.6, 1.7))
        response = cv2.transform(cv2.absdiff(inner, outer).astype(np.float32), np.ones((1, 3)))
        peaks = area.peaks(cv2.GaussianBlur(response, (3, 3), 0), _FAINTEST_BLOB, _MOST_PEAKS)
        if not len(peaks):
            return []
        scales = np.exp([0, -gate.slack, gate.slack] if gate.slack > 0.25 else [0])
        centres, scales = np.tile(peaks, (len(scales), 1)), np.repeat(scales, len(peaks))
        spokes = scales[:, None, None] * (_SPOKES @ gate.axes.T)
        rims, outsides = (area.sample(centres[:, None] + k * spokes) for k in (_RIM, 1.2 + 2 / shorter))
        inks = rims.mean(axis=1, keepdims=True)
        unevenness, steps = (np.sort(np.abs(ring - inks).sum(axis=2), axis=1) for ring in (rims, outsides))
        enclosure = steps[:, 2]
        if _has_mark(like):  # before a background of its own colour, a sticker shows only as a mark
            enclosure = np.maximum(enclosure, np.abs(area.sample(centres[:, None]) - inks).sum(axis=(1, 2)) / 3)
        enclosure /= unevenness[:, -3] + 20
        worthy = np.flatnonzero(enclosure > 0.5)
        costs = _colour_mismatch(inks[worthy, 0], outsides[worthy].mean(axis=1), like) - 4 * np.log(enclosure[worthy])
        guesses: list[tuple[np.ndarray, np.ndarray]] = []
        for cost, index in sorted(zip(costs.tolist(), worthy.tolist(), strict=True)):
            if cost > min(costs.min() + CONVINCING, CONCEIVABLE) or len(guesses) == _MOST_FITS:
                break
            if all(distance(centres[index], centre) > shorter for centre, _ in guesses):
                guesses.append((centres[index], scales[index] * gate.axes))
        return guesses

    def _measure(self, gate: Gate, like: Detection, centre: np.ndarray, axes: np.ndarray) -> Detection | None:
        window = Window.of_frame(self._recording, gate.frame, centre, 2 * radii(axes)[0] + 10)
        found: list[Detection] = []
        for disc in filter(None, _fits(window, centre, axes, gate.slack, like)):
            mismatch = _mismatch(disc, gate, like)
            if mismatch < CONCEIVABLE and self._recording.intrinsics.contains(tuple(disc.centre)):
                usual = like.usual_roughness + _LEARNING_RATE * min(disc.roughness - like.usual_roughness, _ROUGHER_PX)
                detection = as_detection(gate.frame, disc)
                if distance(*like.template[3:]) > distance(disc.ink, disc.surround):
                    detection.template[3:] = like.template[3:]
                found.append(replace(detection, mismatch=mismatch, flaw=self._flaw(disc), usual_roughness=usual))
                if found[-1].convincing:
                    break
        return distinct(found)[0] if found else None

    def _flaw(self, disc: Disc) -> Doubt | None:
        extents = np.hypot(*disc.axes.T)
        if not all(self._recording.intrinsics.contains(tuple(disc.centre + side * extents)) for side in (-1, 1)):
            return Doubt.CUT_OFF
        return Doubt.UNCLEAR if disc.sigma > LARGEST_SIGMA_PX or disc.support < _LEAST_SUPPORT else None


def as_detection(frame: int, disc: Disc) -> Detection:
    template = np.array([disc.ink, disc.core, disc.surround, disc.ink, disc.surround])
    return Detection(
        frame,
        disc.centre,
        disc.axes,
        template,
        disc.sigma,
        softness=disc.softness,
        lopsidedness=disc.lopsidedness,
        usual_roughness=disc.roughness,
        border=disc.border,
    )


def _has_mark(like: Detection) -> bool:
    return distance(*like.template[:2]) > _FAINTEST_MARK


def _fits(window: Window, centre: np.ndarray, axes: np.ndarray, slack: float, like: Detection) -> Iterator[Disc | None]:
    """The ways to measure a disc. The most exact comes first, and the others are tried only if asked for."""
    usual = fit_disc(window, centre, axes)
    if usual and usual.mottling > _USUAL_MOTTLING / 2:  # its rim may have taken in a strip of the background
        tighter = fit_disc(window, centre, axes, strips=True)
        if tighter and tighter.mottling < 0.75 * usual.mottling:
            yield tighter
    yield usual
    longer, shorter = radii(axes)
    if longer * min(2 * slack, 1 - shorter / longer) > 0.3 * shorter:  # it may have turned to face the camera
        yield fit_disc(window, centre, math.sqrt(longer * shorter) * np.eye(2))
    if _has_mark(like):
        yield _fit_by_mark(window, centre, axes)


def _fit_by_mark(window: Window, centre: np.ndarray, axes: np.ndarray) -> Disc | None:
    """The disc around a whole centre mark, with the outline that was expected."""
    longer, shorter = radii(axes)
    mark = fit_disc(window, centre, _MARK * axes, margin=min(0.35 * shorter, USUAL_MARGIN))
    if mark is None or mark.support < 0.95 or mark.radii[0] > 0.6 * longer:
        return None
    if mark.radii[1] / mark.radii[0] < 0.7 * shorter / longer:  # half of a mark
        return None
    spokes = DIRECTIONS @ axes.T
    ring, outside = window.sample(mark.centre + np.array([0.75 * spokes, (1 + 2 / shorter) * spokes]))
    ink = np.median(ring, axis=0)
    contrast = distance(ink, mark.core)
    blemish = float(np.linalg.norm(ring - ink, axis=1).max()) / (contrast + 1)
    # Any speck on a surface of the ink's colour is a mark, so some of the outline must show, on opposite sides.
    ends = np.linalg.norm(outside - ink, axis=1) > 0.25 * contrast
    outlined = float(np.mean(ends & np.roll(ends, len(ends) // 2)))
    if blemish > 0.35 or outlined < 0.15:
        return None
    support = 0.75 + 0.25 * outlined
    return replace(mark, axes=axes, ink=ink, surround=mark.core, border=outside, support=support, mottling=blemish / 2)


def _colour_mismatch(inks: np.ndarray, surrounds: np.ndarray, like: Detection) -> np.ndarray:
    ink, _, surround, *vivid = like.template
    costs = colour_cost(inks, surrounds, ink, surround)
    return np.minimum(costs, 1 + colour_cost(inks, surrounds, *vivid)) if (costs > 1).any() else costs


def _mismatch(disc: Disc, gate: Gate, like: Detection) -> float:
    """Each difference has a Cauchy distribution, so that none is fatal alone."""
    ink, core, surround = like.template[:3]
    mark, contrast = distance(core, ink), distance(ink, surround)
    blur = 0.6 * max(max(disc.softness, like.softness) - 2.6, 0)
    resized = [
        math.log(found / expected) / math.hypot((0.5 + blur) / expected, 2 * gate.slack)
        for found, expected in zip(disc.radii, radii(gate.axes), strict=True)
    ]
    differences = (
        (distance(disc.core, disc.ink) / max(disc.contrast, mark, 1) - mark / max(contrast, mark, 1))
        / _USUAL_MARK_CHANGE,
        (1 - disc.support) / _USUAL_GAPS,
        *[
            max(disc.roughness - like.usual_roughness, 0)
            / (_ROUGHER_PX + like.usual_roughness / 2 + 0.005 * disc.radii[0])
        ]
        * 2,
        disc.mottling / _USUAL_MOTTLING,
        max(disc.softness / like.softness - 1, 0) / 0.5,
        *resized,
        *resized,
    )
    colour = float(_colour_mismatch(disc.ink[None], disc.surround[None], like)[0])
    return colour + sum(math.log1p(difference**2) for difference in differences)
