"""Which ranges, angles and image positions a take has covered, and which it still lacks."""

import math
import statistics
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np

from pumpire_studio.capture.camera.marks import SMALLEST_RADIUS_PX, Mark
from pumpire_studio.core.camera import Intrinsics, back_project

SECTOR_DEG = 10
SECTORS_WANTED = 4  # side by side, so that the view swings by 20° to 40°
_NEAREST_SPAN = 0.6  # of the image, between the stickers: any more leaves no room to aim
_NEAR_UP_TO, _FAR_FROM = 1.4, 1.8  # times the nearest range
_LEAST_BAND_RATIO = 1.2
_LOOKS_FOR_LIMITS = 150
_LOOKS_TO_COUNT = 3  # fewer may be noise, and give too few frames

Cell = tuple[int, int]


@dataclass(frozen=True)
class CoverageMap:
    """A viewpoint is (band, sector): band 0 is near and 2 is far, and sector 0 begins square to the pair."""

    viewpoints: frozenset[Cell] = frozenset()
    ninths: frozenset[Cell] = frozenset()
    """The (row, column) of each ninth of the image that a sticker has been in."""
    here: tuple[float, float] | None = None
    """The camera's viewpoint now, with fractions."""
    way_round: str = "left"
    """The way from the first viewpoint towards the front of the pair, which a wall is least likely to block."""

    @property
    def lacking(self) -> list[str]:
        """The ways in which the camera has yet to move or turn, the first of them next."""
        bands, sectors = ({cell[axis] for cell in self.viewpoints} for axis in (0, 1))
        rows, columns = ({cell[axis] for cell in self.ninths} for axis in (0, 1))
        lacking = [way for band, way in ((0, "nearer"), (2, "farther")) if band not in bands]
        if not sectors or max(sectors) - min(sectors) + 1 < SECTORS_WANTED:
            lacking.append(f"move {self.way_round}")
        turns = ((columns, 0, "right"), (columns, 2, "left"), (rows, 0, "down"), (rows, 2, "up"))
        return lacking + [f"turn {way}" for seen, third, way in turns if third not in seen]


class Coverage:
    def __init__(self, camera: Intrinsics, nearest_m: float) -> None:
        """`nearest_m` is the nearest that the sensor allows."""
        self._camera, self._nearest_m = camera, nearest_m
        self._size = np.array([camera.width, camera.height])
        self._limits_m: deque[tuple[float, float]] = deque(maxlen=_LOOKS_FOR_LIMITS)
        self._viewpoints: Counter[Cell] = Counter()
        self._ninths: Counter[Cell] = Counter()
        self._sense, self._way_round = 1, ""

    def add(self, first: Mark, second: Mark) -> CoverageMap:
        for mark in (first, second):
            column, row = np.clip(3 * np.divide(mark.centre, self._size), 0, 2).astype(int).tolist()
            self._ninths[row, column] += 1
        band, sector = self._band(first, second), self._sector(first, second)
        self._viewpoints[int(band), math.floor(sector)] += 1
        return CoverageMap(_counted(self._viewpoints), _counted(self._ninths), (band, sector), self._way_round)

    def _band(self, first: Mark, second: Mark) -> float:
        """By the stickers' sizes alone, and between the limits that this pair allows."""
        range_m = (first.range_m + second.range_m) / 2
        filled_at_m = range_m * np.abs(np.subtract(second.centre, first.centre) / self._size).max() / _NEAREST_SPAN
        blind_at_m = self._nearest_m + abs(first.range_m - second.range_m) / 2
        too_small_at_m = min(mark.range_m * mark.radius_px for mark in (first, second)) / SMALLEST_RADIUS_PX
        self._limits_m.append((max(filled_at_m, blind_at_m), 0.9 * too_small_at_m))
        nearest_m, farthest_m = map(statistics.median, zip(*self._limits_m, strict=True))
        far_m = min(_FAR_FROM * nearest_m, farthest_m)
        near_m = min(_NEAR_UP_TO * nearest_m, far_m / _LEAST_BAND_RATIO)
        return min(max(1 + math.log(range_m / near_m) / math.log(far_m / near_m), 0.15), 2.85)

    def _sector(self, first: Mark, second: Mark) -> float:
        """Rises to the right or, if one sticker began above the other, downwards."""
        by_sensor = first.sensor_m and second.sensor_m
        ranges = [(by_sensor and mark.sensor_m) or mark.range_m for mark in (first, second)]
        sector = _angle_deg(*back_project([first.centre, second.centre], ranges, self._camera.matrix)) / SECTOR_DEG
        if not self._way_round:
            step = np.subtract(second.centre, first.centre)
            axis = int(np.abs(step).argmax())
            self._sense = 1 if step[axis] > 0 else -1
            self._way_round = (("left", "right"), ("up", "down"))[axis][self._sense * sector < 0]
        return self._sense * sector


def _angle_deg(first: np.ndarray, second: np.ndarray) -> float:
    """How far the camera stands from square to the pair, towards the second sticker."""
    chord, to_camera = second - first, -(first + second)
    return 90 - math.degrees(math.atan2(np.linalg.norm(np.cross(chord, to_camera)), chord @ to_camera))


def _counted(looks: Counter[Cell]) -> frozenset[Cell]:
    return frozenset(cell for cell, count in looks.items() if count >= _LOOKS_TO_COUNT)
