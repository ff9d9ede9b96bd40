"""The diagnosis, as tables."""

from typing import Literal

from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.diagnosis.records import Bin, SceneDiagnosis
from pumpire_studio.scoring.diagnosis.summary import Diagnosis
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.reports.cells import Row, Table, printed_bias, run_label

Binning = Literal["range", "length"]

_HEADER = ["RE", "Bias", "Depth ratio", "Focal ratio", "RE rescaled", "Flicker", "Scatter", "Edges (px)"]
LEGEND = (
    "Bias is the signed error against the tape. Ratios are predicted over true. RE rescaled is what is left once "
    "depths are divided by their ratio. Flicker is the change of scale between frames, and scatter the error of "
    "shape within one. Edges is the width of a step in depth."
)


def in_order(board: Scoreboard) -> list[str]:
    """As on the leaderboards."""
    return [*(name for contest in board.contests for name in board.standings(contest, "all")), SENSOR]


def by_run(board: Scoreboard, split: str, *, with_sentences: bool = True) -> Table:
    verdicts, scenes, rows = board.diagnoses[split], board.subsets("split")[split], []
    for name in in_order(board):
        cells = [run_label(board.runs[name]), *_cells(verdicts[name].figures.re, verdicts[name].figures)]
        rows.append(Row(cells, reference=name == SENSOR, run=name, scenes=scenes))
    sentences = [f"{name}: {verdicts[name].sentence}" for name in in_order(board)]
    return Table(f"Diagnosis, {split}", ["Run", *_HEADER], rows, 1, sentences if with_sentences else [LEGEND])


def by_scene(board: Scoreboard) -> Table:
    rows = [
        Row([scene, run_label(run), *_cells(result.metrics["re"], result.diagnosis)], reference=run.is_sensor)
        for scene in board.scenes
        for run in board.runs.values()
        if (result := run.scenes[scene]).diagnosis
    ]
    return Table("Diagnosis by scene", ["Scene", "Run", *_HEADER], rows, 2, [LEGEND])


def by_bin(board: Scoreboard, binning: Binning) -> Table:
    rows = [
        Row(
            [
                run_label(board.runs[name]),
                f"{each.from_m:.2f}–{each.to_m:.2f}",
                f"{each.count:,}",
                printed_bias(each.bias),
                printed("re", each.error),
            ],
            reference=name == SENSOR,
        )
        for name in in_order(board)
        for each in bins_of(board.diagnoses["all"][name].figures, binning)
    ]
    title = "Depth error by range" if binning == "range" else "Derived chords: error by length"
    header = ["Run", f"{binning.capitalize()} (m)", "Values", "Median bias", "Mean error"]
    return Table(title, header, rows, 1, [] if rows else ["This needs a release with landmarks."])


def bins_of(figures: Diagnosis | SceneDiagnosis, binning: Binning) -> list[Bin]:
    return list(figures.by_range if binning == "range" else figures.by_length)


def _cells(error: float | None, figures: Diagnosis | SceneDiagnosis) -> list[str]:
    return [
        printed("re", error),
        printed_bias(figures.bias),
        *(printed("re", value) for value in (figures.depth_ratio, figures.focal_ratio, figures.re_rescaled)),
        *("–" if value is None else f"{value:.1%}" for value in (figures.flicker, figures.scatter)),
        "–" if figures.edge_width_px is None else f"{figures.edge_width_px:.0f}",
    ]
