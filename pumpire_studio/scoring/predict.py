"""Running a model over a release. The model is never shown the labels or the lengths."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pumpire_studio.core.documents import validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.core.workers import workers
from pumpire_studio.release.reader import ReleasedScene
from pumpire_studio.scoring.models.catalogue import CATALOGUE, FILL_HOLES, Entry
from pumpire_studio.scoring.models.lookup import find_model
from pumpire_studio.scoring.models.model import Model, ModelFunction
from pumpire_studio.scoring.models.process import Log, ModelFailure, ModelProcess
from pumpire_studio.scoring.runs.format import Input, Prior, RunDocument, Task, Unit
from pumpire_studio.scoring.runs.priors import thin_depth
from pumpire_studio.scoring.writing import RunWriter, Written, open_for_writing

_FRAMES_KEPT = 64  # a scene's video groups show each frame several times


def _to_standard_error(line: str) -> None:
    print(line, end="", file=sys.stderr, flush=True)


def predict(
    release: Path | str,
    run: Path | str,
    model: str | ModelFunction,
    *,
    name: str | None = None,
    input: Input | None = None,
    task: Task | None = None,
    intrinsics: Literal["predicted", "dataset"] | None = None,
    sampled: bool = False,
    prior_pixels: int | None = None,
    prior_views: float | None = None,
    seed: int = 0,
    shard: tuple[int, int] = (0, 1),
    python: Path | str | None = None,
    weights: Path | str | None = None,
    device: str | None = None,
    skip_sanity_checks: bool = False,
    progress: Progress = silent,
    log: Log = _to_standard_error,
) -> Written:
    """Write a model's predictions to the folder `run`, or finish those that are already there.

    `model` is a function or a name that `find_model` knows. An estimation function is called as `f(rgb)`, and a
    completion function as `f(rgb, depth, K)`: rgb is (H, W, 3) uint8, depth is (H, W) float32 metres with 0 for no
    reading, and for video both have the group's frames as a first axis. It returns depth in metres, `(depth, K)`,
    `(depth, K, box)`, or a dict with `depth` or `points`, `K` and `box`.

    A named model runs in a process of its own, of the interpreter `python`, and `log` gets the lines that it prints.
    `sampled` keeps only the values that scoring reads. `shard` = (i, n) does the i-th of n parts, counted from 0.
    """
    opened = open_for_writing(release, run)  # a wrong argument should not cost a download
    if not 0 <= shard[0] < shard[1]:
        raise PumpireError(
            f"There is no shard {shard[0]}/{shard[1]}; shards run from 0/N to N-1/N, like a job array's tasks."
        )
    if isinstance(model, str) and model in CATALOGUE:
        _refuse_other_setting(CATALOGUE[model], input, task)
    has_prior = prior_pixels is not None or prior_views is not None
    prior = {"pixels": prior_pixels, "views": prior_views, "seed": seed} if has_prior else None
    latest = ("Loading the model", 0, 0)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal latest
        progress(*(latest := (stage, done, total)))

    with _loaded(model, python, weights, device, log, lambda: progress(*latest)) as found, workers() as pool:
        options = {"name": name, "input": input, "task": task, "intrinsics": intrinsics, "prior": prior}
        document = _describe(found, options | {"sampled": sampled, "skip_sanity_checks": skip_sanity_checks})
        keeping = lru_cache(_FRAMES_KEPT if document.input == "video" else 0)
        read_rgb, read_depth = keeping(ReleasedScene.rgb), keeping(ReleasedScene.depth)

        def call_model(scene: ReleasedScene, unit: Unit) -> Any:
            views, scenes = slice(None) if document.input == "video" else 0, [scene] * len(unit.frames)
            arguments = [np.stack(list(pool.map(read_rgb, scenes, unit.frames)))[views]]
            if document.task == "completion":
                units = np.stack(list(pool.map(read_depth, scenes, unit.frames)))
                depth = _as_given(units, document.prior, scene, unit)
                arguments += [depth[views], scene.record.intrinsics.matrix]
            try:
                return found.function(*arguments)
            except ModelFailure as failure:
                where = f"{scene.name}/{unit.file.removesuffix('.npz')}"
                raise PumpireError(f"{failure} It stopped at {where}; earlier predictions are kept.") from None

        return RunWriter(opened, Path(run), document, call_model, found.pinned).write(shard, report)


@contextmanager
def _loaded(
    model: str | ModelFunction,
    python: Path | str | None,
    weights: Path | str | None,
    device: str | None,
    log: Log,
    waiting: Callable[[], None],
) -> Iterator[Model]:
    """A fresh process also means that the code which runs is the code on the disk, not what Python imported earlier."""
    weights = str(weights) if weights else None
    if isinstance(model, str) and (python or model != FILL_HOLES):
        with ModelProcess(python, log, waiting) as process:
            yield process.load(model, device, weights)
    elif python:
        raise PumpireError("A function cannot be sent to another interpreter; name it, as module:function.")
    else:
        yield find_model(model, device, weights)


def _describe(model: Model, options: dict[str, Any]) -> RunDocument:
    """The run that `options` ask for; the model settles those that are None."""
    defaults = {"name": model.name, "input": model.inputs[0], "task": model.tasks[0]}
    defaults |= {"intrinsics": "predicted" if model.predicts_k else "dataset"}
    given = {key: value for key, value in options.items() if value is not None}
    identity = {"model": model.name, "fingerprint": model.fingerprint}
    run = validate(RunDocument, defaults | given | identity, "The run's options")
    _refuse_other_setting(model, run.input, run.task)
    if run.prior and run.task != "completion":
        raise PumpireError(f"{model.name} does estimation, which is given no depth; priors are for completion.")
    if run.prior and run.prior.views and run.input != "video":
        raise PumpireError("Depth for a share of the views needs video input.")
    if run.prior and "name" not in given:
        run = run.but(name=f"{run.name} ({run.prior})")
    return run.but(intrinsics="dataset") if run.task == "completion" else run


def _refuse_other_setting(model: Model | Entry, input: Input | None, task: Task | None) -> None:
    if task not in (None, *model.tasks):
        raise PumpireError(f"{model.name} does {model.tasks[0]}, not {task}.")
    if input not in (None, *model.inputs):
        raise PumpireError(f"{model.name} takes {model.inputs[0]} input, not {input}.")


def _as_given(units: np.ndarray, prior: Prior | None, scene: ReleasedScene, unit: Unit) -> np.ndarray:
    depth = units * np.float32(scene.record.depth_scale)
    return thin_depth(depth, prior, scene.name, unit.frames) if prior else depth
