import json

import pytest
from typer.testing import CliRunner

from pumpire_studio.cli.main import app
from tests.support import damage, labelled_scene, stored


def run(*arguments, exit_code=0, typed=None):
    done = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
    assert done.exit_code == exit_code, done.output
    return done.output


@pytest.fixture
def desk(tmp_path):
    return labelled_scene(tmp_path / "desk", [1000] * 200)


def test_exclude_names_what_went_and_what_came_in_its_place(desk):
    before = stored(desk).chosen
    said = run("exclude", desk, "100-130", before[2])
    assert f"Excluded {before[1] + 1}-{before[3] - 1} 100-130; 64 frames" in said
    assert " ".join(str(frame) for frame in stored(desk).chosen if frame not in before) in said
    assert "approve it again" in said
    assert "100-130" in run("show", desk)
    run("exclude", desk, "--restore", "100-109", before[2])
    assert stored(desk).excluded == tuple(range(110, 131))


def test_notes_and_the_flag_are_shown_and_leave_approval_alone(desk):
    run("set", desk, "--notes", "Ask Ana\nabout the tape", "--look-again")
    assert "Notes    about the tape" in run("show", desk)
    assert "[look-again]" in run("list", desk.parent)
    run("set", desk, "--no-look-again")
    (row,) = json.loads(run("list", desk.parent, "--json"))
    assert [row[key] for key in ("name", "status", "look_again")] == ["desk", "approved", False]
    run("set", desk, "--notes", "")
    assert stored(desk).notes == ""


def test_a_stray_sticker_can_be_removed(desk):
    before = stored(desk)
    run("set", desk, "--add-sticker", "c")
    run("set", desk, "--remove-sticker", "c")
    assert stored(desk) == before


def test_a_lost_annotation_is_restored_or_started_afresh(desk):
    run("set", desk, "--length", "60 cm")
    (desk / "annotation.json").write_bytes(b"")
    assert "A–B 60 cm" in run("history", desk).splitlines()[0]
    assert "approved" in run("restore", desk, 2)
    assert "no labels" in run("restore", desk, "--fresh")
    damage(desk, 1)
    assert "damaged frames 1." in run("restore", desk, "--drop-damaged")


def test_freeing_disk_asks_first_and_reports_each_failure(desk):
    size = (desk / "frames.h5").stat().st_size
    run("free", desk, typed="n\n", exit_code=1)
    assert (desk / "frames.h5").stat().st_size == size
    said = run("free", desk, desk.parent / "gone", "--yes", exit_code=1)
    assert "Freed 2 MB in 1 of 2 scenes" in said
    assert "gone: " in said


def test_tag_takes_many_scenes(desk):
    door = labelled_scene(desk.parent / "door")
    assert "2 of 2" in run("tag", desk, door, "--add", "indoor")
    assert stored(door).environment == "indoor"


def test_approval_says_what_it_noted(desk):
    run("set", desk, "--look-again")
    assert "Note: This scene is flagged" in run("approve", desk)
