"""Noticing a disc that is partly covered.

What is left of it can pass for a neat smaller ellipse, with its centre in the wrong place. While tracking, only
earlier frames can say how large it should be; this looks back over a finished sweep, and asks the later ones too.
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
    """Marks each of a sweep's flawless sightings that is smaller than one of its neighbours allows."""
    count = len(sightings)
    sizes = np.array([radii(sighting.axes) for sighting in sightings])
    softness = np.array([sighting.softness for sighting in sightings])
    scales, turns = np.transpose(viewpoints)
    others = np.arange(count)[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    others = np.where((others >= 0) & (others < count), others, np.arange(count)[:, None])

    turned = np.abs(turns[others] - turns[:, None])
    tilt = np.arccos(sizes[others, 1] / sizes[others, 0])
    # A neighbour's outline is swollen by its blur, most of all along its length.
    swelling = np.maximum(softness[others] - softness[:, None], 0)
    is_sharp = softness < min(1.2 * np.percentile(softness, 25), 3)
    growth = scales[:, None] / scales[others]
    longer, shorter = ((sizes[others, axis] - share * swelling) * growth for axis, share in ((0, 2), (1, 0.6)))
    foreshortening = np.cos(np.minimum(tilt + turned, np.pi / 2)) / np.cos(tilt)
    shortfalls = np.maximum(
        is_sharp[others] * longer * (0.97 - 0.4 * turned) - sizes[:, :1] - 0.3,
        shorter * (foreshortening - 0.03 - 0.2 * turned) - sizes[:, 1:],
    )
    # A straight cut shows in the outline, and then a change of view is no excuse for being smaller.
    lopsidedness = [sighting.lopsidedness for sighting in sightings]
    usual = float(np.median(lopsidedness))
    cut = [is_cut(value, usual) for value in lopsidedness]
    shortfalls[cut] = np.maximum(shortfalls, np.where(turned < 1, shorter - sizes[:, 1:], 0))[cut]
    # A smeared outline wavers from frame to frame by itself.
    wavering = np.median(np.abs(np.diff(sizes[:, 1] / scales, prepend=0)) * scales)
    return shortfalls.max(axis=1) > _LARGEST_SHORTFALL_PX + min(wavering, 0.3)
