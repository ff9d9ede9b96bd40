import json
import shutil
import subprocess
import sys

import cv2
import h5py
import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Device, Frame, RecordingInfo
from pumpire_studio.scenes.scene import Scene, create_scene
from tests.support import CAMERA, labelled_scene, stored, wall_scene

DEVICE = Device(name="Test camera")


def test_frames_come_back_bit_for_bit_and_crops_agree_with_them(tmp_path):
    rng = np.random.default_rng(1)
    frame = Frame(rng.integers(0, 256, (48, 64, 3), np.uint8), rng.integers(0, 65536, (48, 64), np.uint16), 1.5)
    create_scene(tmp_path / "书桌 1", RecordingInfo(intrinsics=CAMERA, depth_scale=1e-4, device=DEVICE), [frame])
    with Scene(tmp_path / "书桌 1") as scene:
        recording = scene.recording
        assert np.array_equal(recording.color(0), frame.color)
        assert np.array_equal(recording.depth(0), frame.depth)
        assert recording.depth_at(0, (10.5, 20.49)) == frame.depth[20, 11] * 1e-4
        assert recording.depth_at(0, (-0.51, 3)) == 0
        padded = np.pad(frame.color, ((9, 9), (9, 9), (0, 0)))
        assert np.array_equal(recording.color_crop(0, -3, 44, 8, 8), padded[53:61, 6:14])


def test_the_reader_undistorts_and_the_file_keeps_the_original(tmp_path):
    lens, pinhole = (0.3, -0.1, 0.01, 0.0, 0.0), np.array([52.0, 38.0])
    ray = np.linalg.inv(CAMERA.matrix) @ [*pinhole, 1]
    seen = cv2.projectPoints(ray[None], np.zeros(3), np.zeros(3), CAMERA.matrix, np.array(lens))[0].ravel()
    rows, columns = np.mgrid[:48, :64]
    blob = np.uint8(255 * np.exp(-((columns - seen[0]) ** 2 + (rows - seen[1]) ** 2) / 6))
    frame = Frame(np.dstack([blob] * 3), np.uint16(rows * 64 + columns + 1))
    create_scene(
        tmp_path / "s", RecordingInfo(intrinsics=CAMERA, depth_scale=1, device=DEVICE, distortion=lens), [frame]
    )
    with Scene(tmp_path / "s") as scene:
        recording = scene.recording
        weights = recording.color(0)[..., 0]
        assert [np.average(axis, weights=weights) for axis in (columns, rows)] == pytest.approx(pinhole, abs=0.1)
        assert np.linalg.norm(seen - pinhole) > 0.5
        assert np.array_equal(recording.original(0).color, frame.color)
        assert np.array_equal(recording.color_crop(0, 40, 30, 20, 15), recording.color(0)[30:45, 40:60])
        assert [[recording.depth_at(0, (u, v)) for u in range(64)] for v in range(48)] == recording.depth(0).tolist()


def test_a_scene_is_never_overwritten_even_by_another_spelling(tmp_path):
    wall_scene(tmp_path / "desk")
    for name in ("desk", "Desk"):
        with pytest.raises(PumpireError, match="already exists"):
            wall_scene(tmp_path / name)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "newer"),
        ({"recording_id": "other"}, "another recording"),
        ({"chosen": [0, 99]}, "frame 99"),
        ({"stickers": ["A", "C"]}, "not among the stickers"),
        ({"pairs": [{"stickers": ["A", "B"], "readings_m": [735]}]}, "readings_m"),
        ({"labels": {"0": {"A": {"position": [1e300, 0], "origin": "placed"}}}}, "position"),
        ({"trim": [9, 2]}, "trim"),
        ({"my_note": "keep"}, "my_note"),
    ],
)
def test_an_annotation_that_does_not_load_is_never_saved_over(tmp_path, change, cause):
    path = labelled_scene(tmp_path / "s") / "annotation.json"
    with Scene(path.parent) as scene:
        path.write_text(text := json.dumps(json.loads(path.read_text()) | change))
        with pytest.raises(PumpireError, match=cause):
            scene.update(lambda old: old.but(environment="indoor"))
    assert path.read_text() == text


@pytest.mark.parametrize("kept", [0, 100, 50_000])
def test_cut_frames_are_reported(tmp_path, kept):
    path = wall_scene(tmp_path / "s") / "frames.h5"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(PumpireError, match="damaged"):
        Scene(path.parent)


@pytest.mark.parametrize("change", [{"depth": np.ones((12, 48, 64), "f4")}, {"number": 3}, {"info": 3}])
def test_frames_that_another_tool_stored_in_other_types_are_refused(tmp_path, change):
    folder = wall_scene(tmp_path / "s")
    with h5py.File(folder / "frames.h5", "r+") as file:
        for name, value in change.items():
            holder = file if name in file else file.attrs
            del holder[name]
            holder[name] = value
    with pytest.raises(PumpireError, match="damaged"):
        Scene(folder)


@pytest.mark.parametrize("numbers", [(0, 5, 5), (4, 3), (-1, 0)])
def test_frame_numbers_that_would_hide_or_shuffle_frames_are_refused(tmp_path, numbers):
    frames = [Frame(np.ones((48, 64, 3), np.uint8), np.ones((48, 64), np.uint16), number=n) for n in numbers]
    with pytest.raises(PumpireError, match="must rise"):
        create_scene(tmp_path / "s", RecordingInfo(intrinsics=CAMERA, depth_scale=1, device=DEVICE), frames)
    assert not list(tmp_path.iterdir())


def test_two_processes_lose_no_edit(tmp_path):
    script = """
import sys
from pumpire_studio.review.edits.label_edits import place
from pumpire_studio.scenes.scene import Scene
with Scene(sys.argv[1]) as scene:
    for frame in range(40):
        scene.update(lambda old: place(old, frame, sys.argv[2], (1, 2)))
"""
    folder = wall_scene(tmp_path / "s", [1000] * 40)
    writers = [subprocess.Popen([sys.executable, "-c", script, folder, name]) for name in "AB"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert [len(stored(folder).anchors(name)) for name in "AB"] == [40, 40]


def test_a_scene_stored_in_format_1_opens_whole(tmp_path, request):
    """The sample is never regenerated: it stands for what users have on their disks."""
    folder = shutil.copytree(request.path.parent / "format-1", tmp_path / "old")
    with Scene(folder) as scene:
        annotation = scene.annotation
        assert json.loads(annotation.model_dump_json(exclude_defaults=True)) == json.loads(
            (folder / "annotation.json").read_bytes()
        ) | {"format_version": 2}
        assert annotation.approved
        assert [annotation.state(frame, "A") for frame in range(4)] == ["manual", "doubtful", "hidden", "confident"]
        assert scene.recording.numbers == tuple(range(12))
        assert scene.recording.color(5)[1, 2].tolist() == [5, 1, 2]
        assert scene.recording.depth_at(5, (2, 1)) == pytest.approx(1.005)
        assert scene.recording.timestamps[3] == 0.1
