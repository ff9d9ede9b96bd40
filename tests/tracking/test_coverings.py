import cv2
import numpy as np
import pytest

from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import TruePoint
from tests.tracking.sliding_bar import SlidingBar
from tests.tracking.support import BLACK, RED, WHITE, backdrop, error, paint, painted_scene, track_a


@pytest.mark.parametrize("radius", [5, 12, 30])
def test_a_slowly_covered_sticker_is_never_confidently_off_centre(tmp_path, radius):
    centre = (160.3, 120.4)
    images = [paint(backdrop(), centre, radius, WHITE) for _ in range(41)]
    for frame, image in enumerate(images):
        image[:, round(centre[0] + radius * (abs(frame - 20) / 6 - 1.6)) :][90 - radius : 150 + radius] = BLACK
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: centre})
    assert max(error(label, centre) for label in labels.values() if label.state == "confident") < 1.6
    assert [labels[frame].state == "confident" for frame in (1, 20, 40)] == [True, False, True]


@pytest.mark.parametrize("frames_to_cross", [6, 18])
def test_a_covering_is_not_mistaken_for_a_change_of_view(simulated, tmp_path, frames_to_cross):
    source, clip = simulated("plain")

    def covered(number):
        frame, true = source.recording.original(number), clip.truth(number)["A"]
        u, v = true.position
        edge = u + true.radius_px * max(2 * (abs(number - 35) - 3) / frames_to_cross - 1, -1.5)
        frame.color[round(v) - 30 : round(v) + 30, round(edge) : round(edge) + 40] = (90, 70, 50)
        return frame

    create_scene(tmp_path / "covered", clip.info, map(covered, range(64)))
    with Scene(tmp_path / "covered") as scene:
        labels = track_a(scene, {2: clip.truth(2)["A"].position})
    confident = {frame: label for frame, label in labels.items() if label.state == "confident"}
    assert max(error(label, clip.truth(frame)["A"].position) for frame, label in confident.items()) < 1.6
    assert confident.keys() >= {*range(3, 12), *range(59, 64)}


@pytest.mark.slow
@pytest.mark.parametrize(("radius", "squash"), [(4, 1), (6, 0.6), (12, 0.8)])
def test_bars_of_any_colour_from_any_side_leave_no_confident_label_off_centre(tmp_path, radius, squash):
    centre, rng, in_the_clear = (160.3, 120.4), np.random.default_rng(0), []
    for trial in range(6):
        bar = SlidingBar([TruePoint(centre, radius, 1)] * 64, rng)
        images = [
            paint(backdrop(), centre, radius * (1 + np.sin(frame / 7) / 10), squash=squash) for frame in range(64)
        ]
        for frame, image in enumerate(images[1:], 1):
            bar.draw(image, frame)
        with painted_scene(tmp_path / str(trial), [cv2.GaussianBlur(image, (0, 0), 1) for image in images]) as scene:
            labels = track_a(scene, {0: centre})
        errors = [error(label, centre) for label in labels.values() if label.state == "confident"]
        assert max(errors) < 1.6
        in_the_clear += [label.state == "confident" for frame, label in labels.items() if bar.gap(frame) > 1.5]
    assert np.mean(in_the_clear) > 0.9


def test_a_bar_of_the_stickers_own_colour_leaves_no_confident_label_off_centre(tmp_path):
    images = [paint(backdrop(), (160, 120), 6) for _ in range(30)]
    for frame, image in enumerate(images):
        image[90:150, 176 - frame : 200] = RED
    with painted_scene(tmp_path / "scene", [cv2.GaussianBlur(image, (0, 0), 1) for image in images]) as scene:
        labels = track_a(scene, {0: (160, 120)})
    assert max(error(label, (160, 120)) for label in labels.values() if label.state == "confident") < 1
    assert labels[5].state == "confident" != labels[25].state


def test_blur_beside_a_hidden_frame_is_not_taken_for_a_covering(tmp_path):
    images = [paint(backdrop(), (160, 120), 7) for _ in range(30)]
    images[14] = backdrop()
    images[15:20] = [cv2.GaussianBlur(image, (0, 0), 1.6) for image in images[15:20]]
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (160, 120)})
    assert [frame for frame, label in labels.items() if label.state != "confident"] == [14]


def test_a_hidden_sticker_is_not_replaced_by_its_twin(tmp_path):
    images = [paint(backdrop((2 * frame, 0)), (130 + 2 * frame, 120), 6) for frame in range(30)]
    for frame in (*range(8), *range(24, 30)):
        paint(images[frame], (100 + 2 * frame, 120), 6)
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (100, 120)})
    assert labels[8].state == "hidden"
    assert "confident" not in {labels[frame].state for frame in range(8, 24)}
    assert all(error(labels[frame], (100 + 2 * frame, 120)) < 0.2 for frame in range(24, 30))


@pytest.mark.parametrize(("twin_shows", "sticker_returns"), [(10, 40), (20, 28)], ids=["early", "late"])
def test_a_twin_that_comes_out_of_hiding_first_is_not_taken_for_the_sticker(tmp_path, twin_shows, sticker_returns):
    images = [backdrop((2 * frame, 0)) for frame in range(40)]
    for frame, image in enumerate(images):
        if not 8 <= frame < sticker_returns:
            paint(image, (100 + 2 * frame, 120), 6)
        if frame >= twin_shows:
            paint(image, (120 + 2 * frame, 120), 6)
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (100, 120)})
        confident = {frame: label for frame, label in labels.items() if label.state == "confident"}
        assert confident.keys() == {*range(1, 8), *range(sticker_returns, 40)}
        assert all(error(label, (100 + 2 * frame, 120)) < 0.2 for frame, label in confident.items())
        if sticker_returns < 39:
            repaired = track_a(scene, {0: (100, 120), 39: (178, 120)})
            confident = {frame: label for frame, label in repaired.items() if label.state == "confident"}
            assert confident.keys() == {*range(1, 8), *range(sticker_returns, 39)}
            assert all(error(label, (100 + 2 * frame, 120)) < 0.2 for frame, label in confident.items())
