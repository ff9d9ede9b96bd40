"""Scoring the sensor and any runs on a release."""

import os
from collections.abc import Iterable
from pathlib import Path

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.metrics import measure_pairs, split_for
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.core.workers import workers
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.evaluation.entries import Entries, earlier_runs, is_results, read_results
from pumpire_studio.scoring.evaluation.results import SENSOR, Results, RunResult, SceneFacts, SceneResult
from pumpire_studio.scoring.evaluation.scene_scoring import SceneScorer, taped_result
from pumpire_studio.scoring.evaluation.scoreboard import Folders, Scoreboard
from pumpire_studio.scoring.evaluation.truth import Truth, read_truth, release_facts, scene_facts
from pumpire_studio.scoring.runs import sanity
from pumpire_studio.scoring.runs.format import RunDocument, RunInfo, find_runs, read_run, unit_file
from pumpire_studio.scoring.runs.reading import refuse_stale_scenes

_MOST_FILES_LISTED = 20


def score_release(
    release: Path | str,
    runs: Iterable[Path | str] | Path | str = (),
    *,
    seed: int = 0,
    onto: Scoreboard | None = None,
    progress: Progress = silent,
) -> Scoreboard:
    """Score the sensor and each of `runs`: a run's folder, a folder of runs, or JSON results saved from this release.

    The runs of `onto`, an earlier scoreboard of this release, are kept without being read again.
    """
    opened = Release(release)
    truth = read_truth(opened, progress)
    given = [runs] if isinstance(runs, Path | str) else runs
    paths = list({path.resolve(): path for run in given for path in find_runs(Path(run))}.values())
    kept = earlier_runs(onto.results, truth, "The scoreboard") if onto else []
    saved = {path: read_results(path, truth) for path in paths if is_results(path)}
    documents = {path: _whole_run(path, truth) for path in paths if path not in saved}
    scenes, sensor, scored = _score_scenes(opened, truth, documents, progress)
    entries = Entries(sensor, kept, onto.folders.runs if onto else {})
    for path in paths:
        for run in saved[path] if path in saved else [scored[path]]:
            entries.add(run, path)
    results = Results(release=truth.facts, scenes=scenes, runs=tuple(entries.runs))
    return Scoreboard(results, Folders(opened.folder, entries.folders), seed, tuple(_release_warnings(truth, sensor)))


def stated_scores(release: Path | str, progress: Progress = silent) -> Scoreboard | None:
    """The sensor against the tape, on the word of the scenes' records, if they state its depths.

    No image is looked at, so it is quick, proves nothing, and has no checksum. It is for show while scoring runs.
    """
    opened, scenes, results = Release(release), {}, {}
    for name in counted(opened.manifest.scenes, "Reading the release", progress):
        record = opened.scene(name).record
        if (units := record.stored_sensor_units()) is None:
            return None
        depths, scenes[name] = units * record.depth_scale, scene_facts(record)
        pairs = measure_pairs(record.positions(), depths, record.intrinsics.matrix, record.pair_columns)
        results[name] = taped_result(scenes[name].but(groups=()), pairs, by_frame=True)
    stated = Results(release=release_facts(opened, ""), scenes=scenes, runs=(_sensor_run(results),))
    return Scoreboard(stated, Folders(opened.folder, {}))


def _score_scenes(
    release: Release, truth: Truth, runs: dict[Path, RunDocument], progress: Progress
) -> tuple[dict[str, SceneFacts], RunResult, dict[Path, RunResult]]:
    """Scene by scene, so that each one's landmarks are read once and then let go."""
    facts, sensor, unverified = {}, {}, set()
    results: dict[Path, dict[str, SceneResult]] = {folder: {} for folder in runs}
    unit_ratios: dict[Path, dict[str, float | None]] = {folder: {} for folder in runs}
    with workers() as pool:
        for scene in counted(truth.scenes, "Scoring", progress):
            scorer = SceneScorer(release, scene, pool)
            facts[scene.name], sensor[scene.name] = scorer.facts(), scorer.score_sensor()
            for folder, run in runs.items():
                predictions = scorer.read(folder, run)
                results[folder][scene.name] = scorer.score_run(folder, run, predictions)
                unit_ratios[folder][scene.name] = sanity.depth_ratio(predictions.readout.depths, scene.sensor_m)
                if not predictions.verified:
                    unverified.add(folder)
    scored = {}
    for folder, run in runs.items():
        if not run.skip_sanity_checks:
            sanity.check_units(unit_ratios[folder], folder)
        about = run.model_dump(include=set(RunInfo.model_fields))
        about["intrinsics"] = "predicted" if run.uses_own_k else "dataset"
        scored[folder] = RunResult(**about, verified=folder not in unverified, scenes=results[folder])
    return facts, _sensor_run(sensor), scored


def _sensor_run(scenes: dict[str, SceneResult]) -> RunResult:
    return RunResult(name=SENSOR, input="image", task="completion", intrinsics="dataset", verified=True, scenes=scenes)


def _release_warnings(truth: Truth, sensor: RunResult) -> list[str]:
    altered = [scene.name for scene in truth.scenes if scene.altered]
    misfiled = [s.name for s in truth.scenes if s.facts.split != split_for(sensor.scenes[s.name].metrics["rsd"])]
    findings = (("no longer matches its checksums", altered), ("has a split that its depth does not give", misfiled))
    return [f"The release {finding} in {', '.join(names)}; run verify." for finding, names in findings if names]


def _whole_run(folder: Path, truth: Truth) -> RunDocument:
    run, gaps, count = read_run(folder), [], 0
    refuse_stale_scenes(folder, run, truth.scenes)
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
    return run
