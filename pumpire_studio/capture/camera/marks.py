"""Following the sheet's two stickers through the preview. A mark is a hint for the person, and never a label."""

import math
import statistics
from collections import deque
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from pumpire_studio.core.camera import Point, nearest_pixel
from pumpire_studio.core.labels import SHEET_DIAMETERS_MM, SHEET_INKS
from pumpire_studio.scenes.recording import Frame, RecordingInfo
from pumpire_studio.tracking.detection.discs import Disc
from pumpire_studio.tracking.detection.sheet_discs import sheet_discs

INKS = dict(zip("AB", SHEET_INKS, strict=True))
SMALLEST_RADIUS_PX = 3.0  # a little above the least that the tracker centres
_SMALLEST_MM = min(SHEET_DIAMETERS_MM)
_SIZE_TOLERANCE = 1.3
_SAME_STICKER_TOLERANCE = 1.15
_SIZES_REMEMBERED = 30
_LOOKS_TO_ADOPT, _LOOKS_TO_RETURN = 4, 2
_NEARBY_WIDTHS = 0.04
_FOLLOW_FOR_S = 0.5
_FASTEST_WIDTHS_PER_S = 1.0


@dataclass(frozen=True)
class Mark:
    centre: Point
    radius_px: float
    softness_px: float
    """The width of its edge."""
    range_m: float
    """By its size in the image."""
    sensor_m: float | None
    """None unless the sensor reads the sticker itself, and not a hole or what lies behind it."""
    seen_s: float


class _Candidate(NamedTuple):
    disc: Disc
    depth_m: float
    """At the nearest pixel, as the sensor is scored."""
    metres_per_mm: float
    """Its range for each millimetre of true diameter."""

    @property
    def measured_mm(self) -> float:
        return self.depth_m / self.metres_per_mm


class Follower:
    """Of one sticker."""

    def __init__(self, ink: str, info: RecordingInfo) -> None:
        self._ink, self._info = ink, info
        self.last_seen: Mark | None = None
        """A disc counts once it has been followed for a while, since clutter resembles a sticker now and then."""
        self._latest: Mark | None = None
        self._streak = 0
        self._measured_mm: deque[float] = deque(maxlen=_SIZES_REMEMBERED)

    def discs_nearby(self, color: np.ndarray, time_s: float) -> list[Disc]:
        """Those that carry on from a sticker of known size. This is several times quicker than the whole image."""
        if not (latest := self.last_seen) or not self._measured_mm:
            return []
        reach = _NEARBY_WIDTHS * self._info.intrinsics.width + 2 * latest.radius_px
        (left, top), (right, bottom) = (
            np.maximum(np.add(latest.centre, way), 0).astype(int) for way in (-reach, reach)
        )
        discs = sheet_discs(color[top:bottom, left:right])[self._ink]
        moved = (replace(disc, centre=np.add(disc.centre, (left, top))) for disc in discs)
        return [disc for disc in moved if self._follows(disc, time_s)]

    def follow(self, discs: list[Disc], depth: np.ndarray, time_s: float) -> Mark | None:
        candidates = [self._candidate(disc, depth) for disc in discs]
        if latest := self._latest:
            candidates.sort(key=lambda candidate: math.dist(candidate.disc.centre, latest.centre))
        following = [candidate for candidate in candidates if self._follows(candidate.disc, time_s)]
        if self._measured_mm:  # a disc of another size is then something else
            own_mm = statistics.median_low(self._measured_mm)
            same = [each for each in candidates if _alike(each.measured_mm, own_mm, _SAME_STICKER_TOLERANCE)]
            ranked = following + same + [each for each in candidates if not each.depth_m]
        else:  # on glass, the sensor may never tell the size: it reads nothing, or what lies behind
            ranked = [each for each in candidates if _sheet_size(each.measured_mm)]
            ranked += [each for each in following + candidates if not 0 < each.measured_mm < _SMALLEST_MM]
        if not (ranked and self._follows(ranked[0].disc, time_s)) and (ranked or not self.last_seen):
            self._streak = 0
            if not self.last_seen:
                self._measured_mm.clear()
        if not ranked:
            return None
        self._streak += 1
        self._latest = self._mark(ranked[0], time_s)
        if self._streak < (_LOOKS_TO_RETURN if self.last_seen else _LOOKS_TO_ADOPT):
            return None
        self.last_seen = self._latest
        return self.last_seen

    def _candidate(self, disc: Disc, depth: np.ndarray) -> _Candidate:
        column, row = np.clip(nearest_pixel(disc.centre), 0, np.subtract(self._info.size, 1))
        depth_m = float(depth[row, column]) * self._info.depth_scale
        return _Candidate(disc, depth_m, self._info.intrinsics.fx / 2000 / disc.radii[0])

    def _follows(self, disc: Disc, time_s: float) -> bool:
        if not (latest := self._latest) or (elapsed_s := time_s - latest.seen_s) > _FOLLOW_FOR_S:
            return False
        reach = _FASTEST_WIDTHS_PER_S * self._info.intrinsics.width * elapsed_s
        return _alike(disc.radii[0], latest.radius_px) and math.dist(disc.centre, latest.centre) < reach

    def _mark(self, candidate: _Candidate, time_s: float) -> Mark:
        if size := _sheet_size(candidate.measured_mm):
            self._measured_mm.append(candidate.measured_mm)
        diameter_mm = _sheet_size(statistics.median_low(self._measured_mm or [0])) or _SMALLEST_MM
        disc, sensor_m = candidate.disc, candidate.depth_m if size == diameter_mm else None
        centre, range_m = (disc.centre[0], disc.centre[1]), diameter_mm * candidate.metres_per_mm
        return Mark(centre, disc.radii[0], disc.softness, range_m, sensor_m, time_s)


def follow_all(followers: dict[str, Follower], frame: Frame, time_s: float) -> dict[str, Mark]:
    """The stickers that are in this frame."""
    everywhere, marks = cache(lambda: sheet_discs(frame.color)), {}
    for name, follower in followers.items():
        discs = follower.discs_nearby(frame.color, time_s) or everywhere()[INKS[name]]
        if mark := follower.follow(discs, frame.depth, time_s):
            marks[name] = mark
    return marks


def _sheet_size(measured_mm: float) -> int | None:
    return next((size for size in SHEET_DIAMETERS_MM if _alike(measured_mm, size)), None)


def _alike(first: float, second: float, tolerance: float = _SIZE_TOLERANCE) -> bool:
    return max(first, second) < tolerance * min(first, second)
