"""Tracklets: runs of detections in consecutive frames, each of which was the only one in its predecessor's gate."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

import numpy as np

from pumpire_studio.scenes.recording import Recording
from pumpire_studio.tracking import parameters as p
from pumpire_studio.tracking.association.covering import partly_covered
from pumpire_studio.tracking.association.prediction import Forecast, Predictor, State
from pumpire_studio.tracking.detection.detections import Detection, Detector, Gate

DIRECTIONS = (-1, 1)


@dataclass(eq=False)
class Tracklet:
    seed: Detection
    anchored: bool
    detections: list[Detection]
    """In order of time."""
    tips: dict[int, Detection]
    """Its outermost detections, by direction. A tracklet that runs into another has none that way."""


class Tracklets:
    """All that have been followed for one sticker. No detection is in two of them."""

    def __init__(
        self, recording: Recording, predictor: Predictor, detector: Detector, step: Callable[[], None]
    ) -> None:
        """`step` is called for each frame searched."""
        self.recording, self.predictor, self.detector, self._step = recording, predictor, detector, step
        self.all: list[Tracklet] = []
        self.owners: dict[Detection, Tracklet] = {}
        self.by_frame: defaultdict[int, list[Detection]] = defaultdict(list)
        self.joins: list[tuple[Detection, Detection, float]] = []
        """Where one tracklet runs into another: the earlier detection, the later one, and the cost."""
        self._ends: dict[tuple[Detection, int], State] = {}

    def known(self, detection: Detection) -> Detection | None:
        return next((other for other in self.by_frame[detection.frame] if other.coincides(detection)), None)

    def end_at(self, tip: Detection, direction: int, history: Sequence[Detection | None] = ()) -> State:
        """What predicts beyond a tip: the `history` that leads up to it, frame by frame, or else its own tracklet."""
        if history or (tip, direction) not in self._ends:
            own = self.owners[tip].detections[::direction]
            recent = [None, *(history or own[: own.index(tip) + 1])[-2 * p.MEMORY :], None]
            # The centre of what is left of a covered disc drifts, and would throw the prediction off.
            covered = partly_covered(recent[::direction], self.predictor)[::direction]
            clear = [each for each, is_covered in zip(recent, covered, strict=True) if each and not is_covered]
            self._ends[tip, direction] = self.predictor.filtered(clear[-p.MEMORY :] or [tip])
        return self._ends[tip, direction]

    def forecast(self, tip: Detection, frame: int) -> Forecast:
        return self.predictor.forecast(self.end_at(tip, 1 if frame > tip.frame else -1), frame)

    def beyond(self, detection: Detection, direction: int) -> tuple[int, ...]:
        """The frames after it, or those before it in reverse."""
        numbers = self.recording.numbers
        return numbers[bisect_left(numbers, detection.frame) :: direction][1:]

    def detect(self, gate: Gate, like: Detection) -> list[Detection]:
        self._step()
        return self.detector.detect(gate, like)

    def link_cost(self, *ways: tuple[Forecast, Detection]) -> float:
        """Relative to a position drawn anywhere in the image. Forecasts from both sides count by their precision."""
        weights = [1 / forecast.gate.spread for forecast, _ in ways]
        density = np.dot(weights, [forecast.density(detection.position) for forecast, detection in ways]) / sum(weights)
        return -math.log(density * math.prod(self.recording.info.size) + 1e-12)

    def grow(self, state: State, anchored: bool = False, settled: Container[int] = ()) -> Tracklet:
        """Follow a detection both ways. A few frames among the `settled` ones prove it to be something else."""
        earlier, is_open_before = self._follow(state, -1, settled)
        if len(earlier) > 1:
            state = self.predictor.filtered(earlier[: p.PATIENCE + 1][::-1])
        later, is_open_after = self._follow(state, 1, settled)
        detections = earlier[:0:-1] + later
        tips = {-1: detections[0]} if is_open_before else {}
        tracklet = Tracklet(
            state.detection, anchored, detections, tips | ({1: detections[-1]} if is_open_after else {})
        )
        self.all.append(tracklet)
        for detection in detections:
            self.owners[detection] = tracklet
            self.by_frame[detection.frame].append(detection)
        return tracklet

    def _follow(self, state: State, direction: int, settled: Container[int]) -> tuple[list[Detection], bool]:
        """From the state's detection to the last convincing one, and whether that stops short of another tracklet."""
        states, convincing, overlap = [state], 1, 0
        for frame in self.beyond(state.detection, direction):
            if len(states) - convincing > p.PATIENCE or overlap == p.PATIENCE:
                break
            forecast = self.predictor.forecast(states[-1], frame)
            found = self.detect(forecast.gate, states[-1].like)
            if len(found) > 1:
                costs = [self.link_cost((forecast, detection)) + detection.mismatch for detection in found]
                found = [
                    detection for detection, cost in zip(found, costs, strict=True) if cost < min(costs) + p.MARGIN
                ]
            if len(found) != 1:
                break
            best = found[0]
            if met := self.known(best):
                earlier, later = (states[-1].detection, met)[::direction]
                self.joins.append((earlier, later, self.link_cost((forecast, best))))
                return [each.detection for each in states], False
            states.append(self.predictor.updated(forecast, best))
            convincing = len(states) if best.convincing else convincing
            overlap += best.frame in settled
        return [each.detection for each in states[:convincing]], True
