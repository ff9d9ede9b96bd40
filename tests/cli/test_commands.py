import json
import os
import shutil
import subprocess
import sys

import pytest

import pumpire_studio
from tests.support import labelled_scene, stored, studio, wall_scene


def succeeds(*arguments):
    done = studio(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_whole_job_on_a_real_recording(shared_data, tmp_path):
    scene, release = tmp_path / "work" / "tag board", tmp_path / "release"
    succeeds("import", shared_data / "tag-board", scene)
    succeeds("track", scene, "--frame", 0, "--point", "A=251.56,124.04", "--point", "B=300.81, 185.75")
    succeeds("set", scene, "--length", "135.06 mm", "--environment", "Indoor", "--surface", "repetitive")
    succeeds("approve", scene)
    succeeds("export", scene.parent, release)
    succeeds("verify", release)
    shown, (sensor,) = (
        json.loads(succeeds("show", scene, "--json")),
        json.loads(succeeds("score", release, "--json"))["runs"],
    )
    assert (len(shown["frames"]), shown["recorded_frames"], shown["split"]) == (64, 99, "normal")
    assert sensor["splits"]["normal"]["re"] < 0.03
    assert sensor["splits"]["hard"] is None


def test_the_headless_demo_prints_scores_and_keeps_a_users_work(tmp_path):
    table = succeeds("demo", tmp_path, "--headless")
    assert "1 normal and 1 hard" in table
    assert "fill-holes" in table
    pumpire_studio.set_scene(tmp_path / "click me", "1 m")
    pumpire_studio.make_demo(tmp_path)
    assert stored(tmp_path / "click me").pairs[0].length_m == 1
    statuses = [line.split("  ")[0] for line in succeeds("list", tmp_path).splitlines()[:3]]
    assert statuses == ["needs clicks", "approved", "approved"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["set", "--length", "73.5"], "needs a unit"),
        (["set", "--length", "50 cm", "--surface", "shiny"], "no surface 'shiny'"),
        (["set"], "nothing to set"),
        (["track"], "nothing to track"),
        (["track", "--point", "A=1,1"], "--frame"),
        (["track", "--frame", 12, "--point", "A=1,1"], "no frame 12"),
        (["track", "--frame", 0, "--point", "A=64,1"], "outside the 64×48 image"),
        (["track", "--frame", 0, "--point", "A=1,5,2,5"], "NAME=U,V"),
        (["track", "--frame", 0, "--point", "C=1,1"], "no sticker 'C'"),
        (["track", "--frame", 0, "--point", "A=9,9", "--point", "B=9,9"], "same spot"),
        (["track", "--frame", 0, "--point", "A=9,9", "--tracker", "cotracker3"], "CoTracker3"),
        (["approve"], "Cannot approve"),
    ],
)
def test_a_mistake_gets_one_sentence_and_changes_nothing(tmp_path, arguments, cause):
    before = stored(folder := wall_scene(tmp_path / "s"))
    done = studio(arguments[0], folder, *arguments[1:])
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr
    assert stored(folder) == before


def test_show_gives_null_for_what_is_unknown(tmp_path):
    shown = json.loads(succeeds("show", wall_scene(tmp_path / "s"), "--json"))
    assert shown["split"] is None
    assert [shown["frames"][0]["points"]["A"][key] for key in ("u", "v", "state")] == [None, None, "missing"]
    assert [shown["pairs"][0][key] for key in ("length_m", "sensor_rsd", "triangulated_m")] == [None] * 3


def test_approval_can_be_withdrawn(tmp_path):
    succeeds("approve", folder := labelled_scene(tmp_path / "s"), "--withdraw")
    assert not stored(folder).approved


def test_a_copied_scene_is_exported_with_a_warning(tmp_path):
    shutil.copytree(labelled_scene(tmp_path / "work" / "desk"), tmp_path / "work" / "desk copy")
    assert "desk copy: It is a copy of desk" in studio("export", tmp_path / "work", tmp_path / "release").stderr


def test_a_further_pair_is_named(tmp_path):
    folder = labelled_scene(tmp_path / "s")
    assert "B–C: 30 cm" in succeeds("set", folder, "--add-sticker", "C", "--pair", "B", "C", "--length", "0,3 m")
    assert "--pair" in studio("set", folder, "--length", "1 m").stderr


def test_output_survives_a_pipe_that_cannot_hold_its_characters(tmp_path):
    done = studio("show", labelled_scene(tmp_path / "书桌"), env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0
    assert "书桌" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
@pytest.mark.parametrize(("display", "advice"), [({}, "no display"), ({"DISPLAY": ":4999"}, "apt-get install")])
def test_with_no_display_the_window_says_what_to_do(display, advice):
    kept = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}
    done = studio(env=kept | display)
    assert done.returncode == 1
    assert advice in done.stderr


def without(modules, *arguments):
    """Runs the command on a machine where `modules` cannot load."""
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({modules})); from pumpire_studio.cli.main import main; main()"
    )
    return subprocess.run([sys.executable, "-c", script, *map(str, arguments)], capture_output=True, encoding="utf-8")


def test_with_no_qt_libraries_the_window_says_what_to_install():
    done = without(["PySide6.QtWidgets"], "open")
    assert done.returncode == 1
    assert ("libxcb-cursor0" if sys.platform == "linux" else "pip install") in done.stderr


def test_a_bare_server_can_export_and_score(tmp_path):
    labelled_scene(tmp_path / "work" / "wall")
    release = tmp_path / "release"
    for arguments in (("export", tmp_path / "work", release), ("verify", release), ("score", release)):
        done = without(["PySide6", "pyrealsense2", "torch"], *arguments)
        assert done.returncode == 0, done.stderr


def test_help_loads_nothing_heavy():
    assert "track" in without(["numpy", "pydantic", "h5py", "cv2", "PySide6"], "--help").stdout


def test_every_library_name_loads():
    assert all(callable(getattr(pumpire_studio, name)) for name in pumpire_studio.__all__)
