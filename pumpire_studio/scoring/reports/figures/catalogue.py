"""Every plot of a scoreboard, and saving them all."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.reports.figures.canvas import Plot, save_plot
from pumpire_studio.scoring.reports.figures.diagnosis_plots import diagnosis_plots, scene_plot
from pumpire_studio.scoring.reports.figures.pictures import Panel, frame_plot
from pumpire_studio.scoring.reports.figures.score_plots import analysis_plots, contest_plots, error_plot
from pumpire_studio.scoring.reports.frames import read_frame
from pumpire_studio.scoring.reports.saving import file_stem
from pumpire_studio.scoring.reports.tables import shown_contests
from pumpire_studio.scoring.reports.worst import worst_frames

_SCENES_PICTURED = 6


class WorstScene(NamedTuple):
    heading: str
    picture: Plot | str
    """Or why it cannot be shown."""
    frames: Plot


def leaders(board: Scoreboard) -> list[str]:
    return [board.standings(contest, "all")[0] for contest in board.contests] or [SENSOR]


def score_plots(board: Scoreboard) -> list[Plot]:
    """Those that need nothing but the results."""
    derived = shown_contests(board.derived) if board.derived.scenes else []
    return [
        *diagnosis_plots(board),
        *(plot for contest in shown_contests(board) for plot in contest_plots(board, contest)),
        *(error_plot(board.derived, contest) for contest in derived),
        *analysis_plots(board),
    ]


def worst_scene_plots(board: Scoreboard) -> Iterator[WorstScene]:
    """The scenes in which a contest's leader does worst, each with that run's worst frame."""
    names = leaders(board)
    worst = {scene: max((board.metrics(name, scene)["re"] or 0, name) for name in names) for scene in board.scenes}
    for scene in sorted(worst, key=worst.__getitem__, reverse=True)[:_SCENES_PICTURED]:
        (error, name), facts = worst[scene], board.scenes[scene]
        score = worst_frames(board, name, scene)[0]
        number = facts.recorded_frame(score.frame)
        heading = f"{scene} ({facts.split}): {name} has RE {printed('re', error)}, and is worst in frame {number}"
        try:
            truth, (run,), sensor = read_frame(board, scene, {name: score})
        except (PumpireError, OSError) as fault:
            picture: Plot | str = explain(fault)
        else:
            panels: list[Panel] = [("errors", run), ("depth", sensor if run.depth is None else run), ("above", run)]
            picture = frame_plot(f"{scene}: frame {number}", truth, panels)
        yield WorstScene(heading, picture, scene_plot(board, scene, list(dict.fromkeys([*names, SENSOR]))))


def save_figures(board: Scoreboard, folder: Path | str, format: str = "pdf", progress: Progress = silent) -> list[Path]:
    """Write every plot of the report to `folder`, as `format`: pdf or svg."""
    plots, paths = score_plots(board), []
    for scene in worst_scene_plots(board):
        if isinstance(scene.picture, str):
            raise PumpireError(scene.picture)
        plots += [scene.picture, scene.frames]
    for plot in counted(plots, "Drawing the figures", progress):
        stem = file_stem(plot.title)
        stems = (stem, *(f"{stem}-{count}" for count in range(2, len(plots) + 1)))
        paths.append(next(path for each in stems if (path := Path(folder, f"{each}.{format}")) not in paths))
        save_plot(plot, paths[-1])
    return paths
