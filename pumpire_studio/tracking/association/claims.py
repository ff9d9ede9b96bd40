"""Keeping identical stickers apart: a disc belongs to one of them."""

from collections.abc import Callable, Iterator
from itertools import permutations

from pumpire_studio.tracking.detection.searching import coincide
from pumpire_studio.tracking.detection.sightings import Doubt, Finding, Findings, Sighting

Taken = dict[int, list[Sighting]]
"""By frame: what is known to be another sticker."""


def follow_apart(stickers: list[str], follow: Callable[[str, Taken], Findings]) -> dict[str, Findings]:
    """Follow each sticker by itself, and again if it came to rest on a disc that another has a better claim to."""
    findings = {sticker: follow(sticker, {}) for sticker in stickers}
    taken: dict[str, Taken] = {}
    for sticker, frame, own, other in _collisions(findings):
        if other.sighting and own.sure and _yields(own, other):
            taken.setdefault(sticker, {}).setdefault(frame, []).append(other.sighting)
    findings |= {sticker: follow(sticker, discs) for sticker, discs in taken.items()}

    settled = {sticker: dict(by_frame) for sticker, by_frame in findings.items()}
    for sticker, frame, own, other in _collisions(findings):
        if not own.sure and _yields(own, other):
            settled[sticker][frame] = Finding(None)
        elif not _yields(other, own):
            settled[sticker][frame] = own._replace(doubt=Doubt.SHARED)
    return settled


def _yields(own: Finding, other: Finding) -> bool:
    """Whether `own` had to leap much farther from where it was expected than `other` did."""
    return own.leap > 2 * other.leap + 5


def _collisions(findings: dict[str, Findings]) -> Iterator[tuple[str, int, Finding, Finding]]:
    for sticker, rival in permutations(findings, 2):
        for frame, own in findings[sticker].items():
            other = findings[rival][frame]
            if own.sighting and other.sighting and coincide(own.sighting, other.sighting):
                yield sticker, frame, own, other
