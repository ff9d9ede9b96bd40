"""Leaderboards and analyses over one release's results."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from pumpire_studio.core.metrics import Metrics, mean_metrics, miss_factors
from pumpire_studio.core.text.figures import printed_coverage
from pumpire_studio.scoring.diagnosis.summary import SceneEvidence
from pumpire_studio.scoring.diagnosis.verdict import Verdict, judge
from pumpire_studio.scoring.evaluation.results import Results
from pumpire_studio.scoring.evaluation.standings import SPLITS, Standings

Variant = Literal["metrics", "with_dataset_k", "aligned"]


class FrameScore(NamedTuple):
    """One prediction of one pair. `frame` is a position in the release's scene."""

    frame: int
    source_frame: int | None
    group: int | None
    pair: str
    length_m: float
    distance_m: float
    covered: bool
    prediction: int
    """Its place among the run's predictions for the scene."""

    @property
    def relative_error(self) -> float:
        return abs(self.distance_m - self.length_m) / self.length_m


class Folders(NamedTuple):
    """Where the pictures behind the scores are. Results leave these out, and a run that came from results has none."""

    release: Path
    runs: dict[str, Path]


class Scoreboard(Standings):
    """The sensor's results and each run's, against the tape. Runs go by their names, which are distinct."""

    def __init__(
        self, results: Results, folders: Folders, seed: int = 0, release_warnings: tuple[str, ...] = ()
    ) -> None:
        super().__init__(results.scenes, {run.name: run for run in results.runs}, seed)
        self.results, self.release = results, results.release
        self.folders, self.release_warnings = folders, release_warnings

    @property
    def is_checked(self) -> bool:
        """False for `stated_scores`."""
        return bool(self.release.checksum)

    @cached_property
    def derived(self) -> Standings:
        """The same on derived chords, over the scenes that have any, for the runs that were read at them all."""
        scenes = {name: scene for name, scene in self.scenes.items() if scene.derived_chords}
        runs = {name: run for name, run in self.runs.items() if all(run.scenes[scene].derived for scene in scenes)}
        return Standings(scenes, runs, self.seed, is_derived=True)

    @cached_property
    def diagnoses(self) -> dict[str, dict[str, Verdict]]:
        """By split and then by run. A split without scenes is empty."""
        return {
            split: {run: self.diagnose(run, scenes) for run in self.runs if scenes}
            for split, scenes in self.subsets("split").items()
        }

    def diagnose(self, run: str, scenes: list[str]) -> Verdict:
        results = ((self.runs[run].scenes[scene], self.scenes[scene]) for scene in scenes)
        return judge(
            [SceneEvidence(result.distances(), facts.lengths_m, result.diagnosis) for result, facts in results]
        )

    @property
    def warnings(self) -> list[str]:
        underived = [
            f"{run} was not read at this release's landmarks, so it has no derived figures; run the same predict "
            "again, and score the run's folder."
            for run in self.runs
            if run not in self.derived.runs
        ]
        return [*self.release_warnings, *filter(None, map(self._coverage_warning, self.runs)), *underived]

    def without(self, names: Collection[str]) -> Scoreboard:
        runs = tuple(run for run in self.results.runs if run.is_sensor or run.name not in names)
        folders = self.folders._replace(runs={run: path for run, path in self.folders.runs.items() if run not in names})
        return Scoreboard(self.results.but(runs=runs), folders, self.seed, self.release_warnings)

    def mean(self, run: str, scenes: list[str], variant: Variant = "metrics") -> Metrics | None:
        parts = [getattr(self.runs[run].scenes[scene], variant) for scene in scenes]
        return mean_metrics(parts) if parts and all(parts) else None

    def robustness(self, run: str) -> float | None:
        """Hard RE over normal RE. None without both splits, and for a run that predicts too little to be ranked."""
        hard, normal = (self.splits[split].get(run) for split in ("hard", "normal"))
        if not (hard and normal and normal.metrics["re"]) or self._coverage_warning(run):
            return None
        return (hard.metrics["re"] or 0) / normal.metrics["re"]

    def places(self, run: str, scene: str) -> list[tuple[int | None, int]]:
        """The group and the frame of each of a run's predictions."""
        facts = self.scenes[scene]
        if self.runs[run].input == "video":
            return [(index, frame) for index, group in enumerate(facts.groups) for frame in group]
        return [(None, frame) for frame in range(len(facts.source_frames))]

    def frames(self, run: str, scene: str) -> Iterator[FrameScore]:
        facts, result, places = self.scenes[scene], self.runs[run].scenes[scene], self.places(run, scene)
        for pair, distances, missing in zip(facts.pairs, result.distances_m, map(set, result.missing), strict=True):
            for index, ((group, frame), distance) in enumerate(zip(places, distances, strict=True)):
                source = facts.source_frames[frame]
                yield FrameScore(frame, source, group, pair.name, pair.length_m, distance, index not in missing, index)

    def share_within(self, run: str, scenes: list[str], thresholds: np.ndarray) -> np.ndarray:
        """δ, in per cent, at each of `thresholds`."""
        shares = []
        for scene in scenes:
            factors = miss_factors(self.runs[run].scenes[scene].distances(), self.scenes[scene].lengths_m)
            shares.append((factors[..., None] < thresholds).mean(axis=(0, 1)))
        return 100 * np.mean(shares, axis=0)

    def _coverage_warning(self, run: str) -> str | None:
        summaries = {split: self.splits[split].get(run) for split in SPLITS[:2]}
        shares = [
            f"{printed_coverage(summary.metrics)} of the {split} frames"
            for split, summary in summaries.items()
            if summary and not summary.rank and not self.runs[run].is_sensor
        ]
        advice = "so it gets no rank there; turn the model's masking off"
        return f"{run} has depth at both points in only {' and '.join(shares)}, {advice}." if shares else None
