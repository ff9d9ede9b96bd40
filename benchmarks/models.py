"""What another interpreter costs `predict` at 720p. `python -m benchmarks.models [PYTHON]`"""

import runpy
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.scenes import make_workspace
from pumpire_studio import export_release, predict, score_release

_MODEL = "def complete(rgb, depth, K):\n    return depth\n"  # the most traffic that a frame causes, and no work


def _milliseconds_a_frame(release: Path, run: Path, model: Any, **options: Any) -> float:
    times: dict[int, float] = {}

    def note(stage: str, done: int, total: int) -> None:
        if stage.startswith(run.name):
            times.setdefault(done, time.perf_counter())

    predict(release, run, model, name=run.name, sampled=True, progress=note, **options)
    return 1000 * float(np.median(np.diff(list(times.values()))))


def measure(scratch: Path) -> Iterator[Figure]:
    release = export_release(make_workspace(scratch / "workspace", 1), scratch / "release").path
    (file := scratch / "model.py").write_text(_MODEL)
    python = sys.argv[1] if len(sys.argv) > 1 else sys.executable
    here = _milliseconds_a_frame(release, scratch / "here", runpy.run_path(str(file))["complete"])
    there = _milliseconds_a_frame(release, scratch / "there", f"{file}:complete", python=python)
    scores = score_release(release, [scratch / "here", scratch / "there"]).splits["all"]
    assert scores["here"].metrics == scores["there"].metrics
    yield Figure("predict --python, a 720p frame of completion", there, "ms", here, "in our own process")
    yield Figure("predict --python, overhead a frame", there - here, "ms")


if __name__ == "__main__":
    report(measure)
