import numpy as np
import pytest

from pumpire_studio.tracking.detection.detections import distance
from pumpire_studio.tracking.detection.discs import radii
from tests.tracking.association.support import FRAMES, POINT, disc, predictor


def gate_after(predictor, detections, steps):
    direction = np.sign(detections[-1].frame - detections[0].frame)
    return predictor.forecast(predictor.filtered(detections), detections[-1].frame + direction * steps).gate


@pytest.mark.parametrize("unit", [0.01, 1, 50])
@pytest.mark.parametrize("frames", [range(12), range(39, 27, -1)], ids=["forwards", "backwards"])
def test_parallax_places_a_sticker_that_is_far_in_front_of_the_flow(frames, unit):
    gate = gate_after(predictor(unit=unit), list(map(disc, frames)), 20)
    assert distance(gate.position, disc(gate.frame).position) < 1
    assert gate.reach.max() < 40


def test_without_poses_the_flow_carries_it():
    gate = gate_after(predictor(has_poses=False, wall_m=1), list(map(disc, range(12))), 15)
    assert distance(gate.position, disc(gate.frame).position) < 2


@pytest.mark.parametrize("motion", [{"has_poses": False, "wall_m": None}, {}], ids=["nothing known", "poses mislead"])
def test_a_moving_target_keeps_its_velocity(motion):
    gate = gate_after(predictor(**motion), [disc(frame, (100, 50 + 9 * frame)) for frame in range(20)], 1)
    assert distance(gate.position, np.array([100, 230])) < 1


def test_the_gate_widens_while_the_sticker_is_unseen():
    spreads = [gate_after(predictor(has_poses=False), list(map(disc, range(8))), steps).spread for steps in (1, 5, 25)]
    assert 4 * spreads[0] < spreads[1] < spreads[2] / 4


def test_a_sliver_does_not_become_the_expected_outline():
    slivers = [disc(frame, axes=np.diag([6 - 0.8 * max(frame - 5, 0), 6])) for frame in range(10)]
    assert radii(predictor().filtered(slivers).axes)[1] > 5


def test_a_wild_pose_does_not_change_the_expected_size():
    misled = predictor(wall_m=1)
    misled.motion.poses[12, :3, 3] += (0.5, 0, -0.7)
    gate = gate_after(misled, list(map(disc, range(12))), 1)
    assert distance(gate.position, disc(12).position) < 1
    assert radii(gate.axes)[0] == pytest.approx(6, rel=0.05)


def test_only_a_point_that_stays_put_is_static():
    (views,) = predictor().views(list(map(disc, range(FRAMES))))
    assert views.is_static and views.depths[20] == pytest.approx(POINT[2] + 0.1, abs=0.01)
    (views,) = predictor().views([disc(f, np.add(disc(f).position, (0, 40 * np.sin(f / 3)))) for f in range(FRAMES)])
    assert not views.is_static
    assert predictor(has_poses=False).views(list(map(disc, range(FRAMES)))) == []
