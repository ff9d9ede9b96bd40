"""What the parts of the tracker tell each other."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np

CONVINCING, CONCEIVABLE = 5.0, 11.0
"""Nearly all stickers have a `mismatch` under the first, and nearly all chance blobs one over it."""


class Doubt(StrEnum):
    """Each reason is shown to the person who reviews the label."""

    MISSHAPEN = "its outline is partly covered or unclear"
    CUT_OFF = "it is cut off by the edge of the image"
    CHANGED = "it looks different from where it was placed"
    FEATURELESS = "there is too little detail here to pin the point down"
    LOOKALIKE = "it could be a look-alike nearby"
    UNEXPECTED = "it is far from where it was expected"
    ANCHORS_DISAGREE = "the labels placed before and after it lead to different spots"
    SHARED = "another sticker was found on the same spot"
    NOT_THERE = "the tracker points at something that does not look like it"
    LOST_NEARBY = "the tracker lost it in a nearby frame"


@dataclass(frozen=True, eq=False)
class Sighting:
    """Something in one frame that looks like the sticker. Whether it is the same one is decided elsewhere."""

    frame: int
    position: np.ndarray
    axes: np.ndarray
    """(2, 2): takes the unit circle to its outline in the image."""
    look: np.ndarray
    """What to search for next, in the terms of the finder that saw it."""
    flaw: Doubt | None = None
    """Why `position` may be off."""
    softness: float = 0
    """How blurred it is, in pixels."""
    lopsidedness: float = 0
    """How far its outline is from symmetric, in pixels."""
    mismatch: float = 0
    """The evidence against its being a sticker like this one, as a negative log-likelihood: see CONVINCING."""
    border: np.ndarray | None = None
    """For a disc, the colours around it."""


class Likeness(NamedTuple):
    """How a sticker should appear."""

    look: np.ndarray
    axes: np.ndarray
    slack: np.ndarray | float
    """By how many pixels its radius may differ from that of `axes`: one figure, or one for each direction."""
    softness: float
    radius: float
    """These two were measured where `look` was."""
    lopsidedness: float
    """What is usual for this sticker."""


class Finder(Protocol):
    """Measures one kind of target in the image, and in nothing else."""

    def at_anchor(self, frame: int, point: np.ndarray) -> Sighting | None:
        """Learn the look of what a person pointed at, if it is of this kind."""

    def centre(self, frame: int, guess: np.ndarray, likeness: Likeness) -> Sighting | None:
        """Measure the target at a guess that is good to a pixel or two."""

    def search(self, frame: int, around: np.ndarray, reach: float, likeness: Likeness) -> list[Sighting]:
        """Everything like the target within `reach` pixels along each axis."""


class Finding(NamedTuple):
    """The verdict on one sticker in one frame. No sighting means that it is hidden."""

    sighting: Sighting | None
    doubt: Doubt | None = None
    leap: float = 0
    """How many pixels from the expected place it was picked up, when it was last out of sight."""

    @property
    def sure(self) -> bool:
        return self.sighting is not None and self.doubt is None


Findings = dict[int, Finding]
"""One sticker's, by frame."""


def is_cut(lopsidedness: float, usual: float) -> bool:
    """A straight cut across a disc leaves it more lopsided than usual."""
    return lopsidedness > 0.1 + 1.5 * usual


def distance(first: np.ndarray, second: np.ndarray) -> float:
    return math.dist(first.tolist(), second.tolist())
