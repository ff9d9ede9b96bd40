import pytest

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.core.documents import read_document
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import PARTIAL_PREFIX, staged_file, staged_folder
from pumpire_studio.core.names import check_scene_name, natural_order
from tests.support import CAMERA


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    (path := tmp_path / "labels").write_text("old")
    with pytest.raises(OSError, match="labels"), staged_file(path) as aside:
        aside.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_folder_that_appears_meanwhile_is_not_overwritten(tmp_path):
    with pytest.raises(PumpireError, match="already exists"), staged_folder(tmp_path / "out"):
        (tmp_path / "out" / "theirs").mkdir(parents=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "theirs"]


def test_abandoned_work_is_cleared_but_work_in_hand_is_not(tmp_path):
    (tmp_path / f"{PARTIAL_PREFIX}dead" / "content").mkdir(parents=True)
    with staged_folder(tmp_path / "slow") as slow:
        with staged_folder(tmp_path / "quick"):
            pass
        (slow / "file").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "quick", "slow"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_editors_save_it(tmp_path, encoding):
    (path := tmp_path / "camera.json").write_text(CAMERA.model_dump_json(), encoding=encoding)
    assert read_document(Intrinsics, path) == CAMERA


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "not valid JSON"), ("[" * 10**5, "not valid JSON"), ('{"fx": 1, "fx": 2}', "twice"), ("{}", "width")],
    ids=["cut", "deep", "repeated", "empty"],
)
def test_bad_json_names_its_cause(tmp_path, text, cause):
    (path := tmp_path / "camera.json").write_text(text)
    with pytest.raises(PumpireError, match=cause):
        read_document(Intrinsics, path)


@pytest.mark.parametrize(
    "name", ["", "a/b", "..", "<b>", "what?", "CON", "conin$", "nul.txt", "end.", " lead", "x" * 81]
)
def test_names_that_windows_cannot_hold_are_refused(name):
    with pytest.raises(PumpireError):
        check_scene_name(name)


@pytest.mark.parametrize("name", ["desk 2", "书桌", "=SUM(A1)", "console", "a.b"])
def test_other_names_are_taken(name):
    assert check_scene_name(name) == name


def test_numbers_in_names_sort_by_value():
    assert sorted(["b", "A10", "a2", "1"], key=natural_order) == ["1", "a2", "A10", "b"]
