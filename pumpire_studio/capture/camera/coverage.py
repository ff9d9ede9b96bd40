"""Which ranges, angles and image positions a take has covered, and which it still lacks."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from pumpire_studio.capture.camera.marks import SMALLEST_RADIUS_PX, Mark
from pumpire_studio.core.camera import Intrinsics, back_project

SECTOR_DEG = 10
SECTORS_WANTED = 4  # side by side, so that the view swings by 20° to 40°
_NEAREST_SPAN = 0.6  # of the image, between the stickers: any more leaves no room to aim
_NEAR_UP_TO, _FAR_FROM = 1.4, 1.8  # times the nearest range
_LEAST_BAND_RATIO = 1.2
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
        self._looks: list[tuple[float, ...]] = []
        self._ninths: Counter[Cell] = Counter()

    def add(self, first: Mark, second: Mark) -> CoverageMap:
        size = np.array([self._camera.width, self._camera.height])
        for mark in (first, second):
            column, row = np.clip(3 * np.divide(mark.centre, size), 0, 2).astype(int).tolist()
            self._ninths[row, column] += 1
        by_sensor = first.sensor_m and second.sensor_m
        ranges = [(by_sensor and mark.sensor_m) or mark.range_m for mark in (first, second)]
        ends = back_project([first.centre, second.centre], ranges, self._camera.matrix)
        step, range_m = np.subtract(second.centre, first.centre), (first.range_m + second.range_m) / 2
        filled_at_m = range_m * np.abs(step / size).max() / _NEAREST_SPAN
        nearest_m = max(filled_at_m, self._nearest_m + abs(ranges[0] - ranges[1]) / 2)
        smallest_at_m = min(mark.range_m * mark.radius_px for mark in (first, second)) / SMALLEST_RADIUS_PX
        self._looks.append((range_m, _angle_deg(*ends), nearest_m, smallest_at_m, *step.tolist()))
        return self._map()

    def _map(self) -> CoverageMap:
        looks = np.array(self._looks)
        nearest_m, smallest_at_m, across, down = np.median(looks[:, 2:], axis=0)
        # Near and far are what this pair of stickers allows.
        far_m = min(_FAR_FROM * nearest_m, 0.9 * smallest_at_m)
        near_m = min(_NEAR_UP_TO * nearest_m, far_m / _LEAST_BAND_RATIO)
        upright = abs(down) > abs(across)
        bands = np.clip(1 + np.log(looks[:, 0] / near_m) / math.log(far_m / near_m), 0.15, 2.85)
        sectors = looks[:, 1] * np.sign(down if upright else across) / SECTOR_DEG
        viewpoints = Counter(zip(bands.astype(int).tolist(), np.floor(sectors).astype(int).tolist(), strict=True))
        way_round = (("up", "down") if upright else ("left", "right"))[int(sectors[0] < 0)]
        return CoverageMap(_counted(viewpoints), _counted(self._ninths), (bands[-1], sectors[-1]), way_round)


def _angle_deg(first: np.ndarray, second: np.ndarray) -> float:
    """How far the camera stands from square to the pair, towards the second sticker."""
    chord, to_camera = second - first, -(first + second)
    return 90 - math.degrees(math.atan2(np.linalg.norm(np.cross(chord, to_camera)), chord @ to_camera))


def _counted(looks: Counter[Cell]) -> frozenset[Cell]:
    return frozenset(cell for cell, count in looks.items() if count >= _LOOKS_TO_COUNT)
