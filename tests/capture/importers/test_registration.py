"""Unaligned depth, from the ROS wrapper or in a folder, comes out as the SDK's own pipeline aligns it."""

import json

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from pumpire_studio.capture.importers.calibration.settling import CalibrationNeeded
from pumpire_studio.capture.importers.importing import import_scene
from tests.capture.importers.calibration.test_calibration import viewer_metadata
from tests.capture.importers.image_folders import frames_of, save

pytest.importorskip("pyrealsense2")
from tests.capture.software_camera import SoftwareCamera

SIZE = (160, 120)
COLOR = np.zeros((*SIZE[::-1], 3), np.uint8)
OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
"""From an optical frame to the frame of its body, whose x looks forward."""


class Take:
    def __init__(self, depth_size=(112, 64)):
        camera = SoftwareCamera(SIZE, depth_size)
        self.lenses = {}
        for name, stream in (("color", camera.color), ("depth", camera.depth)):
            lens = stream.profile.get_intrinsics()
            self.lenses[name] = {key: getattr(lens, key) for key in ("width", "height", "fx", "fy")}
            self.lenses[name] |= {"cx": lens.ppx, "cy": lens.ppy}
        extrinsics = camera.depth.profile.get_extrinsics_to(camera.color.profile)
        self.extrinsics = {"rotation": extrinsics.rotation, "translation": extrinsics.translation}
        self.pose = np.eye(4)
        self.pose[:3] = np.column_stack([np.reshape(extrinsics.rotation, (3, 3)).T, extrinsics.translation])
        self.depths = list(np.random.default_rng(0).integers(300, 900, (2, *depth_size[::-1]), np.uint16))
        self.aligned = camera.aligned_by_the_sdk(COLOR, self.depths)

    def is_in(self, imported):
        return np.any(self.aligned) and np.array_equal([f.depth for f in frames_of(imported.folder)], self.aligned)


@pytest.fixture(scope="module")
def take():
    return Take()


def write_bag(path, take, extrinsics, tf):
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    fields = "std_msgs/Header header\n" * ros1 + "float64[9] rotation\nfloat64[3] translation"
    extrinsics_type = f"realsense2_camera{'' if ros1 else '_msgs'}/msg/Extrinsics"
    store.register(get_types_from_msg(fields, extrinsics_type))
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))

    def make(kind, *values):
        return store.types[kind.replace("/", "/msg/")](*values)

    def header(frame, number=0):
        return make("std_msgs/Header", *[0] * ros1, make("builtin_interfaces/Time", 1, number * 33_333_333), frame)

    def link(parent, child, pose):
        turn = make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
        transform = make("geometry_msgs/Transform", make("geometry_msgs/Vector3", *pose[:3, 3]), turn)
        return make("geometry_msgs/TransformStamped", header(parent), child, transform)

    topics = {}
    for stream, topic, encoding, images in (
        ("color", "image_raw", "rgb8", [COLOR] * 2),
        ("depth", "image_rect_raw", "16UC1", take.depths),
    ):
        lens, frame = take.lenses[stream], f"{stream}_optical"
        size, matrix = (lens["height"], lens["width"]), [lens["fx"], 0, lens["cx"], 0, lens["fy"], lens["cy"], 0, 0, 1]
        topics[f"/camera/{stream}/{topic}"] = [
            make("sensor_msgs/Image", header(frame, n), *size, encoding, 0, image[0].nbytes, image.ravel().view("u1"))
            for n, image in enumerate(images)
        ]
        rest = np.zeros(5), np.array(matrix), np.eye(3).ravel(), np.zeros(12), 0, 0
        roi = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        topics[f"/camera/{stream}/camera_info"] = [
            make("sensor_msgs/CameraInfo", header(frame), *size, "plumb_bob", *rest, roi)
        ]
    if extrinsics:
        pose = take.pose if extrinsics == "forward" else np.linalg.inv(take.pose)
        values = *[header("")] * ros1, pose[:3, :3].T.flatten(), pose[:3, 3].copy()
        topics["/camera/extrinsics/depth_to_color"] = [store.types[extrinsics_type](*values)]
    if tf:
        bodies = {"depth": np.eye(4), "color": OPTICAL @ np.linalg.inv(take.pose) @ OPTICAL.T}
        topics["/tf_static"] = [
            make("tf2_msgs/TFMessage", [link("link", name, pose), link(name, f"{name}_optical", OPTICAL)])
            for name, pose in bodies.items()
        ]
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=9) as bag:
        for topic, messages in topics.items():
            connection = bag.add_connection(topic, kind := messages[0].__msgtype__, typestore=store)
            for number, message in enumerate(messages, 1):
                bag.write(connection, number, (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, kind))
    return path


@pytest.mark.parametrize(
    ("name", "extrinsics", "tf"),
    [
        ("ros1.bag", "forward", True),
        ("ros2", "forward", False),
        ("ros2", None, True),
        ("ros2", "backward", True),
        ("ros2", "backward", False),
    ],
)
def test_the_wrappers_default_recording(tmp_path, take, name, extrinsics, tf):
    imported = import_scene(write_bag(tmp_path / name, take, extrinsics, tf), tmp_path / "desk")
    assert take.is_in(imported)
    assert any("were reversed" in note for note in imported.notes) == (extrinsics == "backward")


def test_a_pose_that_was_not_recorded_is_asked_for(tmp_path, take):
    bag = write_bag(tmp_path / "take.bag", take, None, False)
    with pytest.raises(CalibrationNeeded, match="no extrinsics/depth_to_color or /tf_static"):
        import_scene(bag, tmp_path / "desk")
    (tmp_path / "pose.json").write_text(json.dumps({"depth_to_color": take.extrinsics}))
    assert take.is_in(import_scene(bag, tmp_path / "desk", tmp_path / "pose.json"))


def write_folder(folder, take, depth="depth/{}.png"):
    for number, image in enumerate(take.depths):
        save(folder / f"color/{number}.png", COLOR)
        save(folder / depth.format(number), image)
    stated = {f"{name}_intrinsics": lens for name, lens in take.lenses.items()}
    stated |= {"depth_to_color_extrinsics": take.extrinsics, "depth_scale": 0.001}
    (folder / "calibration.json").write_text(json.dumps(stated))
    return folder


def test_a_folder_that_gives_both_cameras(tmp_path, take):
    assert take.is_in(import_scene(write_folder(tmp_path / "take", take), tmp_path / "desk"))


def test_depth_that_a_script_aligned_is_not_aligned_twice(tmp_path, take):
    source = write_folder(tmp_path / "take", take)
    for number, image in enumerate(take.aligned):
        save(source / f"depth/{number}.png", image)
    assert take.is_in(import_scene(source, tmp_path / "desk"))


def test_where_both_cameras_have_one_size_only_the_owner_knows(tmp_path):
    take = Take(SIZE)
    source = write_folder(tmp_path / "take", take)
    with pytest.raises(CalibrationNeeded, match=r"--aligned .* --unaligned"):
        import_scene(source, tmp_path / "desk")
    assert take.is_in(import_scene(source, tmp_path / "desk", aligned=False))
    as_saved = frames_of(import_scene(source, tmp_path / "shelf", aligned=True).folder)
    assert np.array_equal(as_saved[0].depth, take.depths[0])


def test_the_viewers_snapshots(tmp_path, take):
    for number, depth in enumerate(take.depths):
        for name, image in (("Color.png", COLOR), ("Depth.png", COLOR), ("Depth.raw", depth)):
            save(tmp_path / "take" / f"shot{number}_{name}", image)
        for stream, lens in take.lenses.items():
            text = viewer_metadata(stream.title(), lens, (lens["width"], lens["height"]))
            (tmp_path / "take" / f"shot{number}_{stream.title()}_metadata.csv").write_text(text)
    with pytest.raises(CalibrationNeeded, match=r"needs depth_to_color; .*rs-enumerate-devices"):
        import_scene(tmp_path / "take", tmp_path / "desk", depth_scale=0.001)
    (tmp_path / "pose.json").write_text(json.dumps({"depth_to_color": take.extrinsics}))
    assert take.is_in(import_scene(tmp_path / "take", tmp_path / "desk", tmp_path / "pose.json", 0.001))
