import errno
import os
import shutil
import threading

import numpy as np
import pytest

from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.scenes.live import LiveScene
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import Scene, finish_recording
from tests.support import CAMERA

INFO = RecordingInfo(intrinsics=CAMERA, depth_scale=0.001, device=Device(name="Test camera"))


def frame(level):
    return Frame(np.full((48, 64, 3), level, np.uint8), np.full((48, 64), 1000 + level, np.uint16), level / 30)


def record(folder, count, capacity=200):
    with LiveScene(folder, INFO, capacity) as live:
        for level in range(count):
            live.append(frame(level))
    return folder


def assert_holds(folder, count):
    with Scene(folder) as scene:
        assert scene.recording.numbers == tuple(range(count))
        assert (scene.annotation.chosen[-1], len(scene.annotation.chosen)) == (count - 1, min(count, 64))
        for level in range(count):
            stored, given = scene.recording.original(level), frame(level)
            assert (stored.color == given.color).all() and (stored.depth == given.depth).all()
            assert stored.timestamp == given.timestamp
        assert {path.name for path in folder.iterdir()} <= {"frames.h5", "annotation.json", ".lock"}
        return scene.recording.capacity


def test_a_scene_cannot_be_opened_while_it_is_recorded_but_any_snapshot_of_it_can(tmp_path, monkeypatch):
    monkeypatch.setattr("pumpire_studio.scenes.scene._RECORDER_PATIENCE_S", 0)
    with LiveScene(tmp_path / "desk", INFO, 200) as live:
        assert not (tmp_path / "desk").exists()
        for level in range(70):
            live.append(frame(level))
            if level in (0, 30):
                assert_holds(shutil.copytree(tmp_path / "desk", tmp_path / f"copy {level}"), level + 1)
        with pytest.raises(PumpireError, match="still being recorded"):
            Scene(tmp_path / "desk")
    assert assert_holds(tmp_path / "desk", 70) == 70


def test_a_recording_with_no_frames_leaves_nothing(tmp_path):
    record(tmp_path / "desk", 0)
    assert not any(tmp_path.iterdir())


def test_without_room_to_compact_the_frames_stay_where_they_are(tmp_path, monkeypatch):
    folder = record(tmp_path / "desk", 20)
    monkeypatch.setattr("shutil.disk_usage", lambda folder: type("Usage", (), {"free": 100_000}))
    assert assert_holds(folder, 20) == 200


def test_compacting_can_be_cancelled_or_cut_off_without_loss(tmp_path):
    def interrupt_with(error):
        def progress(stage, done, total):
            if done == 10:
                raise error

        return progress

    folder = record(tmp_path / "desk", 20)
    with pytest.raises(KeyboardInterrupt):
        finish_recording(folder, interrupt_with(KeyboardInterrupt))
    (folder / ".pumpire-partial-left-by-a-kill").write_bytes(b"half")
    finish_recording(folder, interrupt_with(Cancelled))
    assert assert_holds(folder, 20) == 200


def test_a_frame_of_another_size_or_past_the_end_is_refused(tmp_path):
    with LiveScene(tmp_path / "desk", INFO, 2) as live:
        live.append(frame(0))
        with pytest.raises(PumpireError, match="depth image of frame 1"):
            live.append(Frame(frame(1).color, np.zeros((96, 64), np.uint16)))
        live.append(frame(1))
        with pytest.raises(PumpireError, match="full"):
            live.append(frame(2))
    assert_holds(tmp_path / "desk", 2)


def test_a_flush_shares_no_descriptor_with_the_writer_and_its_failure_is_told(tmp_path, monkeypatch):
    flushing, positions = threading.Event(), []

    def failing_flush(descriptor):
        positions.append(os.lseek(descriptor, 0, os.SEEK_CUR))
        flushing.set()
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr("pumpire_studio.scenes.live._FLUSH_EVERY_S", 0.05)
    with pytest.raises(OSError, match="Input/output"), LiveScene(tmp_path / "desk", INFO, 2) as live:
        live.append(frame(0))
        live.append(frame(1))
        monkeypatch.setattr("os.fsync", failing_flush)
        assert flushing.wait(60)
    assert set(positions) == {0}, "a descriptor that was written through has moved"
    monkeypatch.undo()
    assert_holds(tmp_path / "desk", 2)
