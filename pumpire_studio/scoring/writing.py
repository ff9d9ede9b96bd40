"""Writing a run, a file at a time, so that it can be resumed after a crash and shared between processes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import PARTIAL_PREFIX, staged_file, write_atomically
from pumpire_studio.core.progress import Progress
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.release.reader import Release, ReleasedScene
from pumpire_studio.scoring.evaluation.truth import SceneTruth, read_truth
from pumpire_studio.scoring.runs import sanity
from pumpire_studio.scoring.runs.format import RUN_FILE, RunDocument, Unit, read_run, refuse_other_frames
from pumpire_studio.scoring.runs.readout import Readout, read_out

_OUTPUT_KEYS = ("depth", "points", "K", "box")

Source = Callable[[ReleasedScene, Unit], Any]
"""Gives a model's output for one frame or group."""


@dataclass(frozen=True)
class Written:
    path: Path
    made: int
    kept: int
    """How many of this shard's files an earlier call had made."""

    def __str__(self) -> str:
        kept = f", and kept {self.kept:,} from before" if self.kept else ""
        return f"Wrote {counted_noun(self.made, 'prediction')} to {self.path}{kept}."


def write_run(
    release: Path | str, folder: Path, run: RunDocument, source: Source, shard: tuple[int, int], progress: Progress
) -> Written:
    index, count = shard
    if not 0 <= index < count:
        raise PumpireError(
            f"There is no shard {index}/{count}; shards run from 0/N to N-1/N, like a job array's tasks."
        )
    opened = Release(release)
    if folder.resolve().is_relative_to(opened.folder):
        raise PumpireError(f"A run cannot lie inside {release}, which must stay as it is; choose a folder beside it.")
    scenes = read_truth(opened, progress).scenes
    digests = {scene.name: scene.digests if run.sampled else scene.digests.but(labels=None) for scene in scenes}
    run = _resumed(folder, run.but(digests=digests))
    units = sum(len(scene.units(run.input)) for scene in scenes)
    start, stop = index * units // count, (index + 1) * units // count
    everything = ((scene, unit) for scene in scenes for unit in scene.units(run.input))
    frames, made = None, 0
    for done, (scene, unit) in enumerate(islice(everything, start, stop)):
        if (folder / scene.name / unit.file).exists():
            continue
        progress(f"{run.name}: {scene.name}", done, stop - start)
        if frames is None or frames.name != scene.name:
            frames = opened.scene(scene.name)
        arrays = _checked(source(frames, unit), scene, unit, run, first=not made)
        if not made:  # not before, so that a call which fails at once can be repeated with other settings
            _claim(folder, run)
        (folder / scene.name).mkdir(exist_ok=True)
        with staged_file(folder / scene.name / unit.file) as aside, aside.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        made += 1
    if count == 1:  # no other shard can be writing, so these were left by a killed process
        for leftover in folder.glob(f"*/{PARTIAL_PREFIX}*"):
            leftover.unlink(missing_ok=True)
    progress(run.name, stop - start, stop - start)
    return Written(folder, made, stop - start - made)


def _resumed(folder: Path, run: RunDocument) -> RunDocument:
    """The run.json to write, once it is clear that what the folder holds belongs with it."""
    if not (folder / RUN_FILE).exists():
        # Another shard may be making the run right now, and it writes run.json before anything else.
        if any(not path.name.startswith(".") for path in folder.glob("*")) and not (folder / RUN_FILE).exists():
            raise PumpireError(f"{folder} already holds other files; choose a new folder for the run.")
        return run
    earlier = read_run(folder)
    for setting in ("model", "input", "task", "intrinsics", "prior", "sampled", "name"):
        if (old := getattr(earlier, setting)) != (new := getattr(run, setting)):
            raise PumpireError(f"{folder} holds a run whose {setting} is {old}, not {new}; choose another folder.")
    standing = {
        name: digests for name, digests in (earlier.digests or {}).items() if any((folder / name).glob("*.npz"))
    }
    refuse_other_frames(folder, earlier.but(digests=standing), run.digests or {})
    return run.but(digests=standing | (run.digests or {}))


def _claim(folder: Path, run: RunDocument) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _resumed(folder, run)  # another model may have taken the folder while this one was loading
    # Windows cannot replace a file that another shard is reading.
    if not (folder / RUN_FILE).exists() or read_run(folder) != run:
        write_atomically(folder / RUN_FILE, f"{run.model_dump_json(indent=1, exclude_none=True)}\n".encode())


def _checked(output: object, scene: SceneTruth, unit: Unit, run: RunDocument, first: bool) -> dict[str, np.ndarray]:
    """The arrays to store. The first output gets the checks that scoring makes, before hours are spent on the rest."""
    source = f"{run.name}'s output for {scene.name}/{unit.file.removesuffix('.npz')}"
    arrays = _as_arrays(output, source)
    readout = read_out(arrays, scene.positions[list(unit.frames)], scene.camera, run.uses_own_k, source)
    if run.uses_own_k:
        sanity.usable_matrices(readout, source)
    if first and not run.skip_sanity_checks:
        sanity.check_units({scene.name: sanity.depth_ratio(readout.depths, scene.sensor_m[list(unit.frames)])}, source)
        if run.uses_own_k:
            sanity.check_camera(readout, scene.camera, source)
    return _samples(readout, run) if run.sampled else arrays


def _samples(readout: Readout, run: RunDocument) -> dict[str, np.ndarray]:
    arrays = {"samples": readout.depths, "size": readout.sizes[0, ::-1], "box": readout.boxes}
    return arrays | {"K": readout.matrices} if run.uses_own_k else arrays


def _as_arrays(output: object, source: str) -> dict[str, np.ndarray]:
    if isinstance(output, tuple) and 1 <= len(output) <= 3:
        output = dict(zip(("depth", "K", "box"), output, strict=False))
    named = output if isinstance(output, Mapping) else {"depth": output}
    arrays = {}
    for key in _OUTPUT_KEYS:
        if (value := named.get(key)) is None or (key == "points" and "depth" in arrays):
            continue
        try:
            # A torch tensor may be on a GPU, carry gradients, or have a type that numpy lacks.
            values = value.detach().float().cpu() if hasattr(value, "detach") else value
            arrays[key] = np.asarray(values, np.float32 if key in ("depth", "points") else np.float64)
        except (TypeError, ValueError, RuntimeError):
            raise PumpireError(f"{source} has a {key} that is not one array of numbers.") from None
    return arrays
