"""What the person who holds the camera sees, and is told."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np

from pumpire_studio.capture.camera.coverage import Coverage, CoverageMap
from pumpire_studio.capture.camera.marks import INKS, SMALLEST_RADIUS_PX, Follower, Mark, follow_all
from pumpire_studio.scenes.recording import Frame, RecordingInfo

DARKEST_LEVEL = 35
_PREVIEW_WIDTH = 640
_RANGE_MARGIN = 1.25
_BORDER = 0.05  # of the image's height
_LEAVING_BORDER = 0.2
_LOST_AFTER_S = 0.2
_READING_TIME_S = 0.8
_BLURRED_STICKER_PX = 6.5
_EDGE_REACH = 8
_BLURRED_EDGE_PX = 3.0
_FAINTEST_EDGE = 24


@dataclass(frozen=True)
class Advice:
    text: str
    detail: str = ""
    tone: Literal["warning", "step", "done"] = "warning"
    arrow: str = ""
    """Left, right, up or down, if the camera is to go that way."""

    def __str__(self) -> str:
        return f"{self.text}. {self.detail}".strip()


_BLURRED = Advice("Slow down", "The image is blurred. In dim light, shorten the exposure.")
_NO_STICKERS = Advice("Show both stickers", "Marks other than the sheet's red and blue are clicked afterwards.", "step")
_READY = Advice("Both stickers in view", "Record, and follow what is said here.", "done")
_COVERED = Advice("Covered", "You can stop.", "done")
_STEPS = {
    "nearer": Advice("Go nearer", "Keep both stickers in view.", "step"),
    "farther": Advice("Step back", "Keep both stickers in view.", "step"),
    **{
        f"move {way}": Advice(f"Move {way}", "Go around the stickers, and keep facing them.", "step", way)
        for way in ("left", "right", "up", "down")
    },
    **{
        f"turn {way}": Advice(f"Aim {way}", f"Let the stickers drift to the {side} of the image.", "step", way)
        for way, side in (("left", "right"), ("right", "left"), ("up", "bottom"), ("down", "top"))
    },
}


@dataclass(frozen=True)
class Preview:
    color: np.ndarray
    """(h, w, 3) uint8, RGB."""
    depth_m: np.ndarray
    """(h / 2, w / 2) float32; 0 is no reading."""
    advice: Advice
    marks: dict[str, Mark] = field(default_factory=dict)
    """In the pixels of the whole frame."""
    coverage: CoverageMap = field(default_factory=CoverageMap)


class Guide:
    """Looks at as many of a stream's frames as there is time for."""

    def __init__(self, info: RecordingInfo, least_range_m: float) -> None:
        self._info, self._nearest_m = info, _RANGE_MARGIN * least_range_m
        self._followers = {name: Follower(ink, info) for name, ink in INKS.items()}
        self._coverage, self._map = Coverage(info.intrinsics, self._nearest_m), CoverageMap()
        self._advice, self._advised_s = _NO_STICKERS, 0.0

    def look(self, frame: Frame, time_s: float, recording: bool) -> Preview:
        color, depth_m = reduced(frame, self._info.depth_scale)
        marks = follow_all(self._followers, frame, time_s)
        if recording:
            self._map = (
                self._coverage.add(*marks.values()) if len(marks) == len(INKS) else replace(self._map, here=None)
            )
        advice = next(self._warnings(color, depth_m, marks, time_s, recording), None) or self._next_step(recording)
        # Warnings come and go from frame to frame, so each stays long enough to be read.
        being_read = self._advice.tone == "warning" and time_s - self._advised_s < _READING_TIME_S
        if advice != self._advice and not being_read:
            self._advice, self._advised_s = advice, time_s
        return Preview(color, depth_m, self._advice, marks, self._map)

    def _warnings(
        self, color: np.ndarray, depth_m: np.ndarray, marks: dict[str, Mark], time_s: float, recording: bool
    ) -> Iterator[Advice]:
        """A cause comes before its effects."""
        if color[::4, ::4].mean() < DARKEST_LEVEL:
            yield Advice("Too dark", "Add light, or lengthen the exposure.")
        height, width = depth_m.shape
        middle = depth_m[height // 5 : height - height // 5, width // 5 : width - width // 5]
        crowded = np.mean((middle > 0) & (middle < self._nearest_m)) > 0.03
        if crowded or any((mark.sensor_m or mark.range_m) < self._nearest_m for mark in marks.values()):
            yield Advice("Too close", f"Stay at least {5 * math.ceil(20 * self._nearest_m)} cm away.")
        lost = self._lost(time_s)
        for name, mark in lost.items():
            if way := self._way_out(mark, _LEAVING_BORDER):
                yield Advice(f"{name} is out of view", f"Aim {way}, or step back.", arrow=way)
        softness_px = max((mark.softness_px for mark in marks.values()), default=0)
        if softness_px > _BLURRED_STICKER_PX or (not marks and edge_width(color) > _BLURRED_EDGE_PX):
            yield _BLURRED
        for name, mark in (lost | marks).items():
            if mark.radius_px < SMALLEST_RADIUS_PX:
                yield Advice(f"{name} is too small", "Go nearer, or use the sheet's larger stickers.")
        for name in lost:
            yield Advice(f"{name} is lost", f"Is the {INKS[name]} sticker covered, or seen edge-on?")
        for name, mark in marks.items():
            if way := self._way_out(mark, _BORDER):
                yield Advice(f"{name} is at the edge", f"Aim {way}, or step back.", arrow=way)
        # Whoever records all the same means to have a hard scene, and needs the next step instead.
        if not recording and np.mean(middle == 0) > 0.6 and not any(mark.sensor_m for mark in marks.values()):
            yield Advice("Hardly any depth", "Too close, or facing glass, sun or sky. You can still record.")

    def _next_step(self, recording: bool) -> Advice:
        unseen = [name for name, follower in self._followers.items() if not follower.last_seen]
        if len(unseen) == 1:
            return Advice(f"Show {unseen[0]} too", f"It is the {INKS[unseen[0]]} sticker.", "step")
        if unseen or not recording:
            return _NO_STICKERS if unseen else _READY
        return _STEPS[lacking[0]] if (lacking := self._map.lacking) else _COVERED

    def _lost(self, time_s: float) -> dict[str, Mark]:
        """None can be lost until both have been found."""
        seen = {name: mark for name, follower in self._followers.items() if (mark := follower.last_seen)}
        lost = {name: mark for name, mark in seen.items() if time_s - mark.seen_s > _LOST_AFTER_S}
        return lost if len(seen) == len(INKS) else {}

    def _way_out(self, mark: Mark, border: float) -> str | None:
        (x, y), (width, height) = mark.centre, self._info.size
        gap, way = min((x, "left"), (width - x, "right"), (y, "up"), (height - y, "down"))
        return way if gap - mark.radius_px < border * height else None


def reduced(frame: Frame, depth_scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The colour and the depth of a `Preview`."""
    step = max(frame.depth.shape[1] // _PREVIEW_WIDTH, 1)
    color = cv2.resize(frame.color, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    return color, frame.depth[:: 2 * step, :: 2 * step] * np.float32(depth_scale)


def edge_width(color: np.ndarray) -> float:
    """Pixels that the strongest edges take to rise, along the direction in which they are widest; 0 with no edges."""
    grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    widths = [0.0]
    for lines in (grey[::4], grey[:, ::4].T):
        heights, slopes = (cv2.absdiff(lines[:, reach:], lines[:, :-reach]) for reach in (_EDGE_REACH, 1))
        steepest = cv2.dilate(slopes, np.ones((1, _EDGE_REACH)), anchor=(0, 0))[:, : heights.shape[1]]
        # Most edges cross a line at a slant, which widens them.
        if (strongest := heights >= max(_near_top(heights), _FAINTEST_EDGE)).any():
            widths.append(float(np.quantile(heights[strongest] / steepest[strongest], 0.2)))
    return max(widths)


def _near_top(levels: np.ndarray) -> int:
    return int(np.searchsorted(np.bincount(levels.ravel()).cumsum(), 0.998 * levels.size))
