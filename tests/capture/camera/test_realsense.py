"""What a real camera does to its users, as far as the SDK's software device can show it."""

import os
import signal
import sys

import pytest

from pumpire_studio.capture.camera.devices import Settings
from pumpire_studio.capture.camera.recorder import Recorder, record_scene
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.scene import Scene
from tests.capture.footage import SMALL, software_camera, wait_for

pytest.importorskip("pyrealsense2")
from pumpire_studio.capture.camera.discovery import unreachable_cameras


def stored_settings(folder):
    with Scene(folder) as scene:
        return scene.recording.info.device.settings


def test_a_take_starts_from_known_settings_stores_the_true_ones_and_stops_the_stream(tmp_path, camera_log):
    settings = stored_settings(record_scene(scene=tmp_path / "desk", camera=software_camera("flaky"), frames=1).folder)
    restored = {"depth.visual_preset": 1, "depth.enable_auto_exposure": 1, "depth.emitter_on_off": 0}
    assert settings.items() >= {**restored, "color.sharpness": 50, "depth.laser_power": 150}.items()
    assert (settings["color.exposure"], settings["color.gain"]) == ("automatic", "automatic")
    assert camera_log() == ["stopped"]


@pytest.mark.parametrize("ending", ["closed", "terminated"])
def test_a_preview_stops_its_stream(camera_log, ending):
    with Recorder(software_camera()) as recorder:
        wait_for(recorder, lambda status: True)
        if ending == "terminated":
            if sys.platform == "win32":
                pytest.skip("Windows has no signal that a process can answer")
            os.kill(recorder.pid, signal.SIGTERM)
            while not recorder.ended:
                recorder.poll(0.1)
    assert camera_log() == ["stopped"]


@pytest.mark.slow
def test_a_stream_that_will_not_stop_costs_no_frames(tmp_path):
    recorded = record_scene(tmp_path / "desk", software_camera("unstoppable"), 2)
    assert (recorded.frames, recorded.interruption) == (2, None)


@pytest.mark.slow
@pytest.mark.parametrize(("mishap", "before"), [("asleep", ["stopped"]), ("no preset", [])])
def test_a_camera_that_does_not_respond_is_reset(tmp_path, camera_log, mishap, before):
    settings = stored_settings(record_scene(tmp_path / "desk", software_camera(mishap), 1).folder)
    assert camera_log() == [*before, "reset", "stopped"]
    assert (settings["was_reset"], settings["depth.visual_preset"]) == (True, mishap == "asleep")
    assert settings["color.sharpness"] == 50


@pytest.mark.slow
def test_a_camera_is_reset_only_once(tmp_path, camera_log):
    with pytest.raises(PumpireError, match="even after a reset; unplug it and plug it in again"):
        record_scene(tmp_path / "desk", software_camera("dead"))
    assert camera_log() == ["stopped", "reset", "stopped"]


def test_a_short_exposure_gets_the_gain_that_it_needs_and_keeps_it_through_the_take(tmp_path):
    with Scene(record_scene(tmp_path / "desk", software_camera("dim"), 12, Settings(exposure_ms=8)).folder) as scene:
        levels = [scene.recording.color(number).mean() for number in scene.recording.numbers]
        assert scene.recording.info.device.settings["color.gain"] > 64
    assert 80 < min(levels) < max(levels) < 1.05 * min(levels)


def test_what_cannot_be_read_is_stored_as_unknown(tmp_path):
    settings = stored_settings(record_scene(tmp_path / "desk", software_camera("unreadable"), 1).folder)
    assert (settings["depth.laser_power"], settings["depth.emitter_enabled"]) == (None, 1)


def test_a_setting_that_never_arrives_is_blamed_on_usb(tmp_path, camera_log):
    with pytest.raises(PumpireError, match="lost on USB"):
        record_scene(tmp_path / "desk", software_camera("deaf"))
    assert camera_log() == ["stopped"]


def test_the_least_range_comes_from_the_cameras_own_calibration():
    with Recorder(software_camera("D455")) as recorder:
        at_720p = wait_for(recorder, lambda status: True).least_range_m * 1280 / SMALL[0]
    assert at_720p == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("product", "may_open", "cause"),
    [
        ("Intel(R) RealSense(TM) Depth Camera 435\n", False, "udev"),
        ("Intel(R) RealSense(TM) Depth Camera 455 ", True, "upgrade pyrealsense2"),
        ("Intel(R) RealSense(TM) 515", True, "no longer supports this model"),
        ("Intel RealSense Camera SR300", False, "no longer supports this model"),
    ],
)
def test_a_camera_that_only_the_kernel_sees_is_explained(tmp_path, product, may_open, cause):
    for port, name in (("1-1", "Keyboard"), ("2-1", product)):
        (tmp_path / port / "interface" / "video4linux" / "video2").mkdir(parents=True)
        (tmp_path / port / "product").write_text(name)
    if may_open:
        (tmp_path / "video2").touch()
    (camera,) = unreachable_cameras(tmp_path, nodes=tmp_path)
    with pytest.raises(PumpireError, match=cause):
        Recorder(camera)
