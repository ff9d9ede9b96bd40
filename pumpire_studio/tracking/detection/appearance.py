"""What a sticker should look like in the next frame, learnt from the frames so far."""

import math

import numpy as np

from pumpire_studio.tracking.detection.covering import Viewpoint
from pumpire_studio.tracking.detection.discs import radii
from pumpire_studio.tracking.detection.outline import Outline
from pumpire_studio.tracking.detection.sightings import CONVINCING, Likeness, Sighting, is_cut


class Appearance:
    """Each `slope` is that of the projection at the sticker; see `Outline`."""

    def __init__(self, start: Sighting, slope: np.ndarray) -> None:
        self.outline = Outline(start, slope)
        self.last = start
        """The latest flawless sighting."""
        self._model = start
        """The latest that was also a good likeness, so that one poor match cannot change what is looked for."""
        self.warp = np.eye(2)
        """How the surroundings have turned and grown since `last`."""
        self.viewpoint = Viewpoint(scale=1, turned=0)
        self.usual_mismatch, self._usual_lopsidedness = 1.0, start.lopsidedness

    def likeness(self, slope: np.ndarray) -> Likeness:
        axes, deviations = self.outline.expect(slope, like=self.warp @ self.last.axes)
        slack = np.minimum(2 * deviations, radii(axes)[0] / 2)
        return Likeness(
            self._model.look, axes, slack, self._model.softness, radii(self._model.axes)[1], self._usual_lopsidedness
        )

    def change_view(self, rotation: np.ndarray, growth: float, turned: float, scale_error: float, rigid: bool) -> None:
        """Follow a step of the camera that `turned` the line of sight. Unless `rigid`, the sticker may move too."""
        roll = math.atan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1])
        cos, sin = math.cos(roll), math.sin(roll)
        self.warp = growth * np.array([[cos, -sin], [sin, cos]]) @ self.warp
        drift = 0.002 if rigid else 0.02
        self.outline.turn(rotation, drift + turned * (0.05 if rigid else 1), scale_error + min(drift, 0.01))
        self.viewpoint = Viewpoint(
            self.viewpoint.scale * growth, self.viewpoint.turned + turned + scale_error + drift / 2
        )

    def learn(self, sighting: Sighting, slope: np.ndarray, velocity: np.ndarray) -> None:
        if not is_cut(sighting.lopsidedness, self._usual_lopsidedness):
            self.outline.learn(sighting, slope, velocity)
        if sighting.mismatch < CONVINCING + self.usual_mismatch / 2:
            self._model = sighting
        self._usual_lopsidedness += 0.1 * min(sighting.lopsidedness - self._usual_lopsidedness, 0.05)
        self.usual_mismatch += 0.15 * (sighting.mismatch - self.usual_mismatch)
        self.last, self.warp = sighting, np.eye(2)

    def correct(self, anchor: Sighting, slope: np.ndarray) -> None:
        """What a person pointed at overrules an outline that it does not fit."""
        if not 0.7 < radii(anchor.axes)[0] / radii(self.likeness(slope).axes)[0] < 1.4:
            self.outline = Outline(anchor, slope)
        self.outline.learn(anchor, slope)
        self.last, self._model, self.warp = anchor, anchor, np.eye(2)
