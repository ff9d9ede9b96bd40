import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pumpire_studio.capture.importers.calibration import CalibrationNeeded, CalibrationOverride
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Device

PINHOLE = {"fx": 600.5, "fy": 601, "cx": 321.25, "cy": 238}
CAMERA = Intrinsics(width=640, height=480, **PINHOLE)
PLAIN = CAMERA.model_dump() | {"depth_scale": 0.001}
BY_COLUMNS = {"width": 640, "height": 480, "intrinsic_matrix": [600.5, 0, 0, 0, 601, 0, 321.25, 238, 1]}
MATRIX = "6.005e+02 0 321.25\n0 601 238\n0 0 1\n"
LENS = (0.1, -0.2, 0.001, 0.002, 0.05)


def describe(folder, files, **options):
    for name, content in files.items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return CalibrationOverride(**options).describe(
        folder, (640, 480), [folder / name for name in files], Device(name="Test")
    )


@pytest.mark.parametrize(
    "files",
    [
        {"intrinsics.json": PINHOLE},
        {"intrinsics.json": {"FX": "600.5", "fy": 601, "ppx": 321.25, "ppy": 238, "coeffs": [0] * 5}},
        {"intrinsics.json": {"K": CAMERA.matrix.tolist(), "distortion": None}},
        {"camera_intrinsic.json": BY_COLUMNS},
        {"cam_K.txt": MATRIX},
        {"cam_K.txt": "\ufeff# K\r\n[[600.5, 0., 321.25],\r\n [0, 601, 238],\r\n [0, 0, 1]]"},
        {"intrinsics.txt": "600.5 0 321.25 0\n0 601 238 0\n0 0 1 0\n0 0 0 1"},
        {"intrinsics.json": PLAIN, "cam_K.txt": MATRIX},
    ],
)
def test_every_spelling_gives_the_same_camera(tmp_path, files):
    info = describe(tmp_path, files, depth_scale=0.0002)
    assert (info.intrinsics, info.distortion, info.depth_scale) == (CAMERA, (), 0.0002)


@pytest.mark.parametrize(
    "spelling",
    [{"distortion": LENS}, {"dist_coeffs": [LENS]}, dict(zip(("k1", "k2", "p1", "p2", "k3"), LENS, strict=True))],
)
def test_distortion_is_never_overlooked(tmp_path, spelling):
    assert describe(tmp_path, {"intrinsics.json": PLAIN | spelling}).distortion[:5] == LENS


def test_open3d_counts_units_per_metre(tmp_path):
    assert describe(tmp_path, {"intrinsic.json": BY_COLUMNS | {"depth_scale": 999.99993896}}).depth_scale == 0.001


@pytest.mark.parametrize(
    ("files", "cause", "asks"),
    [
        ({}, "neither its intrinsics nor", "both"),
        ({"cam_K.txt": MATRIX}, "does not state its depth unit", "scale"),
        ({"a.json": PLAIN | {"depth_scale": 1000}}, "that is 0.001", "scale"),
        ({"a.json": PLAIN | {"depth_scale": 1}}, "cannot be the metres", "scale"),
        ({"a.json": PLAIN, "b.json": PLAIN | {"depth_scale": 0.0001}}, "different depth units", "scale"),
        ({"a.json": PLAIN | {"fx": 700}, "cam_K.txt": MATRIX}, "different intrinsics", "lens"),
        ({"a.json": PLAIN | {"width": 1280, "height": 720}}, "for 1280×720 images", "lens"),
        ({"a.json": PLAIN | {"fx": 0.94}}, "not pixels", "lens"),
        ({"a.json": PLAIN | {"cx": 0.5, "cy": 0.5}}, "principal point", "lens"),
        ({"a.json": PLAIN | {"distortion_model": "equidistant"}}, "fisheye", "lens"),
        ({"a.json": PLAIN | {"distorsion": LENS}}, "unknown key", "lens"),
        ({"a.json": PLAIN | {"distortion": [0.1, 0.2]}}, "4, 5, 8", "lens"),
        ({"cam_K.txt": "900 0 480\n0 900 360\n0 0 1"}, "another resolution", "both"),
        ({"cam_K.txt": "600,5 0 321,25\n0 601 238\n0 0 1"}, "not a camera matrix", "both"),
        ({"a.json": "{"}, "not valid JSON", "both"),
    ],
)
def test_what_is_missing_or_ambiguous_is_asked_for(tmp_path, files, cause, asks):
    with pytest.raises(CalibrationNeeded, match=cause) as asked:
        describe(tmp_path, files)
    assert (bool(asked.value.intrinsics_for), asked.value.depth_scale) == (asks != "scale", asks != "lens")
    answers = {"intrinsics": CAMERA if asks != "scale" else None, "depth_scale": 0.001 if asks != "lens" else None}
    info = describe(tmp_path, files, **answers)
    assert (info.intrinsics, info.depth_scale) == (CAMERA, 0.001)


@pytest.mark.parametrize("scale", [0, -0.001, 1, 1000, float("nan")])
def test_an_impossible_depth_scale_is_refused(scale):
    with pytest.raises(PumpireError, match="metres per depth unit"):
        CalibrationOverride(depth_scale=scale)


VALUES = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4), st.lists)
KEYS = st.sampled_from([*PLAIN, "K", "distortion", "k1", "intrinsic_matrix", "model", "ppx"])


@given(changes=st.dictionaries(KEYS, VALUES, max_size=3), text=st.text("0123456789 .,e-\n[]#x", max_size=40))
def test_no_file_ends_in_anything_but_a_camera_or_a_message(tmp_path_factory, changes, text):
    for files in ({"intrinsics.json": PLAIN | changes}, {"cam_K.txt": text}):
        with suppress(PumpireError):
            info = describe(tmp_path_factory.mktemp("fuzz"), files)
            assert info.size == (640, 480) and 1e-6 <= info.depth_scale <= 0.01
