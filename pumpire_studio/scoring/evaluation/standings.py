"""Means, intervals, ranks and paired tests, from each run's metrics in each scene."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.metrics import Metrics, mean_metrics
from pumpire_studio.core.text.figures import METRIC_TITLES
from pumpire_studio.scoring.evaluation.ranking import badness, contest_of, contest_order, is_rankable, mean_ranks
from pumpire_studio.scoring.evaluation.results import RunResult, SceneFacts
from pumpire_studio.scoring.evaluation.uncertainty import SIGNIFICANCE, Interval, bootstrap_intervals, paired_p_value

SPLITS = ("normal", "hard", "all")
UNTAGGED = "untagged"
_SMALLEST_DIFFERENCE = 1e-6  # below this lies the rounding of float32 depth, which can be one-sided

Facet = Literal["split", "environment", "surface"]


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


class Standings:
    """How runs stand on one kind of chord, taped or derived. Every run has metrics in every one of `scenes`."""

    def __init__(
        self, scenes: dict[str, SceneFacts], runs: dict[str, RunResult], seed: int, *, is_derived: bool = False
    ) -> None:
        self.scenes, self.runs, self.seed, self.is_derived = scenes, runs, seed, is_derived

    def metrics(self, run: str, scene: str) -> Metrics:
        result = self.runs[run].scenes[scene]
        metrics = result.derived if self.is_derived else result.metrics
        assert metrics
        return metrics

    def subsets(self, facet: Facet) -> dict[str, list[str]]:
        """The scenes of each split, environment or surface. Those without a tag come last, as `UNTAGGED`."""
        subsets: dict[str, list[str]] = {split: [] for split in SPLITS} if facet == "split" else {}
        for name, scene in self.scenes.items():
            tags = {"split": (scene.split, "all"), "environment": (scene.environment,), "surface": scene.surfaces}
            for tag in dict.fromkeys(filter(None, tags[facet])) or (UNTAGGED,):
                subsets.setdefault(tag, []).append(name)
        if facet == "split":
            return subsets
        return {tag: subsets[tag] for tag in sorted(subsets, key=lambda tag: (tag == UNTAGGED, tag))}

    def summary(self, run: str, scenes: list[str]) -> Summary | None:
        if not scenes or run not in self.runs:
            return None
        parts = [self.metrics(run, scene) for scene in scenes]
        values = np.array([[part[metric] for metric in METRIC_TITLES] for part in parts], float)
        intervals = dict(zip(METRIC_TITLES, bootstrap_intervals(values, self.seed), strict=True))
        return Summary(len(scenes), mean_metrics(parts), intervals)

    @cached_property
    def contests(self) -> dict[str, list[str]]:
        """The runs that are ranked against one another, by their contest's title."""
        contests: dict[str, list[str]] = {}
        for run in sorted(self.runs.values(), key=contest_order):
            if not run.is_sensor:
                contests.setdefault(contest_of(run), []).append(run.name)
        return contests

    @cached_property
    def splits(self) -> dict[str, dict[str, Summary]]:
        """By split and then by run, with ranks. A split without scenes is empty."""
        boards = {}
        for split, scenes in self.subsets("split").items():
            board = {run: summary for run in self.runs if (summary := self.summary(run, scenes))}
            for entrants in self.contests.values():
                rivals = [run for run in entrants if scenes and is_rankable(board[run].metrics)]
                for run, rank in zip(rivals, mean_ranks([board[run].metrics for run in rivals]), strict=True):
                    board[run] = replace(board[run], rank=rank)
            boards[split] = board
        return boards

    def standings(self, contest: str, split: str) -> list[str]:
        """A contest's runs, best first and the unranked last."""
        board = self.splits[split]
        names = [name for name in self.contests.get(contest, ()) if name in board]
        return sorted(names, key=lambda name: (board[name].rank or float("inf"), board[name].metrics["re"]))

    def compare(self, first: str, second: str, split: str = "all", metric: str = "re") -> Comparison | None:
        """Whether one run really beats the other. None if they share no scene with that metric."""
        for kind, wanted, known in (
            ("metric", metric, METRIC_TITLES),
            ("split", split, SPLITS),
            *(("run", run, self.runs) for run in (first, second)),
        ):
            if wanted not in known:
                raise PumpireError(f"There is no {kind} {wanted!r}; choose from {', '.join(known)}.")
        scenes = self.subsets("split")[split]
        values = np.array([[self.metrics(run, scene)[metric] for scene in scenes] for run in (first, second)], float)
        differences = values[0] - values[1]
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
        """In each split, every two runs of one contest, and each run against the sensor. Unranked runs are left out."""
        for split, board in self.splits.items():
            entrants = [self.runs[name] for name, summary in board.items() if summary.rank or self.runs[name].is_sensor]
            for first, second in combinations(entrants, 2):
                comparable = first.is_sensor or contest_of(first) == contest_of(second)
                if comparable and (comparison := self.compare(first.name, second.name, split, metric)):
                    yield comparison
