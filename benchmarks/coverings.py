"""The tracker's hardest case: things that slide slowly over a sticker, so that what is left still looks like one."""

import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.scenes import first_clicks
from pumpire_studio import track_scene
from pumpire_studio.capture.simulator import KINDS, SimulatedClip, TruePoint
from pumpire_studio.scenes.scene import Scene, create_scene

SEED = 2027
FRAMES = 64
TRIALS = 2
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


def _confident_errors(folder: Path, clip: SimulatedClip, rng: np.random.Generator) -> Iterator[float | None]:
    """For each label within two radii of a bar: its error in pixels, or None if it is doubtful or hidden."""
    truth = [clip.truth(frame) for frame in range(len(clip))]
    bars = {sticker: SlidingBar([row[sticker] for row in truth], rng) for sticker in truth[0]}
    frames = list(clip)
    for number, frame in enumerate(frames[1:], 1):
        for bar in bars.values():
            bar.draw(frame.color, number)
    create_scene(folder, clip.info, frames)
    track_scene(folder, 0, first_clicks(clip))
    with Scene(folder) as scene:
        for number, row in scene.annotation.labels.items():
            for sticker, label in row.items():
                if bars[sticker].gap(number) < 3:
                    is_confident = label.state == "confident"
                    yield math.dist(label.position, truth[number][sticker].position) if is_confident else None
    shutil.rmtree(folder)


def measure(scratch: Path) -> Iterator[Figure]:
    rng = np.random.default_rng(SEED)
    clips = [SimulatedClip(kind, SEED + trial, FRAMES) for kind in KINDS for trial in range(TRIALS)]
    near = [error for clip in clips for error in _confident_errors(scratch / "scene", clip, rng)]
    confident = np.array([error for error in near if error is not None])
    yield Figure("Confident labels at or near a sliding bar", len(confident), "", len(near), "all labels there")
    for pixels in (1, 2):
        yield Figure(f"Of those, over {pixels} px off", np.count_nonzero(confident > pixels), "")


if __name__ == "__main__":
    report(measure)
