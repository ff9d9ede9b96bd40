"""Noticing, in hindsight, a disc that is partly covered.

What is left of it can pass for a neat thinner ellipse, with its centre in the wrong place. While tracking, only
earlier frames can say how wide it should be; this looks back over a finished sweep, and asks the later ones too.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.detection.sightings import Finding, Sighting, is_cut

_NEIGHBOURS = 48
_SIMILAR_VIEW = 0.5  # radians
# Shortfalls are of a radius, in pixels; the centre is off by about as much.
_LARGEST_SHORTFALL, _CLEAR_SHORTFALL, _SLIGHT_SHORTFALL = 0.7, 1.0, 0.3
_CLEAR_MISMATCH, _SLIGHT_MISMATCH = 2.0, 1.0  # above the sticker's usual
_NEW_COLOUR = 40  # grey levels


class Viewpoint(NamedTuple):
    """How the view of a sticker has changed since a sweep began."""

    scale: float
    turned: float
    """In radians, summed along the way."""


def partly_covered(findings: Sequence[Finding], viewpoints: Sequence[Viewpoint]) -> np.ndarray:
    """Marks those of a sweep's sure findings, given in order, that seem partly covered.

    A covering comes and goes by degrees. So beside a frame that is hidden or in doubt, slight signs are enough.
    Blur and tilt give such signs too, but only a covering also brings something new to one side of the sticker.
    """
    sure = np.array([finding.sure for finding in findings])
    sightings = [finding.sighting for finding in findings if finding.sighting and finding.sure]
    sizes = _Sizes(sightings, np.array(viewpoints)[sure])
    mismatch = np.array([sighting.mismatch for sighting in sightings])
    excess, shortfall = mismatch - np.percentile(mismatch, 30), sizes.shortfall_in_similar_views()

    unsure, suspect = ~sure, np.zeros_like(sure)
    has_signs = excess > np.where(shortfall > _SLIGHT_SHORTFALL, _SLIGHT_MISMATCH, _CLEAR_MISMATCH)
    suspect[sure] = [signs and _is_touched(sightings, index) for index, signs in enumerate(has_signs)]
    is_clear = suspect[sure] & (shortfall > _CLEAR_SHORTFALL) & (excess > _CLEAR_MISMATCH)
    unsure[sure] = is_clear | sizes.thinner_than_any_tilt_allows()
    for order in (range(len(sure)), range(len(sure))[::-1]):
        for previous, index in pairwise(order):
            unsure[index] |= unsure[previous] and suspect[index]
    return unsure & sure


def _is_touched(sightings: list[Sighting], index: int) -> bool:
    """Whether some quarter of the border has another colour than it mostly has in the neighbouring frames."""
    if (border := sightings[index].border) is None:
        return False
    neighbours = sightings[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
    usual = np.median([other.border for other in neighbours if other.border is not None], axis=0)
    changes, quarter = np.linalg.norm(border - usual, axis=1), len(border) // 4
    return bool(np.convolve(np.tile(changes, 2), np.ones(quarter) / quarter).max() > _NEW_COLOUR)


class _Sizes:
    """Each sighting's radii beside its neighbours'. Two-dimensional arrays are (sightings, neighbours)."""

    def __init__(self, sightings: list[Sighting], viewpoints: np.ndarray) -> None:
        self._longer, self._shorter, softness, self._lopsidedness = np.transpose(
            [(*radii(sighting.axes), sighting.softness, sighting.lopsidedness) for sighting in sightings]
        )
        self._scales, turns = viewpoints.T
        own = np.arange(len(sightings))[:, None]
        self._others = (own + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)).clip(0, len(sightings) - 1)
        self._swelling = 0.6 * np.maximum(softness[self._others] - softness[own], 0)  # by the neighbour's blur
        self._turned = np.abs(turns[self._others] - turns[own])

    def thinner_than_any_tilt_allows(self) -> np.ndarray:
        shorter, turned = self._shorter, self._turned
        tilt = np.arccos(shorter / self._longer)[self._others]
        shares = np.cos(np.minimum(tilt + turned, np.pi / 2)) / np.cos(tilt) - 0.03 - 0.2 * turned
        # A straight cut shows in the outline, and then a change of view is no excuse for being thinner.
        usual = float(np.median(self._lopsidedness))
        shares[np.array([is_cut(value, usual) for value in self._lopsidedness])[:, None] & (turned < 1)] = 1
        # A smeared outline wavers from frame to frame by itself.
        wavering = np.median(np.abs(np.diff(shorter / self._scales, prepend=0)) * self._scales)
        return (shares * self._carried_over(shorter)).max(axis=1) - shorter > _LARGEST_SHORTFALL + min(wavering, 0.3)

    def shortfall_in_similar_views(self) -> np.ndarray:
        """Of the mean radius. Tilt can cause some, so this proves nothing alone."""
        mean = np.sqrt(self._longer * self._shorter)
        return (self._carried_over(mean) * (self._turned < _SIMILAR_VIEW)).max(axis=1) - mean

    def _carried_over(self, radius: np.ndarray) -> np.ndarray:
        """The neighbours' radii, as they would be at this sighting's distance and sharpness."""
        return (radius[self._others] - self._swelling) * self._scales[:, None] / self._scales[self._others]
