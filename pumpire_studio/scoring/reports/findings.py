"""What a reader wants to know first: who leads each contest, and whether the lead is real."""

from pumpire_studio.core.text.figures import printed
from pumpire_studio.scoring.evaluation.results import SENSOR
from pumpire_studio.scoring.evaluation.scoreboard import Scoreboard
from pumpire_studio.scoring.evaluation.uncertainty import FEWEST_SCENES_TO_TELL


def contest_finding(board: Scoreboard, contest: str) -> str:
    """Over all scenes."""
    summaries = board.splits["all"]
    if contest == SENSOR:
        return f"The sensor has RE {printed('re', summaries[SENSOR].metrics['re'])}."
    if not (ranked := [name for name in board.standings(contest, "all") if summaries[name].rank]):
        return "No run has depth in enough frames to be ranked."
    leader, rivals = ranked[0], [*ranked[1:2], SENSOR]
    verb = (
        "has"
        if len(ranked) == 1
        else "ties on rank, with"
        if summaries[leader].rank == summaries[ranked[1]].rank
        else "ranks first, with"
    )
    against = " and ".join(f"{printed('re', summaries[name].metrics['re'])} for {_called(name)}" for name in rivals)
    sentences = [f"{leader} {verb} RE {printed('re', summaries[leader].metrics['re'])}, against {against}."]
    if len(board.scenes) < FEWEST_SCENES_TO_TELL:
        sentences.append(f"With fewer than {FEWEST_SCENES_TO_TELL} scenes, no difference can be told from chance.")
    else:
        sentences += [_test(board, leader, rival) for rival in rivals]
    if leader in board.derived.splits["all"]:
        best = board.derived.standings(contest, "all")[0]
        error = printed("re", board.derived.splits["all"][best].metrics["re"])
        sentences.append(f"On derived chords {'it has' if best == leader else f'{best} ranks first, with'} RE {error}.")
    return " ".join(sentences)


def _test(board: Scoreboard, leader: str, rival: str) -> str:
    test = board.compare(leader, rival)
    if not (test and test.significant):
        return f"Its gap to {_called(rival)} could be chance."
    chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    return (
        f"Its RE is really {'lower' if test.better == leader else 'higher'} than that of {_called(rival)} ({chance})."
    )


def _called(run: str) -> str:
    return "the sensor" if run == SENSOR else run
