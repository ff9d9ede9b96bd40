"""Noticing, in hindsight, a disc that is partly covered.

What is left of it can pass for a neat thinner ellipse, with its centre in the wrong place. While tracking, only
earlier frames can say how wide it should be; this looks back over a finished sweep, and asks the later ones too.
"""

from typing import NamedTuple

import numpy as np

from pumpire_studio.tracking.discs import radii
from pumpire_studio.tracking.sightings import Sighting, is_cut

_LARGEST_SHORTFALL_PX = 0.7  # of a radius; the centre is off by about as much
_NEIGHBOURS = 48


class Viewpoint(NamedTuple):
    """How the view of a sticker has changed since a sweep began."""

    scale: float
    turned: float
    """In radians, summed along the way."""


def partly_covered(sightings: list[Sighting], viewpoints: list[Viewpoint]) -> np.ndarray:
    """Marks each of a sweep's sure sightings that is thinner than one of its neighbours allows."""
    longer, shorter, softness, lopsidedness = np.transpose(
        [(*radii(sighting.axes), sighting.softness, sighting.lopsidedness) for sighting in sightings]
    )
    scales, turns = np.transpose(viewpoints)
    own = np.arange(len(sightings))[:, None]
    others = (own + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)).clip(0, len(sightings) - 1)

    swelling = 0.6 * np.maximum(softness[others] - softness[own], 0)  # by the neighbour's blur
    unturned = (shorter[others] - swelling) * scales[own] / scales[others]
    tilt, turned = np.arccos(shorter / longer)[others], np.abs(turns[others] - turns[own])
    shares = np.cos(np.minimum(tilt + turned, np.pi / 2)) / np.cos(tilt) - 0.03 - 0.2 * turned
    # A straight cut shows in the outline, and then a change of view is no excuse for being thinner.
    usual = float(np.median(lopsidedness))
    shares[np.array([is_cut(value, usual) for value in lopsidedness])[:, None] & (turned < 1)] = 1
    # A smeared outline wavers from frame to frame by itself.
    wavering = np.median(np.abs(np.diff(shorter / scales, prepend=0)) * scales)
    return (shares * unturned).max(axis=1) - shorter > _LARGEST_SHORTFALL_PX + min(wavering, 0.3)
