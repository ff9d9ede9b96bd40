"""Who is on a scoreboard: each run once, under a name of its own, whether it came from its folder or from results."""

from pathlib import Path

import numpy as np

from pumpire_studio.core.documents import parse_json, validate
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.evaluation.ranking import contest_of
from pumpire_studio.scoring.evaluation.results import RESULTS_VERSION, ReleaseFacts, Results, RunResult
from pumpire_studio.scoring.evaluation.truth import Truth

_MOST_RESULTS_BYTES = 2**30  # a video run takes 40 kB a scene, so a large leaderboard outgrows other JSON files
_SAME_DISTANCE_M = 1e-5  # results hold six decimals, and another machine may round the last one the other way


def is_results(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.is_dir()


def read_results(path: Path, truth: Truth) -> list[RunResult]:
    if path.stat().st_size > _MOST_RESULTS_BYTES:
        raise PumpireError(f"{path} is larger than the {_MOST_RESULTS_BYTES >> 30} GB that results may be.")
    return earlier_runs(validate(Results, parse_json(path.read_bytes(), path), path, RESULTS_VERSION), truth, path)


def earlier_runs(saved: Results, truth: Truth, source: object) -> list[RunResult]:
    """Runs that were scored on other landmarks keep only what they scored against the tape."""
    _refuse_other_release(saved.release, truth.facts, source)
    runs = [run for run in saved.runs if not run.is_sensor]
    for run in runs:
        for scene in truth.scenes:
            counts = [sum(len(unit.frames) for unit in scene.units(run.input))] * len(scene.facts.pairs)
            result = run.scenes.get(scene.name)
            stickers = result.diagnosis.sticker_depths_m if result and result.diagnosis else scene.facts.stickers
            if not result or list(map(len, result.distances_m)) != counts or {*stickers} != {*scene.facts.stickers}:
                raise PumpireError(f"{source} lacks some of {run.name}'s results for scene {scene.name}.")
    if saved.release.landmarks_checksum == truth.facts.landmarks_checksum:
        return runs
    return [run.without_landmarks() for run in runs]


def _refuse_other_release(saved: ReleaseFacts, current: ReleaseFacts, source: object) -> None:
    if saved.checksum != current.checksum:
        raise PumpireError(
            f"{source} holds results for another release ({saved.title}, checksum "
            f"{saved.checksum[:12]}, not {current.checksum[:12]}), and the two are never ranked together."
        )


class Entries:
    def __init__(self, sensor: RunResult, kept: list[RunResult], folders: dict[str, Path]) -> None:
        self.runs, self.folders = [sensor, *kept], dict(folders)

    def add(self, run: RunResult, source: Path) -> None:
        """Two folders are two runs, and a folder that is read again replaces what it gave before.

        Results repeat a run when they hold its very predictions.
        """
        folder = None if is_results(source) else source.resolve()

        def is_same(earlier: RunResult) -> bool:
            if folder and earlier.name in self.folders:
                return self.folders[earlier.name] == folder
            return _is_repeat(earlier, run)

        if earlier := next(filter(is_same, self.runs), None):
            name = earlier.name
            if folder or _evidence(run) > _evidence(earlier):
                self.runs[[each.name for each in self.runs].index(name)] = run.but(name=name)
        else:
            name = self._free_name(run.name, source)
            self.runs.append(run.but(name=name))
        if folder:
            self.folders[name] = folder

    def _free_name(self, name: str, source: Path) -> str:
        taken = {run.name for run in self.runs}
        numbered = (f"{name} ({count})" for count in range(2, len(taken) + 3))
        return next(free for free in (name, f"{name} ({source.resolve().name})", *numbered) if free not in taken)


def _is_repeat(first: RunResult, second: RunResult) -> bool:
    shorter, longer = sorted((first.name, second.name), key=len)
    # A name may have gained a suffix on an earlier scoreboard, and two people may call one baseline differently.
    is_kin = shorter == longer or longer.startswith(f"{shorter} (") or (first.model and first.model == second.model)
    if not is_kin or first.is_sensor or contest_of(first) != contest_of(second):
        return False
    return all(
        np.allclose(result.distances_m, second.scenes[scene].distances_m, rtol=0, atol=_SAME_DISTANCE_M)
        for scene, result in first.scenes.items()
    )


def _evidence(run: RunResult) -> tuple[int, bool]:
    return sum(result.derived is not None for result in run.scenes.values()), run.verified
