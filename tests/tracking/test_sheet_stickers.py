from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from pumpire_studio import track_scene
from pumpire_studio.core.labels import SHEET_INKS
from pumpire_studio.review.propagation import NeedsClick
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import SimulatedClip
from pumpire_studio.tracking.detection.sheet_discs import sheet_discs
from pumpire_studio.tracking.scene_tracker import SceneTracker
from pumpire_studio.tracking.sheet_stickers import _sizes_in_space
from tests.tracking.association.support import CAMERA, FRAMES, disc, predictor
from tests.tracking.support import WHITE, backdrop, error, paint, painted_scene

RED, BLUE = SHEET_INKS.values()
PAIR = [((100, 120), 6, RED), ((200, 130), 6, BLUE)]


def found_in(folder, discs, depth_mm):
    """At 500 mm, a radius of 6 px is a diameter of 20 mm."""
    images = [backdrop((2 * frame, 0)) for frame in range(8)]
    for frame, image in enumerate(images):
        for (u, v), radius, ink in discs:
            paint(image, (u + 2 * frame, v), radius, ink)
    with painted_scene(folder / "scene", images, depth_mm) as scene:
        return SceneTracker(scene.recording).track(scene.annotation)


@pytest.mark.parametrize(
    ("others", "depth_mm"),
    [([], 500), ([], 1000), ([], 0), ([((150, 60), 18, RED), ((150, 190), 12, BLUE), ((60, 60), 6, WHITE)], 500)],
    ids=["20 mm", "40 mm", "no depth", "among other sizes and colours"],
)
def test_red_is_a_and_blue_is_b(tmp_path, others, depth_mm):
    labels = found_in(tmp_path, PAIR + others, depth_mm)
    assert list(labels) == list(range(8))
    for frame, row in labels.items():
        assert {(label.origin, label.state) for label in row.values()} == {("found", "confident")}
        assert max(error(row["A"], (100 + 2 * frame, 120)), error(row["B"], (200 + 2 * frame, 130))) < 0.2


@pytest.mark.parametrize(
    ("discs", "depth_mm", "reason"),
    [
        ([], 500, "no red"),
        (PAIR[:1], 500, "no blue"),
        (PAIR, 1600, "no red"),
        ([*PAIR, ((150, 60), 6, BLUE)], 500, "several blue"),
        ([PAIR[0], ((200, 130), 12, BLUE)], 500, "differ in size"),
    ],
)
def test_it_asks_for_a_click_and_does_not_guess(tmp_path, discs, depth_mm, reason):
    with pytest.raises(NeedsClick, match=reason):
        found_in(tmp_path, discs, depth_mm)


def test_a_ragged_berry_of_the_same_size_and_colour_is_passed_over(tmp_path):
    lobes = [((150 + 2.2 * np.cos(turn), 60 + 2.2 * np.sin(turn)), 4.3, RED) for turn in np.arange(3) * 2 * np.pi / 3]
    labels = found_in(tmp_path, PAIR + lobes, 500)
    assert error(labels[3]["A"], (106, 120)) < 0.2


def test_a_paler_disc_of_another_hue_and_nearly_the_same_size_is_passed_over(tmp_path):
    labels = found_in(tmp_path, [*PAIR, ((150, 60), 5.1, (190, 115, 66))], 500)
    assert error(labels[3]["A"], (106, 120)) < 0.2


def test_pale_stickers_are_found_where_nothing_else_could_be_meant(tmp_path):
    labels = found_in(tmp_path, [((100, 120), 6, (205, 75, 70)), ((200, 130), 6, (62, 95, 185))], 500)
    assert max(error(labels[3]["A"], (106, 120)), error(labels[3]["B"], (206, 130))) < 0.2


def test_poses_that_drift_through_the_take_do_not_make_a_sticker_move():
    drifting, detections = predictor(), list(map(disc, range(FRAMES)))
    for frame, pose in enumerate(drifting.motion.poses):
        pose[:3] = cv2.Rodrigues(np.array([0.002 * frame, 0, 0]))[0] @ pose[:3]
    assert not drifting.views(detections)[0].is_static
    tracklets = SimpleNamespace(predictor=drifting, recording=SimpleNamespace(numbers=range(FRAMES), intrinsics=CAMERA))
    assert _sizes_in_space(tracklets, detections) == {0: pytest.approx(0.011, rel=0.1)}


@pytest.mark.slow
def test_stickers_that_are_carried_about_are_not_taken(simulated):
    scene, _ = simulated("moving-target")
    assert all(len(discs) == 1 for discs in sheet_discs(scene.recording.color(20)).values())
    with pytest.raises(NeedsClick):
        SceneTracker(scene.recording).track(scene.annotation)


@pytest.mark.slow
def test_found_labels_owe_nothing_to_depth_and_outlast_a_correction_of_the_other_sticker(tmp_path):
    clip = SimulatedClip("glass", 3, 20, 480, 270, sticker_mm=40)
    frames = list(clip)
    create_scene(tmp_path / "with", clip.info, frames)
    create_scene(
        tmp_path / "without", clip.info, [replace(frame, depth=np.zeros_like(frame.depth)) for frame in frames]
    )
    found = track_scene(tmp_path / "with")
    assert found.labels == track_scene(tmp_path / "without").labels
    assert (
        max(error(found.label(f, name), true.position) for f in range(20) for name, true in clip.truth(f).items()) < 1
    )

    corrected = track_scene(tmp_path / "with", 5, {"A": clip.truth(5)["A"].position})
    assert [row["B"] for row in corrected.labels.values()] == [row["B"] for row in found.labels.values()]
    assert (corrected.label(5, "A").origin, corrected.label(6, "A").origin) == ("snapped", "builtin")
    with Scene(tmp_path / "with") as scene:
        assert scene.annotation.label(5, "A").tracked_position == found.position(5, "A")
