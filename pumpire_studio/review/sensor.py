"""What the depth sensor makes of the labelled pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pumpire_studio.core.annotation import Annotation, Pair
from pumpire_studio.core.metrics import Distances, Split, mean_of_known, measure_pair, relative_deviation, split_for
from pumpire_studio.scenes.recording import Recording


def sensor_distances(recording: Recording, annotation: Annotation, pair: Pair, frames: Sequence[int]) -> Distances:
    """Each of `frames` must have a position for both of the pair's stickers."""
    ends = [(frame, point) for frame in frames for name in pair.stickers if (point := annotation.position(frame, name))]
    positions = np.reshape([point for _, point in ends], (len(frames), 2, 2))
    depths = np.reshape([recording.depth_at(frame, point) for frame, point in ends], (len(frames), 2))
    return measure_pair(positions, depths, recording.intrinsics.matrix)


@dataclass(frozen=True)
class SensorSummary:
    """Over the frames that a release would take."""

    frames: list[int]
    distances: list[Distances]
    """One for each pair."""

    @property
    def pair_rsds(self) -> list[float | None]:
        return [relative_deviation(distances.metres) for distances in self.distances]

    @property
    def rsd(self) -> float | None:
        return mean_of_known(self.pair_rsds)

    @property
    def split(self) -> Split | None:
        """Unknown until there are frames to compare."""
        return split_for(self.rsd) if len(self.frames) > 1 else None


def summarise_sensor(recording: Recording, annotation: Annotation) -> SensorSummary:
    frames = annotation.usable_frames
    return SensorSummary(frames, [sensor_distances(recording, annotation, pair, frames) for pair in annotation.pairs])
