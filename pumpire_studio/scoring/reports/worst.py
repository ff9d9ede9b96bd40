"""Where one run goes wrong: its scenes and their frames, worst first."""

from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.evaluation.results import SceneFacts
from pumpire_studio.scoring.evaluation.scoreboard import FrameScore, Scoreboard
from pumpire_studio.scoring.evaluation.standings import Standings
from pumpire_studio.scoring.reports.cells import Row, Table


def worst_scenes(board: Standings, run: str, scenes: list[str]) -> list[str]:
    return sorted(scenes, key=lambda scene: board.metrics(run, scene)["re"] or 0, reverse=True)


def worst_frames(board: Scoreboard, run: str, scene: str) -> list[FrameScore]:
    return sorted(board.frames(run, scene), key=lambda score: score.relative_error, reverse=True)


def scene_table(board: Standings, run: str, scenes: list[str]) -> Table:
    rows = []
    for scene in scenes:
        metrics = board.metrics(run, scene)
        rows.append(Row([scene, board.scenes[scene].split, *(printed(name, metrics[name]) for name in ("re", "rsd"))]))
    return Table(run, ["Scene", "Split", "RE", "RSD"], rows, 2)


def frame_table(facts: SceneFacts, scores: list[FrameScore]) -> Table:
    several_pairs = len({score.pair for score in scores}) > 1
    rows = []
    for score in scores:
        group = "" if score.group is None else f"group {score.group}"
        place = [str(facts.recorded_frame(score.frame)), group, score.pair * several_pairs]
        distance = f"{score.distance_m:.3f} m" if score.covered else "no depth"
        error = f"{score.distance_m / score.length_m - 1:+.1%}"
        rows.append(Row([", ".join(filter(None, place)), distance, error]))
    return Table("Frames", ["Frame", "Distance", "Error"], rows)
