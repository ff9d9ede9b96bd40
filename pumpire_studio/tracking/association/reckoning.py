"""Where to look next: dead reckoning from the last sighting. It never decides where a sticker is."""

import math
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.geometry.motion import CameraMotion
from pumpire_studio.tracking.association.guides import Guide, Guides
from pumpire_studio.tracking.detection.appearance import Appearance
from pumpire_studio.tracking.detection.sightings import Likeness, Sighting

_NEAREST_M, _FARTHEST_M = 0.05, 50.0
_FEWEST_CORNERS = 6


class Expectation(NamedTuple):
    frame: int
    position: np.ndarray
    covariance: np.ndarray
    hope: float
    """The standard deviation of `position` if all is as it seems, as it mostly is; `covariance` allows for worse."""
    after_gap: bool
    """Whether the frame before this one had no sure sighting."""
    likeness: Likeness
    # The rest are as in Appearance.
    last: Sighting
    warp: np.ndarray
    usual_mismatch: float

    @property
    def spread(self) -> float:
        """The standard deviation of `position` in the worst direction, in pixels."""
        (uu, uv), (_, vv) = self.covariance.tolist()
        return math.sqrt((uu + vv) / 2 + math.hypot((uu - vv) / 2, uv))


class Reckoner:
    """Carries one sticker from frame to frame as a point in the camera's coordinates.

    Its nearness (inverse depth) is refined from its own parallax, since the sensor is wrong on glass and thin things.
    """

    def __init__(self, camera: Intrinsics, motion: CameraMotion, start: Sighting, sensor_depth: float) -> None:
        self._motion, self._place, self._forwards = motion, motion.places[start.frame], True
        self._focal, self._principal = np.array([camera.fx, camera.fy]), np.array([camera.cx, camera.cy])
        self._guides, self._unseen_steps, self._velocity = Guides(camera), 0, np.zeros(2)
        self._point, self._nearness_variance = np.array([0, 0, sensor_depth or 1.0]), 0.5**2
        self._parallax = np.zeros(2)  # pixels per unit of nearness
        self.move_to(start.position, error=0)
        self.appearance = Appearance(start, self._slope())

    def advance(self, frame: int) -> Expectation:
        """Step to `frame`. The motion may know frames on the way that have since been dropped."""
        goal = self._motion.places[frame]
        if (goal > self._place) != self._forwards:
            self._forwards, self._velocity = not self._forwards, -self._velocity
        while self._place != goal:
            self._step()
        self._unseen_steps += 1
        return Expectation(
            frame=frame,
            position=self._position,
            covariance=self._error**2 * np.eye(2) + self._nearness_variance * np.outer(self._parallax, self._parallax),
            hope=0.4 * self._error + 0.03 * math.hypot(*self._parallax) / self._depth,
            after_gap=self._unseen_steps > 1,
            likeness=self.appearance.likeness(self._slope()),
            last=self.appearance.last,
            warp=self.appearance.warp,
            usual_mismatch=self.appearance.usual_mismatch,
        )

    def confirm(self, sighting: Sighting) -> None:
        """Learn from where the sticker really was."""
        guesses, is_next = self._guides.guesses, self._unseen_steps == 1
        if is_next and "camera" in guesses:  # which is not to blame for a wrong depth
            miss = sighting.position - guesses["camera"]
            guesses["camera"] = guesses["camera"] + self._refine_depth(miss, self._guides.error("camera"))
        else:
            self._refine_depth(sighting.position - self._position, self._error)
        if is_next:
            self._guides.grade(sighting.position)
            self._velocity = self._velocity + sighting.position - self._position
        self.move_to(sighting.position, error=0)
        self._unseen_steps = 0
        self.appearance.learn(sighting, self._slope(), self._velocity)

    def restart(self, anchor: Sighting) -> None:
        """Go on from a sighting that needs no proof."""
        self.move_to(anchor.position, error=0)
        self._unseen_steps = 0
        self.appearance.correct(anchor, self._slope())

    def move_to(self, position: np.ndarray, error: float) -> None:
        self._point = np.append((position - self._principal) / self._focal, 1) * self._depth
        self._per_nearness = -self._depth * self._point
        self._position, self._error = position, error

    @property
    def _depth(self) -> float:
        return max(float(self._point[2]), _NEAREST_M)

    def _slope(self) -> np.ndarray:
        """(2, 3): how the sticker's pixel changes with its place in space."""
        u, v = ((self._position - self._principal) / self._focal).clip(-1, 1).tolist()
        return np.array([[1, 0, -u], [0, 1, -v]]) * self._focal[:, None] / self._depth

    def _refine_depth(self, miss: np.ndarray, error: float) -> np.ndarray:
        """A Kalman update of the nearness. Returns the part of the miss that it explains."""
        parallax, nearness = self._parallax, 1 / self._depth
        gain = self._nearness_variance / (self._nearness_variance * parallax @ parallax + error**2)
        correction = gain * parallax @ miss
        self._point[2] = 1 / min(max(nearness + correction, 1 / _FARTHEST_M), 1 / _NEAREST_M)
        self._nearness_variance = (
            self._nearness_variance * float(1 - gain * parallax @ parallax) + (0.01 * nearness) ** 2
        )
        self.appearance.outline.rescale(self._depth * nearness)
        return correction * parallax

    def _step(self) -> None:
        index, direction = (self._place, 1) if self._forwards else (self._place - 1, -1)
        self._place += direction
        transform = np.linalg.matrix_power(self._motion.transforms[index], direction)
        rotation, shift, start, old_depth = transform[:3, :3], transform[:3, 3], self._position, self._depth
        self._point, self._per_nearness = rotation @ self._point + shift, rotation @ self._per_nearness
        ray = self._point[:2] / self._depth

        camera: Guide = "camera" if self._motion.metric[index] else "rough camera"
        guesses: dict[Guide, np.ndarray] = {"momentum": start + self._velocity}
        if camera == "camera" or shift.any():  # odometry reports no motion at all when it saw nothing
            guesses[camera] = ray * self._focal + self._principal
        guide = self._guides.choose(guesses, self._motion.flows[index, :, ::direction], start, self._unseen_steps)
        self._position, self._velocity = guesses[guide], guesses[guide] - start
        self._parallax = np.zeros(2)
        if camera in (guide, "camera"):
            self._parallax = (self._per_nearness[:2] - ray * self._per_nearness[2]) / self._depth * self._focal
        if guide != camera:
            self._point[:2] = (self._position - self._principal) / self._focal * self._depth

        travel = min(math.hypot(*self._velocity), self._focal[0])
        self._widen(guide, travel)
        if self._unseen_steps and guide == camera:
            self._error += 0.04 * self._focal[0] * max(1 - self._motion.corners[index] / _FEWEST_CORNERS, 0)
        self.appearance.change_view(
            rotation,
            growth=old_depth / self._depth,
            turned=math.hypot(shift[0], shift[1]) / self._depth + 0.3 * travel / self._focal[0],
            scale_error=abs(shift[2]) * math.sqrt(self._nearness_variance),
            rigid=guide == "camera",
        )

    def _widen(self, guide: Guide, travel: float) -> None:
        """The camera's errors mostly cancel from step to step, the flow's add up, and momentum's grow."""
        error = self._guides.error(guide) * (1 + self._unseen_steps if guide == "momentum" else 1)
        if guide == "camera":
            self._error = math.hypot(self._error, error) + 0.2 * error + 0.005 * travel
        else:
            self._error += error + 0.05 * travel * bool(self._unseen_steps)
