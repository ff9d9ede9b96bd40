"""The pinhole camera. (0, 0) is the centre of the top-left pixel; u runs right and v down; lengths are metres."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, PositiveFloat

from pumpire_studio.core.documents import Record
from pumpire_studio.core.limits import MAX_IMAGE_SIDE

Point = tuple[float, float]
ImageSide = Annotated[int, Field(gt=0, le=MAX_IMAGE_SIDE)]


class Intrinsics(Record):
    width: ImageSide
    height: ImageSide
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def contains(self, point: Point) -> bool:
        return -0.5 <= point[0] < self.width - 0.5 and -0.5 <= point[1] < self.height - 0.5


def nearest_pixel(positions: ArrayLike) -> np.ndarray:
    """Halves round up, unlike in `round`, so that every pixel spans the same interval."""
    return np.floor(np.asarray(positions, float) + 0.5).astype(np.int64)


def back_project(positions: ArrayLike, depths: ArrayLike, matrix: ArrayLike) -> np.ndarray:
    """Camera-frame points (..., 3) from pixels (..., 2), z-depths (...) and K (..., 3, 3), which broadcast."""
    pixels = np.asarray(positions, float)
    homogeneous = np.concatenate([pixels, np.ones_like(pixels[..., :1])], axis=-1)
    rays = np.einsum("...ij,...j->...i", np.linalg.inv(np.asarray(matrix, float)), homogeneous)
    return np.asarray(depths, float)[..., None] * rays
