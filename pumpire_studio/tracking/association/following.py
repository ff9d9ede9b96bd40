"""Following one sticker: a sweep forwards from its first anchor, one backwards from its last, and their agreement."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from pumpire_studio.tracking.association.sweep import Quarry, Visit, sweep
from pumpire_studio.tracking.detection.searching import coincide
from pumpire_studio.tracking.detection.sightings import Doubt, Finding, Findings, distance


class _Account(NamedTuple):
    """One sweep's word on a frame between two anchors. The first three fields rank it, least first."""

    discredited: bool
    leaps: int
    closeness_to_next_anchor: int
    finding: Finding


def follow(quarry: Quarry, report: Callable[[int, int], None]) -> Findings:
    """A finding for each recorded frame; those at the anchors are the person's. Reports the steps done and due."""
    frames, done = quarry.recording.numbers, count()
    first, last = frames.index(min(quarry.looks)), frames.index(max(quarry.looks))

    def tick() -> None:
        report(next(done), len(frames) + last - first)

    forwards = sweep(quarry, frames[first:], frames[:first][::-1], tick)
    backwards = sweep(quarry, frames[last::-1], frames[last + 1 :], tick)
    anchored = sorted(quarry.anchors)
    findings = {}
    for frame in frames:
        if frame in quarry.anchors:
            look = quarry.looks.get(frame) or quarry.looks[frames[first]]
            findings[frame] = Finding(replace(look, frame=frame, position=np.array(quarry.anchors[frame])))
        elif frames[first] < frame < frames[last]:
            following = bisect(anchored, frame)
            earlier, later = anchored[following - 1], anchored[following]
            accounts = (_account(quarry, forwards, frame, later), _account(quarry, backwards, frame, earlier))
            findings[frame] = _reconcile(*sorted(accounts, key=lambda account: account[:3]))
        else:
            findings[frame] = (forwards.get(frame) or backwards[frame]).finding
    return findings


def _account(quarry: Quarry, visits: dict[int, Visit], frame: int, next_anchor: int) -> _Account:
    visit, arrival = visits[frame], visits[next_anchor]
    # A sweep that ends up on the wrong spot went astray at one of its leaps or, if it made none, anywhere.
    discredited = quarry.contradicts(arrival.finding, next_anchor) and (visit.leaps > 0 or arrival.leaps == 0)
    return _Account(discredited, visit.leaps, -abs(next_anchor - frame), visit.finding)


def _reconcile(better: _Account, worse: _Account) -> Finding:
    first, second = better.finding, worse.finding
    if second.sighting is None:
        return first._replace(doubt=Doubt.ANCHORS_DISAGREE) if first.sure and better.discredited else first
    if first.sighting is None:
        return second._replace(doubt=Doubt.ANCHORS_DISAGREE) if worse.discredited else second
    if first.doubt:
        return second if second.sure and not worse.discredited and first.doubt != Doubt.MISSHAPEN else first
    apart = distance(first.sighting.position, second.sighting.position)
    if coincide(first.sighting, second.sighting):
        # Each sweep sees a covering come from one side only, so either one's doubt about the outline stands.
        is_settled = apart < 1.5 and second.doubt != Doubt.MISSHAPEN
        return first if is_settled else first._replace(doubt=second.doubt or Doubt.ANCHORS_DISAGREE)
    is_settled = not better.discredited and (not second.sure or worse.discredited or better.leaps < worse.leaps)
    return first if is_settled else first._replace(doubt=Doubt.ANCHORS_DISAGREE)
