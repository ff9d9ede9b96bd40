import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pumpire_studio.capture.importers.calibration.files import calibration_files
from pumpire_studio.capture.importers.calibration.settling import Answers, Calibration, CalibrationNeeded
from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Device

PINHOLE = {"fx": 600.5, "fy": 601, "cx": 321.25, "cy": 238}
CAMERA = Intrinsics(width=640, height=480, **PINHOLE)
PLAIN = CAMERA.model_dump() | {"depth_scale": 0.001}
BY_COLUMNS = {"width": 640, "height": 480, "intrinsic_matrix": [600.5, 0, 0, 0, 601, 0, 321.25, 238, 1]}
MATRIX = "6.005e+02 0 321.25\n0 601 238\n0 0 1\n"
LENS = (0.1, -0.2, 0.001, 0.002, 0.05)
K = CAMERA.matrix.ravel().tolist()
DEPTH_PINHOLE = {"fx": 385, "fy": 385, "cx": 320, "cy": 241}
ROS_CALIBRATOR = f"""image_width: 640
image_height: 480
camera_name: head_camera
camera_matrix:
  rows: 3
  cols: 3
  data: {K}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {list(LENS)}
rectification_matrix: {{rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}}
projection_matrix: {{rows: 3, cols: 4, data: [590, 0, 320, 0, 0, 590, 240, 0, 0, 0, 1, 0]}}
"""
ROS_ECHO = f"""header:
  seq: 7
  frame_id: "camera_color_optical_frame"
height: 480
width: 640
distortion_model: "plumb_bob"
D: {list(LENS)}
K: {K}
R: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
roi:
  height: 0
  width: 0
---
"""
TURN = cv2.Rodrigues(np.array([0.002, -0.01, 0.02]))[0]
POSE = np.vstack([np.column_stack([TURN, (0.015, 0.001, -0.002)]), (0, 0, 0, 1)])
SDK_LISTING = "".join(
    f' Intrinsic of "{stream}" / {640 * k}x{480 * k} / {{Z16}}\n  Width: \t{640 * k}\n  Height: \t{480 * k}\n'
    f"  PPX: \t{lens['cx'] * k}\n  PPY: \t{lens['cy'] * k}\n  Fx: \t{lens['fx'] * k}\n  Fy: \t{lens['fy'] * k}\n"
    f"  Distortion: \tInverse Brown Conrady\n  Coeffs: \t{'  '.join(map(str, distortion))}\n  FOV (deg): 56 x 43\n\n"
    for stream, lens, distortion in (("Depth", DEPTH_PINHOLE, (0,) * 5), ("Color", PINHOLE, LENS))
    for k in (2, 1)
) + "".join(
    f'Extrinsic from "{source}"\t  To \t  "{target}" :\n Rotation Matrix:\n'
    + "".join("   {} {} {}\n".format(*row) for row in pose[:3, :3])
    + "\n Translation Vector: {}  {}  {}\n\n".format(*pose[:3, 3])
    for source, target, pose in (("Color", "Depth", np.linalg.inv(POSE)), ("Depth", "Color", POSE))
)


def opencv_yaml():
    storage = cv2.FileStorage(".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("cameraMatrix", CAMERA.matrix)
    storage.write("distCoeffs", np.array(LENS)[:, None])
    return storage.releaseAndGetString()


def viewer_metadata(stream, lens, size=(640, 480)):
    rows = {"Type": stream, "Format": "Z16", "Frame Number": 14661, "Timestamp (ms)": "1681849042763.90"}
    rows |= {"Resolution x": size[0], "Resolution y": size[1], "Bytes per pixel": 2, "\nIntrinsic:": ""}
    rows |= {"Fx": lens["fx"], "Fy": lens["fy"], "PPx": lens["cx"], "PPy": lens["cy"], "Distorsion": "Brown Conrady"}
    return "Frame Info: \n" + "".join(f"{name},{value}\n" for name, value in rows.items())


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [folder / name for name in files]


def describe(folder, files, **options):
    return Calibration(folder, Answers(**options), write(folder, files)).describe((640, 480), Device(name="Test"))


def found_in(folder, files, **options):
    write(folder, files)
    return Calibration(folder, Answers(**options), calibration_files(folder))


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
        {"camera_intrinsics.yaml": "fx: 600.5\nfy: 601\ncx: 321.25\ncy: 238\n"},
        {"orb.yml": "%YAML:1.0\nCamera.fx: 600.5\nCamera.fy: 601\nCamera.cx: 321.25\nCamera.cy: 238\nCamera.RGB: 1"},
        {"scene_camera.json": {str(n): {"cam_K": K, "cam_R_w2c": [n] * 9, "depth_scale": 1.0} for n in range(3)}},
        {"camera_params.json": {"depth_intrinsics": DEPTH_PINHOLE, "color_intrinsics": PINHOLE, "left": DEPTH_PINHOLE}},
        {"meta.json": {"camera": "D435", "width": 640, "height": 480, "streams": {"rgb": {"intrinsics": PINHOLE}}}},
        {"intrinsics.json": PINHOLE | {"distortion_model": 2, "depth_scale_note": "see above", "fov": [56, 43]}},
        {"calib/1.yaml": f"K: {K}", "calib/2.yaml": f"K: {K}"},
        {"intrinsic/intrinsic_color.txt": MATRIX, "intrinsic/intrinsic_depth.txt": MATRIX.replace("601", "385")},
        {"camera_matrix.csv": MATRIX.replace(" ", ", ")},
        {
            "1_Color_metadata.csv": viewer_metadata("Color", PINHOLE),
            "d_metadata.csv": viewer_metadata("Depth", DEPTH_PINHOLE),
        },
        {"K.txt": MATRIX, "depth.txt": "1 2", "camera_poses.txt": "1 2 3", "labels.json": "{", "info.txt": "fx"},
    ],
)
def test_every_spelling_gives_the_same_camera(tmp_path, files):
    info = found_in(tmp_path, files, depth_scale=0.0002).describe((640, 480), Device(name="Test"))
    assert (info.intrinsics, info.distortion, info.depth_scale) == (CAMERA, (), 0.0002)


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            {key: [LENS]}
            for key in ("distortion", "dist_coeffs", "dist_coeff", "distCoeffs", "dist_coefs", "dist_coef")
        ),
        dict(zip(("k1", "k2", "p1", "p2", "k3"), LENS, strict=True)),
        {"lens": {"distortion": dict(zip(("k1", "k2", "p1", "p2", "k3"), LENS, strict=True))}},
        {"colorDistortion": LENS, "depthDistortion": [0.3] * 5},
    ],
)
def test_distortion_is_never_overlooked(tmp_path, spelling):
    assert describe(tmp_path, {"intrinsics.json": PLAIN | spelling}).distortion[:5] == LENS


def test_distortion_in_a_file_of_its_own(tmp_path):
    np.save(tmp_path / "dist_coeffs.npy", LENS)
    info = found_in(tmp_path, {"cam_K.txt": MATRIX}, depth_scale=0.001).describe((640, 480), Device(name="Test"))
    assert info.distortion == LENS


RESAVED = {
    "as written": str.encode,
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "from a web page": lambda text: text.replace(": ", ":\N{NO-BREAK SPACE}").encode(),
    "spaced": lambda text: text.replace(",", " ,  ").replace("\n", "  \n\n").encode(),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
@pytest.mark.parametrize(
    ("name", "text", "distortion"),
    [
        ("ost.yaml", ROS_CALIBRATOR, LENS),
        ("camera_info.yaml", ROS_ECHO * 2, LENS),
        ("opencv.yml", opencv_yaml(), LENS),
        ("listing.txt", SDK_LISTING, LENS),
        ("scene_camera.json", json.dumps({"0": {"cam_K": K}}, indent=1), ()),
        ("1_Color_metadata.csv", viewer_metadata("Color", PINHOLE), ()),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_each_format_reads_the_same_however_it_was_saved(tmp_path, name, text, distortion, resave):
    info = describe(tmp_path, {name: resave(text)}, depth_scale=0.001)
    assert (info.intrinsics, info.distortion) == (CAMERA, distortion)


@pytest.mark.parametrize(
    ("stated", "metres"),
    [
        ({"0": {"cam_K": K, "depth_scale": 0.1}}, 0.0001),
        ({"cam_K": K, "depth_scale": 1.0}, 0.001),
        ({"cam_K": K, "depth_scale": 0.001}, 0.001),
        (PINHOLE | {"DepthMapFactor": 5000}, 0.0002),
        (PINHOLE | {"depth": {"unit": "mm"}}, 0.001),
        (PINHOLE | {"depth_scale_m": 0.0010000000474974513}, 0.001),
    ],
)
def test_each_convention_for_the_depth_unit(tmp_path, stated, metres):
    assert describe(tmp_path, {"camera.json": stated}).depth_scale == metres


@pytest.mark.parametrize(
    "stated",
    [
        {"depth_to_color": POSE.tolist()},
        {"colorToDepth": np.linalg.inv(POSE).ravel().tolist()},
        {"depth_to_color_extrinsics": {"rotation": TURN.T.ravel().tolist(), "translation": POSE[:3, 3].tolist()}},
        {"depth2rgb": {"rotation": TURN.tolist(), "translation": POSE[:3, 3].tolist()}},
        {"depth_to_color_R": TURN.ravel().tolist(), "depth_to_color_t": POSE[:3, 3].tolist()},
        {"rgb_to_depth": {"d2c_extrinsic": POSE.tolist(), "c2d_extrinsic": np.linalg.inv(POSE).tolist()}},
        SDK_LISTING,
    ],
    ids=range(7),
)
def test_each_spelling_of_the_depth_cameras_pose(tmp_path, stated):
    (file,) = write(tmp_path, {"pose.txt" if isinstance(stated, str) else "pose.json": stated})
    assert Calibration(tmp_path, Answers(file), []).depth_to_color() == pytest.approx(POSE)


@pytest.mark.parametrize(
    ("pose", "cause"),
    [(POSE.T, "by rows"), (POSE * (1, 1, 1, 1000) - np.diag([0, 0, 0, 999]), "must be metres"), (TURN, "translation")],
)
def test_a_pose_that_cannot_be_right_is_refused(tmp_path, pose, cause):
    with pytest.raises(PumpireError, match=cause):
        found_in(tmp_path, {"calib.json": {"depth_to_color": pose.tolist()}}).depth_to_color()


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
        ({"a.json": PLAIN | {"radial": [0.1, 0.2]}}, '"radial" .* unknown key', "lens"),
        ({"a.json": PLAIN | {"new_camera_matrix": K}}, "unknown key", "lens"),
        ({"a.json": PLAIN | {"radial_distortion": {"a": 0.1}}}, "unknown key", "lens"),
        ({"a.json": PINHOLE | {"depth_scale_factor": 4}}, "unknown key", "scale"),
        ({"a.json": PLAIN | {"D": LENS, "k1": 0.3}}, "distortions differ", "lens"),
        ({"a.json": {"cam0": PLAIN, "cam1": PLAIN | {"fx": 700}}}, '"cam0.fx" .* "cam1.fx"', "lens"),
        ({"a.json": {"0": PLAIN, "1": PLAIN | {"fx": 700}}}, "different intrinsics", "lens"),
        ({"a.json": {"depth_intrinsics": PLAIN}}, "a.json holds neither fx", "lens"),
        ({"a.yaml": ROS_CALIBRATOR + "fisheye_model: 1"}, "fisheye", "both"),
        ({"a.yaml": ROS_CALIBRATOR + "image_width: 320"}, '"image_width" twice', "both"),
        ({"a.yaml": "K: [1, 2"}, "not valid YAML", "both"),
        ({"camera.xml": "<opencv_storage/>"}, r"cannot be read \(.xml\)", "both"),
    ],
)
def test_what_is_missing_or_ambiguous_is_asked_for(tmp_path, files, cause, asks):
    with pytest.raises(CalibrationNeeded, match=cause) as asked:
        describe(tmp_path, files)
    assert asked.value.questions == ("intrinsics",) * (asks != "scale") + ("depth_scale",) * (asks != "lens")
    answers = {"intrinsics": CAMERA if asks != "scale" else None, "depth_scale": 0.001 if asks != "lens" else None}
    info = describe(tmp_path, files, **answers)
    assert (info.intrinsics, info.depth_scale) == (CAMERA, 0.001)


@pytest.mark.parametrize("scale", [0, -0.001, 1, 1000, float("nan")])
def test_an_impossible_depth_scale_is_refused(tmp_path, scale):
    with pytest.raises(PumpireError, match="metres per depth unit"):
        describe(tmp_path, {"a.json": PLAIN}, depth_scale=scale)


VALUES = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4), st.lists)
KEYS = st.sampled_from(
    [*PLAIN, "K", "distortion", "k1", "intrinsic_matrix", "model", "ppx", "size", "color", "depth_to_color"]
)


@given(changes=st.dictionaries(KEYS, VALUES, max_size=3), text=st.text("0123456789 .,e-\n[]#x", max_size=40))
def test_no_file_ends_in_anything_but_a_camera_or_a_message(tmp_path_factory, changes, text):
    for files in ({"intrinsics.json": PLAIN | changes}, {"cam_K.txt": text}, {"a.yaml": f"K: {text}"}):
        with suppress(PumpireError):
            info = describe(tmp_path_factory.mktemp("fuzz"), files)
            assert info.size == (640, 480) and 1e-6 <= info.depth_scale <= 0.01
