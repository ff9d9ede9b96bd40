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
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.geometry.motion import CameraMotion
from pumpire_studio.tracking import parameters as p
from pumpire_studio.tracking.detection.detections import Detection, Gate, distance
from pumpire_studio.tracking.detection.discs import radii

_RIGID, _FLOW, _MOMENTUM = range(3)
_IDENTITY = np.eye(2)
_FEWEST_MATCHES = 5
_NO_WARP = np.diag([1e-6, 4, 4]) * 25  # a prior: five matches, 2 px off, that show neither zoom nor turn
_NEAREST = 0.1  # of its last distance


@dataclass(frozen=True)
class State:
    """What is known of a sticker's motion just after a detection. Velocities are per step forwards in time."""

    detection: Detection
    like: Detection
    """The latest convincing detection."""
    axes: np.ndarray
    """The outline of `like`, carried to this frame."""
    variances: tuple[float, ...]
    """Of each model's error in one step."""
    inverse_depth: tuple[float, float] | None = None
    """Its mean and variance."""
    velocity: np.ndarray | float = 0
    slip: np.ndarray | None = None
    """Its velocity relative to the flow."""


class _Parallax(NamedTuple):
    """What the rigid model predicts."""

    position: np.ndarray
    warp: np.ndarray
    shift: np.ndarray
    """Of the position, for each unit of inverse depth."""
    inverse_depth: float
    variance: float
    """These two are as the origin's camera sees it."""
    recession: float
    """Its distance here, over its distance there."""
    turn: float
    """Of the line of sight, in radians."""


@dataclass(frozen=True)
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
        """The tightest."""
        return min(self.gates.values(), key=lambda gate: gate.spread)

    def density(self, position: np.ndarray) -> float:
        """Per square pixel. A model's weight is its precision."""
        weights = [1 / gate.spread for gate in self.gates.values()]
        tails = [(1 + gate.sigmas(position) ** 2 / p.TAIL) ** (-p.TAIL / 2 - 1) for gate in self.gates.values()]
        return float(
            sum(weight**2 * tail for weight, tail in zip(weights, tails, strict=True)) / sum(weights) / math.tau
        )

    def updated(self, detection: Detection) -> State:
        """The state once the sticker has been detected here."""
        before, position = self.origin, detection.position
        variances = list(before.variances)
        for model, gate in self.gates.items():
            surprise = min(float(gate.sigmas(position)), 2 * p.GATE) ** 2 / 2
            variances[model] = max(variances[model] * (1 + p.LEARNING_RATE * (surprise - 1)), p.LEAST_SIGMA_PX**2)
        inverse_depth = None
        if self.parallax:
            (_, _, shift, mean, variance, recession, _), gate = self.parallax, self.gates[_RIGID]
            gain = variance * cv2.solve(gate.covariance, shift[:, None])[1].ravel()
            mean = max(mean + float(gain @ (position - gate.position)), 0) / recession
            inverse_depth = mean, variance * (1 - float(gain @ shift)) / recession**2 + (p.DEPTH_DRIFT * mean) ** 2
        like, axes = (detection, detection.axes) if detection.convincing else (before.like, self.gate.axes)
        if detection.is_disc:
            # A disc thins no faster than it turns. What is left of a covered one must not become what is looked for.
            turn = self.parallax.turn if self.parallax else p.BLIND_TURN * abs(self.steps)
            axes = _at_least(axes, self.gate.axes, (turn + p.OWN_TURN * abs(self.steps)) * radii(axes)[0])
        velocity = (position - before.detection.position) / self.steps
        slip = (position - self.carried) / self.steps if _FLOW in self.gates else None
        return State(detection, like, axes, tuple(variances), inverse_depth, velocity, slip)


class Predictor:
    def __init__(self, motion: CameraMotion, camera: Intrinsics) -> None:
        self.motion, self.camera = motion, camera
        self._numbers, self._stretches = motion.numbers.tolist(), motion.stretches.tolist()
        self._focal, self._centre = np.array([camera.fx, camera.fy]), np.array([camera.cx, camera.cy])
        self._matches = cache(
            lambda step: (flow := motion.flows[step])[np.isfinite(flow).all(axis=(1, 2))].astype(float)
        )
        self._usual_inverse_depth = cache(self._measure_inverse_depth)

    def start(self, detection: Detection) -> State:
        return State(
            detection, detection, detection.axes, tuple((self.camera.fx * sigma) ** 2 for sigma in p.FIRST_SIGMA)
        )

    def restart(self, detection: Detection, forecast: Forecast) -> State:
        """For something near the sticker's predicted place, which is about as far away whatever it is."""
        state, seen = replace(self.start(detection), slip=forecast.origin.slip), forecast.parallax
        if seen is None:
            return state
        mean = seen.inverse_depth / seen.recession
        return replace(state, inverse_depth=(mean, seen.variance / seen.recession**2 + (p.SIZE_SLACK * mean) ** 2))

    def forecasts(self, state: State, direction: int) -> Iterator[Forecast]:
        """For each frame after the state's if `direction` is 1, or before it if -1."""
        start, position = self.motion.places[state.detection.frame], state.detection.position
        carried, warp, flow_sigma, travel = position, _IDENTITY, 0.0, 0.0
        for steps, place in enumerate(
            range(start + direction, len(self._numbers) if direction > 0 else -1, direction), 1
        ):
            travel += direction * p.PERSISTENCE ** (steps - 1)
            means, extra = {_MOMENTUM: position + travel * state.velocity}, {_MOMENTUM: 0 * _IDENTITY}
            if flow_sigma < math.inf:
                shift, step_warp, sigma = self._flow(place - direction, direction, carried)
                carried, warp, flow_sigma = carried + shift, step_warp @ warp, flow_sigma + sigma
            if flow_sigma < math.inf:
                slip = carried - position if state.slip is None else (steps - 1) * state.slip
                slipped = np.square(p.DRIFT[_FLOW] * slip).sum()
                means[_FLOW], extra[_FLOW] = (
                    carried + travel * (0 if state.slip is None else state.slip),
                    (flow_sigma**2 + slipped) * _IDENTITY,
                )
            if parallax := self._parallax(state, start, place):
                along = parallax.variance * np.outer(parallax.shift, parallax.shift)
                means[_RIGID], extra[_RIGID] = parallax.position, along + p.POSE_ERROR_PX**2 * (steps > 1) * _IDENTITY
                if _FLOW in extra and state.inverse_depth is None:  # it may be far nearer than the matches around it
                    extra[_FLOW] = extra[_FLOW] + along
            axes = (parallax.warp if parallax else warp) @ state.axes
            slack, gates = min(p.SIZE_SLACK + p.SIZE_DRIFT * (steps - 1), p.MOST_SLACK), {}
            for model, mean in means.items():
                growth = steps ** p.WANDERING[model] * (1 + (p.DRIFT[model] * (steps - 1)) ** 2 / steps)
                variance = state.variances[model] * growth + state.detection.sigma**2
                variance += (p.SPEED_ERROR * distance(mean, position)) ** 2 / steps
                gates[model] = Gate(self._numbers[place], mean, extra[model] + variance * _IDENTITY, axes, slack)
            yield Forecast(state, direction * steps, gates, carried, parallax)

    def filtered(self, detections: Sequence[Detection]) -> State:
        """The state at the last of some detections, which may run either way in time."""
        state = self.start(detections[0])
        for detection in detections[1:]:
            forecasts = self.forecasts(state, 1 if detection.frame > state.detection.frame else -1)
            state = next(each for each in forecasts if each.gate.frame == detection.frame).updated(detection)
        return state

    def _flow(self, place: int, direction: int, position: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """One step of a robust affine fit to the nearest matches: the shift, the warp, and the shift's error."""
        matches = self._matches(min(place, place + direction))[:, ::direction]
        if len(matches) < _FEWEST_MATCHES:
            return np.zeros(2), _IDENTITY, math.inf
        ranges = np.square(matches[:, 0] - position).sum(axis=1) + p.FLOW_REACH_PX**2
        nearest = np.argsort(ranges)[: p.FLOW_NEIGHBOURS]
        sources, targets = matches[nearest].transpose(1, 0, 2)
        design, shifts = np.column_stack([np.ones(len(nearest)), sources - position]), targets - sources
        weights = nearness = ranges[nearest[0]] / ranges[nearest]
        for _ in range(3):
            weighted = design.T * weights
            inverse = cv2.invert(weighted @ design + _NO_WARP)[1]
            fit = inverse @ (weighted @ shifts)
            misses = np.square(shifts - design @ fit).sum(axis=1)
            scatter = float(weights @ misses / weights.sum())
            weights = nearness / (1 + misses / (0.25 + scatter / 2))
        (a, c), (b, d) = fit[1:].tolist()
        beyond = max(math.sqrt(ranges[nearest[0]]) - 2 * p.FLOW_REACH_PX, 0)
        zoom = min(max(1 + (a + d) / 2, 1 - p.SIZE_SLACK), 1 + p.SIZE_SLACK)
        return fit[0], _similarity(2 + a + d, c - b, zoom), math.sqrt(scatter * inverse[0, 0]) + p.FLOW_ERROR * beyond

    def _parallax(self, state: State, start: int, place: int) -> _Parallax | None:
        """None unless poses join the two frames."""
        if not 0 <= (stretch := self._stretches[start]) == self._stretches[place]:
            return None
        mean, variance = state.inverse_depth or (
            (usual := self._usual_inverse_depth(stretch)),
            (p.DEPTH_PRIOR * usual) ** 2,
        )
        rotation, translation = self._relative(start, place)
        point = (
            rotation[:, :2] @ ((state.detection.position - self._centre) / self._focal)
            + rotation[:, 2]
            + mean * translation
        )
        # Behind the camera, it is simply far outside the image.
        recession = max(float(point[2]), _NEAREST)
        seen = point[:2] / recession
        shift = self._focal * (translation[:2] - seen * translation[2]) / recession
        warp = _similarity(rotation[0, 0] + rotation[1, 1], rotation[1, 0] - rotation[0, 1], 1 / recession)
        turn = mean * math.hypot(*translation[:2].tolist())
        return _Parallax(self._focal * seen + self._centre, warp, shift, mean, variance, recession, turn)

    def _relative(self, start: int, place: int) -> tuple[np.ndarray, np.ndarray]:
        first, second = self.motion.poses[start], self.motion.poses[place]
        rotation = second[:3, :3] @ first[:3, :3].T
        return rotation, second[:3, 3] - rotation @ first[:3, 3]

    def _measure_inverse_depth(self, stretch: int) -> float:
        """That of a typical match, in the stretch's longest step. The poses' unit is arbitrary."""
        steps = [
            step
            for step in range(len(self._numbers) - 1)
            if self._stretches[step] == stretch == self._stretches[step + 1] and len(self._matches(step))
        ]
        if not steps:
            return 1
        step = max(steps, key=lambda step: float(np.square(self._relative(step, step + 1)[1]).sum()))
        rotation, translation = self._relative(step, step + 1)
        before, after = ((self._matches(step) - self._centre) / self._focal).transpose(1, 0, 2)
        turned = before @ rotation[:, :2].T + rotation[:, 2]
        moved, per_unit = after * turned[:, 2:] - turned[:, :2], translation[:2] - after * translation[2]
        return float(np.median(np.linalg.norm(moved, axis=1) / (np.linalg.norm(per_unit, axis=1) + 1e-9)))


def _at_least(axes: np.ndarray, earlier: np.ndarray, margin: float) -> np.ndarray:
    """An ellipse, widened wherever it is more than `margin` pixels inside an earlier one."""
    if radii(axes)[1] >= radii(earlier)[0] - margin:
        return axes
    own, other = (left * lengths @ left.T for left, lengths, _ in map(np.linalg.svd, (axes, earlier)))
    gaps, directions = np.linalg.eigh(other - own)
    return own + directions * np.maximum(gaps - margin, 0) @ directions.T


def _similarity(cos: float, sin: float, zoom: float) -> np.ndarray:
    """The turn whose cosine and sine are in this ratio, with a zoom."""
    return zoom / math.hypot(cos, sin) * np.array([[cos, -sin], [sin, cos]])
