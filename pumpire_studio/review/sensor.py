"""What the depth sensor makes of the labelled pairs."""

import math
from dataclasses import dataclass

import numpy as np

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.metrics import Distances, Split, measure_pair, relative_deviation, scene_rsd, split_for
from pumpire_studio.scenes.recording import Recording

_FEWEST_READINGS, _LEAST_COVERAGE = 5, 0.5
_STEADY_WITHIN, _STEADY_SHARE = 0.06, 0.75


@dataclass(frozen=True)
class SensorSummary:
    """Over the frames that a release would take."""

    frames: list[int]
    depths_m: dict[str, np.ndarray]
    """At each sticker of a pair, in each frame; 0 is no reading."""
    distances: list[Distances]
    """One for each pair."""

    @property
    def pair_rsds(self) -> list[float | None]:
        return [relative_deviation(distances.metres) for distances in self.distances]

    @property
    def rsd(self) -> float | None:
        return scene_rsd(self.distances)

    @property
    def split(self) -> Split | None:
        """Unknown until there are frames to compare."""
        return split_for(self.rsd) if len(self.frames) > 1 else None

    @property
    def steady_lengths_m(self) -> list[float | None]:
        """Each pair's median length, where the sensor mostly has one and mostly the same."""
        return [_steady_length(distances) for distances in self.distances]

    @property
    def range_m(self) -> tuple[float, float] | None:
        """How near and how far the stickers were, leaving aside a few wild readings."""
        depths = np.concatenate(list(self.depths_m.values()))
        if not depths.any():
            return None
        near, far = np.percentile(depths[depths > 0], (2, 98), method="nearest").tolist()
        return near, far


def summarise_sensor(recording: Recording, annotation: Annotation, frames: list[int] | None = None) -> SensorSummary:
    frames = annotation.usable_frames if frames is None else frames
    positions, depths = {}, {}
    for name in {name for pair in annotation.pairs for name in pair.stickers}:
        points = {frame: point for frame in frames if (point := annotation.position(frame, name))}
        positions[name] = np.reshape(list(points.values()), (len(frames), 2))
        depths[name] = np.array([recording.depth_at(frame, point) for frame, point in points.items()], float)
    distances = [
        measure_pair(
            np.stack([positions[name] for name in pair.stickers], axis=1),
            np.stack([depths[name] for name in pair.stickers], axis=1),
            recording.intrinsics.matrix,
        )
        for pair in annotation.pairs
    ]
    return SensorSummary(frames, depths, distances)


def _steady_length(distances: Distances) -> float | None:
    lengths = distances.metres[distances.covered]
    if len(lengths) < max(_FEWEST_READINGS, math.ceil(_LEAST_COVERAGE * len(distances.metres))):
        return None
    length = float(np.median(lengths))
    return length if np.mean(np.abs(lengths - length) < _STEADY_WITHIN * length) >= _STEADY_SHARE else None
