import shutil
import sqlite3
import sys
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from pumpire_studio.capture.importers.calibration.settling import CalibrationNeeded
from pumpire_studio.capture.importers.importing import import_scene
from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.scenes.scene import Scene

pytest.importorskip("pyrealsense2")
from pumpire_studio.capture.sdk import rs
from tests.capture.importers.image_folders import frames_of
from tests.capture.software_camera import SoftwareCamera, lens

SIZE, DEPTH_SIZE = (160, 120), (112, 64)
ONLY_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="a name that is not Unicode")


def color(number):
    return np.random.default_rng(number).integers(0, 256, (*SIZE[::-1], 3), np.uint8)


def depth(number):
    return np.random.default_rng(number).integers(600, 900, DEPTH_SIZE[::-1], np.uint16)


def write(path, colors=range(6), depths=range(6), encode=color, compress=False, before_closing=lambda: None, **camera):
    timed_colors = [(1000 + number * 1000 / 30, encode(number)) for number in colors]
    timed_depths = [(1014 + number * 1000 / 30, depth(number)) for number in depths]
    return SoftwareCamera(SIZE, DEPTH_SIZE, **camera).write(path, timed_colors, timed_depths, compress, before_closing)


@pytest.mark.parametrize("compress", [False, True])
def test_every_pair_is_imported_once_with_the_depth_of_rs_align(tmp_path, compress):
    colors, depths = set(range(40)) - {0, 7, 20, 21, 22}, set(range(40)) - {8, 21, 30, 39}
    source = write(tmp_path / "桌子.db3", sorted(colors), sorted(depths), compress=compress, unit=0.00025)
    before = source.read_bytes()
    imported = import_scene(source, tmp_path / "desk")

    paired = sorted(colors & depths)
    twin = SoftwareCamera(SIZE, DEPTH_SIZE, unit=0.00025).take_pose_from(source)
    expected = twin.aligned_by_the_sdk(color(0), list(map(depth, paired)))
    for frame, number, aligned in zip(frames_of(imported.folder), paired, expected, strict=True):
        assert np.array_equal(frame.color, color(number))
        assert aligned.any() and np.array_equal(frame.depth, aligned)
        assert frame.timestamp == pytest.approx(1 + number / 30)
    assert "3 colour and 4 depth" in imported.notes[0]
    assert "Gaps in the recording: 3, with about 6 frames missing" in imported.notes[1]
    with Scene(imported.folder) as scene:
        assert scene.recording.info.depth_scale == 0.00025
    assert source.read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {"桌子.db3", "desk"}


def test_streams_of_different_rates(tmp_path):
    source = write(tmp_path / "take.db3", range(12), range(0, 12, 2), rates=(30, 15))
    frames = frames_of(import_scene(source, tmp_path / "desk").folder)
    assert [frame.color.tobytes() for frame in frames] == [color(number).tobytes() for number in range(0, 12, 2)]


@pytest.mark.parametrize(
    ("color_format", "conversion"),
    [
        ("bgr8", cv2.COLOR_RGB2BGR),
        ("rgba8", cv2.COLOR_RGB2RGBA),
        ("bgra8", cv2.COLOR_RGB2BGRA),
        ("yuyv", cv2.COLOR_RGB2YUV_YUYV),
        ("uyvy", cv2.COLOR_RGB2YUV_UYVY),
    ],
)
def test_any_colour_format_becomes_rgb(tmp_path, color_format, conversion):
    orange = np.full((*SIZE[::-1], 3), (230, 120, 20), np.uint8)
    source = write(tmp_path / "take.db3", encode=lambda _: cv2.cvtColor(orange, conversion), color_format=color_format)
    frames = frames_of(import_scene(source, tmp_path / "desk").folder)
    assert cv2.absdiff(frames[0].color, orange).max() <= (2 if "y" in color_format else 0)


def test_a_distorting_lens_is_undone_as_the_sdk_models_it(tmp_path):
    coefficients, ray = (-0.056, 0.065, -0.0007, 0.0009, -0.021), (0.62, -0.45, 1.0)
    colour_lens = lens(*SIZE, 0.715, coefficients)
    u, v = rs.rs2_project_point_to_pixel(colour_lens, ray)
    rows, columns = np.mgrid[: SIZE[1], : SIZE[0]]
    spot = np.repeat((255 * np.exp(-((columns - u) ** 2 + (rows - v) ** 2) / 6)).astype(np.uint8)[..., None], 3, 2)
    import_scene(write(tmp_path / "take.db3", encode=lambda _: spot, distortion=coefficients), tmp_path / "desk")
    with Scene(tmp_path / "desk") as scene:
        moments, pinhole = cv2.moments(scene.recording.color(0)[..., 0]), scene.recording.intrinsics.matrix @ ray
    assert np.hypot(u - pinhole[0], v - pinhole[1]) > 0.8
    assert (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]) == pytest.approx(pinhole[:2], abs=0.05)


def test_depth_meets_colour_behind_a_distorting_lens(tmp_path):
    camera = SoftwareCamera((640, 360), distortion=(-0.2, 0.065, -0.0007, 0.0009, -0.021))
    spot = np.zeros((360, 640), np.uint16)
    spot[74:77, 139:142] = 1000
    point = rs.rs2_transform_point_to_point(
        camera.depth.profile.get_extrinsics_to(camera.color.profile),
        rs.rs2_deproject_pixel_to_point(camera.depth.profile.get_intrinsics(), (140, 75), 1),
    )
    source = camera.write(tmp_path / "take.db3", [(0, np.zeros((360, 640, 3), np.uint8))], [(0, spot)])
    with Scene(import_scene(source, tmp_path / "desk").folder) as scene:
        rows, columns = scene.recording.depth(0).nonzero()
        pinhole = scene.recording.intrinsics.matrix @ point / point[2]
    assert (columns.mean(), rows.mean()) == pytest.approx(pinhole[:2], abs=1)


@pytest.mark.parametrize("folder", ["take #1", "50%20done", pytest.param("B\udcfcro", marks=ONLY_LINUX)])
def test_any_folder_may_hold_the_file(tmp_path, folder):
    """The last name is one that the SDK cannot take, as it cannot take an accent on Windows."""
    (tmp_path / folder).mkdir()
    source = write(tmp_path / "take.db3").rename(tmp_path / folder / "take #2.db3")
    assert import_scene(source, tmp_path / "desk").frames == 6


def test_a_file_whose_recorder_never_closed_it(tmp_path):
    (rescued := tmp_path / "rescued").mkdir()

    def rescue():
        sizes = None
        while sizes != (sizes := [path.stat().st_size for path in tmp_path.glob("take*")]):
            time.sleep(0.5)  # the recorder writes on a thread of its own
        for path in tmp_path.glob("take*"):
            shutil.copy(path, rescued)

    write(tmp_path / "take.db3", before_closing=rescue)
    assert import_scene(rescued / "take.db3", tmp_path / "desk").frames >= 4


def test_a_missing_depth_unit_is_asked_for(tmp_path):
    source = write(tmp_path / "take.db3", unit=0).rename(tmp_path / "TAKE.DB3")
    with pytest.raises(CalibrationNeeded, match="--depth-scale"):
        import_scene(source, tmp_path / "desk")
    assert import_scene(source, tmp_path / "desk", depth_scale=0.001).frames == 6


def with_a_change_of_unit(path):
    camera, times = SoftwareCamera(SIZE, DEPTH_SIZE), (1000, 1033, 1067)
    push = camera.depth.push

    def push_and_change(*frame):
        push(*frame)
        camera.depth.unit = 0.0001

    camera.depth.push = push_and_change
    return camera.write(path, [(time, color(0)) for time in times], [(time, depth(0)) for time in times])


def truncated(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


def with_a_damaged_image(path):
    with closing(sqlite3.connect(path)) as database, database:
        last_images = "SELECT id FROM messages WHERE length(data) > 10000 ORDER BY id DESC LIMIT 1 OFFSET 3"
        database.execute(f"UPDATE messages SET data = substr(data, 1, 100) WHERE id = ({last_images})")
    return path


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: write(path, colors=()), "no colour frames"),
        (lambda path: write(path, depths=()), "no depth frames"),
        (lambda path: write(path, depths=range(10, 16)), "never overlap"),
        (with_a_change_of_unit, "depth unit changes"),
        (lambda path: truncated(write(path)), "truncated or damaged"),
        (lambda path: with_a_damaged_image(write(path)), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(tmp_path, make, cause):
    with pytest.raises(PumpireError, match=cause):
        import_scene(make(tmp_path / "take.db3"), tmp_path / "workspace" / "desk")
    assert not any((tmp_path / "workspace").glob("*"))


def test_cancelling_leaves_nothing(tmp_path):
    def cancel(stage, done, total):
        if done == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        import_scene(
            write(tmp_path / "take.db3", range(30), range(30)), tmp_path / "workspace" / "desk", progress=cancel
        )
    assert not any((tmp_path / "workspace").iterdir())


def test_real_bags(tmp_path, shared_data):
    pair = shared_data / "bags" / "unaligned-pair.bag"
    (frame,) = frames_of(import_scene(pair, tmp_path / "pair").folder)
    assert (frame.color.shape, frame.depth.shape) == ((1080, 1920, 3), (1080, 1920))
    assert np.count_nonzero(frame.depth) == 1212, "what rs.align makes of this almost empty depth image"
    with pytest.raises(PumpireError, match=r"5 colour and 6 depth frames .* never overlap"):
        import_scene(shared_data / "bags" / "streams-never-overlap.bag", tmp_path / "apart")
    (cut := tmp_path / "cut.bag").write_bytes(pair.read_bytes())
    with pytest.raises(PumpireError, match="truncated or damaged"):
        import_scene(truncated(cut), tmp_path / "cut")
