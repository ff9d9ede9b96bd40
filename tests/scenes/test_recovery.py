import errno
import json
import shutil
import sys
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.review.actions import approve_scene, exclude_frames, free_disk, set_scene
from pumpire_studio.review.edits.editor import Editor
from pumpire_studio.scenes import history
from pumpire_studio.scenes.recovery import earlier_versions, restore_version, start_afresh
from pumpire_studio.scenes.scene import LostAnnotation, Scene
from tests.support import edit, labelled_scene, stored, wall_scene


@pytest.mark.parametrize("left", [None, b"", b'{"format": "pumpire-anno', bytes(500)])
def test_a_lost_annotation_comes_back_with_its_very_last_edit(tmp_path, left):
    last = set_scene(folder := labelled_scene(tmp_path / "s"), notes="The last edit")
    path = folder / "annotation.json"
    path.unlink() if left is None else path.write_bytes(left)
    with pytest.raises(LostAnnotation, match="`pumpire-studio restore` brings back"):
        Scene(folder)
    assert restore_version(folder) == stored(folder) == last
    assert [kept.read_bytes() for kept in folder.glob("set-aside/*")] == [left] * bool(left)


def test_restoring_and_starting_afresh_can_both_be_taken_back(tmp_path):
    first = stored(folder := labelled_scene(tmp_path / "s"))
    second = set_scene(folder, "60 cm")
    assert "approved" in earlier_versions(folder)[0].description
    assert restore_version(folder) == first
    assert restore_version(folder) == second
    assert start_afresh(folder).labels == {}
    for count in range(30):
        set_scene(folder, notes=str(count))
    assert second in [version.annotation for version in earlier_versions(folder)]


def test_frames_with_no_history_can_start_afresh(tmp_path):
    blank = stored(folder := wall_scene(tmp_path / "s"))
    (folder / "annotation.json").unlink()
    for attempt in (Scene, restore_version):
        with pytest.raises(PumpireError, match="restore --fresh"):
            attempt(folder)
    assert start_afresh(folder) == stored(folder) == blank


def test_the_first_edit_of_an_older_scene_keeps_its_file_as_it_was(tmp_path, request):
    folder = shutil.copytree(request.path.parent / "format-1", tmp_path / "old")
    original = (folder / "annotation.json").read_bytes()
    assert set_scene(folder, notes="Seen").approved
    assert history.copies(folder)[-1].path.read_bytes() == original
    assert json.loads((folder / "annotation.json").read_bytes())["format_version"] == 2


def test_a_version_whose_frames_were_dropped_chooses_among_those_that_are_left(tmp_path):
    folder = labelled_scene(tmp_path / "s", [1000] * 100)
    exclude_frames(folder, "0-9")
    kept = approve_scene(folder).chosen
    free_disk(folder)
    restored = restore_version(folder, next(v for v in earlier_versions(folder) if v.annotation.approved))
    assert (stored(folder).chosen, restored.approved) == (kept, False)


def test_the_history_stays_small_and_reaches_far_back(tmp_path):
    start = datetime(2027, 1, 1, tzinfo=UTC)
    times = [start + timedelta(days=day, minutes=3 * step) for day in range(5) for step in range(50)]
    for index, time in enumerate(times):
        history.keep(tmp_path, str(index).encode(), time)
    kept = [int(copy.path.read_bytes()) for copy in history.copies(tmp_path)]
    assert kept[:10] == list(range(249, 239, -1))
    assert kept[-4:] == [199, 149, 99, 49]
    assert len(kept) <= 30


def test_a_clock_that_was_set_back_does_not_reorder_the_history(tmp_path):
    for year in range(2027, 2000, -1):
        history.keep(tmp_path, str(year).encode(), datetime(year, 1, 1, tzinfo=UTC))
    assert history.copies(tmp_path)[0].path.read_bytes() == b"2001"


@pytest.mark.parametrize(
    "change",
    [{"environment": ""}, {"stickers": ("A", "C")}, {"chosen": (0, 99)}, {"notes": "\udc80"}, {"recording_id": "x"}],
)
def test_what_would_not_open_again_is_never_written(tmp_path, change):
    before = stored(folder := labelled_scene(tmp_path / "s"))
    with pytest.raises(PumpireError, match="The change"):
        edit(folder, lambda old: old.but(**change))
    with Scene(folder) as scene:
        editor = Editor(scene)
        with pytest.raises(PumpireError, match="The change"):
            editor.apply("Break", lambda old: old.but(**change))
        assert (editor.annotation, editor.has_unsaved) == (before, False)
    assert stored(folder) == before


@pytest.mark.parametrize("text", ["", " ", "None"])
def test_an_empty_environment_removes_the_tag(tmp_path, text):
    set_scene(folder := labelled_scene(tmp_path / "s"), environment="indoor")
    set_scene(folder, environment=text)
    assert stored(folder).environment is None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no flock")
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_drive_without_locks_takes_new_scenes_and_says_why_they_cannot_be_edited(tmp_path, monkeypatch, code):
    def no_locks(code, *arguments):
        raise OSError(code, "No locks")

    monkeypatch.setattr("fcntl.flock", partial(no_locks, code))
    folder = wall_scene(tmp_path / "s")
    for _ in range(2):
        with pytest.raises(PumpireError, match=r"cannot lock files.*local drive"):
            set_scene(folder, "50 cm")
    assert [path.name for path in tmp_path.iterdir()] == ["s"]
