from dataclasses import replace

import cv2
import numpy as np
import pytest

from pumpire_studio.geometry.survey import survey
from pumpire_studio.review.checks.geometry import geometry_checks
from pumpire_studio.scenes.recording import Frame
from pumpire_studio.scenes.scene import Scene, create_scene
from tests.support import labelled_scene, wall_scene
from tests.tracking.support import truly_labelled, with_label

pytestmark = pytest.mark.slow


def checks_of(scene, annotation):
    return {check.code: check for check in geometry_checks(survey(scene.recording, annotation), annotation)}


@pytest.mark.parametrize("kind", ["plain", "glass", "slender", "exits", "repetitive", "fast", "occlusion"])
def test_true_labels_give_the_true_length_and_no_alarm(simulated, kind):
    scene, clip = simulated(kind)
    annotation = truly_labelled(scene, clip)
    result = survey(scene.recording, annotation)
    assert result.triangulated_m(scene.annotation.pairs[0]) == pytest.approx(clip.length_m, rel=0.01)
    assert [check for check in geometry_checks(result, annotation) if check.level != "note"] == []
    assert result.range_ratio > 1.2
    assert 25 < result.view_angle_deg < 60


@pytest.mark.parametrize(("kind", "codes"), [("no-depth", set()), ("moving-target", {"sticker-moved"})])
def test_no_length_is_guessed_without_a_scale_or_a_still_scene(simulated, kind, codes):
    scene, clip = simulated(kind)
    annotation = truly_labelled(scene, clip)
    assert survey(scene.recording, annotation).triangulated_m(scene.annotation.pairs[0]) is None
    assert checks_of(scene, annotation).keys() == codes


def test_a_camera_at_rest_gives_no_length_and_no_variety(simulated, tmp_path):
    _, clip = simulated("plain")
    frame, rng = clip.frame(0), np.random.default_rng(0)
    frames = [
        replace(frame, depth=frame.depth + rng.integers(2, size=frame.depth.shape, dtype="u2")) for _ in range(12)
    ]
    create_scene(tmp_path / "still", clip.info, frames)
    with Scene(tmp_path / "still") as scene:
        annotation = scene.annotation
        for frame in range(12):
            for sticker, point in clip.truth(0).items():
                annotation = with_label(annotation, frame, sticker, point.position)
        result = survey(scene.recording, annotation)
        assert checks_of(scene, annotation).keys() == {"geometry-unchecked", "low-variety"}
    assert result.triangulated_m(annotation.pairs[0]) is None
    assert (result.range_ratio, result.view_angle_deg) == pytest.approx((1, 0), abs=0.05)


@pytest.mark.parametrize("frames", [[0], [20], [63], [8, 40], range(30, 42), range(50, 64)])
def test_labels_that_went_astray_are_named(simulated, frames):
    scene, clip = simulated("plain")
    annotation = truly_labelled(scene, clip)
    for frame in frames:
        annotation = with_label(annotation, frame, "B", tuple(np.add(annotation.position(frame, "B"), (7, -6))))
    assert checks_of(scene, annotation)["motion-mismatch"].labels == [(frame, "B") for frame in frames]
    length = survey(scene.recording, annotation).triangulated_m(annotation.pairs[0])
    assert length == pytest.approx(clip.length_m, rel=0.01)


@pytest.mark.parametrize("kind", ["plain", "no-depth"])
@pytest.mark.parametrize("frames", [[0], [17], range(40, 64)])
def test_exchanged_stickers_are_named(simulated, kind, frames):
    scene, clip = simulated(kind)
    annotation = truly_labelled(scene, clip)
    exchanged = {frame: {"A": annotation.label(frame, "B"), "B": annotation.label(frame, "A")} for frame in frames}
    checks = checks_of(scene, annotation.but(labels=annotation.labels | exchanged))
    assert {code: check.frames for code, check in checks.items()} == {"swapped-stickers": list(frames)}


@pytest.mark.parametrize(("start", "kept"), [(12, slice(18, None)), (38, slice(39))])
def test_a_sticker_that_slides_is_caught_and_the_offered_trim_mends_it(simulated, start, kept):
    scene, clip = simulated("plain")
    annotation = truly_labelled(scene, clip)
    for frame in range(64):
        a, b = (np.array(annotation.position(frame, name)) for name in "AB")
        slid = 0.012 / clip.length_m * np.clip((frame - start) / 6, 0, 1)
        annotation = with_label(annotation, frame, "B", tuple(b + slid * (b - a)))
    (check,) = checks_of(scene, annotation).values()
    assert (check.code, check.message.split()[0]) == ("sticker-moved", "B")
    assert check.trim == pytest.approx((range(64)[kept][0], range(64)[kept][-1]), abs=2)
    trimmed = annotation.but(trim=check.trim, chosen=tuple(range(check.trim[0], check.trim[1] + 1)))
    assert checks_of(scene, trimmed) == {}


def test_a_recording_of_one_frame_over_and_over_is_named_as_frozen(simulated, tmp_path):
    _, clip = simulated("plain")
    create_scene(tmp_path / "stuck", clip.info, [clip.frame(0)] * 12)
    with Scene(tmp_path / "stuck") as scene:
        assert checks_of(scene, truly_labelled(scene, clip))["depth-mismatch"].frames == list(range(1, 12))


def wider_lens(depth, camera):
    zoom = np.array([[0.7, 0, 0.3 * camera.cx - 0.01 * camera.fx], [0, 0.7, 0.3 * camera.cy]])
    return cv2.warpAffine(depth, zoom, depth.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda depths, index, camera: wider_lens(depths[index], camera), "not aligned"),
        (lambda depths, index, camera: depths[max(index - 3, 0)], "3 frames late"),
        (lambda depths, index, camera: depths[min(index + 1, 63)], "1 frame early"),
        (lambda depths, index, camera: depths[min(index, 20)], "frozen in 43 frames, from frame 20"),
    ],
)
def test_depth_that_does_not_belong_to_its_colour_is_named(simulated, tmp_path, spoil, cause):
    source, clip = simulated("plain")
    frames = [source.recording.original(number) for number in range(64)]
    depths = [frame.depth for frame in frames]
    spoilt = (replace(frame, depth=spoil(depths, frame.number, clip.info.intrinsics)) for frame in frames)
    create_scene(tmp_path / "spoilt", clip.info, spoilt)
    with Scene(tmp_path / "spoilt") as scene:
        annotation = truly_labelled(scene, clip)
        result = survey(scene.recording, annotation)
    assert [check.code for check in geometry_checks(result, annotation) if cause in check.message] == ["depth-mismatch"]
    assert result.triangulated_m(annotation.pairs[0]) == pytest.approx(clip.length_m, rel=0.02)


@pytest.mark.parametrize("aligned", [True, False])
def test_unaligned_depth_is_named_from_its_outlines_when_the_camera_stands_still(simulated, tmp_path, aligned):
    _, clip = simulated("plain")
    color, depth = np.full((360, 640, 3), 70, np.uint8), np.full((360, 640), 2000, np.uint16)
    color[90:250, 150:520], depth[90:250, 150:520] = 180, 1000
    create_scene(
        tmp_path / "still",
        clip.info,
        [Frame(color, depth if aligned else wider_lens(depth, clip.info.intrinsics))] * 10,
    )
    with Scene(tmp_path / "still") as scene:
        assert ("depth-mismatch" in checks_of(scene, truly_labelled(scene, clip))) != aligned


@pytest.mark.parametrize("depths_mm", [(1000,), (1000,) * 12, (0,) * 12])
def test_scenes_with_nothing_to_go_on_give_no_verdict(tmp_path, depths_mm):
    with Scene(wall_scene(tmp_path / "bare", depths_mm)) as scene:
        assert checks_of(scene, scene.annotation) == {}
    with Scene(labelled_scene(tmp_path / "labelled", depths_mm)) as scene:
        assert checks_of(scene, scene.annotation).keys() <= {"geometry-unchecked"}
        assert survey(scene.recording, scene.annotation).triangulated_m(scene.annotation.pairs[0]) is None
