"""Where a sticker will be in the frames after a detection, or in those before it.

Three models run side by side, and each learns how far off it tends to be (a multiple-model estimator):

- rigid: a point in space, under the camera's poses. A Kalman filter learns its inverse depth from its own parallax
  (Civera, Davison and Montiel, 2008), so no depth image is read.
- flow: it moves as the matched pixels around it do, and keeps its last velocity relative to them.
- momentum: it keeps its velocity in the image.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from typing import NamedTuple

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.geometry.motion import CameraMotion
from pumpire_studio.geometry.sightings import Views, views_of
from pumpire_studio.tracking import parameters as p
from pumpire_studio.tracking.detection.detections import Detection, Gate, distance
from pumpire_studio.tracking.detection.discs import radii, with_shorter_radius

_RIGID, _FLOW, _MOMENTUM = range(3)
_IDENTITY = np.eye(2)
_FEWEST_MATCHES = 5
_NO_WARP = np.diag([1e-6, 4, 4]) * 25  # a prior: five matches, 2 px off, that show neither zoom nor turn
_NEAREST = 0.1  # of its last distance


@dataclass(frozen=True, eq=False)
class State:
    """What is known of a sticker's motion just after a detection. Velocities are per step forwards in time."""

    detection: Detection
    like: Detection
    """The latest convincing detection."""
    axes: np.ndarray
    """The outline of `like`, carried to this frame."""
    variances: tuple[float, ...]
    """Of each model's error in one step."""
    inverse_depth: tuple[float, float]
    """Its mean and variance, in the unit of the poses."""
    velocity: np.ndarray | float = 0
    slip: np.ndarray | None = None
    """Its velocity relative to the flow."""


class _Parallax(NamedTuple):
    """What the rigid model predicts."""

    position: np.ndarray
    warp: np.ndarray
    shift: np.ndarray
    """Of the position, for each unit of inverse depth."""
    recession: float
    """Its distance here, over its distance at the origin."""
    turn: float
    """Of the line of sight, in radians."""


@dataclass(frozen=True, eq=False)
class Forecast:
    """A mixture of Student's t distributions over one frame."""

    origin: State
    steps: int
    """Since `origin`; negative if before it."""
    gates: dict[int, Gate]
    """By model."""
    carried: np.ndarray
    """Where the flow alone has taken the sticker."""
    parallax: _Parallax | None

    @cached_property
    def gate(self) -> Gate:
        return _tightest(self.gates)

    def density(self, position: np.ndarray) -> float:
        """Per square pixel. A model's weight is its precision."""
        weights = np.array([1 / gate.spread for gate in self.gates.values()])
        tails = [(1 + gate.sigmas(position) ** 2 / p.TAIL) ** (-p.TAIL / 2 - 1) for gate in self.gates.values()]
        return float(weights**2 @ tails / weights.sum() / math.tau)


class Predictor:
    """It remembers its answers, so following the same detections again costs nothing."""

    def __init__(self, motion: CameraMotion, camera: Intrinsics) -> None:
        self.motion, self.camera = motion, camera
        self._numbers, self._stretches = motion.numbers.tolist(), motion.stretches.tolist()
        self._focal, self._centre = np.array([camera.fx, camera.fy]), np.array([camera.cx, camera.cy])
        self.start, self.restart, self.updated = cache(self._start), cache(self._restart), cache(self._updated)
        self._made = cache(lambda state, direction: (self._forecasts(state, direction), dict[int, Forecast]()))
        self._matches = cache(lambda step: (flow := motion.flows[step])[np.isfinite(flow[:, 0, 0])].astype(float))

    def forecast(self, state: State, frame: int) -> Forecast:
        pending, made = self._made(state, 1 if frame > state.detection.frame else -1)
        while frame not in made:
            forecast = next(pending)
            made[forecast.gate.frame] = forecast
        return made[frame]

    def filtered(self, detections: Sequence[Detection]) -> State:
        """The state at the last of some detections, which may run either way in time."""
        first, *others = detections
        return reduce(
            lambda state, each: self.updated(self.forecast(state, each.frame), each), others, self.start(first)
        )

    def views(self, detections: Sequence[Detection]) -> list[Views]:
        return views_of(self.motion, self.camera, {each.frame: each.position for each in detections})

    def _start(self, detection: Detection) -> State:
        variances = tuple((self.camera.fx * sigma) ** 2 for sigma in p.FIRST_SIGMA)
        return State(detection, detection, detection.axes, variances, self._unknown_depth(detection.frame))

    def _restart(self, forecast: Forecast, detection: Detection) -> State:
        """For something near the sticker's predicted place, which is about as far away whatever it is."""
        state = replace(self.start(detection), slip=forecast.origin.slip)
        if not forecast.parallax:
            return state
        (mean, variance), recession = forecast.origin.inverse_depth, forecast.parallax.recession
        return replace(state, inverse_depth=(mean / recession, (variance + (p.SIZE_SLACK * mean) ** 2) / recession**2))

    def _unknown_depth(self, frame: int) -> tuple[float, float]:
        usual = 1 / self.motion.usual_depth(frame)
        return usual, (p.DEPTH_PRIOR * usual) ** 2

    def _updated(self, forecast: Forecast, detection: Detection) -> State:
        """The state once the sticker has been detected there."""
        before, position, steps, parallax = forecast.origin, detection.position, forecast.steps, forecast.parallax
        variances = list(before.variances)
        for model, gate in forecast.gates.items():
            surprise = min(float(gate.sigmas(position)), 2 * p.GATE) ** 2 / 2
            variances[model] = max(variances[model] * (1 + p.LEARNING_RATE * (surprise - 1)), p.LEAST_SIGMA_PX**2)
        if parallax:
            (mean, variance), gate = before.inverse_depth, forecast.gates[_RIGID]
            gain = variance * cv2.solve(gate.covariance, parallax.shift[:, None])[1].ravel()
            mean = max(mean + float(gain @ (position - gate.position)), 0) / parallax.recession
            variance *= (1 - float(gain @ parallax.shift)) / parallax.recession**2
        inverse_depth = (
            (mean, variance + (p.DEPTH_DRIFT * mean) ** 2) if parallax else self._unknown_depth(detection.frame)
        )
        expected = forecast.gate.axes
        like, axes = (detection, detection.axes) if detection.convincing else (before.like, expected)
        if detection.is_disc:
            # A disc thins no faster than it turns. What is left of a covered one must not become what is looked for.
            turn = (parallax.turn if parallax else p.BLIND_TURN * abs(steps)) + p.OWN_TURN * abs(steps)
            change, (longer, shorter) = cv2.solve(expected, axes)[1], radii(expected)
            axes = expected @ with_shorter_radius(change, min(radii(change)[0], 1) - turn * longer / shorter)
        velocity = (position - before.detection.position) / steps
        slip = (position - forecast.carried) / steps if _FLOW in forecast.gates else None
        return State(detection, like, axes, tuple(variances), inverse_depth, velocity, slip)

    def _forecasts(self, state: State, direction: int) -> Iterator[Forecast]:
        """For each frame after the state's if `direction` is 1, or before it if -1."""
        start, position = self.motion.places[state.detection.frame], state.detection.position
        carried, warp, flow_sigma, travel = position, _IDENTITY, 0.0, 0.0
        for steps, place in enumerate(range(len(self._numbers))[start::direction][1:], 1):
            travel += direction * p.PERSISTENCE ** (steps - 1)
            models = {_MOMENTUM: (position + travel * state.velocity, 0.0)}
            if flow_sigma < math.inf:
                shift, step_warp, sigma = self._flow(place - direction, direction, carried)
                carried, warp, flow_sigma = carried + shift, step_warp @ warp, flow_sigma + sigma
            if flow_sigma < math.inf:
                slip = carried - position if state.slip is None else (steps - 1) * state.slip
                mean = carried if state.slip is None else carried + travel * state.slip
                models[_FLOW] = mean, flow_sigma**2 + p.DRIFT[_FLOW] ** 2 * float(slip @ slip)
            if parallax := self._parallax(state, start, place):
                models[_RIGID] = parallax.position, p.POSE_ERROR_PX**2 * (steps > 1)
            axes = warp @ state.axes
            slack, gates = min(p.SIZE_SLACK + p.SIZE_DRIFT * (steps - 1), p.MOST_SLACK), {}
            for model, (mean, variance) in models.items():
                growth = steps ** p.WANDERING[model] * (1 + (p.DRIFT[model] * (steps - 1)) ** 2 / steps)
                variance += state.variances[model] * growth + state.detection.sigma**2
                covariance = (variance + (p.SPEED_ERROR * distance(mean, position)) ** 2 / steps) * _IDENTITY
                if parallax and model == _RIGID:
                    covariance += state.inverse_depth[1] * parallax.shift[:, None] * parallax.shift
                gates[model] = Gate(self._numbers[place], mean, covariance, axes, slack)
            # Poses tell a change of size best, unless they are so wrong that they rule out the likeliest place.
            if parallax and gates[_RIGID].sigmas(_tightest(gates).position) < 2 * p.GATE:
                gates = {model: gate._replace(axes=parallax.warp @ state.axes) for model, gate in gates.items()}
            yield Forecast(state, direction * steps, gates, carried, parallax)

    def _flow(self, place: int, direction: int, position: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """One step of a robust affine fit to the nearest matches: the shift, the warp, and the shift's error."""
        sources, targets = self._matches(min(place, place + direction)).transpose(1, 0, 2)[::direction]
        if len(sources) < _FEWEST_MATCHES:
            return np.zeros(2), _IDENTITY, math.inf
        offsets = sources - position
        ranges = np.square(offsets) @ (1, 1) + p.FLOW_REACH_PX**2
        nearest = ranges.argsort()[: p.FLOW_NEIGHBOURS]
        design, shifts = np.ones((len(nearest), 3)), targets[nearest] - sources[nearest]
        design[:, 1:] = offsets[nearest]
        weights = nearness = ranges[nearest[0]] / ranges[nearest]
        for _ in range(3):
            weighted = design.T * weights
            inverse = cv2.invert(weighted @ design + _NO_WARP)[1]
            fit = inverse @ (weighted @ shifts)
            misses = np.square(shifts - design @ fit) @ (1, 1)
            scatter = float(weights @ misses / weights.sum())
            weights = nearness / (1 + misses / (0.25 + scatter / 2))
        (a, c), (b, d) = fit[1:].tolist()
        beyond = max(math.sqrt(ranges[nearest[0]]) - 2 * p.FLOW_REACH_PX, 0)
        zoom = min(max(1 + (a + d) / 2, 1 - p.SIZE_SLACK), 1 + p.SIZE_SLACK)
        return fit[0], _similarity(2 + a + d, c - b, zoom), math.sqrt(scatter * inverse[0, 0]) + p.FLOW_ERROR * beyond

    def _parallax(self, state: State, start: int, place: int) -> _Parallax | None:
        """None unless poses join the two frames."""
        if not 0 <= self._stretches[start] == self._stretches[place]:
            return None
        first, second = self.motion.poses[start], self.motion.poses[place]
        rotation, mean = second[:3, :3] @ first[:3, :3].T, state.inverse_depth[0]
        translation = second[:3, 3] - rotation @ first[:3, 3]
        point = rotation @ (*(state.detection.position - self._centre) / self._focal, 1) + mean * translation
        recession = max(float(point[2]), _NEAREST)  # behind the camera, it is simply far outside the image
        seen = point[:2] / recession
        shift = self._focal * (translation[:2] - seen * translation[2]) / recession
        warp = _similarity(rotation[0, 0] + rotation[1, 1], rotation[1, 0] - rotation[0, 1], 1 / recession)
        turn = mean * math.hypot(*translation[:2].tolist())
        return _Parallax(self._focal * seen + self._centre, warp, shift, recession, turn)


def _tightest(gates: dict[int, Gate]) -> Gate:
    return min(gates.values(), key=lambda gate: gate.spread)


def _similarity(cos: float, sin: float, zoom: float) -> np.ndarray:
    """The turn whose cosine and sine are in this ratio, with a zoom."""
    return zoom / math.hypot(cos, sin) * np.array([[cos, -sin], [sin, cos]])
