"""Draws flat panels and round stickers as a pinhole camera sees them. In the world, x is right, y away and z up."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pumpire_studio.core.camera import Intrinsics

Colour = tuple[int, int, int]
Window = tuple[slice, slice]
"""Rows and columns."""

_NEAREST_M = 0.03
_SAMPLES_PER_SIDE = 3
_CROSS_ARM, _CROSS_WIDTH = 0.15, 0.03  # of the radius, as on the printed sheet
_CROSS_COLOUR = (255, 255, 255)


@dataclass(frozen=True)
class Plane:
    """Its point (s, t) lies at origin + s·across + t·down."""

    origin: np.ndarray
    across: np.ndarray
    down: np.ndarray

    @cached_property
    def normal(self) -> np.ndarray:
        """Out of the printed side."""
        normal = np.cross(self.down, self.across)
        return normal / np.linalg.norm(normal)


@dataclass(frozen=True)
class Panel:
    """A rectangle that spans 0 to 1 on both of its plane's axes."""

    plane: Plane
    texture: np.ndarray
    """(h, w, 4) uint8, RGBA with premultiplied alpha. The depth sensor sees through what is under half opaque."""


@dataclass(frozen=True)
class Sticker:
    """The unit disc of its plane."""

    plane: Plane
    colour: Colour


@dataclass(frozen=True)
class View:
    intrinsics: Intrinsics
    rotation: np.ndarray
    """From the world to the camera."""
    eye: np.ndarray

    def homography(self, plane: Plane) -> np.ndarray:
        """Takes (s, t, 1) to (u·z, v·z, z)."""
        axes = np.column_stack([plane.across, plane.down, plane.origin - self.eye])
        return self.intrinsics.matrix @ self.rotation @ axes

    def project(self, point: np.ndarray) -> np.ndarray:
        scaled = self.intrinsics.matrix @ self.rotation @ (point - self.eye)
        return scaled[:2] / scaled[2]


class Canvas:
    """A frame in the making: colour, and the inverse depth of whatever is opaque."""

    def __init__(self, view: View, backdrop: Panel) -> None:
        """The backdrop's edges go on for ever, so that every pixel sees something."""
        self._view = view
        self._whole = (slice(0, view.intrinsics.height), slice(0, view.intrinsics.width))
        to_plane = np.linalg.inv(view.homography(backdrop.plane))
        self.rgba = _warp(backdrop.texture, to_plane, self._whole, cv2.BORDER_REPLICATE)
        self.inverse_depth = _inverse_depth(to_plane, self._whole)

    def draw_panel(self, panel: Panel) -> None:
        """Draw from far to near."""
        homography = self._view.homography(panel.plane)
        faces_us = panel.plane.normal @ (self._view.eye - panel.plane.origin) > 1e-3
        if not faces_us or not (window := self._window([homography], 0, 1)):
            return
        to_plane = np.linalg.inv(homography)
        layer = _warp(panel.texture, to_plane, window, cv2.BORDER_CONSTANT)
        alpha: np.ndarray = cv2.extractChannel(layer, 3)
        behind = self.rgba[window]
        cv2.multiply(behind, cv2.cvtColor(~alpha, cv2.COLOR_GRAY2RGBA), behind, scale=1 / 255)
        cv2.add(behind, layer, behind)
        cv2.copyTo(_inverse_depth(to_plane, window), alpha & 128, self.inverse_depth[window])

    def draw_sticker(self, sticker: Sticker, exposure: list[View]) -> None:
        """Averaged over the views that the camera passes through while its shutter is open."""
        homographies = [view.homography(sticker.plane) for view in exposure]
        if not (window := self._window(homographies, -1, 1)):
            return
        height, width = self.rgba[window].shape[:2]
        columns, rows = _pixel_grid(window, _SAMPLES_PER_SIDE)
        disc, mark = np.zeros((2, len(rows), len(columns)), np.float32)
        for homography in homographies:
            across, down = np.abs(_on_plane(homography, columns, rows))
            radius = np.hypot(across, down)
            # A ramp one sample wide, so that the edge moves smoothly and not from sample to sample.
            slope = np.hypot(*np.gradient(radius)) + 1e-9
            disc += np.clip((1 - radius) / slope + 0.5, 0, 1)
            line = np.clip(1 - np.minimum(across, down) / (slope + _CROSS_WIDTH), 0, 1)
            mark += (radius < _CROSS_ARM) * line * _CROSS_WIDTH / (slope + _CROSS_WIDTH)
        patch = self.rgba[window][..., :3]
        disc_share, mark_share = (
            cv2.resize(total, (width, height), interpolation=cv2.INTER_AREA)[..., None] / len(exposure)
            for total in (disc, mark)
        )
        paint = (disc_share - mark_share) * sticker.colour + mark_share * _CROSS_COLOUR
        patch[:] = np.rint(patch * (1 - disc_share) + paint)

    def set_sticker_depth(self, sticker: Sticker) -> None:
        """For a sticker that has no opaque panel right behind it."""
        homography = self._view.homography(sticker.plane)
        if window := self._window([homography], -1, 1):
            covered = np.hypot(*_on_plane(homography, *_pixel_grid(window))) <= 1
            self.inverse_depth[window][covered] = _inverse_depth(np.linalg.inv(homography), window)[covered]

    def _window(self, homographies: list[np.ndarray], low: float, high: float) -> Window | None:
        """The pixels that a square of the plane may touch."""
        square = np.array([[low, low, 1], [high, low, 1], [high, high, 1], [low, high, 1]])
        outline = np.array([point for matrix in homographies for point in _in_front(square @ matrix.T)])
        if not len(outline):
            return None
        pixels, size = outline[:, :2] / outline[:, 2:], self.rgba.shape[1::-1]
        left, top = np.clip(pixels.min(axis=0) - 2, 0, size).astype(int).tolist()
        right, bottom = np.clip(pixels.max(axis=0) + 4, 0, size).astype(int).tolist()
        return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None


def visible_share(view: View, sticker: Sticker, covers: list[Panel]) -> float:
    """How much of the sticker is inside the image and behind none of the opaque rectangles in `covers`."""
    grid = np.mgrid[-1:1:21j, -1:1:21j].reshape(2, -1)
    samples = grid[:, np.hypot(*grid) <= 1]
    scaled = view.homography(sticker.plane) @ np.vstack([samples, np.ones(samples.shape[1])])
    edges = scaled[:2].T / scaled[2:].T + 0.5
    seen = (scaled[2] > 0) & ((edges >= 0) & (edges < (view.intrinsics.width, view.intrinsics.height))).all(axis=1)
    for panel in covers:
        on_panel = np.linalg.solve(view.homography(panel.plane), scaled)
        seen &= ~((on_panel[:2] >= 0) & (on_panel[:2] <= on_panel[2])).all(axis=0)
    return float(seen.mean())


def _in_front(polygon: np.ndarray) -> list[np.ndarray]:
    """The corners of the part of a polygon that lies ahead of the camera."""
    corners = []
    for start, end in zip(polygon, polygon[[1, 2, 3, 0]], strict=True):
        if start[2] >= _NEAREST_M:
            corners.append(start)
        if (start[2] >= _NEAREST_M) != (end[2] >= _NEAREST_M):
            corners.append(start + (end - start) * (_NEAREST_M - start[2]) / (end[2] - start[2]))
    return corners


def _pixel_grid(window: Window, samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The u (n,) and v (m, 1) of evenly spread samples in each pixel."""
    rows, columns = (
        (np.arange(span.start * samples, span.stop * samples, dtype=np.float32) + 0.5) / samples - 0.5
        for span in window
    )
    return columns, rows[:, None]


def _on_plane(homography: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    s, t, scale = (a * columns + (b * rows + c) for a, b, c in np.linalg.inv(homography).tolist())
    return np.array([s / scale, t / scale])


def _inverse_depth(to_plane: np.ndarray, window: Window) -> np.ndarray:
    """On a plane, 1/z is linear in the pixel."""
    columns, rows = _pixel_grid(window)
    a, b, c = to_plane[2].tolist()
    return a * columns + (b * rows + c)


def _warp(texture: np.ndarray, to_plane: np.ndarray, window: Window, border: int) -> np.ndarray:
    rows, columns = window
    to_texel = np.diag([texture.shape[1] - 1, texture.shape[0] - 1, 1])
    from_window = np.array([[1, 0, columns.start], [0, 1, rows.start], [0, 0, 1]])
    size = (columns.stop - columns.start, rows.stop - rows.start)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(texture, to_texel @ to_plane @ from_window, size, flags=flags, borderMode=border)
