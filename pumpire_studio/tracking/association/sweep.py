"""One walk through the frames, from an anchor and through any further ones: expect, look, judge, learn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.camera import Point
from pumpire_studio.geometry.motion import CameraMotion
from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking.association.claims import Taken
from pumpire_studio.tracking.association.identity import identify
from pumpire_studio.tracking.association.pickups import Step, is_far, second_thoughts
from pumpire_studio.tracking.association.reckoning import Expectation, Reckoner
from pumpire_studio.tracking.detection.covering import Viewpoint, partly_covered
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.detection.sightings import Doubt, Finder, Finding, Sighting, distance
from pumpire_studio.tracking.proposals import Proposal

_PROPOSAL_REACH_PX = 8
_RUN_UP_FRAMES = 4


@dataclass(frozen=True)
class Quarry:
    """One sticker, and all that is known of it before it is followed."""

    recording: Recording
    motion: CameraMotion
    finder: Finder
    anchors: dict[int, Point]
    looks: dict[int, Sighting]
    """What `finder` learnt at the anchors where the sticker is clear or, if there is none, in one other frame."""
    proposals: dict[int, Proposal]
    """From a propagator, for some frames. Where there are none, dead reckoning proposes."""
    taken: Taken

    def identify(self, expected: Expectation) -> Finding:
        return identify(self.finder, self.recording.intrinsics, expected, self.taken.get(expected.frame, ()))

    def contradicts(self, finding: Finding, anchor: int) -> bool:
        """Whether `finding` is sure of another spot than the one where a person put the sticker."""
        if finding.sighting is None or finding.doubt:
            return False
        miss = distance(finding.sighting.position, np.array(self.anchors[anchor]))
        return miss > max(2, radii(finding.sighting.axes)[0])


class Visit(NamedTuple):
    finding: Finding
    leaps: int
    """How often, on the way from the anchor, it was picked up after an absence or far from the expected place."""
    viewpoint: Viewpoint


def sweep(quarry: Quarry, frames: Sequence[int], behind: Sequence[int], tick: Callable[[], None]) -> dict[int, Visit]:
    """Walk `frames`, the first of which has a look. `behind` are the frames the other way, nearest first."""
    reckoner = _run_up(quarry, quarry.looks[frames[0]], behind[:_RUN_UP_FRAMES])
    visits = {frames[0]: Visit(Finding(quarry.looks[frames[0]]), 0, reckoner.appearance.viewpoint)}
    leaps, leap, propagator_lost = 0, 0.0, False
    stretches: list[list[Step]] = [[]]
    for frame in frames[1:]:
        tick()
        expected = reckoner.advance(frame)
        finding = own = quarry.identify(expected)
        if frame in quarry.proposals:
            finding = _judge_proposal(quarry, expected, own)
            propagator_lost = own.sure and not finding.sure
        elif propagator_lost and own.sure:
            finding = Finding(own.sighting, Doubt.LOST_NEARBY)
        if own.sighting and (expected.after_gap or is_far(own.sighting, expected)):
            leaps, leap = leaps + 1, distance(own.sighting.position, expected.position)
        visits[frame] = Visit(finding._replace(leap=leap), leaps, reckoner.appearance.viewpoint)
        followed = finding if finding.sure else own
        _learn(quarry, reckoner, expected, followed)
        if followed.sighting:
            stretches[-1].append(Step(expected, followed.sighting, followed.doubt))
        if frame in quarry.anchors:
            leaps, leap, propagator_lost = 0, 0.0, False
            stretches.append([])
    return _with_hindsight(quarry, visits, stretches)


def _with_hindsight(quarry: Quarry, visits: dict[int, Visit], stretches: list[list[Step]]) -> dict[int, Visit]:
    doubts = {frame: doubt for steps in stretches for frame, doubt in second_thoughts(steps, quarry.identify).items()}
    findings, _, viewpoints = zip(*visits.values(), strict=True)
    doubts |= dict.fromkeys(compress(visits, partly_covered(findings, viewpoints)), Doubt.MISSHAPEN)
    return visits | {f: visits[f]._replace(finding=visits[f].finding._replace(doubt=d)) for f, d in doubts.items()}


def _run_up(quarry: Quarry, start: Sighting, frames: Sequence[int]) -> Reckoner:
    """A few steps away from `start` and back teach how the sticker moves, in case it is about to leave the image."""
    camera = quarry.recording.intrinsics
    reckoner = Reckoner(camera, quarry.motion, start, quarry.recording.depth_at(start.frame, tuple(start.position)))
    for frame in frames:
        sighting, doubt, _ = identify(quarry.finder, camera, reckoner.advance(frame))
        if doubt or not sighting:
            break
        reckoner.confirm(sighting)
    reckoner.advance(start.frame)
    reckoner.restart(start)
    return reckoner


def _learn(quarry: Quarry, reckoner: Reckoner, expected: Expectation, finding: Finding) -> None:
    """Only a sure sighting is built on, so that one mistake does not lead to the next."""
    frame, sighting = expected.frame, finding.sighting
    if sighting and finding.sure and not (frame in quarry.anchors and quarry.contradicts(finding, frame)):
        reckoner.confirm(sighting)
    elif sighting and sighting.flaw:
        radius = radii(sighting.axes)[0]
        if distance(sighting.position, expected.position) < radius < expected.spread:
            reckoner.move_to(sighting.position, error=radius / 2)
    if frame in quarry.looks:
        reckoner.restart(quarry.looks[frame])
    elif frame in quarry.anchors:
        reckoner.move_to(np.array(quarry.anchors[frame]), error=1)


def _judge_proposal(quarry: Quarry, expected: Expectation, own: Finding) -> Finding:
    """Centre a propagator's proposal, and hold it against `own`, which is what dead reckoning found."""
    frame, likeness = expected.frame, expected.likeness
    proposal = quarry.proposals[frame]
    position, reach = np.array(proposal.position), _PROPOSAL_REACH_PX + radii(likeness.axes)[0]
    if own.sighting and distance(own.sighting.position, position) < reach:
        return Finding(own.sighting) if own.doubt == Doubt.UNEXPECTED and proposal.visible else own
    if not proposal.visible or not quarry.recording.intrinsics.contains(proposal.position):
        return Finding(own.sighting, Doubt.LOST_NEARBY) if own.sure else Finding(None)
    seen = quarry.finder.search(frame, position, reach, likeness)
    if nearest := min(seen, key=lambda sighting: distance(sighting.position, position), default=None):
        return Finding(nearest, nearest.flaw or (Doubt.LOOKALIKE if own.sighting else Doubt.UNEXPECTED))
    return Finding(Sighting(frame, position, likeness.axes, likeness.look), Doubt.NOT_THERE)
