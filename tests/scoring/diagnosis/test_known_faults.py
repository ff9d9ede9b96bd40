"""Runs made from true or sensor depth, with faults put in on purpose."""

import csv
import io
from dataclasses import replace

import cv2
import numpy as np
import pytest

from pumpire_studio.core.camera import nearest_pixel
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.diagnosis.edges import edge_width_px
from pumpire_studio.scoring.diagnosis.sightings import sticker_depths
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.predict import predict
from pumpire_studio.scoring.reports import output
from tests.publishing.support import foreign_release
from tests.scoring.simulated import small_clip, with_wall_landmarks
from tests.scoring.support import WALL, hand_made_run, scaled_wall
from tests.support import CAMERA

FAULTS = {
    "faultless": ({}, [], "No fault found"),
    "scale": ({"scale": 1.15}, ["scale"], "Depths are 15% too long; with that corrected, RE falls from 0.1"),
    "focal": ({"focal": 0.9}, ["focal"], "The focal length is 10% too short; with that corrected, RE falls"),
    "both": ({"scale": 1.15, "focal": 0.9}, ["scale", "focal"], "Depths are 15% too long and the focal length is 10%"),
    "blur": ({"spoil": lambda depth: cv2.GaussianBlur(depth, (0, 0), 3)}, ["edges"], "Depth edges are smeared"),
    "bias": ({"spoil": lambda depth: depth * (1 + 0.1 * (depth - 1))}, ["range"], "The depth error changes with range"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("source", ["true", "sensor"])
def test_each_fault_is_named_and_measured(exact, tmp_path, source, fault):
    (release, oracle), (made, faults, opening) = exact, FAULTS[fault]
    model = (oracle if source == "true" else oracle.of_the_sensor()).model(**made)
    predict(release, tmp_path, model, name="run", sampled=True)
    verdict = score_release(release, tmp_path).diagnoses["all"]["run"]
    assert verdict.faults == faults and verdict.sentence.startswith(opening)
    assert verdict.figures.focal_ratio == pytest.approx(made.get("focal", 1))
    if fault != "bias":
        assert verdict.figures.depth_ratio == pytest.approx(made.get("scale", 1), rel=0.003)
    if fault in ("scale", "focal", "both"):
        assert verdict.re_corrected < 0.01 < 0.09 < verdict.figures.re


def test_the_figures_of_each_scene_and_frame_are_in_json_and_csv(exact, tmp_path):
    (release, oracle), scales = exact, np.linspace(1, 1.3, 10)
    scene = Release(release).scene("desk")
    hand_made_run(
        tmp_path / "run",
        release,
        lambda _, frame: oracle.model(scale=scales[frame], focal=1.25)(scene.rgb(frame)) | {"box": [0, 0, 640, 360]},
    )
    board = score_release(release, tmp_path / "run")
    document = output.as_dict(board)
    found = document["runs"][1]["scenes"]["desk"]["diagnosis"]
    assert found["frames"]["depth_ratio"] == pytest.approx(scales, abs=0.001)
    assert "flicker" in document["runs"][1]["diagnosis"]["all"]["faults"]
    true = document["scenes"]["desk"]["sticker_depths_m"]
    assert np.divide(found["sticker_depths_m"]["A"], true["A"]) == pytest.approx(scales, rel=0.003)

    def lines(by):
        return [
            line for line in csv.DictReader(io.StringIO(output.render(board, "csv", by=by))) if line["run"] == "run"
        ]

    for line, scale in zip(lines("frame"), scales, strict=True):
        assert float(line["second_depth_m"]) / float(line["second_true_depth_m"]) == pytest.approx(scale, rel=0.003)
        assert float(line["focal_ratio"]) == 1.25 and float(line["re_rescaled"]) == pytest.approx(0.2, abs=0.02)
        assert float(line["bias"]) == pytest.approx(float(line["distance_m"]) / float(line["length_m"]) - 1, abs=1e-4)
    assert float(lines("scene")[0]["depth_ratio"]) == float(lines("split")[0]["depth_ratio"]) == found["depth_ratio"]
    assert lines("split")[-1]["sentence"] == board.diagnoses["all"]["run"].sentence
    for by in ("range", "length"):
        bins = [line for line in lines(by) if line["scene"] == "desk"]
        assert [float(line["bias"]) for line in bins] == [each["bias"] for each in found[f"by_{by}"]] != []
        assert all(float(line["from_m"]) < float(line["mean_m"]) < float(line["to_m"]) for line in bins)


def test_a_power_of_the_depth_is_measured_in_the_run_and_in_each_frame(exact, tmp_path):
    release, oracle = exact
    predict(release, tmp_path, oracle.model(spoil=lambda depth: depth**0.8), name="run", sampled=True)
    board = score_release(release, tmp_path)
    assert board.diagnoses["all"]["run"].figures.range_trend.slope == pytest.approx(-0.2, abs=0.02)
    assert board.runs["run"].scenes["desk"].diagnosis.frames.range_slope == pytest.approx([-0.2] * 10, abs=0.005)


def test_the_stickers_true_depth_survives_a_rolling_shutter_and_needs_parallax_and_a_still_sticker(exact):
    scene, clip = Release(exact[0]).scene("desk"), small_clip("plain", seed=11)
    landmarks, labels, matrix = scene.landmarks(), scene.record.positions(), scene.record.intrinsics.matrix
    true = [clip.exact_depth(frame)[*nearest_pixel(labels[frame]).T[::-1]] for frame in range(len(clip))]

    def skewed(pixels):
        return pixels + (pixels[..., 1:] - 180) * np.linspace(-0.1, 0.1, len(clip))[:, None, None] * (1, 0)

    assert sticker_depths(landmarks, labels, matrix) == pytest.approx(np.array(true), rel=0.003)
    rolled = replace(landmarks, pixels=skewed(landmarks.pixels))
    assert sticker_depths(rolled, skewed(labels), matrix) == pytest.approx(np.array(true), rel=0.005)
    slid = labels + (np.arange(10) % 2)[:, None, None] * [[0, 0], [0, 20]]
    assert np.isnan(sticker_depths(landmarks, slid, matrix)).all(axis=0).tolist() == [False, True]
    still = replace(
        landmarks, poses=landmarks.poses[[0] * 10], pixels=landmarks.pixels[[0] * 10], depths=landmarks.depths[[0] * 10]
    )
    assert np.isnan(sticker_depths(still, labels[[0] * 10], matrix)).all()


def test_scales_that_cancel_out_between_scenes_are_not_called_faultless(tmp_path):
    release = with_wall_landmarks(foreign_release(tmp_path / "release", names=list("abc")), *"abc")
    run = hand_made_run(tmp_path / "run", release, lambda scene, _: scaled_wall({"a": 0.8, "b": 1, "c": 1.2}[scene]))
    verdict = score_release(release, run).diagnoses["all"]["run"]
    assert verdict.faults == ["scene-scale"] and verdict.figures.re_scenes_rescaled == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("scale", "faults"), [(1, ["outliers"]), (1.15, ["scale", "outliers"])])
def test_an_error_that_lies_at_a_sticker_is_named_with_or_without_another(exact, tmp_path, scale, faults):
    (release, oracle), scene = exact, Release(exact[0]).scene("desk")

    def arrays(_, frame):
        depth = oracle.model(scale)(scene.rgb(frame))["depth"]
        depth[*nearest_pixel(scene.record.frames[frame].points["B"])[::-1]] *= 1 + (frame < 4)
        return {"depth": depth}

    verdict = score_release(release, hand_made_run(tmp_path / "run", release, arrays, task="completion")).diagnoses[
        "all"
    ]["run"]
    assert verdict.faults == faults and "20% of the depths at the stickers" in verdict.sentence


def test_without_landmarks_the_tape_and_the_camera_still_tell_and_the_rest_is_unchecked(tmp_path):
    release = foreign_release(tmp_path / "release")
    run = hand_made_run(tmp_path / "run", release, {"depth": WALL * 1.15, "K": CAMERA.but(fx=72, fy=72).matrix})
    verdict = score_release(release, run).diagnoses["all"]["run"]
    assert (verdict.figures.depth_ratio, verdict.figures.focal_ratio) == (None, pytest.approx(0.9))
    assert verdict.sentence == (
        "The focal length is 10% too short and lengths are otherwise 15% too long; with both corrected, RE falls "
        "from 0.278 to 0.000 (without landmarks, range, shape and edges are unchecked)."
    )


@pytest.mark.parametrize("width", [1, 8, 30])
def test_an_edges_width_is_that_of_its_ramp_and_a_slope_or_a_hole_is_no_edge(width):
    columns = np.arange(1280.0)
    rows = np.exp([0.5 * np.clip((columns - start) / width, 0, 1) for start in (3, 400, 900, 1240)])
    rows[:, 600:640] = 0
    assert edge_width_px(rows) == pytest.approx(width, rel=0.01)
    assert edge_width_px(np.exp([columns / 500] * 4) * (abs(columns - 600) > 5)) is None
