"""Something that slides slowly over a sticker."""

from collections.abc import Sequence

import cv2
import numpy as np

from pumpire_studio.simulation.simulator import TruePoint

_HALF_LENGTH = 7  # all of a bar's lengths are in radii of its sticker


class SlidingBar:
    """A mottled bar of any colour, which crosses one sticker from any side, in the middle of the clip."""

    def __init__(self, path: Sequence[TruePoint], rng: np.random.Generator) -> None:
        self._path, self._midway = path, rng.uniform(0.35, 0.65) * len(path)
        self._angle, self._half_width, self._speed = rng.uniform((0, 1.2, 0.15), (2 * np.pi, 3, 0.6))
        self._texture = (rng.uniform(20, 235, 3) + rng.normal(0, 18, (12, 12, 3))).clip(0, 255).astype(np.float32)

    def gap(self, frame: int) -> float:
        """From the bar's edge to the sticker's centre, which is covered if this is negative."""
        return abs(self._speed * (frame - self._midway)) - self._half_width

    def draw(self, image: np.ndarray, frame: int) -> None:
        if self.gap(frame) > _HALF_LENGTH:
            return
        (u, v), radius, _ = self._path[frame]
        reach = 3 * _HALF_LENGTH * radius
        rows, columns = (
            slice(*np.clip((centre - reach, centre + reach), 0, size).astype(int))
            for centre, size in zip((v, u), image.shape, strict=False)
        )
        if not (window := image[rows, columns]).size:
            return
        down, right = np.mgrid[rows, columns]
        turned = (right - u + 1j * (down - v)) * np.exp(-1j * self._angle) / radius
        across, along = turned.real - self._speed * (frame - self._midway), turned.imag
        inside_px = radius * np.minimum(self._half_width - np.abs(across), _HALF_LENGTH - np.abs(along))
        texels = np.dstack([across, along]).astype(np.float32)
        colours = cv2.remap(self._texture, texels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        window[:] = window + np.clip(0.5 + inside_px / 1.5, 0, 1)[..., None] * (colours - window)
