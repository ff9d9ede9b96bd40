"""Finding a round sticker whose colour and size are known, and judging what was found."""

import math
from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.detection.disc_fits import DiscFits, has_mark
from pumpire_studio.tracking.detection.discs import DIRECTIONS, USUAL_MOTTLING, Disc, radii
from pumpire_studio.tracking.detection.outline import uniform_scale
from pumpire_studio.tracking.detection.searching import SearchArea, distinct
from pumpire_studio.tracking.detection.sightings import (
    CONCEIVABLE,
    CONVINCING,
    Doubt,
    Likeness,
    Sighting,
    distance,
    is_cut,
)
from pumpire_studio.tracking.detection.snapping import disc_under

_LIGHT_CHANGE = 1.8  # in grey levels, as when a sticker passes from deep shadow into the sun
_MOST_FITS = 20
_RIM = 0.72  # of the radius: clear of a centre mark and of the edge
# Shares of ink, mark and surroundings. Those below zero undo the blur of the frame that the look came from.
_MIXES = np.array([(1 - a - b, a, b) for a in np.arange(-0.3, 0.4, 0.15) for b in np.arange(-0.3, 0.4, 0.15)])


class _Scan(NamedTuple):
    """Remembered, as fits are, because a hidden sticker is searched for again after each correction."""

    around: np.ndarray
    reach: float
    likeness: Likeness
    guesses: np.ndarray

    def answers(self, around: np.ndarray, reach: float, likeness: Likeness) -> bool:
        return bool(
            np.abs(around - self.around).max() + reach <= self.reach < 2 * reach
            and np.abs(likeness.look - self.likeness.look).max() < 25
            and np.allclose(radii(likeness.axes), radii(self.likeness.axes), rtol=0.15)
        )


class DiscFinder:
    """A sighting's `look` holds the colours of the ink and of the centre."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._fits = DiscFits(recording)
        self._scans: defaultdict[int, list[_Scan]] = defaultdict(list)

    def at_anchor(self, frame: int, point: np.ndarray) -> Sighting | None:
        disc = disc_under(self._recording, frame, tuple(point))
        # Someone who points well away from the centre means that very spot.
        if disc is None or distance(disc.centre, point) > max(2, 0.4 * disc.radii[0]):
            return None
        return _sighting(frame, disc)

    def centre(self, frame: int, guess: np.ndarray, likeness: Likeness) -> Sighting | None:
        best = None
        for disc in self._fits.near(frame, guess, likeness):
            if disc and (sighting := self._judge(frame, disc, likeness)):
                best = distinct([best, sighting])[0] if best else sighting
                if not best.flaw and best.mismatch < CONVINCING:
                    break
        return best

    def _judge(self, frame: int, disc: Disc, likeness: Likeness) -> Sighting | None:
        shrunk, grown = _misfits(disc, likeness)
        mismatch = _mismatch(disc, likeness, max(shrunk, grown / 2))
        if mismatch > CONCEIVABLE or not self._recording.intrinsics.contains(tuple(disc.centre)):
            return None
        flaw = None
        if self._is_cut_off(disc):
            flaw = Doubt.CUT_OFF
        elif (
            shrunk > (0.5 if is_cut(disc.lopsidedness, likeness.lopsidedness) else 1.2)
            or disc.support < (0.95 if grown > 1 else 0.75)
            or disc.mottling > 0.45
        ):
            flaw = Doubt.MISSHAPEN
        return _sighting(frame, disc, flaw, mismatch)

    def search(self, frame: int, around: np.ndarray, reach: float, likeness: Likeness) -> list[Sighting]:
        scan = next((scan for scan in self._scans[frame] if scan.answers(around, reach, likeness)), None)
        if scan is None:
            wider = 1.1 * reach + 4  # so that it also serves the next, slightly different search
            scan = _Scan(around, wider, likeness, self._guesses(frame, around, wider, likeness))
            self._scans[frame].append(scan)
        near = scan.guesses[np.abs(scan.guesses - around).max(axis=1) < reach + radii(likeness.axes)[0]]
        return distinct(self.centre(frame, guess, likeness) for guess in near)

    def _guesses(self, frame: int, around: np.ndarray, reach: float, likeness: Likeness) -> np.ndarray:
        """(n, 2): the places that are worth a fit."""
        longer, shorter = radii(likeness.axes)
        shrink = max(1, int(shorter / 3))
        area = SearchArea(self._recording, frame, around, reach + 2 * longer, shrink)
        if not area.pixels.size:
            return np.empty((0, 2))
        unlike = _unlikeness(area.pixels, likeness.look[0])
        extents = np.linalg.norm(likeness.axes, axis=1) / shrink
        inside = cv2.filter2D(unlike, -1, _rim_kernel(likeness.axes / shrink))
        both = cv2.blur(unlike, (2 * np.rint(1.5 * extents) + 1).astype(int))
        guesses = area.peaks((both - inside) / (both + 20), lowest=0.05)
        spokes = DIRECTIONS[::2] @ likeness.axes.T
        if len(guesses):
            # Edges, corners and stripes score too, but only a blob stands out from its surroundings on most sides.
            rim, outside = (area.sample(unlike, guesses[:, None] + k * spokes) for k in (_RIM, 1.2 + 2 / shorter))
            enclosure = np.sort(outside, axis=1)[:, 4] / (np.sort(rim, axis=1)[:, -4] + 8)
            worthy = np.count_nonzero(enclosure > max(1, enclosure.max() / 4))
            guesses = guesses[np.argsort(-enclosure)[: min(_MOST_FITS, worthy)]]
        if has_mark(likeness):
            # Before a background of its own colour, a sticker shows only as a mark with ink all round it.
            marks = area.peaks(255 - inside - _unlikeness(area.pixels, likeness.look[1]), lowest=0)
            if len(marks):
                rings = np.sort(area.sample(unlike, marks[:, None] + _RIM * spokes), axis=1)[:, -2]
                marks = marks[rings < 0.2 * distance(*likeness.look)][:4]
                fresh = [mark for mark in marks if all(distance(mark, guess) > 2 for guess in guesses)]
                guesses = np.vstack([guesses, *fresh])
        return guesses

    def _is_cut_off(self, disc: Disc) -> bool:
        extents = np.hypot(*disc.axes.T)
        corners = (disc.centre - extents, disc.centre + extents)
        return not all(self._recording.intrinsics.contains(tuple(corner)) for corner in corners)


def _sighting(frame: int, disc: Disc, flaw: Doubt | None = None, mismatch: float = 0) -> Sighting:
    look = np.array([disc.ink, disc.core])
    return Sighting(frame, disc.centre, disc.axes, look, flaw, disc.softness, disc.lopsidedness, mismatch, disc.border)


def _unlikeness(pixels: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return cv2.transform(cv2.absdiff(pixels, np.array([*colour, 0], float)), np.full((1, 3), 1 / 3)).astype(np.float32)


def _rim_kernel(axes: np.ndarray) -> np.ndarray:
    """Averages twelve pixels around the rim of an ellipse."""
    offsets = np.rint(_RIM * np.vstack([DIRECTIONS[:16:3], DIRECTIONS[16::3]]) @ axes.T).astype(int)
    reach = np.abs(offsets).max(axis=0)
    kernel = np.zeros(2 * reach[::-1] + 1, np.float32)
    np.add.at(kernel, tuple((offsets + reach).T[::-1]), 1 / len(offsets))
    return kernel


def _misfits(disc: Disc, likeness: Likeness) -> tuple[float, float]:
    """How far the outline has shrunk and grown, where 1 is as far as noise, blur and a change of view explain."""
    found, expected = (np.hypot(*(DIRECTIONS @ axes).T) for axes in (disc.axes, likeness.axes))
    expected *= min(uniform_scale(disc.axes, likeness.axes) or 1, 1)
    noise = 0.3 + 0.03 * disc.radii[0] + 0.12 * disc.softness + 0.6 * max(disc.softness - 2.6, 0)
    growth = (found - expected) / np.hypot(noise, likeness.slack)
    return max(-float(growth.min()), 0), max(float(growth.max()), 0)


def _mismatch(disc: Disc, likeness: Likeness, misfit: float) -> float:
    """Each difference counts in units that a sticker exceeds in about one frame in twenty, and none is fatal alone."""
    ink, core = likeness.look
    # Blur dilutes every colour with those beside it, the more so the smaller the disc.
    blurring = disc.softness / likeness.softness * likeness.radius / radii(likeness.axes)[1]
    dilution = 1 + 3 * max(abs(math.log(blurring)) - 0.2, 0)
    contrast, mark = max(disc.contrast, distance(ink, disc.surround)) + 1, distance(core, ink)
    hue = _unexplained_colour(disc, ink, core) / contrast / 0.1
    differences = (
        distance(disc.ink, ink) / contrast / dilution / 0.18,
        (distance(disc.core, disc.ink) - mark) / max(mark, contrast) / dilution / 0.2,
        (1 - disc.support) / 0.12,
        disc.roughness / (0.25 + 0.01 * disc.radii[0]),
        disc.mottling / USUAL_MOTTLING,
        max(disc.lopsidedness - likeness.lopsidedness, 0) / 0.12,
        max(disc.softness / likeness.softness - 1, 0) / 0.3,
        misfit / 0.6,
    )
    return 2.5 * math.log1p(hue**2) + sum(math.log1p(difference**2) for difference in differences)


def _unexplained_colour(disc: Disc, ink: np.ndarray, core: np.ndarray) -> float:
    """How far the disc's ink is from any that `ink` could become, in other light or blurred with its neighbours."""
    mixes = _MIXES @ np.array([ink, core, disc.surround])
    gains = (mixes @ disc.ink / (np.square(mixes).sum(axis=1) + 1)).clip(1 / _LIGHT_CHANGE, _LIGHT_CHANGE)
    return math.sqrt(np.square(gains[:, None] * mixes - disc.ink).sum(axis=1).min())
