import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.metrics import chord_metrics, mean_metrics, measure_pair, scene_metrics
from pumpire_studio.release.landmarks import Landmarks, encode_landmarks
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.diagnosis.sightings import Sightings
from pumpire_studio.scoring.evaluation.score import score_release, stated_scores
from pumpire_studio.scoring.predict import predict
from pumpire_studio.scoring.reports import output
from tests.publishing.support import foreign_release, wall_landmarks
from tests.scoring.simulated import release_landmarks, with_wall_landmarks
from tests.scoring.support import WALL, hand_made_run, scaled_wall
from tests.support import CAMERA


@settings(max_examples=25)
@given(st.integers(0, 999))
def test_derived_chords_score_as_so_many_taped_pairs_would(seed):
    rng = np.random.default_rng(seed)
    seen = np.where(rng.random((5, 8)) < 0.6, 1, np.nan)
    pixels, chords = rng.uniform(0, 47, (5, 8, 2)) * seen[..., None], np.array(np.triu_indices(8, 1)).T
    landmarks = Landmarks(rng.normal(size=(8, 3)), np.zeros(8), pixels, seen, chords, np.zeros((5, 4, 4)))
    frames = rng.integers(5, size=7).tolist()  # as in video groups, some come twice
    depths = rng.choice([0, -1, np.nan, *rng.uniform(1, 3, 12)], (7, 8))
    matrices = CAMERA.matrix + np.triu(rng.uniform(0, 9, (7, 3, 3))) * [[1], [1], [0]]
    sightings = Sightings.of(landmarks, frames)
    found = chord_metrics(sightings.distances(sightings.pick(depths), matrices), sightings.lengths_m, sightings.counts)
    expected = [
        scene_metrics([measure_pair(pixels[frames][both][:, ends], depths[both][:, ends], matrices[both])], [length])
        for ends, length in zip(chords, landmarks.lengths_m, strict=True)
        if (both := landmarks.seen[frames][:, ends].all(axis=1)).any()
    ]
    assert found == pytest.approx(mean_metrics(expected))


def test_landmarks_change_none_of_the_papers_figures_and_get_tables_of_their_own(tmp_path):
    release = foreign_release(tmp_path / "release", names=[str(index) for index in range(7)])
    right_at_stickers = WALL * np.where(abs(np.arange(CAMERA.height) - 20) < 5, 1, 1.3)[:, None]
    hand_made_run(tmp_path / "runs/lucky", release, {"depth": right_at_stickers, "K": CAMERA.matrix})
    hand_made_run(tmp_path / "runs/even", release, scaled_wall(1.07))
    before = score_release(release, tmp_path / "runs")
    board = score_release(with_wall_landmarks(release, *"012345"), tmp_path / "runs")
    assert (board.splits, board.release.checksum) == (before.splits, before.release.checksum)
    assert board.standings("image estimation", "all") == ["lucky", "even"]
    assert board.derived.standings("image estimation", "all") == ["even", "lucky"]
    test = board.derived.compare("lucky", "even")
    assert (test.better, test.scenes, test.significant) == ("even", 6, True)
    document = output.as_dict(board)
    derived = {run["name"]: run["derived"] for run in document["runs"]}
    assert [derived[name]["all"]["re"] for name in ("sensor", "even", "lucky")] == pytest.approx(
        [0, 0.07, 0.3], abs=1e-6
    )
    assert (
        derived["even"]["hard"] is None and derived["even"]["all"].keys() == document["runs"][0]["splits"]["all"].keys()
    )
    assert derived["even"]["normal"]["intervals"]["re"] == pytest.approx((0.07, 0.07))
    assert "Derived chords: image estimation, all (6 scenes, 24 chords)" in output.render(board)
    assert "Derived chords: paired tests on RE" in output.render(board, analyses=True)
    assert "Derived" not in output.render(before, analyses=True)
    for run in output.as_dict(before)["runs"]:
        assert set(run["derived"].values()) == {None} and run["diagnosis"]["all"]["depth_ratio"] is None


@pytest.mark.parametrize("input", ["image", "video"])
@pytest.mark.parametrize("task", ["estimation", "completion"])
def test_a_sampled_run_scores_as_a_whole_one(exact, tmp_path, input, task):
    release, oracle = exact
    for name in ("whole", "sampled"):
        model = oracle.model(scale=1.1, focal=0.95, shrink=2)
        predict(release, tmp_path / name, model, name=name, input=input, task=task, sampled=name == "sampled")
    board = score_release(release, tmp_path)
    whole, sampled = (board.derived.splits["all"][name].metrics for name in ("whole", "sampled"))
    assert sampled == pytest.approx(whole) and whole["re"] > 0.09
    assert board.diagnoses["all"]["whole"].sentence == board.diagnoses["all"]["sampled"].sentence


def test_what_was_read_at_other_landmarks_keeps_only_its_taped_figures_and_says_so(exact, tmp_path):
    release, oracle = shutil.copytree(exact[0], tmp_path / "release"), exact[1]
    predict(release, tmp_path / "run", oracle.model(scale=1.1), name="run", sampled=True)
    output.save(before := score_release(release, tmp_path / "run"), tmp_path / "saved.json")
    assert score_release(release, tmp_path / "saved.json").results == before.results
    old = Release(release).scene("desk").landmarks()
    release_landmarks(release, "desk", replace(old, pixels=old.pixels[:, ::-1], depths=old.depths[:, ::-1]))
    for source in ("run", "saved.json"):
        board = score_release(release, tmp_path / source)
        assert board.splits == before.splits and list(board.derived.runs) == ["sensor"]
        assert board.diagnoses["all"]["run"].figures.depth_ratio is None
        assert ["run was not read at this release's landmarks" in warning for warning in board.warnings] == [True]


def test_the_sensors_stored_values_are_trusted_only_as_exported(exact, tmp_path):
    release, quick = shutil.copytree(exact[0], tmp_path / "release"), score_release(exact[0])
    landmarks = Release(release).scene("desk").landmarks()
    (release / "scenes/desk/landmarks.npz").write_bytes(
        encode_landmarks(replace(landmarks, sensor_depth=2 * landmarks.sensor_depth))
    )
    board = score_release(release)
    assert board.derived.splits == quick.derived.splits and quick.warnings == []
    assert "no longer matches its checksums in desk" in board.warnings[0]
    (release / "scenes/desk/landmarks.npz").unlink()
    with pytest.raises(PumpireError, match=r"landmarks\.npz is missing"):
        score_release(release)


@pytest.mark.parametrize("lack", ["chords", "sightings", "points", "depth", "sense"])
def test_scenes_and_runs_with_nothing_to_measure_are_scored_and_reported(tmp_path, lack):
    release, full = foreign_release(tmp_path / "release"), wall_landmarks(4)
    no_chords = replace(full, chords=full.chords[:0], sensor_depth=None)
    landmarks = {
        "chords": no_chords,
        "sightings": replace(full, pixels=full.pixels * np.nan, depths=full.depths * np.nan),
        "points": replace(no_chords, points=np.zeros((0, 3)), sigma_m=[], pixels=np.zeros((4, 0, 2)), depths=[[]] * 4),
    }.get(lack, full)
    (release / "scenes/desk/landmarks.npz").write_bytes(encode_landmarks(landmarks))
    arrays = scaled_wall({"depth": 0, "sense": 1e-30}.get(lack, 1))
    board = score_release(release, hand_made_run(tmp_path / "run", release, arrays, skip_sanity_checks=True))
    run = json.loads(output.render(board, "json"))["runs"][1]
    assert (run["derived"]["all"] and run["derived"]["all"]["re"]) == (1 if lack in ("depth", "sense") else None)
    assert run["diagnosis"]["all"]["sentence"] in output.render(board)


def test_chords_are_measured_with_the_runs_own_camera(tmp_path):
    release, wide = with_wall_landmarks(foreign_release(tmp_path / "release"), "desk"), CAMERA.but(fx=40, fy=40)
    board = score_release(release, hand_made_run(tmp_path / "run", release, {"depth": WALL, "K": wide.matrix}))
    assert board.derived.splits["all"]["run"].metrics["re"] == pytest.approx(1)


def test_stated_scores_are_those_of_an_untouched_release_and_claim_no_checksum(release, tmp_path):
    stated = stated_scores(release)
    assert stated.splits == score_release(release).splits and not stated.is_checked
    assert stated_scores(foreign_release(tmp_path / "foreign")) is None
