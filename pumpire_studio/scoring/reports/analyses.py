"""The paired tests and the paper's analyses, as tables."""

from collections.abc import Iterator

from pumpire_studio.core.metrics import Metrics
from pumpire_studio.core.text.figures import FIGURE_TITLES, METRIC_TITLES, figure_cells, printed
from pumpire_studio.scoring.evaluation.results import RunResult
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard, Variant
from pumpire_studio.scoring.evaluation.standings import SPLITS, Standings
from pumpire_studio.scoring.evaluation.uncertainty import FEWEST_SCENES_TO_TELL
from pumpire_studio.scoring.reports.cells import Row, Table, printed_interval, run_label, titled


def analysis_tables(board: Scoreboard, metric: str = "re") -> list[Table]:
    """Those that have anything to show."""
    tests = [_paired_tests(standings, metric) for standings in (board, board.derived)]
    tables = [*tests, _robustness(board), _intrinsics_swap(board), _aligned(board)]
    return [table for table in tables if table.rows]


def _paired_tests(board: Standings, metric: str) -> Table:
    rows = [
        Row(
            [
                test.split,
                run_label(board.runs[test.better]),
                run_label(board.runs[test.worse]),
                printed(metric, test.difference),
                printed_interval(metric, test.interval),
                f"{test.wins} of {test.scenes}",
                f"{test.p_value:.4f}",
                "yes" if test.significant else "too few scenes" if test.scenes < FEWEST_SCENES_TO_TELL else "not shown",
            ]
        )
        for test in board.comparisons(metric)
    ]
    header = ["Split", "Ahead", "Behind", "Difference", "95% CI", "Scenes won", "p", "Really better"]
    note = "A two-sided sign-flip test on the scenes' differences, at p < 0.05, not corrected for the number of tests."
    return Table(titled(board, f"paired tests on {METRIC_TITLES[metric]}"), header, rows, 3, [note])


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
