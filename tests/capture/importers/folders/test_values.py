"""What a folder's pixels mean: no reading, units, channels and size."""

import json

import numpy as np
import pytest

from pumpire_studio.capture.importers.calibration.settling import CalibrationNeeded
from pumpire_studio.capture.importers.importing import import_scene
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.scene import Scene
from tests.capture.importers.image_folders import CAMERA_JSON, colour_image, depth_image, frames_of, image_folder, save

LARGE = CAMERA_JSON | {"width": 1280, "height": 720, "fx": 900, "fy": 900, "cx": 640, "cy": 360}


def one_frame(folder, depth, name="depth/0.png", camera=CAMERA_JSON):
    save(folder / "color/0.png", np.zeros((camera["height"], camera["width"], 3), np.uint8))
    save(folder / name, depth)
    (folder / "intrinsics.json").write_text(json.dumps(camera))
    return folder


@pytest.mark.parametrize(("suffix", "stored"), [(".png", 0), (".npy", 0), (".raw", 65535)])
def test_65535_is_no_reading_unless_a_realsense_gave_it(tmp_path, suffix, stored):
    depth = depth_image(0)
    depth[3, 4:7] = 65535, 65535, 65534
    imported = import_scene(one_frame(tmp_path / "take", depth, f"depth/0{suffix}"), tmp_path / "desk")
    assert frames_of(imported.folder)[0].depth[3, 3:7].tolist() == [1000, stored, stored, 65534]
    assert any("2 depths of 65535" in note for note in imported.notes) == (not stored)


def test_the_order_of_an_arrays_channels_is_asked_for(tmp_path):
    source = image_folder(tmp_path / "take", color="rgb/{n}.npy", camera=None)
    with pytest.raises(CalibrationNeeded, match="--channels") as asked:
        import_scene(source, tmp_path / "desk")
    assert asked.value.questions == ("intrinsics", "depth_scale", "channels")
    (source / "intrinsics.json").write_text(json.dumps(CAMERA_JSON))
    for order, first_pixel in (("bgr", [10, 0, 0]), ("rgb", [0, 0, 10])):
        frames = frames_of(import_scene(source, tmp_path / order, channels=order).folder)
        assert frames[0].color[0, 0].tolist() == first_pixel


@pytest.mark.parametrize(("unit", "wrong"), [(1, 0.001), (0.001, 1)])
def test_floating_point_depth_in_a_unit_that_cannot_be_is_asked_about(tmp_path, unit, wrong):
    metres = np.full((48, 64, 1), 1.2344, np.float32)
    metres[0, :5, 0] = np.nan, np.inf, -1, 70, 1.2346
    source = one_frame(tmp_path / "take", np.zeros_like(metres), "depth/0.npy", CAMERA_JSON | {"depth_scale": wrong})
    save(source / "color/1.png", colour_image(1))
    save(source / "depth/1.npy", metres / unit)
    with pytest.raises(CalibrationNeeded, match=r"depths of about .* --depth-scale"):
        import_scene(source, tmp_path / "desk")
    with Scene(import_scene(source, tmp_path / "desk", depth_scale=unit).folder) as scene:
        assert scene.recording.depth(1)[0, :6].tolist() == [0, 0, 0, 0, 1235, 1234]
        assert scene.recording.info.depth_scale == 0.001


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((48, 64), np.uint8), "uint8"),
        (np.zeros((5, 48, 64), np.uint16), r"\(5, 48, 64\)"),
        (np.zeros((48, 64, 3), np.float32), r"\(48, 64, 3\)"),
        (np.array([{}]), "not a plain NumPy array"),
    ],
)
def test_an_array_that_is_no_depth_image_is_named(tmp_path, array, cause):
    with pytest.raises(PumpireError, match=cause):
        import_scene(one_frame(tmp_path / "take", array, "depth/0.npy"), tmp_path / "desk")


def test_a_preview_beside_the_true_depth_is_passed_over(tmp_path):
    source = image_folder(tmp_path / "take", (1,), "{n}d_Color.png", "{n}_Depth.raw")
    save(source / "1_Depth.png", colour_image(2))
    save(source / "1d_Color.raw", colour_image(1))
    assert np.array_equal(frames_of(import_scene(source, tmp_path / "desk").folder)[0].depth, depth_image(1))


def test_smaller_aligned_depth_is_enlarged_about_the_pixels_centres(tmp_path):
    small = np.random.default_rng(0).integers(0, 3000, (12, 16), np.uint16)
    imported = import_scene(one_frame(tmp_path / "take", small), tmp_path / "desk")
    assert np.array_equal(frames_of(imported.folder)[0].depth, small.repeat(4, 0).repeat(4, 1))
    assert "resized from 16×12" in imported.notes[0]


def test_smaller_depth_of_a_realsenses_own_size_is_asked_about(tmp_path):
    source = one_frame(tmp_path / "take", np.ones((360, 640), np.uint16), camera=LARGE)
    with pytest.raises(CalibrationNeeded, match="--aligned"):
        import_scene(source, tmp_path / "desk")
    with pytest.raises(CalibrationNeeded, match="needs depth_intrinsics and depth_to_color"):
        import_scene(source, tmp_path / "desk", aligned=False)
    assert frames_of(import_scene(source, tmp_path / "desk", aligned=True).folder)[0].depth.all()
