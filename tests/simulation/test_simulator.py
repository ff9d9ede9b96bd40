import cv2
import numpy as np
import pytest

from pumpire_studio.core.camera import Intrinsics, back_project, nearest_pixel
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.simulation.optics import Canvas, Panel, Plane, Sticker, View
from pumpire_studio.simulation.simulator import KINDS, SimulatedClip


def small(kind="plain", seed=0, frames=64):
    return SimulatedClip(kind, seed, frames, 320, 180)


def distance(clip, index, depth_m):
    positions = [point.position for point in clip.truth(index).values()]
    columns, rows = nearest_pixel(positions).T
    a, b = back_project(positions, depth_m[rows, columns], clip.info.intrinsics.matrix)
    return np.linalg.norm(a - b)


def in_full_view(clip, step=1):
    return [i for i in range(0, len(clip), step) if all(point.visible == 1 for point in clip.truth(i).values())]


def test_frames_depend_only_on_the_arguments():
    in_order, alone = list(small(frames=4))[3], small(frames=4).frame(3)
    assert np.array_equal(in_order.color, alone.color) and np.array_equal(in_order.depth, alone.depth)
    assert not np.array_equal(alone.color, small(seed=1, frames=4).frame(3).color)
    assert (alone.color.shape, alone.color.dtype, alone.depth.dtype) == ((180, 320, 3), np.uint8, np.uint16)


@pytest.mark.parametrize("kind", KINDS)
def test_exact_depth_at_the_true_positions_gives_the_tape_length(kind):
    clip = small(kind, seed=list(KINDS).index(kind))
    frames = in_full_view(clip, step=5)
    assert len(frames) >= 6
    for index in frames:
        # What is left comes from reading depth at the nearest pixel.
        assert distance(clip, index, clip.exact_depth(index)) == pytest.approx(clip.length_m, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("frames", [12, 64])
@pytest.mark.parametrize(("kind", "hard"), [("plain", False), ("glass", True)])
def test_the_sensor_is_steady_on_plain_and_not_on_glass(kind, hard, frames, seed):
    clip = small(kind, seed, frames)
    distances = [distance(clip, i, clip.frame(i).depth * clip.info.depth_scale) for i in in_full_view(clip)]
    assert len(distances) == frames
    assert (np.std(distances, ddof=1) / np.mean(distances) > 0.1) == hard


@pytest.mark.parametrize("seed", range(8))
def test_a_blurred_sticker_is_drawn_on_its_true_position(seed):
    rng = np.random.default_rng(seed)
    camera = Intrinsics(width=96, height=64, fx=900, fy=900, cx=47.2, cy=31.9)
    right, down = np.eye(3)[:2]
    views = [View(camera, np.eye(3), shift * right) for shift in (-0.002, 0, 0.002)]
    canvas = Canvas(views[1], Panel(Plane(np.array([0, 0, 2.0]), right, down), np.zeros((2, 2, 4), np.uint8)))
    centre, radius = np.array([*rng.uniform(-0.01, 0.01, 2), 1]), rng.uniform(0.003, 0.015)
    canvas.draw_sticker(Sticker(Plane(centre, radius * right, radius * down), (255, 255, 255)), views)
    moments = cv2.moments(canvas.rgba[..., 0].copy())
    centroid = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert centroid == pytest.approx(views[1].project(centre), abs=0.01)


def test_the_truth_matches_the_finished_frames():
    clip = SimulatedClip("textureless", 0, 64, 960, 540)
    for index in range(0, 64, 9):
        color = clip.frame(index).color.astype(float)
        for point in clip.truth(index).values():
            (column, row), reach = nearest_pixel(point.position), int(point.radius_px) + 7
            patch = color[row - reach : row + reach + 1, column - reach : column + reach + 1]
            ground, paint = patch[0].mean(axis=0), patch[reach, reach + int(0.5 * point.radius_px)]
            moments = cv2.moments((patch - ground) @ (paint - ground))
            centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + (column - reach, row - reach)
            # Sensor noise moves a centroid, and so does perspective, which enlarges a disc's nearer half.
            assert centroid == pytest.approx(point.position, abs=0.12)


@pytest.mark.parametrize("kind", ["occlusion", "exits"])
def test_a_sticker_goes_out_of_sight_and_returns(kind):
    clip = small(kind)
    shares = [clip.truth(index)["A"].visible for index in range(64)]
    assert (shares[0], shares[32], shares[-1]) == (1, 0, 1)


def test_no_depth_has_no_readings():
    assert not small("no-depth").frame(0).depth.any()


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(PumpireError, match="plain, glass"):
        SimulatedClip("glas")
