"""Our CoTracker3 and the built-in `track` command, beside the stock CoTracker3 predictor on the same frames.

Needs torch and an importable `cotracker`. The weights are random, which changes neither time nor memory.
The stock predictor needs about 7 GB.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figures import Figure, report, seconds
from pumpire_studio.core.progress import silent
from pumpire_studio.scenes.recording import FRAMES_FILE, Recording
from pumpire_studio.scenes.scene import create_scene
from pumpire_studio.simulation.simulator import SimulatedClip
from pumpire_studio.tracking.cotracker.propagator import CoTracker3
from pumpire_studio.tracking.cotracker.setup import weights_path
from pumpire_studio.tracking.proposals import Anchors, Proposals

STOCK = "stock CoTracker3"


def measure(scratch: Path, frames: int = 64) -> Iterator[Figure]:
    if not (find_spec("torch") and find_spec("cotracker")):
        print("Skipping CoTracker3: torch or the cotracker package is not installed.", file=sys.stderr)
        return
    clip, scene = SimulatedClip(frames=frames), scratch / "cotracker-scene"
    create_scene(scene, clip.info, clip)
    middle, later = frames // 2, frames * 3 // 4
    first = {name: {middle: point.position} for name, point in clip.truth(middle).items()}
    both = {name: first[name] | {later: point.position} for name, point in clip.truth(later).items()}

    stock_s, stock_gb, stock_positions = _in_a_fresh_process(_run_stock, scene, first)
    first_s, further_s, our_gb, proposals = _in_a_fresh_process(_run_ours, scene, first, both)
    positions = [[proposals[name][frame].position for name in first] for frame in range(frames)]
    yield Figure(f"CoTracker3, {frames} frames at 720p, both directions", first_s, "s", stock_s, STOCK)
    yield Figure("CoTracker3, with a further anchor", further_s, "s", stock_s, STOCK)
    yield Figure("CoTracker3, peak memory", our_gb, "GB", stock_gb, STOCK)
    yield Figure("CoTracker3, largest difference from stock", float(np.abs(stock_positions - positions).max()), "px")

    points = [f"--point={name}={anchor[middle][0]},{anchor[middle][1]}" for name, anchor in first.items()]
    command = [sys.executable, "-m", "pumpire_studio", "track", str(scene), f"--frame={middle}", *points]
    builtin_s = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    yield Figure(f"Built-in track, whole command, same {frames} frames", builtin_s, "s", stock_s, STOCK)


def _in_a_fresh_process(work: Callable[..., Any], scene: Path, *anchors: Anchors) -> Any:
    """So that each has its own peak of memory, and the user's own weights are left alone."""
    with ProcessPoolExecutor(1, get_context("spawn"), _keep_weights_in, (scene.parent,)) as pool:
        return pool.submit(work, scene, *anchors).result()


def _keep_weights_in(folder: Path) -> None:
    os.environ["PUMPIRE_COTRACKER_DIR"] = str(folder)


def _run_stock(scene: Path, anchors: Anchors) -> tuple[float, float, np.ndarray]:
    """Only the prediction is timed. Ours also pays for loading the network and reading the frames."""
    import torch
    from cotracker.predictor import CoTrackerPredictor

    from pumpire_studio.core.torch_device import choose_device

    predictor = CoTrackerPredictor(checkpoint=None)
    torch.save(predictor.model.state_dict(), weights_path())
    device = torch.device(choose_device())
    predictor.to(device)
    with Recording(scene / FRAMES_FILE) as recording:
        video = torch.from_numpy(np.stack([recording.color(frame) for frame in recording.numbers]))
    video = video.to(device).permute(0, 3, 1, 2)[None].float()
    rows = [(frame, *point) for by_frame in anchors.values() for frame, point in by_frame.items()]
    queries, tracks = torch.tensor([rows], device=device), []
    took = seconds(lambda: tracks.append(predictor(video, queries, backward_tracking=True)[0].cpu()))
    return took, _peak_gb(), tracks[0][0].numpy()


def _run_ours(scene: Path, first: Anchors, both: Anchors) -> tuple[float, float, float, Proposals]:
    with Recording(scene / FRAMES_FILE) as recording:
        tracker, proposals = CoTracker3(recording), {}
        first_s = seconds(lambda: proposals.update(tracker.propose(recording.numbers, first, silent)))
        further_s = seconds(lambda: tracker.propose(recording.numbers, both, silent))
    return first_s, further_s, _peak_gb(), proposals


def _peak_gb() -> float:
    """Of the process's main memory; not a number on Windows."""
    if sys.platform == "win32":
        return float("nan")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


if __name__ == "__main__":
    report(measure)
