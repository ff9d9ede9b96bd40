"""From a path to labels: what is confident, what is in doubt, and what is hidden."""

from bisect import bisect
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.labels import Doubt
from pumpire_studio.tracking import parameters as p
from pumpire_studio.tracking.association.covering import partly_covered
from pumpire_studio.tracking.association.path import Choice, Path
from pumpire_studio.tracking.detection.detections import Detection


class Verdict(NamedTuple):
    """On one sticker in one frame. No detection means that it is hidden."""

    detection: Detection | None
    doubt: Doubt | None = None


def verdicts(path: Path, choices: dict[int, Choice], hidden: Collection[int]) -> dict[int, Verdict]:
    """`hidden` are the frames in which a person says that the sticker cannot be seen."""
    flaws = {frame: _flaw(best) for frame, (best, _, _) in choices.items() if best}
    clear = [None if flaws.get(frame) or frame in hidden else best for frame, (best, _, _) in choices.items()]
    covered = dict(zip(choices, partly_covered(clear, path.tracklets.predictor), strict=True))
    on_path = [best for best, _, _ in choices.values() if best]
    frames, proposed = [detection.frame for detection in on_path], sorted(path.proposed)
    disputed = {frame for frame, detection in path.proposed.items() if detection not in (None, choices[frame].best)}

    def judge(frame: int, best: Detection | None, rival: Detection | None, margin: float) -> Verdict:
        following = bisect(proposed, frame)
        is_disputed = (
            frame in disputed
            if frame in path.proposed
            else not disputed.isdisjoint(proposed[max(following - 1, 0) : following + 1])
        )
        if shown := (margin < p.MARGIN or is_disputed) and (best or rival):
            are_anchored = all(option and path.tracklets.owners[option].anchored for option in (best, rival))
            return Verdict(shown, Doubt.ANCHORS_DISAGREE if are_anchored else Doubt.LOOKALIKE)
        if best is None:
            following = bisect(frames, frame)
            return _unseen(path, frame, on_path[max(following - 1, 0) : following + 1])
        return Verdict(best, Doubt.PARTLY_COVERED if covered[frame] else flaws[frame])

    return {frame: judge(frame, *choice) for frame, choice in choices.items()}


def _flaw(detection: Detection) -> Doubt | None:
    return detection.flaw or (None if detection.mismatch < p.CHANGED else Doubt.CHANGED)


def _unseen(path: Path, frame: int, neighbours: list[Detection]) -> Verdict:
    """`hidden` is a claim, made only where the sticker is known to be outside the image or to show no trace."""
    tracklets = path.tracklets
    forecast = min((tracklets.forecast(each, frame) for each in neighbours), key=lambda forecast: forecast.gate.spread)
    gate, like = forecast.gate, forecast.origin.like
    inside = np.clip(gate.position, 0, path.size - 1)
    if path.is_vague(gate):
        may_show = bool(gate.sigmas(inside) < p.GATE / 2)
    elif found := tracklets.detect(gate, like):
        return Verdict(found[0], found[0].flaw or Doubt.CHANGED)
    else:
        is_jolted = len(neighbours) == 1 and any(each.convincing for each in tracklets.detect(gate.widened, like))
        may_show = (inside == gate.position).all() and (is_jolted or tracklets.detector.shows_trace(gate, like))
    return (
        Verdict(replace(like, frame=frame, position=inside, softness=0), Doubt.NOT_FOUND) if may_show else Verdict(None)
    )
