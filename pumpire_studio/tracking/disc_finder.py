"""Finding a round sticker whose colour and size are known, and judging what was found."""

import math

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.discs import DIRECTIONS, Disc, Window, fit_disc, radii
from pumpire_studio.tracking.searching import SearchArea, distinct
from pumpire_studio.tracking.sightings import CONCEIVABLE, Doubt, Likeness, Sighting, distance
from pumpire_studio.tracking.snapping import disc_under

_LIGHT_CHANGE = 1.8  # in grey levels, as when a sticker passes from deep shadow into the sun
_MOST_FITS = 20


class DiscFinder:
    """A sighting's `look` holds the colours of the ink and of the centre."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def at_anchor(self, frame: int, point: np.ndarray) -> Sighting | None:
        disc = disc_under(self._recording, frame, tuple(point))
        # Someone who points well away from the centre means that very spot.
        if disc is None or distance(disc.centre, point) > max(2, 0.4 * disc.radii[0]):
            return None
        return Sighting(frame, disc.centre, disc.axes, np.array([disc.ink, disc.core]), softness=disc.softness)

    def centre(self, frame: int, guess: np.ndarray, likeness: Likeness) -> Sighting | None:
        window = Window(self._recording, frame, guess, 2 * radii(likeness.axes)[0] + 8)
        disc = fit_disc(window, guess, likeness.axes)
        if disc is None or not self._recording.intrinsics.contains(tuple(disc.centre)):
            return None
        misfit = _misfit(disc, likeness)
        mismatch = _mismatch(disc, likeness, misfit)
        if mismatch > CONCEIVABLE:
            return None
        flaw = None
        if self._is_cut_off(disc):
            flaw = Doubt.CUT_OFF
        elif misfit > 1 or disc.support < 0.75 or disc.mottling > 0.45:
            flaw = Doubt.MISSHAPEN
        return Sighting(frame, disc.centre, disc.axes, np.array([disc.ink, disc.core]), flaw, disc.softness, mismatch)

    def search(self, frame: int, around: np.ndarray, reach: float, likeness: Likeness) -> list[Sighting]:
        longer, shorter = radii(likeness.axes)
        shrink = max(1, int(shorter / 3))
        area = SearchArea(self._recording, frame, around, reach + 2 * longer, shrink)
        if not area.pixels.size:
            return []
        differences = cv2.absdiff(area.pixels, np.array([*likeness.look[0], 0], float))
        unlike = cv2.transform(differences, np.full((1, 3), 1 / 3)).astype(np.float32)
        extents = np.linalg.norm(likeness.axes, axis=1) / shrink
        inside, both = (cv2.blur(unlike, (2 * np.rint(share * extents) + 1).astype(int)) for share in (0.65, 1.5))
        guesses = area.peaks((both - inside) / (both + 20), lowest=0.05)
        if not len(guesses):
            return []
        # Edges, corners and stripes score too, but only a blob stands out from its surroundings on most sides.
        spokes = DIRECTIONS[::2] @ likeness.axes.T
        rim, outside = (area.sample(unlike, guesses[:, None] + k * spokes) for k in (0.65, 1.2 + 2 / shorter))
        rims = np.sort(rim, axis=1)[:, -4]
        enclosure = np.sort(outside, axis=1)[:, 4] / (rims + 8)
        best = np.argsort(-enclosure)[: min(_MOST_FITS, np.count_nonzero(enclosure > max(1, enclosure.max() / 4)))]
        return distinct(self.centre(frame, guess, likeness) for guess in guesses[best])

    def _is_cut_off(self, disc: Disc) -> bool:
        extents = np.hypot(*disc.axes.T)
        corners = (disc.centre - extents, disc.centre + extents)
        return not all(self._recording.intrinsics.contains(tuple(corner)) for corner in corners)


def _misfit(disc: Disc, likeness: Likeness) -> float:
    """How far the outline is from the expected one, where 1 is as far as noise, blur and a change of view explain."""
    found, expected = (np.hypot(*(DIRECTIONS @ axes).T) for axes in (disc.axes, likeness.axes))
    blur = 0.15 * disc.softness + 0.6 * abs(disc.softness - likeness.softness)
    return float(np.abs(found - expected).max() / (0.35 + blur + likeness.slack * radii(likeness.axes)[0]))


def _mismatch(disc: Disc, likeness: Likeness, misfit: float) -> float:
    """Each difference counts in units that a sticker exceeds in about one frame in twenty, and none is fatal alone."""
    ink, core = likeness.look
    gain = min(max(disc.ink @ ink / (ink @ ink + 1), 1 / _LIGHT_CHANGE), _LIGHT_CHANGE)
    contrast, mark = disc.contrast + 1, distance(core, ink)
    differences = (
        distance(disc.ink, gain * ink) / contrast / 0.08,
        distance(disc.ink, ink) / contrast / 0.25,
        (distance(disc.core, disc.ink) - mark) / max(mark, contrast) / 0.2,
        (1 - disc.support) / 0.12,
        disc.roughness / (0.25 + 0.01 * disc.radii[0]),
        disc.mottling / 0.2,
        max(disc.softness / likeness.softness - 1, 0) / 0.3,
        misfit / 0.6,
    )
    return sum(math.log1p(difference**2) for difference in differences)
