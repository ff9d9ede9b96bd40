"""One HTML page with the findings and every leaderboard, analysis and plot. It has no script and fetches nothing."""

from pumpire_studio.core.progress import Progress
from pumpire_studio.core.text.markup import template
from pumpire_studio.scoring.evaluation.paper import CITATION
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.evaluation.uncertainty import RESAMPLES
from pumpire_studio.scoring.reports import diagnoses, tables
from pumpire_studio.scoring.reports.analyses import analysis_tables
from pumpire_studio.scoring.reports.figures.canvas import Plot, inline_svg
from pumpire_studio.scoring.reports.figures.catalogue import worst_scene_plots
from pumpire_studio.scoring.reports.figures.diagnosis_plots import diagnosis_plots
from pumpire_studio.scoring.reports.figures.score_plots import analysis_plots, contest_plots, error_plot
from pumpire_studio.scoring.reports.findings import contest_finding
from pumpire_studio.scoring.reports.saving import MADE_BY


def render_report(board: Scoreboard, *, paper: bool, metric: str, progress: Progress) -> str:
    def draw(plot: Plot) -> str:
        progress("Drawing the plots", 0, 0)
        return inline_svg(plot)

    contests = [
        {
            "title": contest[0].upper() + contest[1:],
            "finding": contest_finding(board, contest),
            "runs": board.standings(contest, "all"),
            "tables": [tables.leaderboard(board, contest, split) for split in tables.shown_splits(board)],
            "plots": contest_plots(board, contest),
        }
        for contest in tables.shown_contests(board)
    ]
    derived = tables.shown_contests(board.derived) if board.derived.scenes else []
    return template("report.html").render(
        board=board,
        draw=draw,
        splits=board.subsets("split"),
        verdicts=board.diagnoses["all"],
        sensor=SENSOR,
        contests=contests,
        derived_tables=[
            [tables.leaderboard(board.derived, contest, split) for split in tables.shown_splits(board.derived)]
            for contest in derived
        ],
        derived_plots=[error_plot(board.derived, contest) for contest in derived],
        diagnosis_tables=[diagnoses.by_run(board, split, with_sentences=False) for split in tables.shown_splits(board)],
        diagnosis_plots=list(diagnosis_plots(board)),
        worst_scenes=worst_scene_plots(board),
        analysis_plots=list(analysis_plots(board)),
        analysis_tables=analysis_tables(board, metric),
        tag_tables=tables.tag_tables(board),
        scene_tables=tables.tables_for(board, "scene"),
        paper_tables=tables.paper_tables(board) if paper else [],
        resamples=RESAMPLES,
        citation=CITATION,
        made_by=MADE_BY,
    )
