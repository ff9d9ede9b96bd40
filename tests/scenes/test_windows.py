"""Windows refuses to replace or move whatever is open, and its shells expand no patterns."""

import sys
import threading

import pytest

from pumpire_studio.core.errors import explain
from pumpire_studio.core.files import staged_folder
from pumpire_studio.scenes.housekeeping import drop_unchosen_frames
from pumpire_studio.scenes.scene import Scene
from tests.support import labelled_scene, stored, studio

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="only Windows behaves so")


def hold_briefly(path):
    threading.Timer(0.3, path.open("rb").close).start()


def test_a_save_outlasts_another_reader(tmp_path):
    with Scene(labelled_scene(tmp_path / "s")) as scene:
        hold_briefly(scene.folder / "annotation.json")
        scene.update(lambda old: old.but(environment="indoor"))
    assert stored(tmp_path / "s").environment == "indoor"


def test_a_finished_folder_outlasts_a_virus_scan(tmp_path):
    with staged_folder(tmp_path / "out") as staging:
        (staging / "file").touch()
        hold_briefly(staging / "file")
    assert (tmp_path / "out" / "file").exists()


def test_frames_that_are_open_elsewhere_stay_whole(tmp_path):
    folder = labelled_scene(tmp_path / "s", [1000] * 100)
    with Scene(folder), pytest.raises(PermissionError) as refusal:
        drop_unchosen_frames(folder)
    assert "another program" in explain(refusal.value)
    with Scene(folder) as scene:
        assert len(scene.recording.numbers) == 100


def test_a_name_with_brackets_is_not_a_pattern(tmp_path):
    named, other = labelled_scene(tmp_path / "desk[2]"), labelled_scene(tmp_path / "desk2")
    studio("set", named, "--environment", "indoor", check=True)
    assert (stored(named).environment, stored(other).environment) == ("indoor", None)
