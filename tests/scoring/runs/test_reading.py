from dataclasses import replace

import numpy as np
import pytest

from pumpire_studio import Release, predict
from pumpire_studio.core.progress import silent
from pumpire_studio.core.workers import workers
from pumpire_studio.release.landmarks import encode_landmarks, landmarks_path
from pumpire_studio.scoring.evaluation.truth import read_truth
from pumpire_studio.scoring.runs.format import read_run
from pumpire_studio.scoring.runs.reading import read_map, read_scene
from tests.publishing.support import foreign_release, wall_landmarks
from tests.scoring.support import hand_made_run
from tests.support import CAMERA

LANDMARKS = wall_landmarks(4)
ROWS, COLUMNS = np.indices((CAMERA.height, CAMERA.width))
CROP = (16, 0, CAMERA.width, CAMERA.height)


def ramp(u, v, frame):
    """A depth that tells where it was read."""
    return 1 + u / 64 + v / 4096 + frame


def cropped_ramp(rgb, depth=None, K=None):
    return ramp(COLUMNS, ROWS, rgb[..., 0])[..., CROP[0] :], CAMERA.matrix, CROP  # each frame's colour is its number


@pytest.fixture
def release(tmp_path):
    release = foreign_release(tmp_path / "release")
    (release / landmarks_path("desk")).write_bytes(encode_landmarks(LANDMARKS))
    return release


def read(release, run):
    (scene,) = read_truth(Release(release), silent).scenes
    with workers() as pool:
        return read_scene(run, read_run(run), scene, pool, Release(release).scene("desk").landmarks().pixels)


def assert_holds_the_ramp(got, frames):
    u, v = np.moveaxis(LANDMARKS.pixels[frames], -1, 0)
    np.testing.assert_array_equal(got.landmark_depths, np.where(u < 16, np.nan, ramp(u, v, np.c_[frames])))
    rows = np.array([24, 5, 35, 16])[frames]
    np.testing.assert_array_equal(got.scanlines[:, 16:], ramp(np.arange(16, 64), np.c_[rows], np.c_[frames]))
    assert np.isnan(got.scanlines[:, :16]).all() and got.readout.depths.shape == (4, 2)


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("task", ["estimation", "completion"])
@pytest.mark.parametrize(("input", "frames"), [("image", [0, 1, 2, 3]), ("video", [3, 2, 1, 0])])
def test_every_setting_is_read_at_the_landmarks(release, tmp_path, input, frames, task, sampled):
    options = {"input": input, "task": task, "sampled": sampled, "skip_sanity_checks": True}
    assert_holds_the_ramp(read(release, predict(release, tmp_path / "run", cropped_ramp, **options).path), frames)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", ["C", "F"])
def test_point_maps_written_by_hand_are_read_there_and_whole(release, tmp_path, save, order):
    def arrays(scene, frame):
        points = np.dstack([COLUMNS, ROWS, ramp(COLUMNS, ROWS, frame)])[:, 16:]
        return {"points": np.array(points, ">f8", order=order), "K": CAMERA.matrix, "box": CROP}

    run = hand_made_run(tmp_path / "run", release, arrays, save)
    assert_holds_the_ramp(read(release, run), [0, 1, 2, 3])
    (scene,) = read_truth(Release(release), silent).scenes
    depth, box, matrix = read_map(run, read_run(run), scene, scene.units("image")[2])
    np.testing.assert_array_equal(depth, ramp(COLUMNS, ROWS, 2)[:, 16:])
    assert (tuple(box), matrix.tolist()) == (CROP, CAMERA.matrix.tolist())


def test_samples_at_other_landmarks_are_not_used_and_resuming_replaces_them(release, tmp_path):
    file, options = release / landmarks_path("desk"), {"sampled": True, "task": "completion"}
    file.write_bytes(encode_landmarks(replace(LANDMARKS, pixels=LANDMARKS.pixels + 1)))
    run = predict(release, tmp_path / "run", cropped_ramp, **options).path
    file.write_bytes(encode_landmarks(LANDMARKS))
    got = read(release, run)
    assert (got.landmark_depths, got.scanlines, got.verified) == (None, None, True)
    assert [predict(release, run, cropped_ramp, **options).made for _ in range(2)] == [4, 0]
    assert_holds_the_ramp(read(release, run), [0, 1, 2, 3])
