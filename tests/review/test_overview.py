import errno
import os
import shutil
import sys
from pathlib import Path

import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.review.actions import approve_scene, set_scene, show_scene, tag_scenes
from pumpire_studio.review.overview import list_scenes, read_summary
from tests.support import labelled_scene, stored, wall_scene


def test_a_summary_has_what_the_table_shows(tmp_path):
    folder = labelled_scene(tmp_path / "s", [980, 1020] * 35)
    set_scene(folder, environment="indoor", surfaces="slender", notes=" Ask Ana\n", look_again=True)
    summary = read_summary(folder)
    assert (summary.status, summary.split, summary.tags) == ("approved", "normal", ("indoor", "slender"))
    assert (summary.lengths_m, summary.range_m) == ((0.5,), pytest.approx((0.98, 1.02)))
    assert (summary.notes, summary.look_again, summary.needs_work) == ("Ask Ana", True, True)
    assert summary.spare_bytes == 6 * 64 * 48 * 5 < (folder / "frames.h5").stat().st_size < summary.disk_bytes


def test_a_scene_seen_before_is_not_opened_even_under_another_name(tmp_path, monkeypatch):
    first = read_summary(labelled_scene(tmp_path / "s"))
    copy = shutil.copytree(tmp_path / "s", tmp_path / "copy")
    monkeypatch.setattr("h5py.File", None)
    assert read_summary(copy).but(disk_bytes=0) == first.but(folder=copy, disk_bytes=0)


def test_a_change_of_the_same_size_and_time_is_noticed(tmp_path):
    read_summary(folder := labelled_scene(tmp_path / "s"))
    before = (path := folder / "annotation.json").stat()
    path.write_bytes(path.read_bytes().replace(b" 0.5\n", b" 0.7\n").replace(b" 0.5\r", b" 0.7\r"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (read_summary(folder).status, read_summary(folder).lengths_m) == ("to review", (0.7,))
    shutil.copy(wall_scene(tmp_path / "other") / "frames.h5", folder)
    assert "another recording" in read_summary(folder).fault


def test_a_torn_cache_is_made_anew(tmp_path):
    show_scene(folder := labelled_scene(tmp_path / "s"))
    read_summary(folder)
    for path in folder.glob("cache/*.jsonl"):
        path.write_bytes(path.read_bytes()[:-9])
    assert (read_summary(folder).status, read_summary(folder).fully_checked) == ("approved", False)


def test_the_slow_checks_are_listed_once_they_have_run_and_until_the_labels_or_tape_change(tmp_path):
    def warnings():
        summary = read_summary(folder)
        return summary.fully_checked, [check.code for check in summary.checks if check.level == "warning"]

    folder = labelled_scene(tmp_path / "s", length_m=0.6, approved=False)
    assert warnings() == (False, [])
    show_scene(folder)
    tag_scenes(folder, "outdoor")
    assert warnings() == (True, ["tape-mismatch"])
    approve_scene(folder, "Measured twice")
    assert (warnings(), read_summary(folder).overridden) == ((True, []), ("tape-mismatch",))
    set_scene(folder, "70 cm")
    assert warnings() == (False, [])


def test_a_folder_that_cannot_be_read_is_named_and_the_others_list(tmp_path, monkeypatch):
    def refusing(call):
        def checked(path, **options):
            if {"locked", "lost+found"} & set(path.parts):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return call(path, **options)

        return checked

    for name in ("desk", "locked", "lost+found"):
        labelled_scene(tmp_path / name)
    (tmp_path / "readme.txt").touch()
    for name in ("stat", "iterdir"):  # the tests may run as root, whom no permission stops
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name)))
    desk, locked = list_scenes(tmp_path)
    assert (desk.status, locked.status) == ("approved", "cannot open")
    assert "Permission denied" in locked.fault


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_link_to_an_unplugged_drive_is_named(tmp_path):
    (tmp_path / "desk").symlink_to(tmp_path / "drive" / "desk")
    assert [scene.status for scene in list_scenes(tmp_path)] == ["cannot open"]


def test_tagging_many_scenes_keeps_their_other_tags_and_their_approval(tmp_path):
    desk, door = (labelled_scene(tmp_path / name) for name in ("desk", "door"))
    set_scene(desk, environment="indoor", surfaces=["slender", "repetitive"])
    batch = tag_scenes([desk, tmp_path / "gone", door], add=["Outdoor", "sharp edge"], remove="repetitive")
    assert (batch.done, list(batch.failed)) == ([desk, door], [tmp_path / "gone"])
    assert (stored(desk).tags, stored(door).tags) == (("outdoor", "slender", "sharp-edge"), ("outdoor", "sharp-edge"))
    assert stored(desk).approved
    for add in (["shiny"], ["indoor", "outdoor"]):
        with pytest.raises(PumpireError, match=r"no tag|not both"):
            tag_scenes([desk], add)
