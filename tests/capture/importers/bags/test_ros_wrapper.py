import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from pumpire_studio.capture.importers.calibration.settling import CalibrationNeeded
from pumpire_studio.capture.importers.importing import import_scene
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.scene import Scene
from tests.capture.importers.image_folders import colour_image, depth_image
from tests.support import CAMERA

COLOR, DEPTH, INFO = "color/image_raw", "aligned_depth_to_color/image_raw", "color/camera_info"
LENS = (0.1, -0.2, 0, 0, 0.05)


def write_bag(
    path, topics=(COLOR, DEPTH, INFO), prefixes=("/robot/camera/",), depth_encoding="16UC1", period_ns=33_333_333
):
    """Eight frames, of which the third lacks its depth. Returns the file, which for ROS 2 lies in a folder."""
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)

    def message(topic, number):
        stamp = store.types["builtin_interfaces/msg/Time"](1_700_000_000, number * period_ns)
        header = store.types["std_msgs/msg/Header"](*([number] if ros1 else []), stamp, "camera")
        kind, pixels = (
            ("bgr8", colour_image(number)) if topic.startswith("color") else (depth_encoding, depth_image(number))
        )
        if topic == INFO:
            roi = store.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
            matrices = np.array(LENS), CAMERA.matrix.ravel(), np.eye(3).ravel(), np.zeros(12)
            return store.types["sensor_msgs/msg/CameraInfo"](header, 48, 64, "plumb_bob", *matrices, 0, 0, roi)
        if "compressed" in topic:
            content = bytes(12 * topic.endswith("Depth")) + cv2.imencode(".png", pixels)[1].tobytes()
            return store.types["sensor_msgs/msg/CompressedImage"](header, f"{kind}; png", np.frombuffer(content, "u1"))
        rows = np.pad(pixels.reshape(48, -1).view(np.uint8), ((0, 0), (0, 8)))
        return store.types["sensor_msgs/msg/Image"](header, 48, 64, kind, 0, rows.shape[1], rows.ravel())

    plugin = rosbag2.StoragePlugin.MCAP if path.suffix == ".mcap" else rosbag2.StoragePlugin.SQLITE3
    with (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path.with_suffix(""), version=9, storage_plugin=plugin) as bag
    ):
        serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
        for prefix in prefixes:
            for delay, topic in enumerate(topics):
                kind = message(topic, 0).__msgtype__
                connection = bag.add_connection(prefix + topic, kind, typestore=store)
                for number in range(8):
                    if number != 2 or "depth" not in topic:  # each topic reaches the bag with its own latency
                        bag.write(
                            connection, (number + 2 * delay + 1) * 33_000_000, serialize(message(topic, number), kind)
                        )
    return path if ros1 else path.with_suffix("") / path.name


def assert_is_the_take(imported):
    with Scene(imported.folder) as scene:
        info = scene.recording.info
        assert (info.intrinsics, info.distortion, info.depth_scale) == (CAMERA, LENS, 0.001)
        for index, number in zip(scene.recording.numbers, (0, 1, 3, 4, 5, 6, 7), strict=True):
            frame = scene.recording.original(index)
            assert np.array_equal(frame.color, colour_image(number)[..., ::-1])
            assert np.array_equal(frame.depth, depth_image(number))
    assert "lens distorts" in imported.notes[0]
    assert "1 colour and 0 depth" in imported.notes[1]


@pytest.mark.parametrize("suffix", [".bag", ".db3", ".mcap"])
def test_each_container_is_paired_by_the_images_own_times(tmp_path, suffix):
    assert_is_the_take(import_scene(write_bag(tmp_path / f"take{suffix}"), tmp_path / "desk"))


def test_a_ros_2_folder_of_compressed_images(tmp_path):
    file = write_bag(tmp_path / "take.mcap", (f"{COLOR}/compressed", f"{DEPTH}/compressedDepth", INFO))
    assert_is_the_take(import_scene(file.parent, tmp_path / "desk"))


def test_a_ros_2_folder_with_a_name_that_is_no_uri(tmp_path):
    folder = write_bag(tmp_path / "take.db3").parent.rename(tmp_path / "take #1")
    assert_is_the_take(import_scene(folder, tmp_path / "desk"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"topics": (COLOR, "depth/image_rect_raw", INFO)}, "unaligned depth, and no depth/camera_info"),
        ({"topics": (COLOR, "infra1/image_rect_raw", INFO)}, "no depth frames .* /robot/camera/infra1/image_rect_raw"),
        ({"topics": (DEPTH, INFO)}, "no colour frames"),
        ({"prefixes": ("/left/", "/right/")}, "several cameras"),
        ({"depth_encoding": "32FC1"}, "32FC1"),
    ],
)
def test_a_bag_that_cannot_be_used_is_refused_with_its_cause(tmp_path, options, cause):
    with pytest.raises(PumpireError, match=cause):
        import_scene(write_bag(tmp_path / "take.bag", **options), tmp_path / "desk")


@pytest.mark.parametrize("suffix", [".bag", ".db3", ".mcap"])
@pytest.mark.parametrize("kept", [0, 0.6])
def test_a_truncated_bag_is_refused(tmp_path, suffix, kept):
    file = write_bag(tmp_path / f"take{suffix}")
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * kept)])
    with pytest.raises(PumpireError, match="truncated or damaged"):
        import_scene(file, tmp_path / "desk")


def test_images_that_bear_one_time_are_counted(tmp_path):
    imported = import_scene(write_bag(tmp_path / "take.bag", period_ns=0), tmp_path / "desk")
    assert "same time as the image before: 13 images" in imported.notes[-1]


def test_intrinsics_that_were_not_recorded_are_asked_for(tmp_path):
    bag = write_bag(tmp_path / "take.bag", (COLOR, DEPTH))
    with pytest.raises(CalibrationNeeded, match="no intrinsics"):
        import_scene(bag, tmp_path / "desk")
    assert import_scene(bag, tmp_path / "desk", CAMERA).frames == 7
