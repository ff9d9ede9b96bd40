"""Where one run goes wrong: its scenes and their frames, worst first."""

from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.evaluation.scoreboard import FrameScore, Scoreboard
from pumpire_studio.scoring.reports.tables import Row, Table


def worst_scenes(board: Scoreboard, run: str, scenes: list[str]) -> list[str]:
    return sorted(scenes, key=lambda scene: board.runs[run].scenes[scene].metrics["re"] or 0, reverse=True)


def worst_frames(board: Scoreboard, run: str, scene: str) -> list[FrameScore]:
    return sorted(board.frames(run, scene), key=lambda score: score.relative_error, reverse=True)


def scene_table(board: Scoreboard, run: str, scenes: list[str]) -> Table:
    rows = []
    for scene in scenes:
        metrics = board.runs[run].scenes[scene].metrics
        rows.append(Row([scene, board.scenes[scene].split, *(printed(name, metrics[name]) for name in ("re", "rsd"))]))
    return Table(run, ["Scene", "Split", "RE", "RSD"], rows, 2)


def frame_table(scores: list[FrameScore]) -> Table:
    several_pairs = len({score.pair for score in scores}) > 1
    rows = []
    for score in scores:
        place = [str(score.frame), "" if score.group is None else f"group {score.group}", score.pair * several_pairs]
        distance = f"{score.distance_m:.3f} m" if score.covered else "no depth"
        error = f"{score.distance_m / score.length_m - 1:+.1%}"
        rows.append(Row([", ".join(filter(None, place)), distance, error]))
    return Table("Frames", ["Frame", "Distance", "Error"], rows)
