"""Finding a round sticker whose colour and size are known, and judging what was found."""

import cv2
import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.discs import DIRECTIONS, Disc, Window, fit_disc, radii
from pumpire_studio.tracking.searching import SearchArea
from pumpire_studio.tracking.sightings import Doubt, Likeness, Sighting, distance
from pumpire_studio.tracking.snapping import disc_under

_LIGHT_CHANGE = 1.8  # in grey levels, as when a sticker passes from deep shadow into the sun


class DiscFinder:
    """A sighting's `look` is the colour of the ink."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def at_anchor(self, frame: int, point: np.ndarray) -> Sighting | None:
        disc = disc_under(self._recording, frame, tuple(point))
        # Someone who points well away from the centre means that very spot.
        if disc is None or distance(disc.centre, point) > max(2, 0.4 * disc.radii[0]):
            return None
        return Sighting(frame, disc.centre, disc.axes, disc.ink, softness=disc.softness)

    def centre(self, frame: int, guess: np.ndarray, likeness: Likeness) -> Sighting | None:
        window = Window(self._recording, frame, guess, 2 * radii(likeness.axes)[0] + 8)
        disc = fit_disc(window, guess, likeness.axes)
        if disc is None or disc.support < 0.4 or not _has_ink(disc, likeness.look):
            return None
        misfit = _misfit(disc, likeness)
        if misfit > 3 or not self._recording.intrinsics.contains(tuple(disc.centre)):
            return None
        flaw = None
        if self._is_cut_off(disc):
            flaw = Doubt.CUT_OFF
        elif misfit > 1 or disc.support < 0.8 or disc.mottling > 0.45:
            flaw = Doubt.MISSHAPEN
        return Sighting(frame, disc.centre, disc.axes, disc.ink, flaw, disc.softness)

    def search(self, frame: int, around: np.ndarray, reach: float, likeness: Likeness) -> list[Sighting]:
        longer, shorter = radii(likeness.axes)
        shrink = max(1, int(shorter / 3))
        area = SearchArea(self._recording, frame, around, reach + 2 * longer, shrink)
        if not area.pixels.size:
            return []
        differences = cv2.absdiff(area.pixels, np.array([*likeness.look, 0], float))
        unlike = cv2.transform(differences, np.full((1, 3), 1 / 3)).astype(np.float32)
        extents = np.linalg.norm(likeness.axes, axis=1) / shrink
        inside, both = (cv2.blur(unlike, (2 * np.rint(share * extents) + 1).astype(int)) for share in (0.65, 1.5))
        scores = (both - inside) / (both + 20)
        return area.sightings(scores, 0.1, lambda guess: self.centre(frame, guess, likeness))

    def _is_cut_off(self, disc: Disc) -> bool:
        extents = np.hypot(*disc.axes.T) + 0.3
        corners = (disc.centre - extents, disc.centre + extents)
        return not all(self._recording.intrinsics.contains(tuple(corner)) for corner in corners)


def _has_ink(disc: Disc, ink: np.ndarray) -> bool:
    """Whether the disc is nearer to `ink`, in some light, than to the colour around it."""
    gain = min(max(disc.ink @ ink / (ink @ ink + 1), 1 / _LIGHT_CHANGE), _LIGHT_CHANGE)
    return distance(disc.ink, gain * ink) < 0.75 * disc.contrast and disc.contrast > 18


def _misfit(disc: Disc, likeness: Likeness) -> float:
    """How far the outline is from the expected one, where 1 is as far as noise and a change of view explain."""
    found, expected = (np.hypot(*(DIRECTIONS @ axes).T) for axes in (disc.axes, likeness.axes))
    allowed = 0.35 + 0.15 * disc.softness + likeness.slack * radii(likeness.axes)[0]
    return float(np.abs(found - expected).max() / allowed)
