"""Every command at the paper's size, beside the same at ten times the scenes or the frames."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, report, timed_command
from benchmarks.scenes import retakes
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.clips import first_clicks, plain_folder, tracked_scene

Costs = dict[str, tuple[float, float]]


def _on_one_scene(scratch: Path, frames: int) -> Costs:
    clip, scene = SimulatedClip("plain", 51, frames, 480, 270), scratch / "work" / "desk"
    points = [word for name, (u, v) in first_clicks(clip).items() for word in ("--point", f"{name}={u},{v}")]
    commands = [
        ("import", plain_folder(scratch / "source", clip), scene),
        ("track", scene, "--frame", 0, *points),
        ("set", scene, "--length", f"{clip.length_m:.4f} m"),
        ("show", scene),
        ("approve", scene, "--override", "Simulated"),
    ]
    return {command[0]: timed_command(scratch, *command) for command in commands}


def _on_a_workspace(scratch: Path, scene: Path, scenes: int) -> Costs:
    workspace, release = retakes(scene, scratch / "work", scenes), scratch / "release"
    depth_files = ("--files", release / "scenes/{scene}/depth/{frame:06d}.png", "--depth-scale", 0.001)
    as_completion = ("--name", "copy", "--task", "completion", "--sampled")
    commands = {
        "list": ("list", workspace),
        "export": ("export", workspace, release),
        "verify": ("verify", release),
        "predict": ("predict", release, scratch / "run", "--model", "fill-holes", "--sampled"),
        "convert": ("convert", release, scratch / "converted", *depth_files, *as_completion),
        "score": ("score", release, scratch / "run"),
        "score --report": ("score", release, scratch / "run", "--analyses", "--report", scratch / "report.html"),
        "import of the release": ("import", release, scratch / "reopened"),
    }
    costs = {name: timed_command(scratch, *command) for name, command in commands.items()}
    shutil.rmtree(scratch)
    return costs


def _compare(size: str, usual: Costs, tenfold: Costs) -> Iterator[Figure]:
    for command in usual:
        for index, (what, unit) in enumerate((("time", "s"), ("memory", "MB"))):
            yield Figure(
                f"{command}, {size}: {what}", usual[command][index], unit, tenfold[command][index], "ten times as many"
            )


def measure(scratch: Path) -> Iterator[Figure]:
    yield Figure("--help", np.median([timed_command(scratch, "--help")[0] for _ in range(5)]), "s")
    yield from _compare("300 frames of 480×270", *(_on_one_scene(scratch / f"{n} frames", n) for n in (300, 3000)))
    shutil.rmtree(scratch / "3000 frames")
    scene = tracked_scene(scratch / "small", SimulatedClip("plain", 52, 300, 256, 144))
    yield from _compare(
        "100 scenes of 256×144", *(_on_a_workspace(scratch / f"{n} scenes", scene, n) for n in (100, 1000))
    )


if __name__ == "__main__":
    report(measure)
