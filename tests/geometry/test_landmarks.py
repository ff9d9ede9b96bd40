from dataclasses import replace

import cv2
import numpy as np
import pytest

from pumpire_studio.core.annotation import Pair
from pumpire_studio.core.camera import back_project, nearest_pixel
from pumpire_studio.geometry.landmarks import scene_landmarks
from pumpire_studio.release.landmarks import encode_landmarks
from pumpire_studio.scenes.scene import Scene, create_scene
from tests.support import labelled_scene
from tests.tracking.support import truly_labelled, with_label

pytestmark = pytest.mark.slow


def taped(scene, clip, factor=1):
    return truly_labelled(scene, clip).but(pairs=(Pair(stickers=("A", "B"), readings_m=(factor * clip.length_m,)),))


def derive(scene, annotation, **options):
    return scene_landmarks(scene.recording, annotation, annotation.usable_frames, **options)


@pytest.mark.parametrize("kind", ["plain", "occlusion", "slender", "no-depth"])
def test_a_perfect_depth_map_scores_nearly_nothing_on_a_thousand_chords(simulated, kind):
    scene, clip = simulated(kind)
    annotation = taped(scene, clip)
    landmarks, errors = derive(scene, annotation).landmarks, []
    for row, frame in list(enumerate(annotation.usable_frames))[::6]:
        counted = landmarks.seen[row][landmarks.chords].all(axis=1)
        pixels = landmarks.pixels[row][landmarks.chords[counted]]
        u, v = nearest_pixel(pixels).transpose(2, 0, 1)
        ends = back_project(pixels, clip.exact_depth(frame)[v, u], clip.info.intrinsics.matrix)
        errors.extend(np.abs(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) / landmarks.lengths_m[counted] - 1))
    assert len(landmarks.chords) >= 1000
    assert landmarks.lengths_m.min() >= 0.2
    assert np.median(errors) < 0.0015
    assert np.percentile(errors, 95) < 0.01  # at this size, the nearest pixel alone costs 0.4%
    assert np.mean(np.array(errors) > 0.02) < 0.04  # a flat plant before a plain wall looks just like a picture of one


def test_depth_has_no_say_and_the_result_is_the_same_each_time(simulated, tmp_path):
    source, clip = simulated("plain")
    frames = map(source.recording.original, source.recording.numbers)
    create_scene(tmp_path / "blind", clip.info, (replace(frame, depth=0 * frame.depth) for frame in frames))
    with Scene(tmp_path / "blind") as blind:
        with_depth, without = (derive(scene, taped(scene, clip)).landmarks for scene in (source, blind))
    assert encode_landmarks(with_depth) == encode_landmarks(without)


def test_the_tape_alone_sets_the_scale(simulated):
    scene, clip = simulated("plain")
    derive(scene, taped(scene, clip))
    stages = []
    derived = derive(scene, taped(scene, clip, 1.1), progress=lambda stage, done, total: stages.append(stage))
    assert np.linalg.norm(derived.stickers["A"] - derived.stickers["B"]) == pytest.approx(1.1 * clip.length_m)
    assert stages == []


def test_a_second_pair_is_predicted_from_the_first(simulated):
    scene, clip = simulated("plain")
    annotation = taped(scene, clip)
    derived = derive(scene, annotation)
    always = np.flatnonzero(derived.landmarks.seen.all(axis=0))[0]
    second = Pair(stickers=("A", "C"), readings_m=(9.0,))
    annotation = annotation.but(stickers=("A", "B", "C"), pairs=(*annotation.pairs, second))
    for frame, pixel in zip(range(64), derived.landmarks.pixels[:, always], strict=True):
        annotation = with_label(annotation, frame, "C", tuple(pixel))
    expected = np.linalg.norm(derived.landmarks.points[always] - derived.stickers["A"])
    assert derive(scene, annotation).held_out == [(second, pytest.approx(expected, rel=2e-3))]


def test_a_masked_point_is_not_seen(simulated):
    scene, clip = simulated("plain")
    landmarks = derive(scene, taped(scene, clip), masked=lambda frame, pixels: pixels[:, 0] < 200 + frame).landmarks
    assert not (landmarks.pixels[..., 0] < 200 + np.arange(64)[:, None]).any()
    assert landmarks.seen.sum(axis=0).min() >= 8


def test_a_scene_without_landmarks_says_why(simulated, tmp_path):
    scene, clip = simulated("plain")
    glassy = taped(scene, clip).but(surfaces=("transparent",))
    assert "transparent" in derive(scene, glassy).why_none
    assert derive(scene, glassy, despite_surfaces=True).landmarks
    assert "tape" in derive(scene, truly_labelled(scene, clip)).why_none
    scene, clip = simulated("moving-target")
    assert "did not stay put" in derive(scene, taped(scene, clip)).why_none
    with Scene(labelled_scene(tmp_path / "wall")) as wall:
        assert "could not be reconstructed" in derive(wall, wall.annotation).why_none


def test_a_camera_that_only_turns_gives_none(simulated, tmp_path):
    _, clip = simulated("plain")
    frame, matrix = clip.frame(0), clip.info.intrinsics.matrix
    turns = [matrix @ cv2.Rodrigues(0.06 * np.sin([t / 3, t / 4, t / 5]))[0] @ np.linalg.inv(matrix) for t in range(24)]
    colors = (cv2.warpPerspective(frame.color, turn, clip.info.size) for turn in turns)
    create_scene(tmp_path / "turning", clip.info, (replace(frame, color=color) for color in colors))
    with Scene(tmp_path / "turning") as scene:
        annotation = taped(scene, clip)
        for number, turn in enumerate(turns):
            for name, point in clip.truth(0).items():
                u, v, w = turn @ (*point.position, 1)
                annotation = with_label(annotation, number, name, (u / w, v / w))
        assert derive(scene, annotation).landmarks is None
