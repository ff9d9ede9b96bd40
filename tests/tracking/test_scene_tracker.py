from dataclasses import replace

import cv2
import numpy as np
import pytest

from pumpire_studio.core.errors import Cancelled
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import KINDS
from pumpire_studio.tracking.detection.snapping import snap
from pumpire_studio.tracking.scene_tracker import SceneTracker
from tests.support import A, wall_scene
from tests.tracking.support import (
    BLACK,
    WHITE,
    anchored,
    as_a_camera_would,
    backdrop,
    error,
    paint,
    painted_scene,
    track_a,
    with_label,
)

README_MEDIAN_PX = 0.06


def errors_of(labels, clip):
    """Over the stickers in full view. No label may be silently wrong, and hardly any off or in doubt."""
    errors, unsure = [], 0
    for frame, row in labels.items():
        for sticker, label in row.items():
            true = clip.truth(frame)[sticker]
            if label.state == "confident":
                assert error(label, true.position) < 2 and true.visible > 0.2, (frame, sticker)
            if true.visible > 0.95:
                errors.append(error(label, true.position))
                unsure += label.state != "confident"
    assert np.mean(np.array(errors) < 1) >= 0.99
    assert unsure <= 0.01 * len(errors)
    return errors


@pytest.mark.slow
def test_two_anchors_label_every_other_frame_through_jpeg_and_lagging_chroma(simulated, tmp_path, subtests):
    errors = []
    for kind in KINDS:
        source, clip = simulated(kind)
        frames = map(source.recording.original, range(64))
        create_scene(
            tmp_path / kind, clip.info, (replace(each, color=as_a_camera_would(each.color)) for each in frames)
        )
        with subtests.test(kind), Scene(tmp_path / kind) as scene:
            labels = SceneTracker(scene.recording).track(anchored(scene.annotation, clip, 9))
            assert {frame: set(row) for frame, row in labels.items()} == {f: {"A", "B"} for f in range(64) if f != 9}
            errors += errors_of(labels, clip)
    assert round(np.median(errors), 2) <= README_MEDIAN_PX


def test_exposure_and_white_balance_may_jump(tmp_path):
    gains = [(1, 1, 1)] * 4 + [(0.45, 0.5, 0.6)] * 4 + [(1.35, 1.25, 1.1)] * 4
    images = [gain * paint(backdrop((2 * f, 0)), (100 + 2 * f, 120), 6) for f, gain in enumerate(gains)]
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {5: (110, 120)})
    assert all(label.state == "confident" and error(label, (100 + 2 * f, 120)) < 0.1 for f, label in labels.items())


def test_a_sticker_is_known_again_after_glare_has_burnt_it_out(tmp_path):
    veils = [*np.linspace(0, 0.72, 14), 0.3, 0, 0, 0]
    sticker = (paint(backdrop() + 50, (100, 120), 5, (30, 50, 190), WHITE) / 255) ** 2.2
    with painted_scene(tmp_path / "scene", [255 * (sticker + veil) ** (1 / 2.2) for veil in veils]) as scene:
        labels = track_a(scene, {0: (100, 120)})
    assert {labels[frame].state for frame in (15, 16, 17)} == {"confident"}


def test_a_dim_and_noisy_sticker_is_snapped_and_followed(tmp_path):
    rng, dim = np.random.default_rng(0), paint(np.full((240, 320, 3), (45.0, 30, 25)), (100.3, 120.4), 6, (95, 25, 20))
    with painted_scene(tmp_path / "scene", [dim + rng.normal(0, 12, dim.shape) for _ in range(16)]) as scene:
        assert all(snap(scene.recording, frame, (101, 121)) for frame in range(16))
        labels = track_a(scene, {0: (101, 121)})
    assert all(label.state == "confident" and error(label, (100.3, 120.4)) < 0.6 for label in labels.values())


def test_a_sticker_that_recedes_from_a_still_background_is_followed(tmp_path):
    images = [paint(backdrop(), (160, 120), 16 * 0.92**frame) for frame in range(16)]
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (160, 120)})
    assert all(label.state == "confident" and error(label, (160, 120)) < 0.2 for label in labels.values())


@pytest.mark.parametrize("clicked", [0, 15])
def test_a_sticker_may_be_clicked_edge_on_or_face_on(tmp_path, clicked):
    images = [paint(backdrop(), (160, 120), 9, squash=np.cos(tilt)) for tilt in np.linspace(1.38, 0, 16)]
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {clicked: (160.4, 120.8)})
    assert all(label.position for label in labels.values())
    assert all(labels[frame].state == "confident" and error(labels[frame], (160, 120)) < 0.2 for frame in range(9, 15))


def test_a_stray_click_in_an_excluded_frame_is_no_anchor(tmp_path):
    with painted_scene(tmp_path / "scene", [paint(backdrop(), (100, 120), 6)] * 8) as scene:
        clicked = with_label(scene.annotation, 0, "A", (100, 120))
        labels = SceneTracker(scene.recording).track(with_label(clicked, 4, "A", (250, 40)).but(excluded=(4,)))
        assert labels == {f: row for f, row in SceneTracker(scene.recording).track(clicked).items() if f != 4}


def test_a_persons_labels_are_left_alone_and_stickers_may_be_anchored_apart(simulated):
    scene, clip = simulated("plain")
    annotation = with_label(scene.annotation, 0, "A", clip.truth(0)["A"].position)
    annotation = with_label(annotation, 63, "B", clip.truth(63)["B"].position)
    labels = SceneTracker(scene.recording).track(with_label(annotation, 30, "A", None))
    assert (set(labels[0]), set(labels[30]), set(labels[63])) == ({"B"}, {"B"}, {"A"})
    assert np.median(errors_of(labels, clip)) < README_MEDIAN_PX


def test_tracking_again_gives_what_a_fresh_tracker_would_even_after_a_cancel(simulated):
    scene, clip = simulated("occlusion")
    tracker, first = SceneTracker(scene.recording), anchored(scene.annotation, clip, 5)
    tracker.track(first)
    corrected = with_label(first, 55, "A", clip.truth(55)["A"].position)

    def cancel(stage, done, total):
        if done == 20:
            raise Cancelled

    with pytest.raises(Cancelled):
        tracker.track(corrected, progress=cancel)
    assert tracker.track(corrected) == SceneTracker(scene.recording).track(corrected)


def test_frames_with_gaps_in_their_numbers_are_tracked(simulated, tmp_path):
    source, clip = simulated("plain")
    kept = [number for number in range(40) if number % 3]
    create_scene(tmp_path / "thinned", clip.info, map(source.recording.original, kept))
    with Scene(tmp_path / "thinned") as scene:
        labels = SceneTracker(scene.recording).track(anchored(scene.annotation, clip, 1))
    assert sorted(labels) == kept[1:]
    assert np.median(errors_of(labels, clip)) < README_MEDIAN_PX


def test_one_correction_repairs_a_whole_wrong_stretch(tmp_path):
    """While the lens is covered, a twin takes the sticker's place, which nothing in the images can reveal."""
    before, covered = paint(backdrop(), (100, 120), 6), np.zeros((240, 320, 3))
    after = paint(before.copy(), (230, 60), 6)
    with painted_scene(tmp_path / "scene", [before] * 8 + [covered] * 2 + [after] * 14) as scene:
        assert error(track_a(scene, {0: (100, 120)})[15], (100, 120)) < 0.2
        labels = track_a(scene, {0: (100, 120), 18: (230, 60)})
    for frame, label in labels.items():
        if frame not in (8, 9):
            assert label.state == "confident"
            assert error(label, (100, 120) if frame < 8 else (230, 60)) < 0.2


def test_anchors_on_different_discs_put_the_frames_between_in_doubt(tmp_path):
    image = paint(paint(backdrop(), (100, 120), 6), (140, 120), 6)
    with painted_scene(tmp_path / "scene", [image] * 10) as scene:
        labels = track_a(scene, {1: (100, 120), 8: (140, 120)})
    assert [frame for frame, label in sorted(labels.items()) if label.state == "doubtful"] == [2, 3, 4, 5, 6, 7]


def test_two_stickers_on_one_disc_are_in_doubt(tmp_path):
    with painted_scene(tmp_path / "scene", [paint(backdrop(), (100, 120), 6)] * 3) as scene:
        annotation = with_label(with_label(scene.annotation, 0, "A", (100, 120)), 0, "B", (100, 120))
        labels = SceneTracker(scene.recording).track(annotation)
    assert {label.state for row in labels.values() for label in row.values()} == {"doubtful"}


def test_a_corner_is_tracked_as_a_patch(tmp_path):
    images = [backdrop((3 * frame, -frame)) for frame in range(12)]
    for frame, image in enumerate(images):
        image[100 - frame : 150 - frame, 100 + 3 * frame : 150 + 3 * frame] = BLACK
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {4: (111.5, 95.5)})
    for frame, label in labels.items():
        assert label.state == "confident"
        assert error(label, (99.5 + 3 * frame, 99.5 - frame)) < 0.2


def test_a_sticker_clicked_where_it_is_unclear_is_still_centred_elsewhere(tmp_path):
    images = [paint(backdrop(), (160, 120), 8) for _ in range(12)]
    images[0][117:124, 166:200] = (200, 30, 30)
    images[0][126:150, 157:164] = (200, 30, 30)
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (161.2, 119)})
    assert all(label.state != "confident" or error(label, (160, 120)) < 0.2 for label in labels.values())
    assert labels[11].position


@pytest.mark.parametrize("grey", [0, 128])
def test_a_point_on_nothing_is_never_confident(tmp_path, grey):
    with painted_scene(tmp_path / "scene", [np.full((240, 320, 3), grey)] * 4) as scene:
        assert {label.state for label in track_a(scene, {1: (50, 50)}).values()} == {"doubtful"}


@pytest.mark.parametrize("frames", [1, 12])
@pytest.mark.parametrize("point", [A, (-0.5, -0.5), (63.4, 47.4)])
def test_noise_gives_no_confident_label(tmp_path, frames, point):
    with Scene(wall_scene(tmp_path / "noise", (1000,) * frames)) as scene:
        labels = track_a(scene, {0: point})
    assert len(labels) == frames - 1
    assert all(label.state != "confident" for label in labels.values())


@pytest.mark.parametrize("impostor", [{"radius": 6, "ink": WHITE}, {"radius": 9, "ink": WHITE, "squash": 0.3}])
def test_a_blob_of_another_colour_in_its_place_is_not_the_sticker(tmp_path, impostor):
    sticker = paint(0.4 * backdrop(), (100, 120), 6, (220, 200, 40), BLACK)
    blob = paint(0.4 * backdrop(), (102, 121), **impostor)
    with painted_scene(tmp_path / "scene", [sticker] * 6 + [blob] * 6 + [sticker] * 2) as scene:
        labels = track_a(scene, {0: (100, 120)})
    assert [frame for frame, label in sorted(labels.items()) if label.state != "confident"] == list(range(6, 12))


def test_a_small_sticker_that_is_mostly_mark_is_found_after_a_jolt(tmp_path):
    centres = [(100, 120)] * 5 + [(109, 114)] * 3
    images = [paint(backdrop(), centre, 4.2, mark=WHITE, squash=0.8) for centre in centres]
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: centres[0]})
    assert all(error(label, centres[frame]) < 0.3 for frame, label in labels.items())


def test_a_narrow_strip_of_a_similar_colour_is_not_taken_into_the_disc(tmp_path):
    """Red on a small patch of orange, whose upper edge draws near."""
    images = []
    for edge in np.linspace(108, 113, 18).round().astype(int):
        wall = np.full((240, 320, 3), (250.0, 175, 115))
        wall[:edge], wall[:, :94], wall[117:124, 106:] = (40, 220, 250), (70, 130, 140), WHITE
        images.append(cv2.GaussianBlur(paint(wall, (100, 120), 5, (250, 45, 45)), (0, 0), 0.6))
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (100, 120)})
    assert max(error(label, (100, 120)) for label in labels.values()) < 0.5
