import os
import random
import signal
import subprocess
import sys

import numpy as np
import pytest

from pumpire_studio.capture.camera.devices import SIMULATED_CAMERA, Camera, Settings, choose_camera
from pumpire_studio.capture.camera.recorder import Recorder, record_scene
from pumpire_studio.capture.isolation import IsolatedJob
from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.scenes.scene import Scene
from tests.capture.footage import MISHAP_AT, SMALL, Footage, software_camera, wait_for
from tests.capture.kills import record_and_kill
from tests.support import studio

pytest.importorskip("pyrealsense2")
from pumpire_studio.capture.camera.discovery import failures_explained
from tests.capture.software_camera import SoftwareCamera


def stamps(folder):
    with Scene(folder) as scene:
        assert len(scene.annotation.chosen) == min(len(scene.recording.numbers), 64)
        return Footage(SMALL).numbers_in(scene.recording)


def assert_unbroken(numbers):
    assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def test_every_frame_is_stored_in_order_with_aligned_depth_and_settings(tmp_path):
    recorded = record_scene(tmp_path / "desk", software_camera(), 20, Settings(exposure_ms=8, laser_mw=200))

    assert (recorded.frames, recorded.dropped, recorded.interruption) == (20, 0, None)
    numbers, footage = stamps(recorded.folder), Footage(SMALL)
    assert_unbroken(numbers)
    assert numbers[0] >= 30, "the dark first frames are skipped"
    expected = SoftwareCamera(SMALL).aligned_by_the_sdk(footage.color(0), [footage.depth(each) for each in numbers])
    with Scene(recorded.folder) as scene:
        assert all(np.array_equal(scene.recording.depth(index), depth) for index, depth in enumerate(expected))
        assert list(scene.recording.timestamps.values()) == pytest.approx([5 + number / 30 for number in numbers])
        info = scene.recording.info
    assert (info.depth_scale, info.intrinsics.cx, info.intrinsics.cy) == (0.001, 81.25, 47.25)
    assert (info.device.serial, info.device.firmware, info.device.simulated) == ("0042", "5.16", False)
    wanted = {"color.exposure": 80, "color.enable_auto_exposure": 0, "color.auto_exposure_priority": 0}
    assert info.device.settings.items() >= {**wanted, "depth.laser_power": 210}.items()


def test_a_frame_without_its_partner_is_counted_and_never_given_a_stale_one(tmp_path):
    recorded = record_scene(tmp_path / "desk", software_camera("lossy"), 20)
    numbers = stamps(recorded.folder)
    assert numbers == [number for number in range(numbers[0], numbers[-1] + 1) if number % 5]
    assert recorded.dropped == numbers[-1] - numbers[0] + 1 - 20


def test_the_change_from_the_cameras_clock_to_the_computers_drops_no_frames():
    with Recorder(software_camera("new clock")) as recorder:
        assert wait_for(recorder, lambda status: not status.warming_up).dropped < 100


def test_a_dragged_slider_sets_the_camera_once_to_where_it_ended(tmp_path):
    with Recorder(software_camera("fussy")) as recorder:
        for exposure_ms in range(1, 21):
            recorder.apply(Settings(exposure_ms))
        recorder.start(tmp_path / "desk", 1)
        while not recorder.ended:
            recorder.poll(0.1)
        with Scene(recorder.finish().folder) as scene:
            assert scene.recording.info.device.settings["color.exposure"] == 200


def test_stopping_early_keeps_the_frames_in_a_file_of_their_size(tmp_path):
    def stop_at_ten(stage, done, total):
        if stage.startswith("Recording") and done >= 10:
            raise Cancelled

    recorded = record_scene(tmp_path / "desk", software_camera(), 3000, progress=stop_at_ten)
    assert_unbroken(stamps(recorded.folder))
    assert 10 <= recorded.frames < 300
    assert (recorded.folder / "frames.h5").stat().st_size < (recorded.frames + 1) * 5 * SMALL[0] * SMALL[1]


@pytest.mark.slow
def test_a_take_can_run_until_it_is_covered_and_is_guided_meanwhile(tmp_path):
    stages = []
    camera = software_camera("tour", (480, 272))
    recorded = record_scene(
        tmp_path / "desk", camera, 900, None, lambda *told: stages.append(told[0]), until_covered=True
    )
    assert recorded.covered
    assert 64 <= recorded.frames < 900
    assert any(step in stage for stage in stages for step in ("Go nearer", "Step back"))


def test_a_failure_of_guidance_is_shown_and_costs_no_frame(tmp_path):
    stages = []
    recorded = record_scene(
        tmp_path / "desk", software_camera("misguided"), 10, None, lambda *told: stages.append(told[0])
    )
    assert (recorded.frames, recorded.interruption, recorded.covered) == (10, None, None)
    assert any("No guidance" in stage for stage in stages)


@pytest.mark.parametrize(("mishap", "cause"), [("unplugged", "unplugged"), ("crash", "stopped unexpectedly")])
def test_a_camera_that_fails_midway_leaves_the_frames_so_far(tmp_path, mishap, cause):
    recorded = record_scene(tmp_path / "desk", software_camera(mishap))
    assert cause in recorded.interruption
    numbers = stamps(recorded.folder)
    assert_unbroken(numbers)
    assert numbers[-1] >= MISHAP_AT - (1 if mishap == "unplugged" else 25)


@pytest.mark.skipif(sys.platform != "linux", reason="limits and stops another process")
@pytest.mark.parametrize("mishap", ["disk took no more", "stopped answering"])
def test_a_full_disk_or_a_hang_leaves_the_frames_so_far(tmp_path, monkeypatch, mishap):
    import resource

    with Recorder(software_camera()) as recorder:
        recorder.start(tmp_path / "desk")
        before = wait_for(recorder, lambda status: status.recorded >= 5).recorded
        if mishap == "stopped answering":
            monkeypatch.setattr("pumpire_studio.capture.camera.recorder._PATIENCE_S", 0.2)
            wait_for(recorder, lambda status: True)
            os.kill(recorder.pid, signal.SIGSTOP)
        else:
            resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        while not recorder.ended:
            recorder.poll(0.1)
        recorded = recorder.finish()
    assert mishap in recorded.interruption
    assert recorded.frames >= before
    assert_unbroken(stamps(recorded.folder))


@pytest.mark.skipif(sys.platform == "win32", reason="kills a process group")
@pytest.mark.parametrize("whole_group", [True, False])
def test_a_kill_leaves_a_scene_that_opens_with_all_that_was_reported(tmp_path, whole_group):
    reported = record_and_kill(
        tmp_path / "desk", SMALL, random.Random(whole_group).uniform(0.2, 1), whole_group
    ).reported
    numbers = stamps(tmp_path / "desk")
    assert_unbroken(numbers)
    assert len(numbers) >= reported


@pytest.mark.parametrize(("mishap", "cause"), [("usb2", "USB 3 port"), ("busy", "close the RealSense Viewer")])
def test_a_camera_that_cannot_start_says_what_to_do_and_leaves_nothing(tmp_path, mishap, cause):
    with pytest.raises(PumpireError, match=cause):
        record_scene(tmp_path / "desk", software_camera(mishap))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("xioctl(VIDIOC_S_FMT) failed Last Error: Device or resource busy", "close the RealSense Viewer"),
        ("Could not set Media Type. Device may be locked", "close the RealSense Viewer"),
        ("Cannot open '/dev/video0' Last Error: Permission denied", "udev rules"),
        ("get_xu(...). xioctl(UVCIOC_CTRL_QUERY) failed Last Error: Device or resource busy", "lost on USB"),
        ("set_xu(...). xioctl(UVCIOC_CTRL_QUERY) failed Last Error: No such device", "unplugged"),
        ("Couldn't resolve requests", "USB 3"),
        ("Something\nnew", r"\(Something new\)"),
    ],
)
def test_the_sdks_errors_become_advice(said, advice):
    with pytest.raises(PumpireError, match=advice), failures_explained():
        raise RuntimeError(said)


def test_the_sdk_announces_a_camera_that_comes_and_goes(tmp_path):
    footage = Footage(SMALL)
    file = SoftwareCamera(SMALL).write(tmp_path / "take.db3", [(0, footage.color(0))], [(0, footage.depth(0))])
    with IsolatedJob("tests.capture.software_camera:watch_plugging", str(file)) as child:
        before = child.receive(60)
        child.send("plug in")
        assert [camera.serial for camera in child.receive(60) if camera not in before] == ["0042"]
        child.send("pull out")
        assert child.receive(60) == before


def test_choosing_a_camera():
    first, second, slow = Camera("D435", "1"), Camera("D435", "2"), Camera("D435", "3", problem="USB 2")
    assert choose_camera([slow, second]) == second
    assert choose_camera([first, second], "1") == first
    for cameras, serial, cause in (([], None, "No RealSense"), ([first, second], None, "Several"), ([first], "9", "9")):
        with pytest.raises(PumpireError, match=cause):
            choose_camera(cameras, serial)


@pytest.mark.parametrize(
    ("raised", "advice"),
    [
        ("ImportError('libusb-1.0.so.0: cannot open shared object file')", "apt install libusb-1.0-0"),
        ("ModuleNotFoundError('pyrealsense2')", "pip install pyrealsense2"),
    ],
)
def test_a_missing_sdk_says_what_to_install(tmp_path, monkeypatch, raised, advice):
    (tmp_path / "pyrealsense2.py").write_text(f"raise {raised}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(PumpireError, match=advice):
        record_scene(tmp_path / "desk")


def test_too_little_disk_is_told_before_a_camera_is_looked_for(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: type("Usage", (), {"free": 500_000_000}))
    with pytest.raises(PumpireError, match=r"300 frames need 1\.39 GB.*enough for 107"):
        record_scene(tmp_path / "desk")


def test_the_command_records_the_simulated_camera_as_such_and_never_overwrites(tmp_path):
    done = studio("record", tmp_path / "desk", "--simulated", "--frames", 3, "--until-covered")
    assert (done.returncode, "cm apart" in done.stdout, "before it was covered" in done.stderr) == (0, True, True)
    again = studio("record", tmp_path / "desk", "--simulated")
    assert again.returncode == 1
    assert "already exists" in again.stderr
    with Scene(tmp_path / "desk") as scene:
        assert scene.recording.info.device.simulated
        assert (scene.recording.info.size, scene.annotation.chosen) == (SIMULATED_CAMERA.size, (0, 1, 2))


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from pumpire_studio.capture.camera.devices import list_cameras\nprint('ran')\nlist_cameras()\n")
    assert subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout == "ran\n"
