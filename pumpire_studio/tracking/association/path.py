"""The best path of one sticker through a whole take, and by what margin it is the best.

This is tracklet association as a shortest path (Huang, Wu and Nevatia, 2008; Zhang, Li and Nevatia, 2008). In each
frame the path is at a detection, or the sticker is unseen; in an anchor's frame it is at the anchor. Tracklets are
gathered as the path needs them: each loose end of it, or of a close rival, is searched from, until none is left.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from pumpire_studio.tracking import parameters as p
from pumpire_studio.tracking.association.prediction import State
from pumpire_studio.tracking.association.shortest_path import Edge, min_marginals
from pumpire_studio.tracking.association.tracklets import DIRECTIONS, End, Tracklet, Tracklets
from pumpire_studio.tracking.detection.detections import Detection, Gate, distance
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.proposals import Proposal

_NEARER_SEED = 1e-6  # breaks ties


class Choice(NamedTuple):
    """The two best explanations of a frame. None is that the sticker is unseen."""

    best: Detection | None
    rival: Detection | None
    margin: float


class Path:
    def __init__(self, tracklets: Tracklets, anchors: Sequence[Detection]) -> None:
        """Follows the anchors, the clearest first, so that the order in which they were given does not matter."""
        self.tracklets, self._frames = tracklets, tracklets.recording.numbers
        self._places = {frame: place for place, frame in enumerate(self._frames)}
        self._anchors: dict[int, Detection] = {}
        for anchor in sorted(anchors, key=lambda anchor: (not anchor.convincing, -radii(anchor.axes)[1], anchor.frame)):
            if not (known := tracklets.known(anchor)):
                tracklets.grow(tracklets.predictor.start(anchor), anchored=True)
            self._anchors[anchor.frame] = known or anchor
        self.anchored = [detection for tracklet in tracklets.all for detection in tracklet.detections]
        """What the anchors lead to with no gap."""
        self.proposed: dict[int, Detection | None] = {}
        """What each visible proposal centres on, if anything."""
        self._taken: dict[int, list[Detection]] = {}

    def solve(self, proposals: Mapping[int, Proposal], taken: Sequence[Detection]) -> dict[int, Choice]:
        """`taken` are other stickers' detections."""
        for detection in taken:
            self._taken.setdefault(detection.frame, []).append(detection)
        for frame in sorted(proposals, key=lambda frame: min(abs(frame - anchor) for anchor in self._anchors)):
            if proposals[frame].visible:
                self.proposed[frame] = self._centre_proposal(frame, np.array(proposals[frame].position))
        searched: set[End] = set()
        while True:
            choices = self._choose()
            likely = (each for best, rival, margin in choices.values() for each in (best, margin < p.MARGIN and rival))
            on_path = dict.fromkeys(self.tracklets.owners[detection] for detection in likely if detection)
            loose = [self.tracklets.end_at(tip, way) for tracklet in on_path for way, tip in tracklet.tips.items()]
            loose = [end for end in loose if end not in searched]
            if not loose:
                return choices
            for end in loose:
                self._search_from(end)
            searched.update(loose)

    def _centre_proposal(self, frame: int, position: np.ndarray) -> Detection | None:
        tracklets, covariance = self.tracklets, p.PROPOSAL_SIGMA_PX**2 * np.eye(2)
        trusted = [*self.anchored, *filter(None, self.proposed.values())]
        like = min(trusted, key=lambda detection: (not detection.convincing, abs(detection.frame - frame)))
        gate = Gate(frame, position, covariance, like.axes, p.MOST_SLACK)
        found = [known for known in tracklets.by_frame[frame] if gate.sigmas(known.position) < 2]
        found = found or [detection for detection in tracklets.detect(gate, like) if detection.convincing]
        best = min(found, key=lambda detection: distance(detection.position, position), default=None)
        if best is None or self._is_taken(best):
            return None
        return tracklets.known(best) or tracklets.grow(tracklets.predictor.start(best)).seed

    def _search_from(self, end: End) -> None:
        """Look beyond an end until the sticker turns up where it should, or else look everywhere; follow the likely."""
        tracklets, origin = self.tracklets, end.tip
        settled = {detection.frame for detection in (*self.anchored, *tracklets.owners[origin].detections)}
        beyond = self._frames[self._places[origin.frame] :: end.direction][1:]
        frames = list(takewhile(lambda frame: frame not in self._anchors, beyond))
        seeds: list[tuple[float, State]] = []

        def turns_up(frame: int, gates: Iterable[Gate]) -> bool:
            forecast = end.forecast(frame)
            expected = list(forecast.gates.values()) if frame == frames[0] else [forecast.gate]
            found = [known for known in tracklets.by_frame[frame] if forecast.gate.sigmas(known.position) < 2]
            for gate in gates:
                found = found or [
                    each
                    for each in tracklets.detect(gate, end.state.like)
                    if each.convincing and not self._is_taken(each)
                ]
            for detection in found:
                cost = min(tracklets.link_cost((forecast, detection)), p.LOST) + self._impostor_cost(detection)
                is_next = frame == frames[0] and self._is_rare  # among look-alikes, this step may be a hop
                seeds.append((cost, forecast.updated(detection) if is_next else tracklets.predictor.start(detection)))
            good = [each for each in found if each.mismatch < p.CONVINCING / 2 or each in tracklets.owners]
            return any(gate.sigmas(detection.position) < 2 for detection in good for gate in expected)

        for index, frame in enumerate(frames):
            gate = end.forecast(frame).gate
            gates = sorted(end.forecast(frame).gates.values(), key=lambda each: each.spread) if index == 0 else [gate]
            if turns_up(frame, gates if index % p.WIDE_SEARCH_EVERY == 0 or not self.is_vague(gate) else []):
                frames = frames[:index] if self.is_vague(gate) else []
                break
        for frame in frames[:: p.WIDE_SEARCH_EVERY]:
            gate = end.forecast(frame).gate
            if frame not in settled and (frame == frames[0] or self._may_be_inside(gate.widened)):
                before = len(seeds)
                turns_up(frame, [self._everywhere(gate) if self._is_rare else gate.widened])
                if self._is_rare and any(state.detection.mismatch < p.CONVINCING / 2 for _, state in seeds[before:]):
                    break
        cheapest = min((cost for cost, _ in seeds), default=0)
        for cost, state in sorted(seeds, key=lambda seed: seed[0]):
            if cost < min(cheapest + p.MARGIN, p.MARGIN) + p.LONGEST_COVERED and not tracklets.known(state.detection):
                tracklets.grow(state, settled=settled)

    def is_vague(self, gate: Gate) -> bool:
        """Whether a gate covers much of the image."""
        return bool(gate.reach.prod() > math.prod(self.tracklets.recording.info.size) / 64)

    def _may_be_inside(self, gate: Gate) -> bool:
        size = np.array(self.tracklets.recording.info.size)
        return bool((np.abs(gate.position - size / 2) < size / 2 + gate.reach).all())

    def _everywhere(self, gate: Gate) -> Gate:
        size = np.array(self.tracklets.recording.info.size)
        return gate._replace(position=size / 2, covariance=np.diag(np.square(size / p.GATE)))

    def _is_taken(self, detection: Detection) -> bool:
        return any(other.coincides(detection) for other in self._taken.get(detection.frame, ()))

    @cached_property
    def _lookalikes(self) -> int:
        """How many there are in the frame of the clearest anchor."""
        anchor = self.tracklets.all[0].seed
        gate = self._everywhere(Gate(anchor.frame, anchor.position, np.eye(2), anchor.axes, 4 * p.SIZE_SLACK))
        found = self.tracklets.detect(gate, anchor)
        return sum(other.convincing and not anchor.coincides(other) and not self._is_taken(other) for other in found)

    @property
    def _is_rare(self) -> bool:
        """Otherwise nothing that turns up away from the prediction could be the sticker, short of a proposal."""
        return p.LOST + math.log(self._lookalikes + p.IMPOSTORS) < p.MARGIN + p.LONGEST_COVERED + 1

    def _impostor_cost(self, seed: Detection, length: float = math.inf) -> float:
        """The logarithm of how many other things in a frame would look as good, for as long."""
        return math.log(
            (self._lookalikes + p.IMPOSTORS * math.exp(max(seed.mismatch - p.USUAL_MISMATCH, 0)))
            * (1 + p.FLEETING / length**2)
        )

    def _cost(self, tracklet: Tracklet) -> float:
        """It does not grow with the length: a look-alike looks no less like the sticker for being seen more often."""
        detections = tracklet.detections
        if not tracklet.anchored and any(map(self._is_taken, detections)):
            return math.inf
        agreeing = [
            self.proposed[detection.frame] is detection for detection in detections if detection.frame in self.proposed
        ]
        cost = math.log(p.IMPOSTORS) if tracklet.anchored else self._impostor_cost(tracklet.seed, len(detections))
        return (
            cost
            - min(p.COVERED * len(detections), p.LONGEST_COVERED)
            - p.PROPOSED * sum(agreeing) / max(len(agreeing), 1)
        )

    def _links(self) -> list[tuple[Detection, Detection, float]]:
        """From the last detection of each tracklet to the first of the next few."""
        tracklets, links = self.tracklets, list(self.tracklets.joins)
        firsts, lasts = ([each.tips[way] for each in tracklets.all if way in each.tips] for way in DIRECTIONS)
        firsts.sort(key=lambda first: first.frame)
        for last in lasts:
            for first in [first for first in firsts if first.frame > last.frame][: p.LINKS]:
                onwards, back = (
                    tracklets.end_at(last, 1).forecast(first.frame),
                    tracklets.end_at(first, -1).forecast(last.frame),
                )
                links.append((last, first, tracklets.link_cost((onwards, first), (back, last))))
        return links

    def _choose(self) -> dict[int, Choice]:
        """A detection is an edge between two nodes of its own. Between frames lies a node for being nowhere."""
        tracklets, nowhere, entries = self.tracklets, [0], dict[Detection, int]()
        for frame in self._frames:
            allowed = [self._anchors[frame]] if frame in self._anchors else tracklets.by_frame[frame]
            entries |= {detection: nowhere[-1] + 1 + 2 * index for index, detection in enumerate(allowed)}
            nowhere.append(nowhere[-1] + 1 + 2 * len(allowed))

        edges: list[Edge] = []
        claims: list[tuple[int, Detection | None, Sequence[int]]] = []  # an edge, and what it says of which frames

        def add(edge: Edge, detection: Detection | None = None, frames: Sequence[int] = ()) -> None:
            if detection or self._anchors.keys().isdisjoint(frames):
                claims.append((len(edges), detection, frames))
                edges.append(edge)

        for place, frame in enumerate(self._frames):
            add((nowhere[place], nowhere[place + 1], 0), None, [frame])
        links = self._links()
        for tracklet in tracklets.all:
            share = self._cost(tracklet) / len(tracklet.detections)
            links += [(earlier, later, 0) for earlier, later in pairwise(tracklet.detections)]
            first, last = map(tracklet.tips.get, DIRECTIONS)
            for detection in filter(entries.__contains__, tracklet.detections):
                entry, place = entries[detection], self._places[detection.frame]
                add((nowhere[place], entry, p.LOST / 2 + p.BREAK * (detection is not first)))
                add((entry + 1, nowhere[place + 1], p.LOST / 2 + p.BREAK * (detection is not last)))
                add(
                    (entry, entry + 1, share + _NEARER_SEED * abs(detection.frame - tracklet.seed.frame)),
                    detection,
                    [detection.frame],
                )
        for earlier, later, cost in links:
            if earlier in entries and later in entries:
                between = self._frames[self._places[earlier.frame] + 1 : self._places[later.frame]]
                add((entries[earlier] + 1, entries[later], cost), None, between)

        excess = min_marginals(edges, nowhere[-1])
        costs: dict[int, dict[Detection | None, float]] = {frame: {None: math.inf} for frame in self._frames}
        for edge, claimed, frames in claims:
            for frame in frames:
                costs[frame][claimed] = min(costs[frame].get(claimed, math.inf), excess[edge])
        return {frame: _two_best(options) for frame, options in costs.items()}


def _two_best(costs: dict[Detection | None, float]) -> Choice:
    best, *others = sorted(costs, key=costs.__getitem__)
    return Choice(best, others[0], costs[others[0]]) if others else Choice(best, None, math.inf)
