"""The simulator's exact depth and K must score as exact, however they are stored."""

import pytest

from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.predict import predict

SETTINGS = [(input, task) for input in ("image", "video") for task in ("estimation", "completion")]


def scored(release, run):
    board = score_release(release, run)
    name = board.results.runs[-1].name
    figures = (standings.splits["all"][name].metrics for standings in (board, board.derived))
    return *figures, board.diagnoses["all"][name].figures


@pytest.mark.parametrize(("input", "task"), SETTINGS)
@pytest.mark.parametrize("storage", [{}, {"shrink": 2}, {"crop": 24}, {"shrink": 2, "pad": 30}], ids=str)
def test_exact_depth_scores_as_exact(exact, tmp_path, input, task, storage):
    release, oracle = exact
    predict(release, tmp_path, oracle.model(**storage), input=input, task=task)
    metrics, derived, diagnosis = scored(release, tmp_path)
    assert metrics["re"] < 0.005
    assert (metrics["delta_1.05"], metrics["coverage"]) == (100, 1)
    assert diagnosis.depth_ratio == pytest.approx(1, abs=0.001)
    assert diagnosis.focal_ratio == (pytest.approx(1) if task == "estimation" else None)
    if "crop" in storage:
        assert 0.7 < derived["coverage"] == pytest.approx(derived["delta_1.05"] / 100) != 1
    else:
        assert derived["re"] < 0.005 and derived["coverage"] == 1


@pytest.mark.parametrize(("input", "task"), SETTINGS)
def test_depth_that_is_seven_per_cent_too_far(exact, tmp_path, input, task):
    release, oracle = exact
    predict(release, tmp_path, oracle.model(scale=1.07, shrink=2, crop=9), input=input, task=task, sampled=True)
    metrics, _, diagnosis = scored(release, tmp_path)
    assert diagnosis.depth_ratio == pytest.approx(1.07, abs=0.002)
    assert metrics["re"] == pytest.approx(0.07, abs=0.002)
    assert (metrics["delta_1.05"], metrics["delta_1.10"]) == (0, 100)
