"""Whether a model may go on with a run that a folder already holds."""

from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.metrics import has_depth
from pumpire_studio.scoring.runs.format import RUN_FILE, RunDocument, read_run
from pumpire_studio.scoring.runs.readout import Readout

_GRID_SIDE = 8
_ROUNDING = 0.005  # how far half precision lets one model's depths differ between two GPUs, on average
_LARGEST_DIFFERENCE = 0.1  # so that one pixel which falls on the other side of an edge decides nothing
_MOST_DRAWS = 8


def resumed(folder: Path, run: RunDocument) -> RunDocument:
    """The run.json to write, once it is clear that what the folder holds belongs with it."""
    if not (folder / RUN_FILE).exists():
        # Another shard may be making the run right now, and it writes run.json before anything else.
        if any(not path.name.startswith(".") for path in folder.glob("*")) and not (folder / RUN_FILE).exists():
            raise PumpireError(f"{folder} already holds other files; choose a new folder for the run.")
        return run
    earlier = read_run(folder)
    if not any(folder.glob("*/*.npz")):
        return run
    for setting in ("model", "input", "task", "intrinsics", "prior", "sampled", "name"):
        if (old := getattr(earlier, setting)) != (new := getattr(run, setting)):
            raise PumpireError(f"{folder} holds a run whose {setting} is {old}, not {new}; choose another folder.")
    if earlier.fingerprint not in (None, run.fingerprint):
        raise another_model(folder, run, "its code or weights differ")
    digests = {name: old for name, old in (earlier.digests or {}).items() if any((folder / name).glob("*.npz"))}
    return run.but(digests=digests or None, skip_sanity_checks=run.skip_sanity_checks or earlier.skip_sanity_checks)


def another_model(folder: Path, run: RunDocument, evidence: str) -> PumpireError:
    return PumpireError(
        f"{folder} holds the predictions of another model, or of {run.model} before it changed ({evidence}); "
        "choose another folder, or delete this one."
    )


def grid(camera: Intrinsics, views: int) -> np.ndarray:
    """Pixels (views, N, 2) all over the frame, at which two predictions are compared."""
    steps = (np.arange(_GRID_SIDE) + 0.5) / _GRID_SIDE
    pixels = np.stack(np.meshgrid(steps * camera.width, steps * camera.height), axis=-1).reshape(1, -1, 2) - 0.5
    return pixels.repeat(views, axis=0)


def reproduces(stored: Readout, predict_again: Callable[[], Readout]) -> bool:
    """Whether a model still gives a stored prediction, within rounding or, if it samples at random, its own scatter."""
    draws: list[Readout] = []
    while len(draws) < _MOST_DRAWS:
        draws.append(predict_again())
        scatter = max((_difference(*pair) for pair in combinations(draws, 2)), default=0)
        if min(_difference(stored, draw) for draw in draws) <= _ROUNDING + scatter:
            return True
        if len(draws) > 1 and not scatter:
            break
    return False


def _difference(first: Readout, second: Readout) -> float:
    """The mean relative difference of the depths, or of the focal lengths if that is larger."""

    def mean(a: np.ndarray, b: np.ndarray) -> float:
        a, b = (np.log(np.where(has_depth(values), values, 1e-9)) for values in (a, b))
        return float(np.minimum(abs(a - b), _LARGEST_DIFFERENCE).mean())

    focals = (readout.matrices[:, (0, 1), (0, 1)] for readout in (first, second))
    return max(mean(first.depths, second.depths), mean(*focals))
