"""The samples are never regenerated: they stand for what users have on their disks."""

import json
import shutil
from pathlib import Path

import pytest

from pumpire_studio import Release, Scene, earlier_versions, export_release, verify_release


@pytest.fixture
def workspace(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "workspace")


def test_a_scene_opens_whole_and_approved_with_its_earlier_versions(workspace):
    with Scene(workspace / "desk") as scene:
        annotation, recording = scene.annotation, scene.recording
        stored = json.loads((scene.folder / "annotation.json").read_bytes())
        assert json.loads(annotation.model_dump_json(exclude_defaults=True)) == stored
        assert annotation.approved and annotation.overridden == ("tape-unchecked",)
        assert [annotation.state(frame, "A") for frame in range(4)] == ["manual", "doubtful", "hidden", "confident"]
        assert annotation.label(1, "A").reason == "it seems to be partly covered"
        assert [annotation.masks[0].box(frame) for frame in (0, 1, 9)] == [(3, 4, 5, 6), (3, 4, 6, 6), None]
        assert recording.numbers == (*range(10), 11, 14) and recording.damaged(recording.numbers) == []
        assert recording.color(11)[1, 2].tolist() == [11, 1, 2]
        assert recording.depth_at(11, (2, 1)) == pytest.approx(1.011)
        assert recording.info.dropped_by_trim == 2
    assert "First visit" in [version.annotation.notes for version in earlier_versions(workspace / "desk")]


def test_a_reopened_scene_is_exported_with_its_landmarks_and_its_mask(workspace, tmp_path):
    export_release(workspace, tmp_path / "release", license="CC-BY-4.0", scenes=["reopened"])
    assert verify_release(tmp_path / "release").faults == []
    scene = Release(tmp_path / "release").scene("reopened")
    assert scene.record.masking.boxes(0) == [(0, 0, 1, 1)]
    assert len(scene.landmarks().chords) == 4
