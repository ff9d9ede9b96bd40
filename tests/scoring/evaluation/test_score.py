import io
import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.reports.output import save
from pumpire_studio.scoring.runs.npz import open_npz
from tests.publishing.support import edit_json, foreign_release, write_png
from tests.scoring.support import WALL, figures, hand_made_run, scaled_wall
from tests.support import CAMERA, A, B

K = CAMERA.matrix


@pytest.fixture
def plain(tmp_path):
    return foreign_release(tmp_path / "plain")


def test_the_protocols_worked_example_for_the_sensor_and_for_a_run(tmp_path):
    release = foreign_release(tmp_path / "release", (1000, 1040, 1120, 2000))
    run = hand_made_run(tmp_path / "run", release, lambda _, frame: scaled_wall((1, 1.04, 1.12, 2)[frame]))
    expected = [0.145, 0.29, 0.211424, 0.368958, 50, 50, 75, 1]
    for source in (None, run):
        assert list(figures(release, source).values()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("missing", [0, -1, np.nan, np.inf, 1e200])
def test_missing_depth_enters_as_zero_and_no_frame_is_dropped(plain, tmp_path, missing):
    holed = WALL.astype(float)
    holed[20, 12] = missing  # A is at (11.5, 20.25), and halves round up
    run = hand_made_run(tmp_path / "run", plain, lambda _, frame: {"depth": holed if frame == 0 else WALL, "K": K})
    metrics, to_b = figures(plain, run), np.linalg.norm(np.linalg.inv(K) @ (*B, 1))
    assert (metrics["coverage"], metrics["delta_1.25"]) == (0.75, 75)
    assert metrics["ae"] == pytest.approx((to_b - 0.5) / 4)


def test_a_label_outside_a_crop_is_missing(plain, tmp_path):
    arrays = {"depth": WALL[:, 16:], "box": [16, 0, 64, 48]}
    assert figures(plain, hand_made_run(tmp_path / "run", plain, arrays, task="completion"))["coverage"] == 0


def test_several_pairs_weigh_the_same(tmp_path):
    frames = [{"points": {"A": A, "B": B, "C": [A[0], A[1] + 20]}}] * 4
    pairs = [{"stickers": ["A", "B"], "length_m": 0.5}, {"stickers": ["C", "A"], "length_m": 0.2}]
    release = foreign_release(tmp_path / "release", frames=frames, pairs=pairs)
    assert figures(release)["re"] == figures(release, hand_made_run(tmp_path / "run", release))["re"]
    assert figures(release)["re"] == pytest.approx((0 + 0.25) / 2)


def test_video_depth_is_in_the_groups_order_with_a_k_for_each_view(plain, tmp_path):
    wide = K * [[0.5], [1], [1]] + [[0, 0, 15.75], [0, 0, 0], [0, 0, 0]]
    arrays = {"depth": np.stack([WALL * scale for scale in (1, 1, 1.5, 1)]), "K": [wide, K, K, K]}
    board = score_release(plain, [hand_made_run(tmp_path / "run", plain, arrays, input="video")])
    distances = {score.frame: score.distance_m for score in board.frames("run", "desk")}
    assert distances == {3: 1.0, 2: 0.5, 1: 0.75, 0: 0.5}


@pytest.mark.parametrize(
    "arrays",
    [
        {"points": np.dstack([WALL * 9, WALL * 9, WALL * 1.25])},
        {"depth": (WALL * 1.25).astype(np.float16)[None, None]},
        {"depth": (WALL * 1.25).astype(">f8")[..., None], "confidence": np.array([{}], object)},
    ],
    ids=["points", "batched", "channel"],
)
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_as_models_give_them(plain, tmp_path, arrays, save):
    assert figures(plain, hand_made_run(tmp_path / "run", plain, arrays | {"K": K[None]}, save))["re"] == 0.25


@given(st.integers(0, 99), st.sampled_from("CF"), st.sampled_from([np.savez, np.savez_compressed]))
def test_seeking_equals_loading(tmp_path_factory, seed, order, save):
    rng, path = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / "seek.npz"
    shape = rng.integers(1, (4, 200, 300))
    array = np.asarray(rng.integers(rng.choice([1, 9999]), size=shape), rng.choice(["<f4", ">f8", "<u2"]), order=order)
    save(path, first=np.eye(3), depth=array)
    indices = tuple(rng.integers(0, shape, (20, 3)).T)
    with open_npz(path, ("depth",)) as arrays:
        np.testing.assert_array_equal(arrays["depth"][indices], array[indices])


@given(st.integers(0, 2000), st.integers(0, 255), st.sampled_from([np.savez, np.savez_compressed]))
def test_a_damaged_archive_is_read_or_refused_in_words(tmp_path_factory, place, byte, save):
    stream, path = io.BytesIO(), tmp_path_factory.getbasetemp() / "damaged.npz"
    save(stream, depth=np.ones((2, 2)))
    content = bytearray(stream.getvalue())
    content[place % len(content)] = byte
    path.write_bytes(content)
    try:
        with open_npz(path, ("depth",)) as arrays:
            values = [array.copy().size for array in arrays.values() if array]
        assert values in ([4], [])
    except PumpireError as error:
        assert "damaged.npz" in str(error)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"depth": WALL}, "has no K"),
        ({"depth": WALL * 1000, "K": K}, "looks like millimetres"),
        ({"depth": (WALL * 256).astype(np.uint16), "K": K}, "PNG's raw values"),
        ({"depth": WALL / 1000, "K": K}, "scaled twice"),
        ({"depth": WALL, "K": K / [[64], [48], [1]]}, "looks normalised"),
        ({"depth": WALL[::2, ::2], "K": K}, "another resolution"),
        ({"depth": WALL, "K": K * [[0.8], [0.8], [1]]}, "another resolution"),
        ({"depth": WALL.T, "K": K}, "another resolution"),
        ({"depth": WALL, "K": K.T}, "transposed"),
        ({"depth": WALL, "K": K * np.nan}, "not finite"),
        ({"depth": WALL, "K": np.eye(4)}, r"K of shape \(4, 4\)"),
        ({"depth": np.ones((3, 48, 64)), "K": K}, r"where \(h, w\) is needed"),
        ({"points": np.ones((3, 48, 64)), "K": K}, r"where \(h, w, 3\) is needed"),
        ({"depth": np.ones((2, 9000)), "K": K}, "at most 8192"),
        ({"depth": WALL, "K": K, "box": [0, 0, 1, 1]}, "not x0, y0, x1, y1 in the pixels"),
        ({"depth": WALL.astype(object), "K": K}, "never read"),
        ({"samples": [1, 1], "size": [np.nan, 1], "K": K}, "not its map's h and w"),
        ({"depth": WALL, "K": K * [[1e300], [1], [1]]}, "absurdly large"),
        ({"arr_0": WALL}, "neither depth nor points; it holds arr_0"),
    ],
)
def test_slips_are_named_instead_of_scored(plain, tmp_path, arrays, cause):
    with pytest.raises(PumpireError, match=cause):
        score_release(plain, [hand_made_run(tmp_path / "run", plain, arrays)])


def test_a_bad_model_is_scored_and_a_slip_can_be_insisted_on(plain, tmp_path):
    poor = {"depth": WALL * 20, "K": K * [[2, 1, 1.06], [1, 2, 0.95], [1, 1, 1]]}
    assert figures(plain, hand_made_run(tmp_path / "poor", plain, poor))["re"] == pytest.approx(9)
    insisted = hand_made_run(tmp_path / "far", plain, scaled_wall(1000), skip_sanity_checks=True)
    assert figures(plain, insisted)["re"] == pytest.approx(999)


def test_an_array_that_claims_to_be_huge_is_refused_unread(plain, tmp_path):
    run = hand_made_run(tmp_path / "run", plain)
    with zipfile.ZipFile(run / "desk/000000.npz", "w") as archive, archive.open("depth.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2})
    with pytest.raises(PumpireError, match="size that its header gives"):
        score_release(plain, [run])


def test_completion_and_marked_estimation_use_the_datasets_k(plain, tmp_path):
    arrays = {"depth": WALL[::2, ::2], "K": np.eye(3)}
    for name, settings in {"one": {"task": "completion"}, "two": {"intrinsics": "dataset"}}.items():
        assert figures(plain, hand_made_run(tmp_path / name, plain, arrays, **settings))["re"] == pytest.approx(0)


def test_missing_files_are_listed(release, tmp_path):
    run = hand_made_run(tmp_path / "run", release)
    (run / "desk/000003.npz").unlink()
    shutil.rmtree(run / "glass")
    with pytest.raises(PumpireError, match=r"lacks 13 of its files: desk/000003.npz, glass/000000.npz to 000011.npz"):
        score_release(release, [run])


def test_a_hand_made_run_with_more_frames_is_for_another_release(plain, tmp_path):
    run = hand_made_run(tmp_path / "run", foreign_release(tmp_path / "longer", (1000,) * 5))
    with pytest.raises(PumpireError, match=r"other frames: desk/000004\.npz"):
        score_release(plain, [run])


def test_the_sensor_is_scored_from_the_images_that_are_there(release):
    before = score_release(release)
    write_png(release / "scenes/desk/depth/000000.png", np.zeros((48, 64), np.uint16))
    after = score_release(release)
    assert (before.warnings, before.splits["normal"]["sensor"].metrics["coverage"]) == ([], 1)
    assert after.splits["normal"]["sensor"].metrics["coverage"] == pytest.approx(11 / 12)
    assert after.release.checksum != before.release.checksum
    assert "no longer matches its checksums in desk" in after.warnings[0]


def test_stored_sensor_values_give_what_the_images_do(release):
    quick = score_release(release)
    (release / "SHA256SUMS").unlink()
    assert score_release(release).results == quick.results


def test_saved_results_join_only_their_own_releases_leaderboard(release, tmp_path):
    runs = [
        hand_made_run(tmp_path / "runs" / name, release, scaled_wall(scale)) for name, scale in (("a", 1), ("b", 2))
    ]
    save(score_release(release, runs[:1]), tmp_path / "a.json")
    assert (
        score_release(release, [tmp_path / "a.json", runs[1]]).splits
        == score_release(release, [tmp_path / "runs"]).splits
    )
    edit_json(release / "scenes/desk/scene.json", lambda scene: scene["pairs"][0].update(length_m=0.51))
    with pytest.raises(PumpireError, match="another release"):
        score_release(release, [tmp_path / "a.json"])


def test_runs_with_one_name_are_told_apart(plain, tmp_path):
    runs = [hand_made_run(tmp_path / folder, plain, name=name) for folder, name in ("am", "bm", ("c", "sensor"))]
    assert list(score_release(plain, [*runs, runs[0] / "run.json"]).runs) == ["sensor", "m", "m (b)", "sensor (c)"]


@pytest.mark.slow
def test_scoring_loads_no_qt_camera_sdk_or_torch(release, tmp_path):
    run, report = hand_made_run(tmp_path / "run", release), tmp_path / "report.html"
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "pumpire_studio",
        "score",
        release,
        run,
        "--json",
        "--report",
        report,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded and not loaded & {"PySide6", "pyrealsense2", "torch", "h5py"}
    assert [run["name"] for run in json.loads(done.stdout)["runs"]] == ["sensor", "run"]
    assert report.read_text("utf-8").lstrip().startswith("<!DOCTYPE html>")
