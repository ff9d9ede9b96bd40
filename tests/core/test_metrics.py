import numpy as np
import pytest

from pumpire_studio.core.camera import nearest_pixel
from pumpire_studio.core.metrics import Distances, mean_metrics, measure_pair, scene_metrics, split_for
from tests.support import CAMERA, A, B


def pair_metrics(distances, length_m):
    return scene_metrics([distances], [length_m])


def measured(depths):
    return measure_pair([[A, B]] * len(depths), depths, CAMERA.matrix)


def test_the_protocols_worked_example():
    metrics = pair_metrics(Distances(np.array([0.5, 0.52, 0.56, 1.0]), np.ones(4, bool)), 0.5)
    expected = {"ae": 0.145, "re": 0.29, "le": 0.211424, "rsd": 0.368958, "coverage": 1}
    assert metrics == pytest.approx({**expected, "delta_1.05": 50, "delta_1.10": 50, "delta_1.25": 75}, abs=1e-6)


@pytest.mark.parametrize("missing", [0, -1, np.nan, np.inf])
def test_missing_depth_enters_as_zero_and_is_never_a_hit(missing):
    distances = measured([[1, 1], [missing, 1]])
    range_to_b = np.linalg.norm([20 / 80, -3.25 / 80, 1])
    assert distances.metres == pytest.approx([0.5, range_to_b])
    metrics = pair_metrics(distances, range_to_b)
    assert (metrics["delta_1.05"], metrics["coverage"]) == (0, 0.5)


def test_predicting_nothing():
    metrics = pair_metrics(measured([[0, 0]] * 3), 0.5)
    assert (metrics["re"], metrics["rsd"], metrics["coverage"]) == (1, None, 0)
    assert metrics["le"] == pytest.approx(np.log(500))


def test_a_null_rsd_is_left_out_of_means_and_makes_a_scene_hard():
    single, steady = pair_metrics(measured([[1, 1]]), 0.5), pair_metrics(measured([[1, 1], [2, 2]]), 0.5)
    assert mean_metrics([single, steady])["rsd"] == steady["rsd"]
    assert [split_for(rsd) for rsd in (None, 0.1, 0.1001)] == ["hard", "normal", "hard"]


def test_halves_round_up():
    assert nearest_pixel([-0.5, 0.49, 0.5, 1.5, 2.5]).tolist() == [0, 0, 1, 2, 3]


def test_each_frame_may_have_its_own_camera():
    wide = CAMERA.but(fx=40, fy=40).matrix
    assert measure_pair([[A, B]] * 2, [[1, 1]] * 2, [CAMERA.matrix, wide]).metres == pytest.approx([0.5, 1])
