"""What is picked up far from the expected place may be a twin of the sticker, which came out of hiding first."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pumpire_studio.tracking.association.reckoning import Expectation
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.detection.searching import coincide
from pumpire_studio.tracking.detection.sightings import CONVINCING, Doubt, Finding, Sighting, distance

_FAR_RADII = 2
_WATCHED_FRAMES = 90
_FRAMES_PER_LOOK = 3

Identify = Callable[[Expectation], Finding]


class Step(NamedTuple):
    """A frame of a sweep in which something was sighted."""

    expected: Expectation
    sighting: Sighting
    doubt: Doubt | None

    @property
    def miss(self) -> np.ndarray:
        return self.sighting.position - self.expected.position


def is_far(sighting: Sighting, expected: Expectation) -> bool:
    return distance(sighting.position, expected.position) > _FAR_RADII * radii(sighting.axes)[0]


def second_thoughts(steps: Sequence[Step], identify: Identify) -> dict[int, Doubt]:
    """By frame, the doubts that hindsight casts on the sure steps between one anchor and the next."""
    for index, step in enumerate(steps):
        if not step.doubt and step.expected.after_gap and is_far(step.sighting, step.expected):
            sure = [later for later in steps[index:] if not later.doubt]
            before = steps[index - 1] if index else None
            if doubt := _outwaited(before, step) or _overturned(sure[:_WATCHED_FRAMES], identify):
                return {later.expected.frame: doubt for later in sure}
    return {}


def _outwaited(before: Step | None, pickup: Step) -> Doubt | None:
    """The search widens while the sticker is lost, until a disc that was doubted fits it. That is no new evidence."""
    if before is None or before.doubt not in (Doubt.LOOKALIKE, Doubt.UNEXPECTED):
        return None
    return before.doubt if distance(before.miss, pickup.miss) < radii(pickup.sighting.axes)[0] else None


def _overturned(sure: Sequence[Step], identify: Identify) -> Doubt | None:
    """Asks again in later frames what the first step answered, in case a likelier disc has come into view since."""
    pickup, warp = sure[0], np.eye(2)
    for count, (expected, sighting, _) in enumerate(sure[1:], 1):
        warp = expected.warp @ warp
        if count % _FRAMES_PER_LOOK:
            continue
        again = pickup.expected._replace(
            frame=expected.frame,
            position=sighting.position - warp @ pickup.miss,
            likeness=expected.likeness,
            warp=warp @ pickup.expected.warp,
        )
        rival = identify(again).sighting
        if rival and not rival.flaw and rival.mismatch < CONVINCING and not coincide(rival, sighting):
            return Doubt.LOOKALIKE
    return None
