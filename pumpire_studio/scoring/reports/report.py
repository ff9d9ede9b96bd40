"""One HTML page with every leaderboard, analysis and plot. It has no script and fetches nothing."""

from pumpire_studio.core.text.markup import template
from pumpire_studio.scoring.evaluation.paper import CITATION
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scoreboard import SETTINGS, SPLITS, Scoreboard
from pumpire_studio.scoring.evaluation.uncertainty import RESAMPLES
from pumpire_studio.scoring.reports import plots, tables

_SCENES_PLOTTED = 8


def render_report(board: Scoreboard, *, paper: bool = False, metric: str = "re") -> str:
    settings = [
        {
            "title": setting.capitalize(),
            "tables": [tables.leaderboard(board, setting, split) for split in tables.shown_splits(board)],
            "charts": plots.setting_charts(board, setting),
            "paper": [tables.paper_table(setting, split) for split in SPLITS[:2] if paper],
        }
        for setting in tables.shown_settings(board)
    ]
    leaders = [*(name for setting in SETTINGS for name in board.standings(setting, "all")[:1]), SENSOR]

    def total_error(scene: str) -> float:
        return sum(board.runs[name].scenes[scene].metrics["re"] or 0 for name in leaders[:-1] or leaders)

    worst = sorted(board.scenes, key=total_error, reverse=True)[:_SCENES_PLOTTED]
    return template("report.html").render(
        board=board,
        splits=board.subsets("split"),
        settings=settings,
        analysis_charts=plots.analysis_charts(board),
        analysis_tables=tables.analysis_tables(board, metric),
        tag_tables=[table for facet in ("environment", "surface") if (table := tables.by_tag(board, facet)).rows],
        scene_charts=[plots.scene_chart(board, scene, leaders) for scene in worst],
        scene_table=tables.by_scene(board),
        resamples=RESAMPLES,
        citation=CITATION,
    )
