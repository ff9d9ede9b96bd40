"""Noticing a disc that is partly covered.

What is left of it can pass for a neat smaller ellipse, with its centre in the wrong place. But something in front
covers a sticker much faster than a change of view can shrink it, so the frames around give it away.
"""

from typing import NamedTuple

import numpy as np

from pumpire_studio.tracking.discs import radii
from pumpire_studio.tracking.sightings import Sighting

_LARGEST_SHORTFALL_PX = 0.7  # of a radius; the centre is off by about as much
_NEIGHBOURS = 24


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
    # Blur swells an outline, and so does the lens when a sticker is small.
    swelling = 0.6 * np.maximum(softness[others] - softness[:, None], 0)
    longer = (sizes[others, 0] - swelling) * scales[:, None] / scales[others]
    tilt = np.arccos(sizes[others, 1] / sizes[others, 0])
    shortfalls = np.maximum(
        longer * (1 - 0.03 - 0.4 * turned) - sizes[:, :1],
        longer * (np.cos(np.minimum(tilt + turned, np.pi / 2)) - 0.03 - 0.2 * turned) - sizes[:, 1:],
    )
    return shortfalls.max(axis=1) > _LARGEST_SHORTFALL_PX
