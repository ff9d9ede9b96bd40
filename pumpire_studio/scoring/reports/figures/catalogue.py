"""Every plot of a scoreboard, and saving them all."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.names import folded
from pumpire_studio.core.progress import Progress, counted, silent
from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.reports.figures.canvas import Plot, save_plot
from pumpire_studio.scoring.reports.figures.diagnosis_plots import diagnosis_plots, scene_plot
from pumpire_studio.scoring.reports.figures.pictures import frame_plot
from pumpire_studio.scoring.reports.figures.score_plots import analysis_plots, contest_plots, error_plot
from pumpire_studio.scoring.reports.frames import read_frame
from pumpire_studio.scoring.reports.tables import shown_contests
from pumpire_studio.scoring.reports.worst import worst_frames, worst_scenes

_SCENES_PICTURED = 6
_LONGEST_FILE_STEM = 80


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
        *(plot for contest in shown_contests(board) for plot in contest_plots(board, contest)),
        *(error_plot(board.derived, contest) for contest in derived),
        *diagnosis_plots(board),
        *analysis_plots(board),
    ]


def worst_scene_plots(board: Scoreboard) -> Iterator[WorstScene]:
    """The scenes in which the contests' leaders do worst, taken from each in turn, with each one's worst frame."""
    names = leaders(board)
    shown: set[str] = set()
    by_leader = [[(name, scene) for scene in worst_scenes(board, name, list(board.scenes))] for name in names]
    for name, scene in (entry for entries in zip(*by_leader, strict=True) for entry in entries):
        if scene in shown or len(shown) == _SCENES_PICTURED:
            continue
        shown.add(scene)
        score, facts = worst_frames(board, name, scene)[0], board.scenes[scene]
        error, frame = printed("re", board.metrics(name, scene)["re"]), facts.recorded_frame(score.frame)
        heading = f"{scene} ({facts.split}): {name} has RE {error}, and is worst in frame {frame}"
        try:
            truth, predictions = read_frame(board, scene, {name: score})
            picture: Plot | str = frame_plot(f"{scene}: frame {frame}", truth, predictions, with_sensor=False)
        except (PumpireError, OSError) as fault:
            picture = explain(fault)
        yield WorstScene(heading, picture, scene_plot(board, scene, list(dict.fromkeys([*names, SENSOR]))))


def file_stem(title: str) -> str:
    """Safe in a file name and in LaTeX's \\includegraphics."""
    words = re.findall(r"[^\W_]+", folded(title).replace("δ", "delta").replace("'", ""))
    return "-".join(words)[:_LONGEST_FILE_STEM]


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
