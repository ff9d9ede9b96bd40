"""Leaderboards and analyses over one release's results."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.metrics import Metrics, mean_metrics, miss_factors
from pumpire_studio.core.text.figures import METRIC_TITLES, printed_coverage
from pumpire_studio.scoring.evaluation.ranking import badness, is_rankable, mean_ranks
from pumpire_studio.scoring.evaluation.results import Results, RunResult
from pumpire_studio.scoring.evaluation.uncertainty import SIGNIFICANCE, Interval, bootstrap_intervals, paired_p_value

SPLITS = ("normal", "hard", "all")
SETTINGS = ("image estimation", "video estimation", "image completion", "video completion")
_SMALLEST_DIFFERENCE = 1e-6  # below this lies the rounding of float32 depth, which can be one-sided

Facet = Literal["split", "environment", "surface"]
Variant = Literal["metrics", "with_dataset_k", "aligned"]


@dataclass(frozen=True)
class Summary:
    """A run's figures over some scenes."""

    scenes: int
    metrics: Metrics
    intervals: dict[str, Interval | None]
    rank: float | None = None


@dataclass(frozen=True)
class Comparison:
    """Two runs on the same scenes. `better` has the better mean."""

    better: str
    worse: str
    split: str
    metric: str
    scenes: int
    wins: int
    difference: float
    """`better` less `worse`."""
    interval: Interval | None
    p_value: float
    significant: bool


class FrameScore(NamedTuple):
    """One prediction of one pair. `frame` is a position in the release's scene."""

    frame: int
    source_frame: int | None
    group: int | None
    pair: str
    length_m: float
    distance_m: float
    covered: bool

    @property
    def relative_error(self) -> float:
        return abs(self.distance_m - self.length_m) / self.length_m


class Scoreboard:
    """The sensor's results and each run's, on one release. Runs go by their names, which are distinct."""

    def __init__(self, results: Results, seed: int = 0, release_warnings: tuple[str, ...] = ()) -> None:
        self.results, self.release, self.scenes = results, results.release, results.scenes
        self.runs = {run.name: run for run in results.runs}
        self.seed, self.release_warnings = seed, release_warnings

    @property
    def warnings(self) -> list[str]:
        return [*self.release_warnings, *filter(None, map(self._coverage_warning, self.runs))]

    def without(self, names: Collection[str]) -> "Scoreboard":
        runs = tuple(run for run in self.results.runs if run.is_sensor or run.name not in names)
        return Scoreboard(self.results.but(runs=runs), self.seed, self.release_warnings)

    def subsets(self, facet: Facet) -> dict[str, list[str]]:
        """The scenes of each split, environment or surface."""
        subsets: dict[str, list[str]] = {split: [] for split in SPLITS} if facet == "split" else {}
        for name, scene in self.scenes.items():
            tags = {"split": (scene.split, "all"), "environment": (scene.environment,), "surface": scene.surfaces}
            for tag in dict.fromkeys(tags[facet]):
                if tag:
                    subsets.setdefault(tag, []).append(name)
        return subsets if facet == "split" else dict(sorted(subsets.items()))

    def mean(self, run: str, scenes: list[str], variant: Variant = "metrics") -> Metrics | None:
        parts = [getattr(self.runs[run].scenes[scene], variant) for scene in scenes]
        return mean_metrics(parts) if parts and all(parts) else None

    def summary(self, run: str, scenes: list[str]) -> Summary | None:
        if not (metrics := self.mean(run, scenes)):
            return None
        values = np.array([self._values(run, scenes, metric) for metric in METRIC_TITLES]).T
        intervals = dict(zip(METRIC_TITLES, bootstrap_intervals(values, self.seed), strict=True))
        return Summary(len(scenes), metrics, intervals)

    @cached_property
    def splits(self) -> dict[str, dict[str, Summary]]:
        """By split and then by run, with ranks. A split without scenes is empty."""
        boards = {}
        for split, scenes in self.subsets("split").items():
            board = {run: summary for run in self.runs if (summary := self.summary(run, scenes))}
            for setting in SETTINGS:
                rivals = [
                    run.name for run in self.in_setting(setting) if scenes and is_rankable(board[run.name].metrics)
                ]
                for run, rank in zip(rivals, mean_ranks([board[run].metrics for run in rivals]), strict=True):
                    board[run] = replace(board[run], rank=rank)
            boards[split] = board
        return boards

    def in_setting(self, setting: str) -> list[RunResult]:
        return [run for run in self.runs.values() if run.setting == setting and not run.is_sensor]

    def standings(self, setting: str, split: str) -> list[str]:
        """A setting's runs, best first and the unranked last."""
        board = self.splits[split]
        names = [run.name for run in self.in_setting(setting) if run.name in board]
        return sorted(names, key=lambda name: (board[name].rank or float("inf"), board[name].metrics["re"]))

    def robustness(self, run: str) -> float | None:
        """Hard RE over normal RE. None without both splits, and for a run that predicts too little to be ranked."""
        hard, normal = (self.splits[split].get(run) for split in ("hard", "normal"))
        if not (hard and normal and normal.metrics["re"]) or self._coverage_warning(run):
            return None
        return (hard.metrics["re"] or 0) / normal.metrics["re"]

    def compare(self, first: str, second: str, split: str = "all", metric: str = "re") -> Comparison | None:
        """Whether one run really beats the other. None if they share no scene with that metric."""
        if metric not in METRIC_TITLES:
            raise PumpireError(f"There is no metric {metric!r}; choose from {', '.join(METRIC_TITLES)}.")
        scenes = self.subsets("split")[split]
        differences = self._values(first, scenes, metric) - self._values(second, scenes, metric)
        differences = differences[~np.isnan(differences)]
        differences[abs(differences) < _SMALLEST_DIFFERENCE] = 0
        if not differences.size:
            return None
        if badness(metric, differences.mean()) > 0:
            first, second, differences = second, first, -differences
        p_value = paired_p_value(differences, self.seed)
        return Comparison(
            better=first,
            worse=second,
            split=split,
            metric=metric,
            scenes=len(differences),
            wins=sum(badness(metric, difference) < 0 for difference in differences.tolist()),
            difference=float(differences.mean()),
            interval=bootstrap_intervals(differences[:, None], self.seed)[0],
            p_value=p_value,
            significant=p_value < SIGNIFICANCE,
        )

    def comparisons(self, metric: str = "re") -> Iterator[Comparison]:
        """In each split, every two runs of one setting, and each run against the sensor. Unranked runs are left out."""
        for split, board in self.splits.items():
            entrants = [self.runs[name] for name, summary in board.items() if summary.rank or self.runs[name].is_sensor]
            for first, second in combinations(entrants, 2):
                comparable = first.is_sensor or first.setting == second.setting
                if comparable and (comparison := self.compare(first.name, second.name, split, metric)):
                    yield comparison

    def frames(self, run: str, scene: str) -> Iterator[FrameScore]:
        facts, result = self.scenes[scene], self.runs[run].scenes[scene]
        places: list[tuple[int | None, int]] = [(None, frame) for frame in range(len(facts.source_frames))]
        if self.runs[run].input == "video":
            places = [(index, frame) for index, group in enumerate(facts.groups) for frame in group]
        for pair, distances, missing in zip(facts.pairs, result.distances_m, map(set, result.missing), strict=True):
            for index, ((group, frame), distance) in enumerate(zip(places, distances, strict=True)):
                source = facts.source_frames[frame]
                yield FrameScore(frame, source, group, pair.name, pair.length_m, distance, index not in missing)

    def share_within(self, run: str, scenes: list[str], thresholds: np.ndarray) -> np.ndarray:
        """δ, in per cent, at each of `thresholds`."""
        shares = []
        for scene in scenes:
            lengths = np.array([[pair.length_m] for pair in self.scenes[scene].pairs])
            factors = miss_factors(self.runs[run].scenes[scene].distances(), lengths)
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

    def _values(self, run: str, scenes: list[str], metric: str) -> np.ndarray:
        return np.array([self.runs[run].scenes[scene].metrics[metric] for scene in scenes], float)
