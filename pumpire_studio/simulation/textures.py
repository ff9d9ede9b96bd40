"""Procedural pictures of the things in the simulated room."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pumpire_studio.simulation.optics import Colour

INK = (52, 56, 66)
PAPER = (238, 235, 226)
# Muted, so that the stickers are the most vivid things in the room.
MUTED = ((70, 104, 122), (186, 122, 96), (122, 142, 116), (206, 180, 126), (88, 84, 110), (160, 170, 176))
_SUBPIXEL_BITS = 4


class Sheet:
    """A picture that is drawn on in metres, from its top-left corner."""

    def __init__(self, width: float, height: float, texels_per_m: float, colour: Colour | None) -> None:
        """No colour leaves it clear."""
        self.width, self.height, self._scale = width, height, texels_per_m
        self.rgba = np.zeros((max(round(height * texels_per_m), 2), max(round(width * texels_per_m), 2), 4), np.uint8)
        if colour:
            self.rectangle(-1, -1, width + 2, height + 2, colour)

    def polygon(self, corners: Sequence[Sequence[float]] | np.ndarray, colour: Colour) -> None:
        cv2.fillPoly(self.rgba, [self._fixed(corners)], (*colour, 255), cv2.LINE_AA, _SUBPIXEL_BITS)

    def rectangle(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        self.polygon([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour)

    def oval(self, x: float, y: float, long: float, short: float, colour: Colour, angle: float = 0) -> None:
        turns = np.linspace(0, 2 * np.pi, 40)
        outline = (long * np.cos(turns) + 1j * short * np.sin(turns)) * np.exp(1j * angle)
        self.polygon(np.column_stack([x + outline.real, y + outline.imag]), colour)

    def line(self, points: Sequence[Sequence[float]] | np.ndarray, width: float, colour: Colour) -> None:
        thickness = max(round(width * self._scale), 1)
        cv2.polylines(self.rgba, [self._fixed(points)], False, (*colour, 255), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    def shade(self, x: float, y: float, width: float, height: float, softness: float, depth: float = 0.3) -> None:
        """A soft shadow."""
        spans, profiles = [], []
        for start, length, size in ((y, height, self.rgba.shape[0]), (x, width, self.rgba.shape[1])):
            ends = np.array([start - 3 * softness, start + length + 3 * softness]) * self._scale
            spans.append(slice(*np.clip(ends, 0, size).astype(int)))
            places = np.arange(size)[spans[-1]] / self._scale - start
            profiles.append((np.tanh(places / softness) - np.tanh((places - length) / softness)) / 2)
        if (patch := self.rgba[spans[0], spans[1]]).size:
            _darken(patch, (255 - 255 * depth * np.outer(*profiles)).astype(np.uint8))

    def mottle(self, rng: np.random.Generator, cell_width: float, cell_height: float, depth: float) -> None:
        """Smooth random shading; long cells make a grain."""
        cells = (int(self.height / cell_height) + 2, int(self.width / cell_width) + 2)
        light = rng.integers(round(255 * (1 - depth)), 256, cells, np.uint8)
        _darken(self.rgba, cv2.resize(light, self.rgba.shape[1::-1], interpolation=cv2.INTER_CUBIC))

    def _fixed(self, points: Sequence[Sequence[float]] | np.ndarray) -> np.ndarray:
        return np.rint(np.asarray(points) * self._scale * 2**_SUBPIXEL_BITS).astype(np.int32)


def _darken(rgba: np.ndarray, light: np.ndarray) -> None:
    cv2.multiply(rgba, cv2.cvtColor(light, cv2.COLOR_GRAY2RGBA), rgba, scale=1 / 255)


@dataclass(frozen=True)
class Painter:
    rng: np.random.Generator
    texels_per_m: float

    def flat(self, width: float, height: float, colour: Colour | None) -> Sheet:
        return Sheet(width, height, self.texels_per_m, colour)

    def matte(self, width: float, height: float, colour: Colour) -> Sheet:
        sheet = self.flat(width, height, colour)
        sheet.mottle(self.rng, 0.004, 0.004, 0.05)
        return sheet

    def muted(self) -> Colour:
        return MUTED[self.rng.integers(len(MUTED))]

    def wood(self, width: float, height: float, colour: Colour) -> Sheet:
        sheet = self.flat(width, height, colour)
        for top in np.arange(0, height, 0.075):
            left = -self.rng.uniform(0, 0.4)
            while left < width:
                red, green, blue = (np.array(colour) * self.rng.uniform(0.9, 1.04)).astype(int).tolist()
                sheet.rectangle(left, top, 0.6, 0.075, (red, green, blue))
                left += self.rng.uniform(0.25, 0.55)
        sheet.mottle(self.rng, 0.16, 0.007, 0.11)
        sheet.mottle(self.rng, 0.015, 0.003, 0.07)
        return sheet

    def tiles(self, width: float, height: float) -> Sheet:
        sheet, side = self.flat(width, height, (120, 132, 136)), 0.045
        for left in np.arange(0, width, side):
            for top in np.arange(0, height, side):
                sheet.rectangle(left, top, 0.88 * side, 0.88 * side, (208, 220, 220))
        return sheet

    def glass(self, width: float, height: float) -> Sheet:
        sheet = self.flat(width, height, None)
        sheet.rgba[:] = (38, 47, 48, 54)
        sheet.line([(0, height), (0, 0), (width, 0), (width, height), (0, height)], 0.005, (150, 196, 188))
        return sheet

    def write(self, sheet: Sheet, x: float, y: float, width: float, height: float, leading: float = 0.011) -> None:
        """Lines of words, too small to read."""
        for top in np.arange(y, y + height, leading):
            left, end = x, x + width * self.rng.uniform(0.7, 1)
            while left < end - leading:
                word = min(leading * self.rng.uniform(0.7, 2.6), end - left)
                sheet.rectangle(left, top, word, leading / 5, (104, 108, 118))
                left += word + leading / 2

    def note(self, sheet: Sheet, x: float, y: float, width: float, height: float, colour: Colour = PAPER) -> None:
        sheet.shade(x + 0.003, y + 0.004, width, height, 0.004)
        sheet.rectangle(x, y, width, height, colour)
        sheet.rectangle(x + 0.01, y + 0.012, width * self.rng.uniform(0.3, 0.6), 0.005, self.muted())
        self.write(sheet, x + 0.01, y + 0.028, width - 0.02, height - 0.038)

    def landscape(self, sheet: Sheet, x: float, y: float, width: float, height: float) -> None:
        """A framed print of mountains."""
        sheet.shade(x + 0.006, y + 0.008, width, height, 0.008)
        for inset, colour in ((0, INK), (0.03 * width, PAPER), (0.1 * width, (226, 204, 176))):
            sheet.rectangle(x + inset, y + inset, width - 2 * inset, height - 2 * inset, colour)
        left, right, bottom = x + 0.1 * width, x + 0.9 * width, y + height - 0.1 * width
        for level, colour in ((0.36, (160, 170, 176)), (0.52, (104, 132, 144)), (0.68, (58, 86, 102))):
            ridge = y + height * (level + self.rng.uniform(-0.08, 0.08, 9))
            skyline = np.column_stack([np.linspace(left, right, 9), ridge])
            sheet.polygon([*skyline, (right, bottom), (left, bottom)], colour)

    def pinboard(self, sheet: Sheet, x: float, y: float, width: float, height: float) -> None:
        sheet.shade(x + 0.006, y + 0.008, width, height, 0.008)
        sheet.rectangle(x, y, width, height, (222, 202, 168))
        sheet.rectangle(x + 0.012, y + 0.012, width - 0.024, height - 0.024, (178, 142, 104))
        for left in np.arange(x + 0.025, x + width - 0.11, 0.118):
            for top in np.arange(y + 0.025, y + height - 0.12, 0.135):
                place, size = self.rng.uniform(0, 0.015, 2), self.rng.uniform(0.07, (0.1, 0.115))
                colour = (PAPER, PAPER, (236, 222, 164), (196, 216, 220))[self.rng.integers(4)]
                self.note(sheet, left + place[0], top + place[1], size[0], size[1], colour)

    def carton(self, width: float, height: float) -> Sheet:
        """Its upper half is left bare, for a sticker."""
        sheet = self.matte(width, height, (204, 170, 126))
        sheet.rectangle(0.42 * width, 0, 0.16 * width, 0.14 * height, (180, 144, 100))
        sheet.rectangle(0.5 * width, 0.66 * height, 0.42 * width, 0.26 * height, PAPER)
        for left in self.rng.uniform(0.54, 0.87, 12):
            sheet.rectangle(left * width, 0.71 * height, 0.001, 0.16 * height, INK)
        for middle in (0.14, 0.28):
            arrow = [(-2, 9), (-2, 0), (-5, 0), (0, -8), (5, 0), (2, 0), (2, 9)]
            sheet.polygon((np.array(arrow) / 100 + (middle, 0.8)) * (width, height), (92, 74, 58))
        return sheet

    def spine(self, width: float, height: float) -> Sheet:
        sheet = self.matte(width, height, self.muted())
        for left in (0.06, 0.92):
            sheet.rectangle(left * width, 0, 0.004, height, PAPER)
        for left in np.arange(0.2, self.rng.uniform(0.5, 0.8), 0.11):
            sheet.rectangle(left * width, 0.42 * height, self.rng.uniform(0.04, 0.09) * width, 0.14 * height, PAPER)
        return sheet

    def keyboard(self, width: float, height: float) -> Sheet:
        sheet, pitch = self.flat(width, height, (168, 172, 178)), height / 5.3
        for row in range(5):
            left = 0.2 * pitch
            while left < width - 0.6 * pitch:
                key = min(pitch * (5 if row == 4 and 0.25 < left / width < 0.4 else 1), width - left - 0.1 * pitch)
                key += pitch * 0.25 * row * (left < pitch)
                sheet.rectangle(left, (row + 0.22) * pitch, key - 0.2 * pitch, 0.78 * pitch, (58, 61, 68))
                left += key
        return sheet

    def plant(self, width: float, height: float) -> Sheet:
        """A cut-out, in its pot."""
        sheet, middle, rim = self.flat(width, height, None), width / 2, 0.72 * height
        for index, lean in enumerate(self.rng.uniform(-1, 1, 26)):
            rise = (0.62 - 0.018 * index) * height * (1 - 0.3 * lean**2)
            tip = (middle + 0.36 * width * lean, rim - rise)
            sheet.line([(middle, rim), (middle + 0.1 * width * lean, rim - 0.6 * rise), tip], 0.002, (64, 92, 58))
            green = (44 + 2 * index, 84 + 2 * index + int(self.rng.integers(14)), 56 + index)
            sheet.oval(*tip, 0.12 * width, 0.05 * width, green, 1.3 * lean - np.pi / 2)
        for share in np.linspace(1, 0.1, 10):
            top, foot, level = 0.2 * width * share, 0.15 * width * share, int(240 - 62 * share**2)
            centre = middle - 0.05 * width * (1 - share)
            corners = [(centre - top, rim), (centre + top, rim), (centre + foot, height), (centre - foot, height)]
            sheet.polygon(corners, (level, level - 3, level - 10))
        return sheet
