"""A run is verified only if each of its files was made from all that the release now gives."""

import shutil

import numpy as np
import pytest

from pumpire_studio import PumpireError, export_release, predict, score_release
from tests.publishing.support import edit_json, foreign_release
from tests.scoring.support import WALL
from tests.support import CAMERA


def sensor(rgb, depth, K):
    return depth


def wall(rgb):
    return WALL, CAMERA.matrix


def is_verified(release, run):
    return score_release(release, [run]).results.runs[-1].verified


@pytest.mark.parametrize("change", [{"depth_scale": 0.00025}, {"intrinsics": CAMERA.but(fx=90).model_dump()}])
def test_a_corrected_depth_unit_or_camera_outdates_only_the_models_that_were_given_it(tmp_path, change):
    wrong, right = foreign_release(tmp_path / "wrong", **change), foreign_release(tmp_path / "right")
    run = predict(wrong, tmp_path / "run", sensor).path
    for use in (lambda: score_release(right, [run]), lambda: predict(right, run, sensor)):
        with pytest.raises(PumpireError, match="other intrinsics or another depth unit than this release has in desk"):
            use()
    assert is_verified(right, predict(wrong, tmp_path / "estimation", wall).path)


@pytest.mark.parametrize(
    ("options", "cause"), [({"input": "video"}, "other video groups"), ({"prior_pixels": 900}, "priors"), ({}, None)]
)
def test_a_renamed_scene_keeps_only_the_predictions_that_its_name_had_no_part_in(
    workspace, release, tmp_path, options, cause
):
    run = predict(release, tmp_path / "run", sensor, **options).path
    for parent in (workspace, run):
        (parent / "desk").rename(parent / "table")
    renamed = export_release(workspace, tmp_path / "renamed").path
    if not cause:
        assert predict(renamed, run, sensor).made == 0 and is_verified(renamed, run)
        return
    for use in (lambda: score_release(renamed, [run]), lambda: predict(renamed, run, sensor, **options)):
        with pytest.raises(PumpireError, match=f"{cause}.* in table"):
            use()


def test_a_file_from_another_frame_or_model_is_refused_and_an_edited_one_unverified(release, tmp_path):
    run, other = (
        predict(release, tmp_path / "run", sensor).path,
        predict(release, tmp_path / "other", "fill-holes").path,
    )
    target = run / "desk/000003.npz"
    np.savez(target, **dict(np.load(target)))
    assert predict(release, run, sensor).made == 0 and not is_verified(release, run)
    for source, cause in (
        (run / "desk/000002.npz", "other frame numbers"),
        (other / "desk/000003.npz", "another model"),
    ):
        shutil.copy(source, target)
        with pytest.raises(PumpireError, match=cause):
            score_release(release, [run])


def test_the_documented_edits_of_run_json_keep_the_stamp(release, tmp_path):
    run = predict(release, tmp_path / "run", wall).path
    edit_json(run / "run.json", lambda stored: stored.update(name="New", intrinsics="dataset", skip_sanity_checks=True))
    assert is_verified(release, run)
