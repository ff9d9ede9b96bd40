"""Where one run goes wrong: its scenes and their frames, worst first."""

from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.diagnosis.records import Column
from pumpire_studio.scoring.evaluation.scoreboard import FrameScore, Scoreboard
from pumpire_studio.scoring.evaluation.standings import Standings
from pumpire_studio.scoring.reports.cells import Row, Table, printed_bias


def worst_scenes(board: Standings, run: str, scenes: list[str]) -> list[str]:
    return sorted(scenes, key=lambda scene: board.metrics(run, scene)["re"] or 0, reverse=True)


def worst_frames(board: Scoreboard, run: str, scene: str, *, derived: bool = False) -> list[FrameScore]:
    errors = _derived_errors(board, run, scene) if derived else ()

    def error(score: FrameScore) -> float:
        return (errors[score.prediction] or 0) if errors else score.relative_error

    return sorted(board.frames(run, scene), key=error, reverse=True)


def scene_table(board: Standings, run: str, scenes: list[str]) -> Table:
    rows = []
    for scene in scenes:
        metrics = board.metrics(run, scene)
        rows.append(Row([scene, board.scenes[scene].split, *(printed(name, metrics[name]) for name in ("re", "rsd"))]))
    return Table(run, ["Scene", "Split", "Derived RE" if board.is_derived else "RE", "RSD"], rows, 2)


def frame_table(board: Scoreboard, run: str, scene: str, scores: list[FrameScore], *, derived: bool) -> Table:
    facts, errors, rows = board.scenes[scene], _derived_errors(board, run, scene) if derived else (), []
    for score in scores:
        group = "" if score.group is None else f"group {score.group}"
        place = [str(facts.recorded_frame(score.frame)), group, score.pair * (len(facts.pairs) > 1)]
        distance = f"{score.distance_m:.3f} m" if score.covered else "no depth"
        bias = printed_bias(score.distance_m / score.length_m - 1)
        figures = [printed("re", errors[score.prediction])] if errors else [distance, bias]
        rows.append(Row([", ".join(filter(None, place)), *figures]))
    return Table("Frames", ["Frame", *(["Derived RE"] if errors else ["Distance", "Error"])], rows)


def _derived_errors(board: Scoreboard, run: str, scene: str) -> Column:
    diagnosis = board.runs[run].scenes[scene].diagnosis
    return diagnosis.frames.derived_re if diagnosis else ()
