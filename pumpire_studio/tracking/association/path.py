"""The best path of one sticker through a whole take, and by what margin it is the best.

This is tracklet association as a shortest path (Huang, Wu and Nevatia, 2008; Zhang, Li and Nevatia, 2008). In each
frame the path is at a detection, or the sticker is unseen; in an anchor's frame it is at the anchor.

The graph grows outwards from the anchors. A tracklet is trusted once the best path takes it by a clear margin, and
only a trusted one is searched from or vouches for a link. That two impostors follow on well from each other says
nothing of the sticker.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, pairwise, product, takewhile
from typing import NamedTuple

import numpy as np

from pumpire_studio.tracking import parameters as p
from pumpire_studio.tracking.association.prediction import Forecast, State
from pumpire_studio.tracking.association.shortest_path import Edge, min_marginals
from pumpire_studio.tracking.association.tracklets import DIRECTIONS, Tracklet, Tracklets
from pumpire_studio.tracking.detection.detections import Detection, Gate, distance
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.proposals import Proposal

_NEARER_SEED = 1e-6  # breaks ties


class Choice(NamedTuple):
    """The two best explanations of a frame. None is that the sticker is unseen."""

    best: Detection | None
    rival: Detection | None
    margin: float


class _Seed(NamedTuple):
    cost: float
    state: State


class Path:
    def __init__(self, tracklets: Tracklets, anchors: Sequence[Detection]) -> None:
        """Follows the anchors, the clearest first, so that the order in which they were given does not matter."""
        self.tracklets, self._frames = tracklets, tracklets.recording.numbers
        self.size = np.array(tracklets.recording.info.size)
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
        self._trusted: list[Tracklet] = []
        self._settled: dict[int, Detection] = {}

    def solve(self, proposals: Mapping[int, Proposal], taken: Sequence[Detection]) -> dict[int, Choice]:
        """`taken` are other stickers' detections."""
        for detection in taken:
            self._taken.setdefault(detection.frame, []).append(detection)
        for frame in sorted(proposals, key=lambda frame: min(abs(frame - anchor) for anchor in self._anchors)):
            if proposals[frame].visible:
                self.proposed[frame] = self._centre_proposal(frame, np.array(proposals[frame].position))
        searches: list[Iterator[list[_Seed]]] = []
        while True:
            choices = self._choose()
            clear = (best for best, _, margin in choices.values() if best and margin >= p.MARGIN)
            owners = dict.fromkeys(self.tracklets.owners[detection] for detection in clear)
            if fresh := [tracklet for tracklet in owners if tracklet not in self._trusted]:
                ends = self._trust(fresh, choices)
                searches += (islice(filter(None, self._search_from(*end)), p.SEARCH_ROUNDS) for end in ends)
            elif not searches:
                return choices
            while searches:
                if (seeds := next(searches[0], None)) is None:
                    searches.pop(0)
                elif self._follow(seeds):
                    break

    def _trust(self, fresh: list[Tracklet], choices: dict[int, Choice]) -> list[tuple[Detection, int]]:
        """Their ends now predict from all that is trusted behind them."""
        self._trusted += fresh
        self._settled |= {
            frame: best for frame, (best, _, _) in choices.items() if best and self.tracklets.owners[best] in fresh
        }
        path = [self._settled.get(frame) for frame in self._frames]
        tips = [(tip, way) for tracklet in fresh for way, tip in tracklet.tips.items() if tip in path]
        tips = [(tip, way) for tip, way in tips if self.tracklets.beyond(tip, way)]
        for tip, way in tips:
            self.tracklets.end_at(tip, way, path[self._places[tip.frame] :: -way][::-1])
        return tips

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

    def _search_from(self, tip: Detection, direction: int) -> Iterator[list[_Seed]]:
        """What turns up beyond an end: first where it should and then anywhere, until the gap there has closed."""
        beyond = self.tracklets.beyond(tip, direction)

        def gap() -> list[int]:
            return list(takewhile(lambda frame: frame not in self._settled, beyond))

        seeds: list[_Seed] = []
        frames = gap()
        for index, frame in enumerate(frames):
            forecast = self.tracklets.forecast(tip, frame)
            gates = sorted(forecast.gates.values(), key=lambda gate: gate.spread)[: 1 if index else None]
            if index % p.WIDE_SEARCH_EVERY == 0 or not self.is_vague(gates[0]):
                found = self._seeds(forecast, gates)
                seeds += found
                if any(gate.sigmas(seed.state.detection.position) < 2 for seed in found for gate in gates):
                    yield seeds
                    seeds = []
                    if gap() != frames:
                        break
        yield seeds
        if len(frames := gap()) < len(beyond):
            gate = self.tracklets.forecast(tip, closing := beyond[len(frames)]).gate
            if gate.sigmas(self._settled[closing].position) < p.GATE and not self.is_vague(gate):
                return
        for index, frame in list(enumerate(frames))[:: p.WIDE_SEARCH_EVERY]:
            gate = (forecast := self.tracklets.forecast(tip, frame)).gate.widened
            may_be_inside = (np.abs(gate.position - self.size / 2) < self.size / 2 + gate.reach).all()
            if frame in gap() and (index == 0 or may_be_inside):
                yield self._seeds(forecast, [self._everywhere(gate) if self._lookalikes <= p.RARE else gate])

    def _seeds(self, forecast: Forecast, gates: list[Gate]) -> list[_Seed]:
        """The new things that pass for the sticker, in the first of the gates that holds any such thing."""
        tracklets = self.tracklets
        for gate in gates:
            found = tracklets.detect(gate, forecast.origin.like)
            if found := [
                each for each in found if not each.flaw and each.mismatch < p.RECOGNISED and not self._is_taken(each)
            ]:
                break
        # Among look-alikes, the step that led here may be a hop, which says nothing of the next one.
        advance = (
            tracklets.predictor.updated
            if abs(forecast.steps) == 1 and self._lookalikes <= p.RARE
            else tracklets.predictor.restart
        )
        return [
            _Seed(
                min(tracklets.link_cost((forecast, each)), p.LOST) + self._impostor_cost(each), advance(forecast, each)
            )
            for each in found
            if not tracklets.known(each)
        ]

    def _follow(self, seeds: list[_Seed]) -> bool:
        """Those that could win, or come within the margin of it. Whether there were any."""
        known, cheapest = len(self.tracklets.all), min((seed.cost for seed in seeds), default=0)
        for cost, state in sorted(seeds, key=lambda seed: seed.cost):
            if cost < min(cheapest, 0) + p.MARGIN + p.LONGEST_COVERED and not self.tracklets.known(state.detection):
                self.tracklets.grow(state, settled=self._settled)
        return len(self.tracklets.all) > known

    def is_vague(self, gate: Gate) -> bool:
        """Whether a gate covers much of the image."""
        return bool(gate.reach.prod() > self.size.prod() / 64)

    def _everywhere(self, gate: Gate) -> Gate:
        return gate._replace(position=self.size / 2, covariance=np.diag(np.square(self.size / p.GATE)))

    def _is_taken(self, detection: Detection) -> bool:
        return any(other.coincides(detection) for other in self._taken.get(detection.frame, ()))

    def _lookalikes_within(self, radii_away: float) -> list[float]:
        """How many radii each is from the clearest anchor, in that one's frame."""
        anchor = self.tracklets.all[0].seed
        covariance = (min(radii_away * radii(anchor.axes)[0], self.size.max()) / p.GATE) ** 2 * np.eye(2)
        found = self.tracklets.detect(
            Gate(anchor.frame, anchor.position, covariance, anchor.axes, 4 * p.SIZE_SLACK), anchor
        )
        others = (each for each in found if each.convincing and not anchor.coincides(each) and not self._is_taken(each))
        return [anchor.radii_to(each.position) for each in others]

    @cached_property
    def _lookalikes(self) -> int:
        return len(self._lookalikes_within(math.inf))

    @cached_property
    def _spacing(self) -> float:
        return min(self._lookalikes_within(p.NEIGHBOURHOOD) if self._lookalikes else [], default=math.inf)

    def _impostor_cost(self, seed: Detection, length: float = math.inf) -> float:
        """The logarithm of how many other things in a frame would look as good, for as long."""
        by_chance = p.IMPOSTORS * math.exp(max(seed.mismatch - p.USUAL_MISMATCH, 0))
        return math.log((self._lookalikes + by_chance) * (1 + p.FLEETING / length**2))

    def _neighbour_cost(self, forecast: Forecast, found: Detection) -> float:
        """A look-alike is not just anywhere: the nearest keeps its distance, and stays in view if the sticker hides."""
        if self._spacing == math.inf:
            return 0
        miss = found.position - forecast.gate.position
        needed = max(self._spacing / (found.radii_to(forecast.gate.position) + 1e-9) - 1, 0)
        return math.log1p(
            forecast.density(forecast.gate.position - needed * miss) * self.size.prod() / self._lookalikes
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
        """From each trusted tracklet to those that follow it up to the next trusted one, and likewise backwards."""
        tracklets, links = self.tracklets, []
        for earlier, later, cost in tracklets.joins:
            is_vouched = any(tracklets.owners[each] in self._trusted for each in (earlier, later))
            links.append((earlier, later, cost if is_vouched else max(cost, 0)))
        for own, way in product(self._trusted, DIRECTIONS):
            if not (tip := own.tips.get(way)):
                continue
            facing = (other.tips[-way] for other in tracklets.all if -way in other.tips)
            for other in sorted(
                (each for each in facing if way * (each.frame - tip.frame) > 0), key=lambda each: way * each.frame
            ):
                there, back = tracklets.forecast(tip, other.frame), tracklets.forecast(other, tip.frame)
                earlier, later = (tip, other)[::way]
                cost = tracklets.link_cost((there, other), (back, tip)) + self._neighbour_cost(there, other)
                links.append((earlier, later, cost))
                if tracklets.owners[other] in self._trusted:
                    break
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
