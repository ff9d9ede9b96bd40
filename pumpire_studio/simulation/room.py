"""The simulated desk, and how each kind of clip changes it."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike

from pumpire_studio.core.labels import SHEET_INKS
from pumpire_studio.simulation.optics import Colour, Panel, Plane, Sticker
from pumpire_studio.simulation.textures import INK, PAPER, Painter, Sheet

RIGHT, AWAY, UP = np.eye(3)
_WALL_Y, _DESK_FRONT_Y, _FLOOR_Z = 0.4, -0.9, -0.74
_OTHER_INK = (12, 170, 72)
_LIGHT = np.array([-0.45, -0.65, 0.6])


@dataclass(frozen=True)
class Kind:
    """How a clip differs from the plain one."""

    distance_m: tuple[float, float] = (0.68, 1.2)
    elevation_deg: float = 17
    pace: float = 1
    shutter_s: float = 1 / 120
    walls: Literal["furnished", "tiled", "blank"] = "furnished"
    mount: Literal["objects", "glass", "posts", "desk", "wall", "card", "carried card"] = "objects"
    passing: Literal["notebook", "shadow"] | None = None
    lookalikes: bool = False
    looks_away: bool = False
    has_depth: bool = True


KINDS = {
    "plain": Kind(),
    "glass": Kind(mount="glass"),
    "far": Kind(distance_m=(2.3, 3.3)),
    "close": Kind(distance_m=(0.24, 0.45), mount="card"),
    "fast": Kind(pace=2.5, shutter_s=1 / 50),
    "oblique": Kind(elevation_deg=24, mount="desk"),
    "lookalikes": Kind(lookalikes=True),
    "occlusion": Kind(passing="notebook"),
    "exits": Kind(looks_away=True),
    "repetitive": Kind(walls="tiled", mount="wall"),
    "textureless": Kind(walls="blank", mount="wall"),
    "slender": Kind(mount="posts"),
    "lighting": Kind(passing="shadow"),
    "no-depth": Kind(has_depth=False),
    "moving-target": Kind(mount="carried card"),
}


class Room:
    """The desk's top is z = 0. Panels are listed from far to near, and none of them covers a sticker."""

    def __init__(self, kind: Kind, painter: Painter, sticker_radius: float, on_sheet: bool) -> None:
        self._inks = list(SHEET_INKS.values()) if on_sheet else [_OTHER_INK] * 2
        self._painter, self._radius = painter, sticker_radius
        self._half_width = 0.9 + 1.1 * kind.distance_m[1]
        self._wall_top = 0.45 + 0.35 * kind.distance_m[1]
        self._wall, self._desk = self._bare_surfaces(kind)
        self._things: list[tuple[Plane, Sheet]] = []
        self._mounts: list[tuple[Plane, Sheet]] = []
        if kind.walls == "furnished":
            self._decorate_wall()
            self._furnish(desk_is_clear=kind.mount == "desk")
        self.stickers = dict(zip("AB", self._mount_stickers(kind), strict=True))
        self.decoys = self._decoys() if kind.lookalikes else []

        left, width = -self._half_width, 2 * self._half_width
        self.backdrop = _lit(*_upright((left, _WALL_Y, self._wall_top), self._wall))
        fixtures = [_level((left, _WALL_Y, 0), self._desk)]
        if kind.distance_m[1] > 2:  # only from afar is anything below the desk's top in view
            floor, front = painter.wood(width, 2.5, (150, 122, 98)), painter.matte(width, -_FLOOR_Z, (214, 214, 208))
            for edge in np.arange(0, width, 0.55):
                front.rectangle(edge, 0, 0.004, front.height, INK)
                front.rectangle(edge + 0.2, 0.1, 0.15, 0.012, INK)
            fixtures += [_level((left, _DESK_FRONT_Y, _FLOOR_Z), floor), _upright((left, _DESK_FRONT_Y, 0), front)]
        self.panels = [_lit(*thing) for thing in fixtures + self._things]
        self.mounts = [_lit(*mount) for mount in self._mounts]
        """What was put up only to hold the stickers."""
        self.passing = self._passing(kind)
        """What sweeps across sticker A, centred on the origin."""

    def _bare_surfaces(self, kind: Kind) -> tuple[Sheet, Sheet]:
        paint, width = self._painter, 2 * self._half_width
        wall_size, desk_size = (width, self._wall_top), (width, _WALL_Y - _DESK_FRONT_Y)
        if kind.walls == "blank":
            return paint.flat(*wall_size, (224, 224, 220)), paint.flat(*desk_size, (214, 214, 212))
        if kind.walls == "tiled":
            return paint.tiles(*wall_size), paint.tiles(*desk_size)
        wall, desk = paint.flat(*wall_size, (206, 216, 216)), paint.wood(*desk_size, (226, 186, 138))
        wall.shade(-1, self._wall_top, width + 2, 1, 0.05)
        desk.shade(-1, -1, width + 2, 1, 0.05)
        return wall, desk

    def _decorate_wall(self) -> None:
        paint, middle, desk = self._painter, self._half_width, self._wall_top
        paint.pinboard(self._wall, middle - 0.2, desk - 0.43, 0.52, 0.32)
        for left, top, width, height in (
            (-0.66, 0.47, 0.36, 0.27),
            (0.42, 0.52, 0.2, 0.25),
            (-1.25, 0.6, 0.36, 0.46),
            (0.95, 0.55, 0.46, 0.34),
            (-0.3, 1.1, 0.7, 0.46),
        ):
            if top < desk - 0.02:
                paint.landscape(self._wall, middle + left, desk - top, width, height)
        self._wall.mottle(paint.rng, 0.005, 0.005, 0.04)

    def _furnish(self, desk_is_clear: bool) -> None:
        paint = self._painter
        self._shadow(0.5, 0.26, 0.1, 0.06)
        self._things.append(_upright((0.38, 0.27, 0.38), paint.plant(0.32, 0.38)))
        for level, (left, width) in enumerate(((-0.74, 0.27), (-0.72, 0.24), (-0.73, 0.22), (-0.7, 0.2))):
            self._box((left, 0.16 + 0.006 * level, 0.036 * level), paint.spine(width, 0.036), 0.17, paint.muted())
        self._box((-0.35, 0.06, 0), paint.carton(0.21, 0.17), 0.17, (204, 170, 126))
        speaker = paint.matte(0.13, 0.2, (228, 226, 220))
        for top in np.arange(0.125, 0.185, 0.011):
            speaker.rectangle(0.018, top, 0.094, 0.004, (110, 112, 118))
        self._box((0.17, 0.02, 0), speaker, 0.12, (150, 112, 80))
        paint.note(self._desk, self._half_width + 0.38, _WALL_Y, 0.17, 0.23)
        paint.note(self._desk, self._half_width - 0.56, _WALL_Y + 0.03, 0.1, 0.1, (236, 222, 164))
        if not desk_is_clear:
            self._box((-0.17, -0.18, 0), paint.flat(0.3, 0.009, (150, 154, 160)), 0.11, (150, 154, 160))
            self._things[-1] = (self._things[-1][0], paint.keyboard(0.3, 0.11))

    def _box(self, corner: tuple[float, float, float], front: Sheet, depth: float, colour: Colour) -> None:
        """`corner` is the left, near, lower one. The top is added last."""
        x, y, z = corner
        top, side = z + front.height, self._painter.matte(depth, front.height, colour)
        if z == 0:
            self._shadow(x, y, front.width, depth)
        self._things += [
            (Plane(np.array([x, y + depth, top]), -depth * AWAY, -front.height * UP), side),
            (Plane(np.array([x + front.width, y, top]), depth * AWAY, -front.height * UP), side),
            _upright((x, y, top), front),
            _level((x, y + depth, top), self._painter.matte(front.width, depth, colour)),
        ]

    def _shadow(self, x: float, y: float, width: float, depth: float) -> None:
        left, top = self._half_width + x, _WALL_Y - y - depth
        self._desk.shade(left, top, width, depth, 0.008, 0.45)
        self._desk.shade(left + 0.01, top - 0.03, width + 0.04, depth + 0.02, 0.03, 0.3)

    def _mount_stickers(self, kind: Kind) -> list[Sticker]:
        paint = self._painter
        places = np.array([(-0.25, 0.06, 0.105), (0.235, 0.02, 0.14)])
        places[:, [0, 2]] += paint.rng.uniform(-0.012, 0.012, (2, 2))
        match kind.mount:
            case "desk":
                return self._pair([(x, -0.06 - z / 2, 0) for x, _, z in places], -AWAY)
            case "wall":
                places[:, 1] = _WALL_Y
            case "glass":
                places[1] += (-0.17, -0.06, 0.04)
                self._shadow(-0.08, -0.04, 0.24, 0.002)
                self._mounts.append(_upright((-0.08, -0.04, 0.28), paint.glass(0.24, 0.28)))
            case "posts":
                places += ((0.14, -0.08, 0.14), (0.13, -0.06, 0.04))
                for x, y, z in places:
                    self._shadow(x - 0.005, y, 0.01, 0.01)
                    self._mounts.append(_upright((x - 0.005, y, z + 0.06), paint.matte(0.01, z + 0.06, INK)))
            case "card" | "carried card":
                width = 0.2 if kind.mount == "card" else 0.42
                card = paint.matte(width, 0.17, PAPER)
                paint.write(card, 0.015, 0.125, width - 0.03, 0.035, 0.007)
                paint.write(card, 0.015, 0.012, width - 0.03, 0.02, 0.007)
                self._mounts.append(_upright((-width / 2, -0.04, 0.17), card))
                places = places * (width * 1.1, 0, 0.3) + (0, -0.04, 0.055)
        return self._pair(places)

    def _decoys(self) -> list[Sticker]:
        """Twins of the stickers: one close beside each, and two on the wall."""
        a, b = (sticker.plane.origin for sticker in self.stickers.values())
        gap = 2 * self._radius + 0.022
        return self._pair([a + gap * RIGHT, b - gap * UP]) + self._pair([(-0.25, _WALL_Y, 0.22), (0.06, _WALL_Y, 0.27)])

    def _pair(self, centres: ArrayLike, down: np.ndarray = -UP) -> list[Sticker]:
        planes = (Plane(centre, self._radius * RIGHT, self._radius * down) for centre in np.array(centres))
        return [Sticker(plane, ink) for plane, ink in zip(planes, self._inks, strict=True)]

    def _passing(self, kind: Kind) -> Panel | None:
        if kind.passing is None:
            return None
        sheet = self._painter.matte(0.13, 0.18, self._painter.muted())
        self._painter.note(sheet, 0.02, 0.03, 0.09, 0.06)
        if kind.passing == "shadow":
            sheet.rgba[:] = (0, 0, 0, 120)
        return _lit(*_upright((-sheet.width / 2, 0, sheet.height / 2), sheet))


def _upright(top_left: tuple[float, float, float], sheet: Sheet) -> tuple[Plane, Sheet]:
    return Plane(np.array(top_left), sheet.width * RIGHT, -sheet.height * UP), sheet


def _level(far_left: tuple[float, float, float], sheet: Sheet) -> tuple[Plane, Sheet]:
    return Plane(np.array(far_left), sheet.width * RIGHT, -sheet.height * AWAY), sheet


def _lit(plane: Plane, sheet: Sheet) -> Panel:
    light = min(0.84 + 0.24 * float(plane.normal @ _LIGHT), 1)
    # Blurred a little, since a texture that is seen from afar would otherwise shimmer.
    return Panel(plane, cv2.transform(cv2.GaussianBlur(sheet.rgba, (3, 3), 0.6), np.diag([light, light, light, 1])))
