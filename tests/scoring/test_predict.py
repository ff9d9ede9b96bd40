import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.publishing.export import export_release
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.models.fill_holes import fill_holes
from pumpire_studio.scoring.predict import predict
from tests.publishing.support import edit_json, edit_scene, relabel, write_png
from tests.scoring.support import WALL, figures, hand_made_run
from tests.support import CAMERA, studio


def wall(rgb):
    return WALL, CAMERA.matrix


def seen_by_a_model(release, folder, **options):
    calls = []

    def spy(*arguments):
        calls.append(arguments)
        return np.ones(arguments[0].shape[:-1]), CAMERA.matrix

    predict(release, folder, spy, sampled=True, **options)
    return calls


def test_estimation_sees_only_the_image(release, tmp_path):
    (rgb,) = seen_by_a_model(release, tmp_path / "run")[13]
    np.testing.assert_array_equal(rgb, Release(release).scene("glass").rgb(1))


def test_video_completion_sees_each_group_in_order_with_metres_and_k(release, tmp_path):
    calls, glass = (
        seen_by_a_model(release, tmp_path / "run", input="video", task="completion"),
        Release(release).scene("glass"),
    )
    (rgb, depth, matrix), group = calls[33], glass.record.groups[1]
    assert (len(calls), depth.dtype) == (64, np.float32)
    np.testing.assert_array_equal(rgb, [glass.rgb(frame) for frame in group])
    np.testing.assert_allclose(depth, [glass.depth(frame) / 1000 for frame in group], rtol=1e-6)
    np.testing.assert_array_equal(matrix, CAMERA.matrix)


def test_priors_are_seeded_and_do_not_depend_on_the_shard(release, tmp_path):
    def given(name, **options):
        options = {"input": "video", "task": "completion", "prior_pixels": 100, "prior_views": 0.3} | options
        return np.array([depth for _, depth, _ in seen_by_a_model(release, tmp_path / name, **options)])

    depths = given("first", shard=(0, 4))
    assert {tuple(sorted(counts)) for counts in np.count_nonzero(depths, axis=(2, 3))} == {(0,) * 7 + (100,) * 3}
    np.testing.assert_array_equal(given("again", shard=(1, 8)), depths[8:])
    assert (given("other", shard=(1, 8), seed=1) != depths[8:]).any()


def test_it_resumes_after_a_crash(release, tmp_path):
    lives = iter(range(5))

    def model(rgb):
        return wall(rgb) if next(lives) >= 0 else None

    with pytest.raises(StopIteration):
        predict(release, tmp_path / "run", model)
    with pytest.raises(PumpireError, match="lacks 19 of its files"):
        score_release(release, [tmp_path / "run"])
    lives = iter(range(19 + 1))  # one call shows that it is still the same model
    written = predict(release, tmp_path / "run", model)
    assert (written.made, written.kept, figures(release, tmp_path / "run")["re"]) == (19, 5, pytest.approx(0))


def test_shards_of_a_users_module_run_side_by_side(release, tmp_path):
    (tmp_path / "mine.py").write_text("def double(rgb, depth, K):\n    return 2 * depth\n")
    command = [sys.executable, "-P", "-m", "pumpire_studio", "predict", release, "run", "--model", "mine:double"]
    shards = [subprocess.Popen([*command, "--shard", f"{index}/3"], cwd=tmp_path) for index in range(3)]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert figures(release, tmp_path / "run", "normal")["re"] == pytest.approx(1)
    assert "0/N to N-1/N" in studio(*command[4:], "--shard", "3/3", cwd=tmp_path).stderr


def test_a_run_for_other_frames_is_refused_by_scene(workspace, release, tmp_path):
    run = predict(release, tmp_path / "run", wall).path
    assert score_release(release, [run]).runs["wall"].verified
    assert not score_release(release, [hand_made_run(tmp_path / "mine", release)]).runs["mine"].verified
    edit_scene(workspace / "glass", chosen=tuple(range(1, 12)))
    second = export_release(workspace, tmp_path / "second").path
    for use in (lambda: score_release(second, [run]), lambda: predict(second, run, wall)):
        with pytest.raises(PumpireError, match="other frames than this release has in glass;"):
            use()
    shutil.rmtree(run / "glass")
    assert predict(second, run, wall).made == 11
    assert score_release(second, [run]).runs["wall"].verified


def test_an_image_or_a_group_changed_by_hand_is_noticed(release, tmp_path):
    run = predict(release, tmp_path / "run", lambda rgb: ([WALL] * 10, CAMERA.matrix), input="video").path
    edit_json(release / "scenes/glass/scene.json", lambda scene: scene["groups"][0].reverse())
    with pytest.raises(PumpireError, match="other video groups than this release has in glass"):
        score_release(release, [run])
    write_png(release / "scenes/desk/rgb/000004.png", np.zeros((48, 64, 3), np.uint8))
    with pytest.raises(PumpireError, match="other frames than this release has in desk"):
        score_release(release, [run])


def test_whole_maps_outlive_a_corrected_label_but_samples_do_not(workspace, release, tmp_path):
    maps, samples = (
        predict(release, tmp_path / name, wall, sampled=name == "samples").path for name in ("maps", "samples")
    )
    assert figures(release, maps) == figures(release, samples)
    assert (samples / "desk/000000.npz").stat().st_size < 2000
    relabel(workspace / "desk", 0, "A", Label(position=(10, 20), origin="placed"))
    second = export_release(workspace, tmp_path / "second").path
    assert figures(second, maps)["re"] > 0.001
    with pytest.raises(PumpireError, match="other labels than this release has in desk"):
        score_release(second, [samples])


def test_a_slip_stops_at_the_first_frame_and_leaves_no_run(release, tmp_path):
    with pytest.raises(PumpireError, match=r"desk/000000 looks like millimetres"):
        predict(release, tmp_path / "run", lambda rgb: (1000 * WALL, CAMERA.matrix))
    assert not (tmp_path / "run").exists()


def test_a_folder_is_never_shared_with_something_else(release, workspace, tmp_path):
    predict(release, tmp_path / "run", "fill-holes", shard=(0, 2))
    for folder, options, cause in (
        (tmp_path / "run", {"prior_pixels": 5}, "whose prior is"),
        (tmp_path / "run", {"input": "video"}, "whose input is image, not video"),
        (tmp_path / "run", {"name": "Other"}, "whose name is fill-holes, not Other"),
        (workspace, {}, "already holds other files"),
        (release / "run", {}, "cannot lie inside"),
    ):
        with pytest.raises(PumpireError, match=cause):
            predict(release, folder, "fill-holes", **options)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("zoedepth", {}, "There is no model"),
        ("no_such_module:f", {}, "cannot be imported"),
        ("./no_such_file:f", {}, "cannot be imported"),
        ("json:nothing", {}, "has no function nothing"),
        (lambda: None, {}, r"must take \(rgb\)"),
        (wall, {"task": "completion"}, "does estimation, not completion"),
        (wall, {"prior_pixels": 100}, "priors are for completion"),
        ("fill-holes", {"prior_views": 0.5}, "needs video"),
        ("fill-holes", {"input": "video", "prior_views": 50}, "prior.views"),
        (lambda rgb: WALL, {}, "has no K"),
        (lambda rgb: None, {}, "neither depth nor points"),
        (lambda rgb: "far", {}, "not one array of numbers"),
    ],
)
def test_mistakes_get_a_sentence(release, tmp_path, model, options, cause):
    with pytest.raises(PumpireError, match=cause):
        predict(release, tmp_path / "run", model, **options)


def test_the_runs_json_names_its_setting(release, tmp_path):
    stored = json.loads((predict(release, tmp_path / "run", "fill-holes").path / "run.json").read_bytes())
    assert [stored[key] for key in ("name", "input", "task", "format_version")] == [
        "fill-holes",
        "image",
        "completion",
        2,
    ]


def test_holes_take_the_nearest_reading_and_readings_stay():
    rng = np.random.default_rng(3)
    depth = rng.uniform(1, 2, (40, 50)).astype(np.float32)
    depth[rng.random(depth.shape) < 0.3] = 0
    depth[10:30, 20:30], depth[10:30, 19], depth[10:30, 30] = 0, 5, 7
    filled = fill_holes(None, depth, None)
    np.testing.assert_array_equal(filled[depth > 0], depth[depth > 0])
    assert filled.all() and filled[20, 20:30].tolist() == [5] * 5 + [7] * 5


def test_a_second_file_of_the_same_name_never_runs_the_first_ones_model(release, tmp_path):
    near, far = files = [tmp_path / folder / "namesake.py" for folder in ("near", "far")]
    for metres, file in enumerate(files, 1):
        file.parent.mkdir()
        file.write_text(f"def complete(rgb, depth, K):\n    return 0 * depth + {metres}\n")
    for run in ("first", "again"):
        assert predict(release, tmp_path / run, f"{near}:complete").made == 24
    assert figures(release, predict(release, tmp_path / "second", f"{far}:complete").path)["re"] == pytest.approx(1)
    with pytest.raises(PumpireError, match="the name json is taken by"):
        predict(release, tmp_path / "third", f"{near.rename(near.with_name('json.py'))}:complete")
