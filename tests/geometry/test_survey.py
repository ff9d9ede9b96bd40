import numpy as np
import pytest

from pumpire_studio.geometry.survey import Survey, survey
from pumpire_studio.scenes.scene import Scene, create_scene
from tests.support import labelled_scene, wall_scene
from tests.tracking.support import truly_labelled, with_label


def stages_of_survey(scene, annotation):
    stages = set()
    return survey(scene.recording, annotation, lambda stage, done, total: stages.add(stage)), stages


@pytest.mark.parametrize("kind", ["plain", "glass", "slender", "exits", "repetitive", "fast", "occlusion"])
def test_true_labels_give_the_true_length_and_no_alarm(simulated, kind):
    scene, clip = simulated(kind)
    result = survey(scene.recording, truly_labelled(scene, clip))
    assert result.triangulated_m(scene.annotation.pairs[0]) == pytest.approx(clip.length_m, rel=0.025)
    assert result.strays == result.swapped == []
    assert result.range_ratio > 1.2
    assert 25 < result.view_angle_deg < 60


@pytest.mark.parametrize("kind", ["no-depth", "moving-target"])
def test_no_length_is_guessed_without_a_scale_or_a_still_scene(simulated, kind):
    scene, clip = simulated(kind)
    result = survey(scene.recording, truly_labelled(scene, clip))
    assert result.triangulated_m(scene.annotation.pairs[0]) is None
    assert result.strays == result.swapped == []


def test_a_camera_at_rest_gives_no_length_and_no_variety(simulated, tmp_path):
    _, clip = simulated("plain")
    create_scene(tmp_path / "still", clip.info, [clip.frame(0)] * 12)
    with Scene(tmp_path / "still") as scene:
        annotation = scene.annotation
        for frame in range(12):
            for sticker, point in clip.truth(0).items():
                annotation = with_label(annotation, frame, sticker, point.position)
        result = survey(scene.recording, annotation)
    assert result.triangulated_m(annotation.pairs[0]) is None
    assert (result.range_ratio, result.view_angle_deg) == pytest.approx((1, 0), abs=0.05)


@pytest.mark.parametrize("frames", [[0], [20], [63], [8, 40], range(30, 42), range(50, 64)])
def test_labels_that_went_astray_are_named(simulated, frames):
    scene, clip = simulated("plain")
    annotation = truly_labelled(scene, clip)
    for frame in frames:
        annotation = with_label(annotation, frame, "B", tuple(np.add(annotation.position(frame, "B"), (7, -6))))
    result = survey(scene.recording, annotation)
    assert result.strays == [(frame, "B") for frame in frames]
    assert result.triangulated_m(annotation.pairs[0]) == pytest.approx(clip.length_m, rel=0.025)


@pytest.mark.parametrize("kind", ["plain", "no-depth"])
@pytest.mark.parametrize("frames", [[0], [17], range(40, 64)])
def test_exchanged_stickers_are_named(simulated, kind, frames):
    scene, clip = simulated(kind)
    annotation = truly_labelled(scene, clip)
    exchanged = {frame: {"A": annotation.label(frame, "B"), "B": annotation.label(frame, "A")} for frame in frames}
    result = survey(scene.recording, annotation.but(labels=annotation.labels | exchanged))
    assert (result.swapped, result.strays) == (list(frames), [])


@pytest.mark.parametrize("depths_mm", [(1000,), (1000,) * 12, (0,) * 12])
def test_scenes_with_nothing_to_go_on_give_no_verdict(tmp_path, depths_mm):
    for folder in (wall_scene(tmp_path / "bare", depths_mm), labelled_scene(tmp_path / "labelled", depths_mm)):
        with Scene(folder) as scene:
            assert survey(scene.recording, scene.annotation) == Survey()


@pytest.fixture
def own_scene(simulated, tmp_path):
    source, clip = simulated("plain")
    create_scene(tmp_path / "own", clip.info, map(source.recording.original, range(20)))
    with Scene(tmp_path / "own") as scene:
        yield scene, truly_labelled(scene, clip)


def test_the_motion_is_measured_once_and_outlives_dropped_frames(own_scene, tmp_path):
    scene, annotation = own_scene
    annotation = annotation.but(chosen=annotation.chosen[::2])
    result, stages = stages_of_survey(scene, annotation)
    assert stages
    assert stages_of_survey(scene, annotation) == (result, set())
    create_scene(tmp_path / "thinned", scene.recording.info, map(scene.recording.original, annotation.chosen))
    (scene.folder / "cache").rename(tmp_path / "thinned" / "cache")
    with Scene(tmp_path / "thinned") as thinned:
        assert stages_of_survey(thinned, annotation) == (result, set())


@pytest.mark.parametrize("damage", ["empty", "cut short", "flipped bit", "other arrays", "not a folder"])
def test_a_damaged_or_unwritable_cache_is_harmless(own_scene, damage):
    scene, annotation = own_scene
    result = survey(scene.recording, annotation)
    (path,) = (scene.folder / "cache").iterdir()
    content = bytearray(path.read_bytes())
    content[1000] ^= damage == "flipped bit"
    path.write_bytes(content[: {"empty": 0, "cut short": 5000}.get(damage)])
    if damage == "other arrays":
        np.savez(path, numbers=np.arange(20))
    if damage == "not a folder":
        path.unlink()
        path.parent.rmdir()
        path.parent.touch()
    assert stages_of_survey(scene, annotation) == (result, {"Following the camera"})
