"""What the depth sensor makes of the labelled pairs."""

from collections.abc import Sequence

import numpy as np

from pumpire_studio.core.annotation import Annotation, Pair
from pumpire_studio.core.metrics import Distances, measure_pair
from pumpire_studio.scenes.recording import Recording


def sensor_distances(recording: Recording, annotation: Annotation, pair: Pair, frames: Sequence[int]) -> Distances:
    """Each of `frames` must have a position for both of the pair's stickers."""
    ends = [(frame, point) for frame in frames for name in pair.stickers if (point := annotation.position(frame, name))]
    positions = np.reshape([point for _, point in ends], (len(frames), 2, 2))
    depths = np.reshape([recording.depth_at(frame, point) for frame, point in ends], (len(frames), 2))
    return measure_pair(positions, depths, recording.intrinsics.matrix)
