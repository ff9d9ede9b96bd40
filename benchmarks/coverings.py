"""The tracker's hardest case: things that slide slowly over a sticker, so that what is left still looks like one."""

import math
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, report
from pumpire_studio import track_scene
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import KINDS, SimulatedClip
from tests.clips import first_clicks
from tests.tracking.sliding_bar import SlidingBar

SEED = 2027
FRAMES = 64
TRIALS = 2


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
