"""Scoring at 64 frames × 720p, beside a plain np.load or cv2.imread loop. `python -m benchmarks.scoring [SCENES]`"""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.commands import timed_command
from benchmarks.figures import Figure, report, seconds
from benchmarks.scenes import SCENES, WORKSPACE_KINDS, clip_for, make_workspace
from pumpire_studio.scoring.evaluation.score import score_release

_MODEL_NOISE = 0.002  # a network's output has no flat stretches for a compressor to exploit

Reader = Callable[[str, int, dict], tuple[np.ndarray, np.ndarray]]
"""A frame's depth in metres and its K, from its scene's id, its position and its scene's JSON."""


def _make_runs(scratch: Path, scenes: int) -> dict[str, Path]:
    runs, rng = (
        {"uncompressed": scratch / "uncompressed", "compressed": scratch / "compressed"},
        np.random.default_rng(0),
    )
    for name, run in runs.items():
        run.mkdir()
        (run / "run.json").write_text(json.dumps({"name": name, "input": "image", "task": "estimation"}))
    for index in range(min(scenes, len(WORKSPACE_KINDS))):
        clip = clip_for(index)
        noise = 1 + _MODEL_NOISE * rng.standard_normal((720, 1280), np.float32)
        for run in runs.values():
            (run / f"scene-{index}").mkdir()
        for frame in range(len(clip)):
            arrays = {"depth": clip.exact_depth(frame) * noise, "K": clip.info.intrinsics.matrix}
            np.savez(runs["uncompressed"] / f"scene-{index}/{frame:06d}.npz", **arrays)
            np.savez_compressed(runs["compressed"] / f"scene-{index}/{frame:06d}.npz", **arrays)
    for index in range(len(WORKSPACE_KINDS), scenes):
        for run in runs.values():
            shutil.copytree(
                run / f"scene-{index % len(WORKSPACE_KINDS)}", run / f"scene-{index}", copy_function=os.link
            )
    return runs


def _without_shortcuts(release: Path, copy: Path) -> Path:
    """As another dataset would come: no checksums and no stored sensor values, so every image must be read."""
    shutil.copytree(release, copy, copy_function=os.link, ignore=shutil.ignore_patterns("SHA256SUMS"))
    return copy


def _plain_error(release: Path, read: Reader) -> float:
    errors = []
    for name in json.loads((release / "manifest.json").read_bytes())["scenes"]:
        scene = json.loads((release / "scenes" / name / "scene.json").read_bytes())
        for index, frame in enumerate(scene["frames"]):
            depth, matrix = read(name, index, scene)
            rays = np.linalg.inv(matrix)
            a, b = (depth[int(v + 0.5), int(u + 0.5)] * rays @ (u, v, 1) for u, v in frame["points"].values())
            errors.append(abs(np.linalg.norm(a - b) / scene["pairs"][0]["length_m"] - 1))
    return float(np.mean(errors))


def _read_npz(run: Path, name: str, index: int, scene: dict) -> tuple[np.ndarray, np.ndarray]:
    with np.load(run / name / f"{index:06d}.npz") as arrays:
        return arrays["depth"], arrays["K"]


def _read_png(release: Path, name: str, index: int, scene: dict) -> tuple[np.ndarray, np.ndarray]:
    camera = scene["intrinsics"]
    matrix = np.array([[camera["fx"], 0, camera["cx"]], [0, camera["fy"], camera["cy"]], [0, 0, 1]])
    depth = cv2.imread(str(release / "scenes" / name / "depth" / f"{index:06d}.png"), cv2.IMREAD_UNCHANGED)
    return depth, matrix / scene["depth_scale"]  # scaling K spares the loop from converting the whole image


def _side_by_side(title: str, release: Path, runs: list[Path], read: Reader, baseline: str) -> Figure:
    errors = []
    plain_s = seconds(lambda: errors.append(_plain_error(release, read)))

    def score() -> None:
        board = score_release(release, runs)
        errors.append(board.splits["all"][board.results.runs[-1].name].metrics["re"])

    ours_s = seconds(score)
    np.testing.assert_allclose(*errors, rtol=1e-6)
    return Figure(title, ours_s, "s", plain_s, baseline)


def measure(scratch: Path, scenes: int = SCENES) -> Iterator[Figure]:
    release, workspace = scratch / "release", make_workspace(scratch / "workspace", scenes)
    timed_command(scratch, "export", workspace, release)
    shutil.rmtree(workspace)
    runs, foreign = _make_runs(scratch, scenes), _without_shortcuts(release, scratch / "foreign")
    os.sync()
    size, pngs = f"{scenes} scenes × 64 × 720p", partial(_read_png, release)
    yield (sensor := _side_by_side(f"score the sensor, {size}", release, [], pngs, "cv2.imread loop"))
    yield _side_by_side("score the sensor's PNGs, in a release from elsewhere", foreign, [], pngs, "cv2.imread loop")
    for name, run in runs.items():
        yield (alone := _side_by_side(f"score a run, {name}", release, [run], partial(_read_npz, run), "np.load loop"))
        took, peak = timed_command(scratch, "score", release, run, "--json")
        both = alone.baseline + sensor.baseline
        yield Figure(f"`score` of the sensor and that run, {name}, whole command", took, "s", both, "both loops")
        yield Figure(f"`score`, {name}, peak memory", peak, "MB")
    for folder in (release, foreign, *runs.values()):
        shutil.rmtree(folder)


if __name__ == "__main__":
    report(partial(measure, scenes=int(sys.argv[1]) if sys.argv[1:] else SCENES))
