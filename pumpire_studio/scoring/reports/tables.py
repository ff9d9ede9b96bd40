"""A scoreboard's tables, as plain cells that the terminal, Markdown, LaTeX, the report and the window all draw."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from pumpire_studio.core.metrics import Metrics
from pumpire_studio.core.text.figures import FIGURE_TITLES, METRIC_TITLES, counted_noun, figure_cells, printed
from pumpire_studio.scoring.evaluation.paper import CITATION, paper_rows
from pumpire_studio.scoring.evaluation.ranking import metric_ranks
from pumpire_studio.scoring.evaluation.results import SENSOR, RunResult
from pumpire_studio.scoring.evaluation.scoreboard import SETTINGS, SPLITS, Facet, Scoreboard, Summary, Variant
from pumpire_studio.scoring.evaluation.uncertainty import FEWEST_SCENES_TO_TELL, Interval

Breakdown = Literal["split", "environment", "surface", "scene", "frame"]

_MARKS = {
    "†": "Back-projected with the dataset's K, so not comparable with runs that predict their own.",
    "‡": "Unverified: the run has no digests to show that it was made from these frames.",
    "§": "The checks for wrong units and a wrong K were skipped.",
}


@dataclass(frozen=True)
class Row:
    cells: list[str]
    best: frozenset[int] = frozenset()
    """The columns in which this row leads."""
    reference: bool = False
    """Shown for comparison, and not in the contest."""
    run: str | None = None
    scenes: list[str] | None = None
    """Those that the run's figures are over, if not all."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[Row]
    text_columns: int = 1
    """The columns after these hold numbers."""
    notes: list[str] = field(default_factory=list)


def subtitle(board: Scoreboard) -> str:
    release, counts = board.release, {split: len(scenes) for split, scenes in board.subsets("split").items()}
    flags = "".join(f"{flag}; " for flag in ("draft", "simulated") if getattr(release, flag))
    return f"{counts['normal']} normal and {counts['hard']} hard scenes; {flags}checksum {release.checksum[:12]}"


def tables_for(
    board: Scoreboard, by: Breakdown = "split", *, analyses: bool = False, paper: bool = False, metric: str = "re"
) -> list[Table]:
    """`analyses` adds the paper's analyses and the paired tests on `metric`; `paper` adds the paper's own figures."""
    if by == "split":
        tables = [
            leaderboard(board, setting, split) for setting in shown_settings(board) for split in shown_splits(board)
        ]
    else:
        tables = [by_scene(board) if by == "scene" else by_frame(board) if by == "frame" else by_tag(board, by)]
    if analyses:
        tables += analysis_tables(board, metric)
    if paper:
        tables += paper_tables(board)
    return tables


def shown_settings(board: Scoreboard) -> list[str]:
    return [setting for setting in SETTINGS if board.in_setting(setting)] or [SENSOR]


def shown_splits(board: Scoreboard) -> list[str]:
    return [split for split in SPLITS if board.splits[split]]


def run_label(run: RunResult) -> str:
    prior = f"({run.prior})" if run.prior and str(run.prior) not in run.name else ""
    return " ".join(filter(None, [run.name, prior, _marks(run)]))


def leaderboard(board: Scoreboard, setting: str, split: str) -> Table:
    summaries, names, scenes = board.splits[split], board.standings(setting, split), board.subsets("split")[split]
    ranked = [name for name in names if summaries[name].rank]
    places = {metric: metric_ranks(metric, [summaries[name].metrics for name in ranked]) for metric in METRIC_TITLES}
    rows = []
    for position, name in enumerate([*names, SENSOR]):
        contests = enumerate(places.values(), 1) if name in ranked and len(ranked) > 1 else ()
        best = frozenset(column for column, ranks in contests if ranks[position] == 1)
        cells = [run_label(board.runs[name]), *_summary_cells(summaries[name]), _rank(summaries[name].rank)]
        rows.append(Row(cells, best, reference=name == SENSOR, run=name, scenes=scenes))
    notes = _mark_notes([board.runs[name] for name in names])
    if len(ranked) < len(names):
        notes.append("A run with under 99% coverage gets no rank; turn its model's masking off.")
    title = f"{setting.capitalize()}, {split} ({counted_noun(summaries[SENSOR].scenes, 'scene')})"
    return Table(title, ["Run", *FIGURE_TITLES, "RE 95% CI", "Rank"], rows, notes=notes)


def by_tag(board: Scoreboard, facet: Facet) -> Table:
    rows = [
        Row(
            [tag, run_label(run), str(len(scenes)), *_summary_cells(summary)],
            reference=run.is_sensor,
            run=name,
            scenes=scenes,
        )
        for tag, scenes in board.subsets(facet).items()
        for name, run in board.runs.items()
        if (summary := board.summary(name, scenes))
    ]
    notes = _mark_notes(list(board.runs.values())) if rows else [f"No scene of this release has its {facet} set."]
    return Table(f"By {facet}", [facet.capitalize(), "Run", "Scenes", *FIGURE_TITLES, "RE 95% CI"], rows, 2, notes)


def by_scene(board: Scoreboard) -> Table:
    rows = [
        Row([scene, facts.split, run_label(run), *figure_cells(run.scenes[scene].metrics)], reference=run.is_sensor)
        for scene, facts in board.scenes.items()
        for run in board.runs.values()
    ]
    return Table("By scene", ["Scene", "Split", "Run", *FIGURE_TITLES], rows, 3, _mark_notes(list(board.runs.values())))


def by_frame(board: Scoreboard) -> Table:
    rows = []
    for name, run in board.runs.items():
        for scene in board.scenes:
            for score in board.frames(name, scene):
                places = [
                    "–" if place is None else str(place) for place in (score.frame, score.source_frame, score.group)
                ]
                figures = [f"{value:.3f}" for value in (score.length_m, score.distance_m, score.relative_error)]
                rows.append(
                    Row([run_label(run), scene, score.pair, *places, *figures, "yes" if score.covered else "no"])
                )
    header = ["Run", "Scene", "Pair", "Frame", "Source frame", "Group", "Tape (m)", "Distance (m)", "RE", "Has depth"]
    return Table("By frame", header, rows, 3, _mark_notes(list(board.runs.values())))


def analysis_tables(board: Scoreboard, metric: str = "re") -> list[Table]:
    """Those that have anything to show."""
    tables = [_paired_tests(board, metric), _robustness(board), _intrinsics_swap(board), _aligned(board)]
    return [table for table in tables if table.rows]


def paper_tables(board: Scoreboard) -> list[Table]:
    return [paper_table(setting, split) for setting in shown_settings(board) for split in SPLITS[:2]]


def paper_table(setting: str, split: str) -> Table:
    found = [row for row in paper_rows() if row.split == split and row.setting in (setting, SENSOR)]
    rows = [
        Row([row.model, *(printed(*figure) for figure in row.metrics.items()), _rank(row.rank)], reference=True)
        for row in sorted(found, key=lambda row: row.rank or float("inf"))
    ]
    note = f"From another dataset, so not comparable with this release's figures. {CITATION}."
    return Table(
        f"The paper's {setting}, {split} (another dataset)", ["Model", *METRIC_TITLES.values(), "Rank"], rows, 1, [note]
    )


def _paired_tests(board: Scoreboard, metric: str) -> Table:
    rows = [
        Row(
            [
                test.split,
                run_label(board.runs[test.better]),
                run_label(board.runs[test.worse]),
                printed(metric, test.difference),
                _interval(metric, test.interval),
                f"{test.wins} of {test.scenes}",
                f"{test.p_value:.4f}",
                "yes" if test.significant else "too few scenes" if test.scenes < FEWEST_SCENES_TO_TELL else "not shown",
            ]
        )
        for test in board.comparisons(metric)
    ]
    header = ["Split", "Ahead", "Behind", "Difference", "95% CI", "Scenes won", "p", "Really better"]
    note = "A two-sided sign-flip test on the scenes' differences, at p < 0.05, not corrected for the number of tests."
    return Table(f"Paired tests on {METRIC_TITLES[metric]}", header, rows, 3, [note])


def _robustness(board: Scoreboard) -> Table:
    rows = []
    for name, run in board.runs.items():
        if (ratio := board.robustness(name)) is not None:
            errors = [printed("re", board.splits[split][name].metrics["re"]) for split in SPLITS[:2]]
            rows.append(Row([run_label(run), *errors, f"{ratio:.2f}"], reference=run.is_sensor))
    return Table("Robustness", ["Run", "Normal RE", "Hard RE", "Hard / normal"], rows)


def _intrinsics_swap(board: Scoreboard) -> Table:
    rows = []
    for split, run, swapped in _variants(board, "with_dataset_k"):
        own = board.splits[split][run.name].metrics
        changes = [_change(metric, own[metric], swapped[metric]) for metric in METRIC_TITLES]
        rows.append(Row([split, run_label(run), *changes]))
    note = "Each metric with the dataset's K in place of the predicted one, and its change."
    return Table("Intrinsics swap", ["Split", "Run", *METRIC_TITLES.values()], rows, 2, [note])


def _aligned(board: Scoreboard) -> Table:
    rows = [
        Row(
            [split, run_label(run), "" if run.is_sensor else run.setting, *figure_cells(metrics)],
            reference=run.is_sensor,
        )
        for split, run, metrics in _variants(board, "aligned")
    ]
    note = "An image model's frame counts as often as it occurs in the video groups, so all rows see the same frames."
    return Table("Aligned comparison", ["Split", "Run", "Setting", *FIGURE_TITLES], rows, 3, [note])


def _variants(board: Scoreboard, variant: Variant) -> Iterator[tuple[str, RunResult, Metrics]]:
    for split, scenes in board.subsets("split").items():
        for name, run in board.runs.items():
            if metrics := board.mean(name, scenes, variant):
                yield split, run, metrics


def _change(metric: str, before: float | None, after: float | None) -> str:
    if before is None or after is None:
        return printed(metric, after)
    return f"{printed(metric, after)} ({'-' if after < before else '+'}{printed(metric, abs(after - before))})"


def _summary_cells(summary: Summary) -> list[str]:
    return [*figure_cells(summary.metrics), _interval("re", summary.intervals["re"])]


def _interval(metric: str, interval: Interval | None) -> str:
    return f"[{printed(metric, interval[0])}, {printed(metric, interval[1])}]" if interval else "–"


def _rank(rank: float | None) -> str:
    return f"{rank:.2f}" if rank else "–"


def _marks(run: RunResult) -> str:
    applies = (run.task == "estimation" and not run.uses_own_k, not run.verified, run.skip_sanity_checks)
    return "".join(mark for mark, applied in zip(_MARKS, applies, strict=True) if applied)


def _mark_notes(runs: list[RunResult]) -> list[str]:
    return [f"{mark} {note}" for mark, note in _MARKS.items() if any(mark in _marks(run) for run in runs)]
