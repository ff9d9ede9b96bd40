import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pumpire_studio.core.camera import back_project
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring import cameras
from pumpire_studio.scoring.convert import convert, file_loader, read_depth
from pumpire_studio.scoring.evaluation.score import score_release
from tests.publishing.support import foreign_release, write_png
from tests.scoring.support import WALL, figures
from tests.support import CAMERA, studio

K = CAMERA.matrix


def test_every_way_to_state_a_camera_gives_the_same_k():
    degrees = math.degrees(2 * math.atan(32 / 80))
    for matrix in (
        cameras.k_from_focal(80, 64, 48),
        cameras.k_from_fov(degrees, 64, 48),
        cameras.k_from_fov(degrees, 64, 48, vertical_degrees=math.degrees(2 * math.atan(24 / 80))),
        cameras.k_from_normalised([[80 / 64, 0, 0.5], [0, 80 / 48, 0.5], [0, 0, 1]], 64, 48),
        cameras.k_from_half_centres([[80, 0, 32], [0, 80, 24], [0, 0, 1]]),
        cameras.k_resized(cameras.k_from_focal(160, 128, 96), (128, 96), (64, 48)),
    ):
        np.testing.assert_allclose(matrix, K)
    with pytest.raises(PumpireError, match="radians"):
        cameras.k_from_fov(1.2, 64, 48)


@given(st.integers(0, 999))
def test_a_point_map_gives_back_its_k_and_ray_lengths_their_z(seed):
    rng = np.random.default_rng(seed)
    matrix, depth = K * rng.uniform(0.8, 1.2, (3, 3)), rng.uniform(1, 5, WALL.shape)
    matrix[2, 2] = 1
    points = back_project(np.dstack(np.meshgrid(range(64), range(48))), depth, matrix)
    np.testing.assert_allclose(cameras.z_from_ray_length(np.linalg.norm(points, axis=-1), matrix), depth)
    points[:9] = np.inf
    np.testing.assert_allclose(cameras.k_from_points(points[None])[0], matrix, atol=1e-6)
    with pytest.raises(PumpireError, match="its own camera's frame"):
        cameras.k_from_points(points * (1, -1, 1))


@pytest.mark.parametrize(
    ("resized", "change", "box"),
    [
        ((522, 294), {"crop": (2, 0, 2, 0)}, (4.904, 0, 1275.096, 720)),
        ((1064, 598), {"pad": (0, 9, 0, 9)}, (0, -10.836, 1280, 730.836)),
        ((967, 544), {"pad": (124, 0, 125, 0)}, (-164.137, 0, 1445.460, 720)),
        ((518, 294), {"pad": (0, 112, 0, 112)}, (0, -274.286, 1280, 994.286)),
    ],
    ids=["MapAnything", "Metric3D ViT", "Metric3D ConvNeXt", "VGGT"],
)
def test_the_boxes_of_real_models(resized, change, box):
    assert cameras.box_after((1280, 720), resized, **change) == pytest.approx(box, abs=1e-3)


def test_depth_files(tmp_path):
    write_png(tmp_path / "depth.PNG", np.full((4, 4), 512, np.uint16))
    np.save(tmp_path / "inverse.npy", [[0.5, 0]])
    np.savez_compressed(tmp_path / "named.npz", z=np.full((2, 3), 2.0))
    assert read_depth(tmp_path / "depth.PNG", scale=1 / 256).max() == 2
    assert read_depth(tmp_path / "inverse.npy", inverse=True).tolist() == [[2, 0]]
    assert read_depth(tmp_path / "named.npz", key="z").tolist() == [[2] * 3] * 2


def test_files_that_cannot_give_metres_are_refused(tmp_path):
    write_png(tmp_path / "units.png", np.ones((4, 4), np.uint16))
    write_png(tmp_path / "picture.png", np.ones((4, 4, 3), np.uint8))
    np.save(tmp_path / "objects.npy", np.array([{}]))
    np.savez(tmp_path / "other.npz", z=WALL)
    for name, scale, cause in (
        ("units.png", None, "state its scale"),
        ("units.png", 1000, "not metres per unit"),
        ("picture.png", 0.001, "picture of depth"),
        ("objects.npy", None, "pickles are never read"),
        ("tensor.pt", None, "pickles are never read"),
        ("other.npz", None, "it holds z"),
    ):
        with pytest.raises(PumpireError, match=cause):
            read_depth(tmp_path / name, scale=scale)


def test_the_command_makes_a_run_whole_or_not_at_all(tmp_path):
    release, pattern = foreign_release(tmp_path / "release"), str(tmp_path / "out/{scene}/{frame}.png")
    for frame in range(3):
        write_png(tmp_path / f"out/desk/{frame}.png", np.full((24, 32), 1100, np.uint16))
    with pytest.raises(PumpireError, match=r"there are 3 files \(.*3.png is missing\)"):
        convert(release, tmp_path / "run", file_loader(pattern, scale=0.001, focal_px=40), name="Theirs")
    assert not (tmp_path / "run").exists()
    write_png(tmp_path / "out/desk/3.png", np.full((24, 32), 1100, np.uint16))
    options = ("--files", pattern, "--name", "Theirs", "--depth-scale", "0.001", "--focal", "40")
    assert studio("convert", release, tmp_path / "run", *options).returncode == 0
    assert figures(release, tmp_path / "run")["re"] == pytest.approx(0.1)
    assert not score_release(release, [tmp_path / "run"]).runs["Theirs"].verified


@pytest.mark.parametrize(
    ("pattern", "numbers", "cause"),
    [
        ("[a] out/{scene}/{frame:06d}.npy", range(7), r"has 4 frames.* 7 files \(.*000004.npy is left over\)"),
        ("out/{scene}_{frame}.npy", range(1, 5), "desk_0.npy is missing and .*desk_4.npy is left over"),
        ("./out//{frame:03d}/{scene}.npy", [0, 1, 2, 3, 250], "250.desk.npy is left over"),
        ("out/{scene}/{group}.npy", range(4), "has no {frame}; is the input video"),
    ],
)
def test_files_that_were_made_from_other_frames_are_not_taken(tmp_path, monkeypatch, pattern, numbers, cause):
    monkeypatch.chdir(tmp_path)
    for number in numbers:
        (path := tmp_path / pattern.format(scene="desk", frame=number, group=number)).parent.mkdir(0o777, True, True)
        np.save(path, WALL)
    with pytest.raises(PumpireError, match=cause):
        convert(foreign_release(tmp_path / "release"), "run", file_loader(pattern), name="Theirs", task="completion")


def test_other_scenes_files_and_pictures_may_lie_beside_them(tmp_path, monkeypatch):
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    release = foreign_release(tmp_path / "release", names=("a", "a1"))
    for name in [*(f"{scene}{frame}" for scene in ("a", "a1") for frame in range(4)), "a0_confidence"]:
        np.save(tmp_path / name, WALL)
    load = file_loader("~/{scene}{frame}.npy")
    assert convert(release=release, run=tmp_path / "run", load=load, name="Theirs", task="completion").made == 8


@pytest.mark.parametrize(
    "pattern", ["out.png", "{scene}.png", "{scene}/{index}.png", "{scene}/{frame", "{scene:d}{frame}"]
)
def test_a_pattern_must_name_each_file(pattern):
    with pytest.raises(PumpireError, match="is not like"):
        file_loader(pattern)
