"""A scoreboard's leaderboards and breakdowns. Derived chords get the same tables as the tape, apart from them."""

from typing import Literal

from pumpire_studio.core.text.figures import FIGURE_TITLES, METRIC_TITLES, counted_noun, figure_cells, printed
from pumpire_studio.scoring.evaluation.paper import CITATION, paper_rows
from pumpire_studio.scoring.evaluation.ranking import SETTINGS, metric_ranks
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.evaluation.standings import SPLITS, UNTAGGED, Facet, Standings, Summary
from pumpire_studio.scoring.reports import diagnoses
from pumpire_studio.scoring.reports.analyses import analysis_tables
from pumpire_studio.scoring.reports.cells import Row, Table, mark_notes, printed_interval, run_label, titled

Breakdown = Literal["split", "environment", "surface", "scene", "frame", "range", "length"]


def subtitle(board: Scoreboard) -> str:
    release, counts = board.release, {split: len(scenes) for split, scenes in board.subsets("split").items()}
    flags = "".join(f"{flag}; " for flag in ("draft", "simulated") if getattr(release, flag))
    checksum = f"checksum {release.checksum[:12]}" if board.is_checked else "not checked yet"
    return f"{counts['normal']} normal and {counts['hard']} hard scenes; {flags}{checksum}"


def tables_for(
    board: Scoreboard, by: Breakdown = "split", *, analyses: bool = False, paper: bool = False, metric: str = "re"
) -> list[Table]:
    """`analyses` adds the paper's analyses and the paired tests on `metric`; `paper` adds the paper's own figures."""
    kinds = chord_kinds(board)
    if by == "split":
        tables = [
            leaderboard(kind, contest, split)
            for kind in kinds
            for contest in shown_contests(kind)
            for split in shown_splits(kind)
        ]
        tables += [diagnoses.by_run(board, "all")] if board.contests else []
    elif by == "scene":
        tables = [*map(by_scene, kinds), diagnoses.by_scene(board)]
    elif by == "frame":
        tables = [by_frame(board)]
    elif by == "range" or by == "length":
        tables = [diagnoses.by_bin(board, by)]
    else:
        tables = [by_tag(kind, by) for kind in kinds]
    if analyses:
        tables += analysis_tables(board, metric)
    if paper:
        tables += paper_tables(board)
    return tables


def chord_kinds(board: Scoreboard) -> list[Standings]:
    return [board, board.derived] if board.derived.scenes else [board]


def shown_contests(board: Standings) -> list[str]:
    return list(board.contests) or [SENSOR]


def shown_splits(board: Standings) -> list[str]:
    return [split for split in SPLITS if board.splits[split]]


def leaderboard(board: Standings, contest: str, split: str) -> Table:
    summaries, names, scenes = board.splits[split], board.standings(contest, split), board.subsets("split")[split]
    ranked = [name for name in names if summaries[name].rank]
    places = {metric: metric_ranks(metric, [summaries[name].metrics for name in ranked]) for metric in METRIC_TITLES}
    rows = []
    for position, name in enumerate([*names, SENSOR]):
        contests = enumerate(places.values(), 1) if name in ranked and len(ranked) > 1 else ()
        best = frozenset(column for column, ranks in contests if ranks[position] == 1)
        cells = [run_label(board.runs[name]), *_summary_cells(summaries[name]), _rank(summaries[name].rank)]
        rows.append(Row(cells, best, reference=name == SENSOR, run=name, scenes=scenes))
    notes = mark_notes(board.runs[name] for name in names)
    if len(ranked) < len(names):
        notes.append("A run with under 99% coverage gets no rank; turn its model's masking and cropping off.")
    size = counted_noun(len(scenes), "scene")
    if board.is_derived:
        size += f", {counted_noun(sum(board.scenes[scene].derived_chords for scene in scenes), 'chord')}"
    title = titled(board, f"{contest}, {split} ({size})")
    return Table(title, ["Run", *FIGURE_TITLES, "RE 95% CI", "Rank"], rows, 1, notes, board.is_derived)


def tag_tables(board: Scoreboard) -> list[Table]:
    """For those facets in which any scene is tagged."""
    facets: list[Facet] = ["environment", "surface"]
    return [
        by_tag(kind, facet) for kind in chord_kinds(board) for facet in facets if [*kind.subsets(facet)] != [UNTAGGED]
    ]


def by_tag(board: Standings, facet: Facet) -> Table:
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
    header = [facet.capitalize(), "Run", "Scenes", *FIGURE_TITLES, "RE 95% CI"]
    return Table(titled(board, f"by {facet}"), header, rows, 2, mark_notes(board.runs.values()), board.is_derived)


def by_scene(board: Standings) -> Table:
    rows = [
        Row([scene, facts.split, run_label(run), *figure_cells(board.metrics(name, scene))], reference=run.is_sensor)
        for scene, facts in board.scenes.items()
        for name, run in board.runs.items()
    ]
    return Table(
        titled(board, "by scene"), ["Scene", "Split", "Run", *FIGURE_TITLES], rows, 3, mark_notes(board.runs.values())
    )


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
    return Table("By frame", header, rows, 3, mark_notes(board.runs.values()))


def paper_tables(board: Scoreboard) -> list[Table]:
    entered = {run.setting for run in board.runs.values() if not run.is_sensor}
    settings = [setting for setting in SETTINGS if setting in entered] or [SENSOR]
    return [paper_table(setting, split) for setting in settings for split in SPLITS[:2]]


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


def _summary_cells(summary: Summary) -> list[str]:
    return [*figure_cells(summary.metrics), printed_interval("re", summary.intervals["re"])]


def _rank(rank: float | None) -> str:
    return f"{rank:.2f}" if rank else "–"
