"""A simulated RGB-D camera, held by hand over a desk with two stickers, whose true positions are known."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics, Point
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.simulation.optics import Canvas, Panel, View, visible_share
from pumpire_studio.simulation.room import AWAY, KINDS, RIGHT, UP, Room
from pumpire_studio.simulation.textures import Painter

__all__ = ["KINDS", "SimulatedClip", "TruePoint"]

_FPS = 30
_FULL_TAKE_FRAMES = 256
_DEPTH_SCALE = 0.001
_FOCAL_PER_WIDTH = 0.7125  # a D435's colour camera
_COLOUR_NOISE = 2.0
_DISPARITY_NOISE_PER_M = 0.004
_NOISE_MARGIN = 64
# Distance, azimuth, elevation, aim to the side, aim upwards and roll: the seconds that each takes to swing and return.
_PERIODS_S = np.array([6.5, 8.0, 5.3, 4.1, 3.4, 5.9])


class TruePoint(NamedTuple):
    position: Point
    """The image of the sticker's centre, even where that is hidden or outside the frame."""
    radius_px: float
    """Half of the longest diameter in the image."""
    visible: float
    """The share of the sticker that is in view, from 0 to 1."""


class SimulatedClip:
    """The same arguments always give the same frames, in whatever order they are asked for.

    A clip of 64 to 256 frames spans one whole take, with frames further apart the fewer they are.
    In an image under 800 pixels wide the stickers are enlarged, to stay several pixels in radius, unless `sticker_mm`
    gives their diameter. They are the printed sheet's: A is red and B is blue, or both green if not `on_sheet`.
    `tilt` is how far the aim swings up and down, in radians.
    """

    def __init__(
        self,
        kind: str = "plain",
        seed: int = 0,
        frames: int = 256,
        width: int = 1280,
        height: int = 720,
        sticker_mm: float | None = None,
        tilt: float = 0.08,
        on_sheet: bool = True,
    ) -> None:
        if kind not in KINDS:
            raise PumpireError(f"There is no simulated scene called {kind!r}; choose from {', '.join(KINDS)}.")
        self._kind, self._seed, self._count, self._tilt = KINDS[kind], seed, frames, tilt
        self._interval_s = float(np.clip(_FULL_TAKE_FRAMES / frames, 1, 4)) / _FPS
        focal = _FOCAL_PER_WIDTH * width
        camera = Intrinsics(width=width, height=height, fx=focal, fy=focal, cx=0.502 * width, cy=0.497 * height)
        device = Device(name="Simulated camera", simulated=True, settings={"kind": kind, "seed": seed})
        self.info = RecordingInfo(intrinsics=camera, depth_scale=_DEPTH_SCALE, device=device)

        rng = np.random.default_rng(seed)
        self._phases = rng.uniform(0, 2 * np.pi, (3, len(_PERIODS_S)))
        painter = Painter(rng, texels_per_m=focal / max(sum(self._kind.distance_m) / 2, 0.6))
        self._room = Room(
            self._kind, painter, sticker_radius=(sticker_mm or 20 * max(1, 800 / width)) / 2000, on_sheet=on_sheet
        )
        self._a, self._b = (sticker.plane.origin for sticker in self._room.stickers.values())
        self.length_m = float(np.linalg.norm(self._a - self._b))

        # Each frame takes its noise from a different part of these, which is far quicker than drawing it anew.
        rows, columns = height + _NOISE_MARGIN, width + _NOISE_MARGIN
        self._grain = np.rint(_COLOUR_NOISE * rng.standard_normal((rows, columns, 3), np.float32)).astype(np.int8)
        ripple, patches = (
            cv2.resize(
                rng.standard_normal((side, 2 * side), np.float32), (columns, rows), interpolation=cv2.INTER_CUBIC
            )
            for side in (90, 50)
        )
        self._ripple = ripple * np.float32(_DISPARITY_NOISE_PER_M)
        self._holes = (patches > 2.7).astype(np.uint8)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Frame]:
        return map(self.frame, range(self._count))

    def frame(self, index: int) -> Frame:
        rng = np.random.default_rng([self._seed, index])
        canvas = self._draw(index)
        top, left = rng.integers(_NOISE_MARGIN, size=2)
        noise = np.s_[top : top + canvas.rgba.shape[0], left : left + canvas.rgba.shape[1]]
        color = cv2.GaussianBlur(cv2.cvtColor(canvas.rgba, cv2.COLOR_RGBA2RGB), (3, 3), 0.55)
        if self._kind.passing == "shadow":
            color = cv2.convertScaleAbs(color, alpha=0.9 + 0.2 * np.sin(2.3 * index * self._interval_s))
        color = cv2.add(color, self._grain[noise], dtype=cv2.CV_8U)
        return Frame(color, self._sense_depth(canvas, index, noise), index * self._interval_s)

    def exact_depth(self, index: int) -> np.ndarray:
        """(H, W) float32 metres, with no noise or holes. It passes through glass, but not through a sticker on it."""
        return 1 / self._draw(index).inverse_depth

    def truth(self, index: int) -> dict[str, TruePoint]:
        view = self._view_of_stickers(index)
        covers = self._passing(index) if self._kind.passing == "notebook" else []
        points = {}
        for name, sticker in self._room.stickers.items():
            homography = view.homography(sticker.plane)
            centre = homography[:2, 2] / homography[2, 2]
            stretch = (homography[:2, :2] - np.outer(centre, homography[2, :2])) / homography[2, 2]
            position, radius = (float(centre[0]), float(centre[1])), float(np.linalg.norm(stretch, 2))
            points[name] = TruePoint(position, radius, visible_share(view, sticker, covers))
        return points

    def _draw(self, index: int) -> Canvas:
        room, view = self._room, self._view(index)
        canvas = Canvas(view, room.backdrop)
        for panel in room.panels + [_moved(mount, self._carried(index)) for mount in room.mounts]:
            canvas.draw_panel(panel)
        half_shutter = self._kind.shutter_s / self._interval_s / 2
        opens, closes = (self._view(index + offset).project(self._a) for offset in (-half_shutter, half_shutter))
        smear = np.abs(closes - opens)
        # A box is near enough for the room's motion blur. The stickers' own is exact.
        if max(box := (smear // 2 * 2 + 1).astype(int).tolist()) > 1:
            canvas.rgba = cv2.blur(canvas.rgba, box)
        moments = int(np.clip(np.ceil(np.hypot(*smear)), 1, 12))
        offsets = half_shutter * ((2 * np.arange(moments) + 1) / moments - 1)
        exposure = [self._view_of_stickers(index + offset) for offset in offsets]
        for sticker in (*room.decoys, *room.stickers.values()):
            canvas.draw_sticker(sticker, exposure)
        if self._kind.mount in ("glass", "posts"):
            for sticker in room.stickers.values():
                canvas.set_sticker_depth(sticker)
        for panel in self._passing(index):
            canvas.draw_panel(panel)
        return canvas

    def _sense_depth(self, canvas: Canvas, index: int, noise: tuple[slice, slice]) -> np.ndarray:
        if not self._kind.has_depth:
            return np.zeros(canvas.inverse_depth.shape, np.uint16)
        disparity = canvas.inverse_depth
        holes = self._holes[noise].copy()
        # Stereo has no match in the strip that a nearer thing hides from its second camera.
        strip = max(holes.shape[1] // 200, 1)
        holes[:, :-strip] |= cv2.subtract(disparity[:, strip:], disparity[:, :-strip]) > 0.12
        for point in self.truth(index).values():
            centre, reach = np.rint(point.position).astype(int).tolist(), round(point.radius_px) + 2
            cv2.circle(holes, centre, reach, 0, cv2.FILLED)  # matte paper is the easiest thing in the room
        # A third of the frames, at no regular interval that an even choice of frames could fall in step with.
        if self._kind.mount in ("glass", "posts") and index * 0.618 % 1 > 2 / 3:
            self._lose_sticker(disparity, index)
        units = cv2.divide(1 / _DEPTH_SCALE, cv2.add(disparity, self._ripple[noise]))
        return cv2.add(units, 0, mask=1 - holes, dtype=cv2.CV_16U)

    def _lose_sticker(self, disparity: np.ndarray, index: int) -> None:
        """Stereo often gives a small thing in mid-air the depth of the wall behind it."""
        point = self.truth(index)["B"]
        to_wall = np.linalg.inv(self._view(index).homography(self._room.backdrop.plane))
        centre, reach = np.rint(point.position).astype(int).tolist(), round(point.radius_px) + 2
        cv2.circle(disparity, centre, reach, float(to_wall[2] @ (*point.position, 1)), cv2.FILLED)

    def _view(self, index: float) -> View:
        """A slow swing on every axis, a quicker and smaller one, and the tremor of a hand."""
        kind = self._kind
        turns = 2 * np.pi * index * self._interval_s * kind.pace / _PERIODS_S
        waves = np.array([0.86, 0.13, 0.01]) @ np.sin(np.outer([1, 2.7, 13.1], turns) + self._phases)
        near, far = kind.distance_m
        distance = near * (far / near) ** ((waves[0] + 1) / 2)
        azimuth, elevation, roll = np.radians([22 * waves[1], kind.elevation_deg + 6 * waves[2], 7 * waves[5]])
        target = (self._a + self._b) / 2
        level = np.sin(azimuth) * RIGHT - np.cos(azimuth) * AWAY
        eye = target + distance * (np.cos(elevation) * level + np.sin(elevation) * UP)
        aside = 0.13 * waves[3] + 0.85 * self._midway(index) * kind.looks_away
        forward = _unit(target + distance * (aside * RIGHT + (0.04 + self._tilt * waves[4]) * UP) - eye)
        right = _unit(np.cross(forward, UP))
        rotation = cv2.Rodrigues(np.array([0, 0, roll]))[0] @ np.array([right, np.cross(forward, right), forward])
        return View(self.info.intrinsics, rotation, eye)

    def _view_of_stickers(self, index: float) -> View:
        """Carrying the stickers one way looks the same as carrying the camera the other."""
        view = self._view(index)
        return replace(view, eye=view.eye - self._carried(index))

    def _carried(self, index: float) -> np.ndarray:
        if self._kind.mount != "carried card":
            return np.zeros(3)
        seconds = index * self._interval_s
        return 0.1 * np.sin(1.3 * seconds) * RIGHT + 0.04 * (1 - np.cos(1.9 * seconds)) * UP

    def _midway(self, index: float) -> float:
        """Rises from 0 to 1 in the middle of the clip, and falls back."""
        return float(np.exp(-(((index / self._count - 0.5) / 0.16) ** 2)))

    def _passing(self, index: int) -> list[Panel]:
        """Comes down over sticker A in the middle of the clip."""
        if self._room.passing is None:
            return []
        gap = 0.15 if self._kind.passing == "notebook" else 0.001
        on_sight_line = self._a + gap * _unit(self._view(index).eye - self._a)
        return [_moved(self._room.passing, on_sight_line + (1 - self._midway(index)) * (0.3 * UP - 0.1 * RIGHT))]


def _moved(panel: Panel, offset: np.ndarray) -> Panel:
    return replace(panel, plane=replace(panel.plane, origin=panel.plane.origin + offset))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
