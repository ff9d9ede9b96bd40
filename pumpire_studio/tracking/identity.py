"""Which of the things that look like the sticker is the sticker?

When the expectation is tighter than the sticker is wide, only one disc can be there. Otherwise the look-alikes around
it vote: each pairing of one seen before with one seen now is a hypothesis about how the whole group has shifted.
"""

import math

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.tracking.discs import radii
from pumpire_studio.tracking.reckoning import Expectation
from pumpire_studio.tracking.searching import distinct
from pumpire_studio.tracking.sightings import Doubt, Finder, Finding, Likeness, Sighting, distance

# Costs are negative log-likelihoods.
_COST_OF_AN_UNEXPLAINED_DISC = 2.0
_DECISIVE_MARGIN = 4.0
_PLAUSIBLE_DEVIATIONS = 4.0


def identify(
    finder: Finder, camera: Intrinsics, frame: int, expected: Expectation, last: Sighting, unseen_steps: int
) -> Finding:
    """`last` is the latest flawless sighting, and `unseen_steps` is 1 if the frame before this one had a sighting."""
    longer, shorter = radii(expected.likeness.axes)
    size = np.array([camera.width, camera.height])
    beyond = float(np.maximum(-expected.position, expected.position - size).max())
    if beyond > 3 * expected.spread + longer or not 0.5 < longer < max(size):
        return Finding(None)
    direct = finder.centre(frame, expected.position, expected.likeness) if beyond < 0 else None
    if direct and not direct.flaw and max(2 * expected.spread, distance(direct.position, expected.position)) < shorter:
        return Finding(direct)

    reach = min(5 * expected.spread + 10 * longer, 2 * max(size))
    seen = distinct([*finder.search(frame, expected.position, reach, expected.likeness), *filter(None, [direct])])
    # A flawed sighting means something only where the sticker should be. Elsewhere it is clutter.
    near = [
        sighting
        for sighting in seen
        if sighting.flaw and distance(sighting.position, expected.position) < min(3 * expected.spread, 40) + longer
    ]
    nearest = min(near, key=lambda sighting: distance(sighting.position, expected.position), default=None)
    fallback = Finding(nearest, nearest.flaw) if nearest else Finding(None)
    clean = [sighting for sighting in seen if not sighting.flaw]
    if not clean:
        return fallback

    growth = radii(expected.warp)[0]
    before = finder.search(last.frame, last.position, reach / growth, Likeness(last.look, last.axes, 0.15))
    rivals = [rival.position - last.position for rival in distinct([last, *before])[1:] if not rival.flaw]
    layout = np.array([np.zeros(2), *rivals]) @ expected.warp.T
    positions = np.array([sighting.position for sighting in clean])
    places = (positions[:, None] - layout).reshape(-1, 2)  # where each hypothesis puts the sticker
    deviations = _deviations(places, expected, shorter)
    unexplained = _unexplained(places, layout, positions, expected, reach, size, last)
    costs = 2.5 * np.log1p(deviations**2 / 3) + _COST_OF_AN_UNEXPLAINED_DISC * unexplained
    best = int(costs.argmin())

    own = np.arange(len(clean)) * len(layout)
    tolerance = longer + 0.2 * float(np.linalg.norm(layout[best % len(layout)]))
    index = int(np.linalg.norm(positions - places[best], axis=1).argmin())
    if distance(positions[index], places[best]) > tolerance:
        return fallback  # only its look-alikes are in view
    if nearest and deviations[own[index]] > _PLAUSIBLE_DEVIATIONS:
        return fallback
    tolerances = np.tile(longer + 0.2 * np.linalg.norm(layout, axis=1), len(clean))
    others = costs[np.linalg.norm(places - positions[index], axis=1) > tolerances]
    if others.min(initial=math.inf) < costs[best] + _DECISIVE_MARGIN:
        return Finding(clean[index], Doubt.LOOKALIKE)
    if deviations[own[index]] > _PLAUSIBLE_DEVIATIONS and unseen_steps > 1:
        return Finding(clean[index], Doubt.UNEXPECTED)
    return Finding(clean[index])


def _deviations(places: np.ndarray, expected: Expectation, radius: float) -> np.ndarray:
    """How many standard deviations each place is from the expected one."""
    misses = places - expected.position
    precision = np.linalg.inv(expected.covariance + (radius / 4) ** 2 * np.eye(2))
    return np.sqrt(((misses @ precision) * misses).sum(axis=1))


def _unexplained(
    places: np.ndarray,
    layout: np.ndarray,
    positions: np.ndarray,
    expected: Expectation,
    reach: float,
    size: np.ndarray,
    last: Sighting,
) -> np.ndarray:
    """For each place, how many discs would have vanished or appeared, counting only where both searches looked."""
    longer = radii(expected.likeness.axes)[0]

    def searched(points: np.ndarray, around: np.ndarray, reach: float) -> np.ndarray:
        return ((np.abs(points - around) < reach) & (points > longer) & (points < size - longer)).all(axis=-1)

    implied = places[:, None] + layout
    gaps = np.linalg.norm(implied[:, :, None] - positions, axis=-1)
    pairs = gaps < (longer + 0.2 * np.linalg.norm(layout, axis=1))[:, None]
    vanished = ~pairs.any(axis=2) & searched(implied, expected.position, reach)
    formerly = last.position + (positions - places[:, None]) @ np.linalg.inv(expected.warp).T
    appeared = ~pairs.any(axis=1) & searched(formerly, last.position, reach / radii(expected.warp)[0])
    return vanished.sum(axis=1) + appeared.sum(axis=1)
