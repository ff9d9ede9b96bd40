"""Running a model over a release. The model is never shown the labels or the lengths."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from pumpire_studio.core.documents import validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.core.workers import workers
from pumpire_studio.release.reader import Release, ReleasedScene
from pumpire_studio.scoring.models.lookup import find_model
from pumpire_studio.scoring.models.model import ModelFunction
from pumpire_studio.scoring.runs.format import Input, RunDocument, Task, Unit
from pumpire_studio.scoring.runs.priors import thin_depth
from pumpire_studio.scoring.writing import Written, write_run


def predict(
    release: Path | str,
    run_folder: Path | str,
    model: str | ModelFunction,
    *,
    name: str | None = None,
    input: Input = "image",
    task: Task | None = None,
    intrinsics: Literal["predicted", "dataset"] | None = None,
    sampled: bool = False,
    prior_pixels: int | None = None,
    prior_views: float | None = None,
    seed: int = 0,
    shard: tuple[int, int] = (0, 1),
    device: str | None = None,
    skip_sanity_checks: bool = False,
    progress: Progress = silent,
) -> Written:
    """Write a model's predictions to `run_folder`, or finish those that are already there.

    `model` is a function or a name that `find_model` knows. An estimation function is called as `f(rgb)`, and a
    completion function as `f(rgb, depth, K)`: rgb is (H, W, 3) uint8, depth is (H, W) float32 metres with 0 for no
    reading, and for video both have the group's frames as a first axis. It returns depth in metres, `(depth, K)`,
    `(depth, K, box)`, or a dict with `depth` or `points`, `K` and `box`.

    `sampled` keeps only the values at the labels. `shard` = (i, n) does the i-th of n parts, counted from 0.
    """
    Release(release)  # a wrong path should not cost a download
    found = find_model(model, device)
    task = task or found.tasks[0]
    if task not in found.tasks:
        raise PumpireError(f"{found.name} does {found.tasks[0]}, not {task}.")
    if input == "video" and not found.takes_video:
        raise PumpireError(f"{found.name} takes single images, not video.")
    has_prior = prior_pixels is not None or prior_views is not None
    if has_prior and task != "completion":
        raise PumpireError(f"{found.name} does estimation, which is given no depth; priors are for completion.")
    if prior_views is not None and input != "video":
        raise PumpireError("Depth for a share of the views needs video input.")
    settings = {
        "name": name or found.name,
        "input": input,
        "task": task,
        "intrinsics": "dataset" if task == "completion" or (not found.predicts_k and not intrinsics) else intrinsics,
        "prior": {"pixels": prior_pixels, "views": prior_views, "seed": seed} if has_prior else None,
        "skip_sanity_checks": skip_sanity_checks,
        "model": found.name,
        "sampled": sampled,
    }
    run = validate(
        RunDocument, {key: value for key, value in settings.items() if value is not None}, "The run's options"
    )
    if run.prior and not name:
        run = run.but(name=f"{run.name} ({run.prior})")

    def call_model(scene: ReleasedScene, unit: Unit) -> Any:
        views = slice(None) if run.input == "video" else 0
        rgb = np.stack(list(pool.map(scene.rgb, unit.frames)))
        if run.task == "estimation":
            return found.function(rgb[views])
        depth = np.stack(list(pool.map(scene.depth, unit.frames))) * np.float32(scene.record.depth_scale)
        if run.prior:
            depth = thin_depth(depth, run.prior, scene.name, unit.frames)
        return found.function(rgb[views], depth[views], scene.record.intrinsics.matrix)

    with workers() as pool:
        return write_run(release, Path(run_folder), run, call_model, shard, progress)
