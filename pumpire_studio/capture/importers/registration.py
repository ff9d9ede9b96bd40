"""Bringing depth that a source holds in another camera's view, or at another size, onto the colour image's pixels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import cv2
import numpy as np

from pumpire_studio.capture.importers.calibration.lenses import Lens, Size
from pumpire_studio.capture.importers.source import Source, next_message
from pumpire_studio.capture.isolation import IsolatedJob
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Frame


@dataclass(frozen=True)
class DepthCamera:
    lens: Lens
    to_color: np.ndarray
    """(4, 4), in metres."""


def resized(depth: np.ndarray, size: Size) -> np.ndarray:
    """Each pixel takes the nearest reading: a mean of two would be a distance at which there is nothing."""
    return depth if depth.shape[::-1] == size else cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)


@contextmanager
def aligned(source: Source, camera: DepthCamera, waiting: Callable[[], object]) -> Iterator[Source]:
    """`source`, whose depth is `camera`'s own, with that depth aligned to colour by the RealSense SDK."""
    color = Lens(source.info.intrinsics, source.info.distortion)
    job = "pumpire_studio.capture.importers.sdk_aligning:align_each"
    with IsolatedJob(job, color, camera.lens, camera.to_color, source.info.depth_scale) as child:

        def frames() -> Iterator[Frame]:
            for frame in source.frames:
                if frame.depth.shape != (camera.lens.intrinsics.height, camera.lens.intrinsics.width):
                    raise PumpireError("The size of the depth images changes during the recording.")
                child.send(frame.depth)
                yield replace(frame, depth=next_message(child, "aligned depth", waiting))

        next_message(child, "started", waiting)
        yield replace(source, frames=frames())
