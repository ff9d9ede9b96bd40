"""Scoring the sensor and any runs on a release."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from pumpire_studio.core.documents import read_document
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.metrics import Distances, Metrics, measure_pairs, scene_metrics, split_for
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.core.workers import workers
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.evaluation.results import RESULTS_VERSION, SENSOR, Results, RunResult, SceneResult
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.evaluation.truth import SceneTruth, Truth, read_truth
from pumpire_studio.scoring.runs import sanity
from pumpire_studio.scoring.runs.format import (
    RunDocument,
    RunInfo,
    Unit,
    find_runs,
    read_run,
    refuse_other_frames,
    unit_file,
)
from pumpire_studio.scoring.runs.npz import is_compressed
from pumpire_studio.scoring.runs.readout import Readout, joined, read_file, to_prediction_pixels

_MOST_FILES_LISTED = 20
_FARTHEST_DEPTH_M = 1e30  # squares of anything beyond would overflow


def score_release(
    release: Path | str,
    runs: Iterable[Path | str] = (),
    *,
    seed: int = 0,
    onto: Scoreboard | None = None,
    progress: Progress = silent,
) -> Scoreboard:
    """Score the sensor and each of `runs`: a run's folder, a folder of runs, or JSON results saved from this release.

    The runs of `onto`, an earlier scoreboard of this release, are kept without being read again.
    """
    truth = read_truth(Release(release), progress)
    kept = _earlier_runs(onto.results, truth, "The scoreboard") if onto else []
    results = [_score_sensor(truth), *kept]
    paths = [path for run in runs for path in find_runs(Path(run))]
    for path in {path.resolve(): path for path in paths}.values():
        if path.suffix.lower() == ".json" and not path.is_dir():
            found = _earlier_runs(read_document(Results, path, RESULTS_VERSION), truth, path)
        else:
            found = [_score_run(path, truth, progress)]
        for result in found:
            if result not in kept:
                results.append(result.but(name=_free_name(result.name, path, [earlier.name for earlier in results])))
    scenes = {scene.name: scene.facts for scene in truth.scenes}
    warnings = tuple(_release_warnings(truth, results[0]))
    return Scoreboard(Results(release=truth.facts, scenes=scenes, runs=tuple(results)), seed, warnings)


def _free_name(name: str, path: Path, taken: list[str]) -> str:
    candidates = (name, f"{name} ({path.resolve().name})", *(f"{name} ({count})" for count in range(2, len(taken) + 3)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _release_warnings(truth: Truth, sensor: RunResult) -> list[str]:
    altered = [scene.name for scene in truth.scenes if scene.altered]
    misfiled = [s.name for s in truth.scenes if s.facts.split != split_for(sensor.scenes[s.name].metrics["rsd"])]
    findings = (("no longer matches its checksums", altered), ("has a split that its depth does not give", misfiled))
    return [f"The release {finding} in {', '.join(names)}; run verify." for finding, names in findings if names]


def _earlier_runs(saved: Results, truth: Truth, source: object) -> list[RunResult]:
    if saved.release.checksum != truth.facts.checksum:
        raise PumpireError(
            f"{source} holds results for another release ({saved.release.title}, checksum "
            f"{saved.release.checksum[:12]}, not {truth.facts.checksum[:12]}), and the two are never ranked together."
        )
    runs = [run for run in saved.runs if not run.is_sensor]
    for run in runs:
        for scene in truth.scenes:
            counts = [sum(len(unit.frames) for unit in scene.units(run.input))] * len(scene.facts.pairs)
            if scene.name not in run.scenes or list(map(len, run.scenes[scene.name].distances_m)) != counts:
                raise PumpireError(f"{source} lacks some of {run.name}'s results for scene {scene.name}.")
    return runs


def _score_sensor(truth: Truth) -> RunResult:
    scenes = {
        scene.name: _scene_result(scene, _measure(scene, scene.positions, scene.sensor_m, scene.camera.matrix), True)
        for scene in truth.scenes
    }
    return RunResult(name=SENSOR, input="image", task="completion", intrinsics="dataset", verified=True, scenes=scenes)


def _score_run(folder: Path, truth: Truth, progress: Progress) -> RunResult:
    run = read_run(folder)
    refuse_other_frames(folder, run, {scene.name: scene.digests for scene in truth.scenes})
    _refuse_incomplete(folder, run, truth)
    scenes, ratios = {}, {}
    with workers() as pool:
        for scene in counted(truth.scenes, f"Scoring {run.name}", progress):
            units = scene.units(run.input)
            readout = _read_scene(folder / scene.name, scene, units, run.uses_own_k, pool)
            ratios[scene.name] = sanity.depth_ratio(readout.depths, scene.sensor_m)
            scenes[scene.name] = _score_scene(scene, units, readout, run, folder / scene.name)
    if not run.skip_sanity_checks:
        sanity.check_units(ratios, folder)
    about = run.model_dump(include=set(RunInfo.model_fields)) | {
        "intrinsics": "predicted" if run.uses_own_k else "dataset"
    }
    return RunResult(**about, verified=scenes.keys() <= (run.digests or {}).keys(), scenes=scenes)


def _refuse_incomplete(folder: Path, run: RunDocument, truth: Truth) -> None:
    gaps, count = [], 0
    for scene in truth.scenes:
        present = set(os.listdir(folder / scene.name)) if (folder / scene.name).is_dir() else set()  # noqa: PTH208
        needed = [unit.file for unit in scene.units(run.input)]
        missing = [f"{scene.name}/{file}" for file in needed if file not in present]
        count += len(missing)
        if not missing and (surplus := unit_file(run.input, len(needed))) in present:
            raise PumpireError(f"{folder} was made for other frames: {scene.name}/{surplus} is past the scene's last.")
        gaps += [f"{missing[0]} to {needed[-1]}"] if len(missing) == len(needed) > 1 else missing
    if gaps:
        more = f" and {len(gaps) - _MOST_FILES_LISTED} more" if len(gaps) > _MOST_FILES_LISTED else ""
        raise PumpireError(f"{folder} lacks {count} of its files: {', '.join(gaps[:_MOST_FILES_LISTED])}{more}.")


def _read_scene(folder: Path, scene: SceneTruth, units: list[Unit], needs_k: bool, pool: Executor) -> Readout:
    def read(unit: Unit) -> Readout:
        return read_file(folder / unit.file, scene.positions[list(unit.frames)], scene.camera, needs_k)

    # Seeking in an uncompressed file is nearly all Python, where threads would only contend.
    return joined(list(pool.map(read, units) if is_compressed(folder / units[0].file) else map(read, units)))


def _score_scene(scene: SceneTruth, units: list[Unit], readout: Readout, run: RunInfo, source: Path) -> SceneResult:
    positions = scene.positions[[frame for unit in units for frame in unit.frames]]
    depths = np.where(readout.depths > _FARTHEST_DEPTH_M, np.inf, readout.depths)
    with_dataset_k = _measure(scene, positions, depths, scene.camera.matrix)
    if not run.uses_own_k:
        return _scene_result(scene, with_dataset_k, run.input == "image")
    matrices = sanity.usable_matrices(readout, source)
    if not run.skip_sanity_checks:
        sanity.check_camera(readout, scene.camera, source)
    own = _measure(scene, to_prediction_pixels(positions, readout.sizes, readout.boxes), depths, matrices)
    return _scene_result(scene, own, run.input == "image").but(with_dataset_k=_metrics(scene, with_dataset_k))


def _measure(scene: SceneTruth, positions: np.ndarray, depths: np.ndarray, matrices: np.ndarray) -> list[Distances]:
    return measure_pairs(positions, depths, matrices, scene.pair_columns)


def _metrics(scene: SceneTruth, pairs: list[Distances]) -> Metrics:
    return scene_metrics(pairs, [pair.length_m for pair in scene.facts.pairs])


def _scene_result(scene: SceneTruth, pairs: list[Distances], by_frame: bool) -> SceneResult:
    grouped = [frame for group in scene.facts.groups for frame in group]
    aligned = [Distances(pair.metres[grouped], pair.covered[grouped]) for pair in pairs] if by_frame else pairs
    return SceneResult(
        metrics=_metrics(scene, pairs),
        aligned=_metrics(scene, aligned) if grouped else None,
        distances_m=tuple(pair.metres.round(6).tolist() for pair in pairs),
        missing=tuple(np.flatnonzero(~pair.covered).tolist() for pair in pairs),
    )
