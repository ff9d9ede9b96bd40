"""Which of the things that look like the sticker is the sticker?

When the expectation is tighter than the sticker is wide, only one disc can be there. Otherwise the look-alikes around
it vote: each pairing of one seen before with one seen now is a hypothesis about how the whole group has shifted.
"""

import math
from collections.abc import Sequence

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.tracking.association.reckoning import Expectation
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.detection.searching import coincide, distinct
from pumpire_studio.tracking.detection.sightings import CONVINCING, Doubt, Finder, Finding, Sighting, distance

# Costs are negative log-likelihoods, as a sighting's mismatch is.
_COST_OF_AN_UNEXPLAINED_DISC = 2.0
_COST_OF_HIDING = 13.0
_COST_OF_A_JOLT = 7.0
_DECISIVE_MARGIN = 3.5
_PLAUSIBLE_DEVIATIONS = 4.0


def identify(finder: Finder, camera: Intrinsics, expected: Expectation, taken: Sequence[Sighting] = ()) -> Finding:
    """Find the sticker, which is none of those `taken` by other stickers."""
    longer, shorter = radii(expected.likeness.axes)
    size = np.array([camera.width, camera.height])
    beyond = float(np.maximum(-expected.position, expected.position - size).max())
    if beyond > 3 * expected.spread + longer or not 0.5 < shorter < max(size):
        return Finding(None)

    def is_free(sighting: Sighting) -> bool:
        return not any(coincide(sighting, other) for other in taken)

    direct = finder.centre(expected.frame, expected.position, expected.likeness) if beyond < 0 else None
    if direct and not direct.flaw and is_free(direct):
        is_tight = max(1.5 * expected.spread, distance(direct.position, expected.position)) < shorter
        if is_tight and direct.mismatch < _COST_OF_HIDING - _DECISIVE_MARGIN:
            return Finding(direct)

    reach = min(5 * expected.spread + 10 * longer, 2 * max(size))
    seen = distinct([direct, *finder.search(expected.frame, expected.position, reach, expected.likeness)])
    if not (free := [index for index, sighting in enumerate(seen) if is_free(sighting)]):
        return Finding(None)
    last = expected.last
    as_it_was = expected.likeness._replace(axes=last.axes, slack=0.3 * radii(last.axes)[0])
    before = finder.search(last.frame, last.position, 1.5 * reach / radii(expected.warp)[0], as_it_was)
    group = [last, *(rival for rival in before if not coincide(last, rival))]
    return _verdict(*_vote(group, seen, free, expected, reach, size), expected)


def _vote(
    group: list[Sighting], seen: list[Sighting], free: list[int], expected: Expectation, reach: float, size: np.ndarray
) -> tuple[Sighting, float]:
    """The likeliest of `seen` to be `group[0]`, and by how much any other story about the group is less likely."""
    layout = np.array([member.position - group[0].position for member in group]) @ expected.warp.T
    positions = np.array([sighting.position for sighting in seen])
    places = positions[:, None] - layout  # where the sticker is, if sighting i is member j
    vanished, appeared = _unexplained(places.reshape(-1, 2), layout, positions, expected, reach, size)
    unexplained = (vanished @ _conviction(group) + appeared @ _conviction(seen)).reshape(places.shape[:2])
    costs = _surprise(places, expected) + _COST_OF_AN_UNEXPLAINED_DISC * unexplained
    costs += np.array([[sighting.mismatch] for sighting in seen])
    costs[:, 1:] += [max(rival.mismatch - CONVINCING, 0) for rival in group[1:]]

    best = min(free, key=lambda index: costs[index, 0])
    elsewhere = np.linalg.norm(places - positions[best], axis=-1) > _tolerances(layout, expected)
    elsewhere[:, 0] &= np.isin(range(len(seen)), free)
    return seen[best], float(costs[elsewhere].min(initial=math.inf) - costs[best, 0])


def _verdict(sighting: Sighting, margin: float, expected: Expectation) -> Finding:
    deviation = _deviations(sighting.position, expected)
    # A jolt can put a sticker anywhere nearby, but it does not also change its look.
    surprise = min(
        float(_surprise(sighting.position, expected)), _COST_OF_HIDING if expected.after_gap else _COST_OF_A_JOLT
    )
    evidence = _COST_OF_HIDING - sighting.mismatch - surprise
    could_be_it = evidence > 0 or (sighting.mismatch < CONVINCING and deviation < _PLAUSIBLE_DEVIATIONS)
    if not could_be_it or (margin < -_DECISIVE_MARGIN and deviation > 1):
        return Finding(None)
    if sighting.flaw:
        return Finding(sighting, sighting.flaw)
    if margin < _DECISIVE_MARGIN:
        return Finding(sighting, Doubt.LOOKALIKE)
    # Far from where it was expected, only its look vouches for it.
    is_far = distance(sighting.position, expected.position) > max(2.5, radii(expected.likeness.axes)[1])
    if sighting.mismatch > expected.usual_mismatch + _DECISIVE_MARGIN and (is_far or evidence < _DECISIVE_MARGIN):
        return Finding(sighting, Doubt.CHANGED)
    if evidence < _DECISIVE_MARGIN or (expected.after_gap and deviation > _PLAUSIBLE_DEVIATIONS):
        return Finding(sighting, Doubt.UNEXPECTED)
    return Finding(sighting)


def _surprise(places: np.ndarray, expected: Expectation) -> np.ndarray:
    """The cost of each place. The wider a search, the likelier that it turns up something by chance."""
    area = math.prod(radii(expected.likeness.axes))
    hopeful = np.square(places - expected.position).sum(axis=-1) / (expected.hope**2 + area / 16)
    width = math.sqrt(np.linalg.det(expected.covariance))
    return np.minimum(
        2.5 * np.log1p(hopeful / 3) + math.log1p(expected.hope**2 / area),
        2.5 * np.log1p(_deviations(places, expected) ** 2 / 3) + math.log1p(width / area) + 0.5,
    )


def _conviction(sightings: Sequence[Sighting]) -> np.ndarray:
    """1 for what must be a real disc, falling to 0 for what may be a chance blob that comes and goes."""
    return np.clip(2 - 2 * np.array([sighting.mismatch for sighting in sightings]) / CONVINCING, 0, 1)


def _tolerances(layout: np.ndarray, expected: Expectation) -> np.ndarray:
    """How far parallax and foreshortening may move each member within the group."""
    return radii(expected.likeness.axes)[0] + 0.2 * np.linalg.norm(layout, axis=1)


def _deviations(places: np.ndarray, expected: Expectation) -> np.ndarray:
    """How many standard deviations each place is from the expected one."""
    misses = places - expected.position
    precision = np.linalg.inv(expected.covariance + (radii(expected.likeness.axes)[1] / 4) ** 2 * np.eye(2))
    return np.sqrt(((misses @ precision) * misses).sum(axis=-1))


def _unexplained(
    places: np.ndarray,
    layout: np.ndarray,
    positions: np.ndarray,
    expected: Expectation,
    reach: float,
    size: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each place, which discs would have vanished and which appeared, counting only where both searches looked."""
    longer, last = radii(expected.likeness.axes)[0], expected.last

    def searched(points: np.ndarray, around: np.ndarray, reach: float) -> np.ndarray:
        return ((np.abs(points - around) < reach) & (points > longer) & (points < size - longer)).all(axis=-1)

    implied = places[:, None] + layout
    gaps = np.linalg.norm(implied[:, :, None] - positions, axis=-1)
    pairs = gaps < _tolerances(layout, expected)[:, None]
    vanished = ~pairs.any(axis=2) & searched(implied, expected.position, reach)
    formerly = last.position + (positions - places[:, None]) @ np.linalg.inv(expected.warp).T
    appeared = ~pairs.any(axis=1) & searched(formerly, last.position, reach / radii(expected.warp)[0])
    return vanished, appeared
