import errno
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel, QMenu, QMessageBox

from pumpire_studio.gui.app import LOADED_AHEAD, FaultReporter
from pumpire_studio.gui.transfer.import_dialog import ImportDialog
from pumpire_studio.gui.widgets.controls import TextPrompt
from pumpire_studio.gui.widgets.menus import ShortcutSheet
from pumpire_studio.review.actions import set_scene
from pumpire_studio.scenes.scene import UNFINISHED_FILE, Scene
from tests.support import labelled_scene, stored, wall_scene


@pytest.fixture
def workspace(tmp_path):
    labelled_scene(tmp_path / "1 desk", approved=False)
    set_scene(labelled_scene(tmp_path / "2 玻璃", [700, 1300] * 40), environment="outdoor", surfaces=["transparent"])
    (wall_scene(tmp_path / "3 broken") / "annotation.json").write_text("{")
    wall_scene(tmp_path / "10 fresh")
    return tmp_path


def listed(user):
    user.qtbot.waitUntil(lambda: user.window.workspace.listing.is_read)
    scenes = user.window.sidebar.scenes
    return [scenes.item(row).text() for row in range(scenes.count()) if not scenes.isRowHidden(row)]


def test_the_first_start_proposes_a_workspace_and_then_says_what_to_do(drive, scratch_home):
    user = drive()
    user.press("Right", "G", "T")
    user.push(user.window.notice.buttons["Use this folder"])
    assert user.window.workspace.folder == scratch_home / "Documents" / "Pumpire"
    assert list(user.window.notice.buttons) == ["Record…", "Import…", "Try the demo"]
    assert user.window.preferences["workspace"] == str(user.window.workspace.folder)


def test_the_list_counts_searches_and_filters(drive, workspace):
    user = drive(workspace)
    sidebar = user.window.sidebar
    assert listed(user) == ["1 desk", "2 玻璃", "3 broken", "10 fresh"]
    counts = "4 scenes · 1 approved · 1 normal · 1 hard · 1 outdoor · 1 transparent"
    assert sidebar.counts.text().replace("\xa0", " ") == counts
    sidebar.kind.setCurrentText("needs work")
    assert listed(user) == ["1 desk", "10 fresh"]
    sidebar.kind.setCurrentText("all")
    user.press("Ctrl+F")
    user.type("HARD transp")
    user.press("Return")
    assert user.session.folder.name == "2 玻璃"
    assert user.page.sheet.hasFocus()


def test_approving_opens_the_next_scene_that_needs_work(drive, workspace):
    user = drive(workspace)
    user.press("G")
    assert stored(workspace / "1 desk").approved
    assert user.session.folder.name == "10 fresh"


def test_a_doubled_approval_does_not_reach_the_next_scene(drive, tmp_path):
    first, second = (labelled_scene(tmp_path / name, approved=False) for name in "ab")
    user = drive(tmp_path)
    user.press("G", "G")
    user.wait()
    assert (stored(first).approved, stored(second).approved) == (True, False)
    user.press("PgUp", "Shift+G")
    assert not stored(first).approved


def test_a_refused_length_is_not_dropped_by_leaving(drive, workspace):
    user = drive(workspace)
    user.press("L")
    user.type("52 cmm")
    user.press("PgDown")
    box = user.dialog(QMessageBox)
    assert user.session.folder.name == "1 desk"
    user.answer(box, "Discard it")
    assert user.session.folder.name == "2 玻璃"


def test_a_scene_that_needs_its_length_opens_ready_for_it(drive, tmp_path):
    user = drive(labelled_scene(tmp_path / "s", length_m=None, approved=False))
    user.type("19 5/8 in")
    user.press("Return")
    assert (stored(tmp_path / "s").pairs[0].length_m, stored(tmp_path / "s").trim) == (0.498475, None)


def test_approval_catches_up_with_a_commands_edit(drive, tmp_path):
    user = drive(folder := labelled_scene(tmp_path / "s", approved=False))
    set_scene(folder, "51 cm")
    user.press("G")
    assert not stored(folder).approved
    user.wait()
    user.press("G")
    assert stored(folder).approved


def test_a_damaged_scene_is_reported_and_left_alone(drive, workspace):
    user = drive(workspace)
    user.press("PgDown", "PgDown", "H", "G")
    assert "not valid JSON" in user.window.notice.text.text()
    assert (workspace / "3 broken" / "annotation.json").read_text() == "{"
    user.press("PgDown")
    assert user.session.folder.name == "10 fresh"


def test_a_recording_that_was_cut_off_is_listed_and_opens(drive, workspace, qtbot):
    (workspace / "10 fresh" / UNFINISHED_FILE).touch()
    user = drive(workspace)
    listed(user)
    assert user.window.workspace.listing.summaries[workspace / "10 fresh"].status == "unfinished"
    user.press("PgUp")
    qtbot.waitUntil(lambda: user.session.folder == workspace / "10 fresh")
    user.wait()
    assert "Click the centre of sticker A" in user.guidance


def test_reopening_returns_to_the_same_place_and_keeps_a_typed_length(drive, workspace):
    user = drive(workspace)
    user.press("PgDown", "F", "2", "Right", "Right", "L")
    user.type("49")
    frame = user.session.frame
    user.window.close()
    again = drive(workspace)
    assert (again.session.folder.name, again.session.frame, again.session.sticker) == ("2 玻璃", frame, "B")
    assert again.page.frame_view.isVisible()
    assert again.session.annotation.pairs[0].length_m == 0.49
    assert stored(workspace / "1 desk").pairs[0].length_m == 0.5


def test_renaming_refuses_a_taken_name_and_then_takes_a_free_one(drive, workspace):
    user = drive(workspace)
    user.press("F2")
    prompt = user.dialog(TextPrompt)
    user.type("10 Fresh")
    user.press("Return")
    assert "already exists" in prompt.fault.text()
    prompt.field.setText("=kitchen & hall")
    prompt.accept()
    assert user.session.folder == workspace / "=kitchen & hall"
    assert "1 desk" not in listed(user)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would fill the real trash")
def test_trashing_asks_and_can_be_recovered_from(drive, workspace, scratch_home):
    user = drive(workspace)
    user.press("Ctrl+Del")
    box = user.dialog(QMessageBox)
    assert (workspace / "1 desk").exists()
    user.answer(box, "Move to the trash")
    assert "1 desk" not in listed(user)
    assert len(stored(scratch_home / "data" / "Trash" / "files" / "1 desk").labels) == 12
    assert user.session.folder.name == "2 玻璃"


def test_dropping_frames_asks_first(drive, workspace, qtbot):
    user = drive(workspace / "2 玻璃")
    user.run("Drop its")
    box = user.dialog(QMessageBox)
    assert "the unchosen frames of “2 玻璃” for good" in box.text()
    user.answer(box, "Delete the frames")
    qtbot.waitUntil(lambda: user.session.is_open)
    assert len(user.session.recording.numbers) == 64


def test_an_edit_that_cannot_be_saved_stays_and_holds_the_window_open(drive, workspace, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    user = drive(workspace)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        user.press("H")
        assert "Not saved. No space left on device" in user.guidance
        assert not user.window.close()
        user.dialog(QMessageBox)
        user.press("Esc")
        user.activate()
        user.press("Ctrl+E")
        assert "mend that first" in user.dialog(QMessageBox).text()
        user.press("Esc")
    assert user.session.annotation.state(0, "A") == "hidden"
    user.push(user.page.hint_bar.retry)
    assert stored(workspace / "1 desk").state(0, "A") == "hidden"
    assert "Not saved" not in user.guidance


def test_a_commands_edit_is_kept_beside_the_windows(drive, workspace):
    user = drive(workspace)
    set_scene(workspace / "1 desk", "51 cm")
    user.press("H")
    with Scene(workspace / "1 desk") as scene:
        assert (scene.annotation.state(0, "A"), scene.annotation.pairs[0].length_m) == ("hidden", 0.51)
    assert user.page.inspector.tapes[0].text.text() == "51 cm"


def test_an_unexpected_fault_is_logged_and_shown_as_text(drive, workspace):
    user = drive(workspace)
    report = FaultReporter(user.window)
    for _ in range(2):
        report(KeyError, KeyError("<b>oops"), None)
    box = user.dialog(QMessageBox)
    assert "Your work is saved" in box.text()
    assert box.textFormat() == Qt.TextFormat.PlainText
    assert len(user.window.findChildren(QMessageBox)) == 1
    assert report.log_path.read_text().count("<b>oops") == 2


def test_no_key_has_two_meanings_and_the_sheet_lists_them(drive, workspace):
    user = drive(workspace)
    actions = [action for menu in user.window.menuBar().findChildren(QMenu) for action in menu.actions()]
    keys = [chord.toString() for action in actions for chord in action.shortcuts()]
    assert len(keys) == len(set(keys))
    user.press("F1")
    texts = {label.text() for label in user.dialog(ShortcutSheet).findChildren(QLabel)}
    assert {"Next doubt", "Nudge by 0.2 px", "Ctrl+arrows", "Approve and go on", "Shift+click"} <= texts


def test_the_window_fits_a_small_laptop(drive, workspace):
    for name in "CDEFGHI":
        set_scene(workspace / "1 desk", "1 m", pair=("A", name), new_stickers=[name])
    user = drive(workspace)
    user.press("Ctrl+L", "Ctrl+T")
    least = user.window.minimumSizeHint()
    assert least.width() <= 1000
    assert least.height() <= 560


def test_recent_workspaces_are_offered_but_not_the_demo_or_a_deleted_one(drive, tmp_path):
    user = drive()
    for name in ("R&D", "gone", "other"):
        user.window.commands.open_workspace(tmp_path / name)
    user.window.commands.open_workspace(tmp_path / "demo", is_demo=True)
    (tmp_path / "gone").rmdir()
    assert user.window.sidebar.demo_note.isVisible()
    user.push(user.window.sidebar.leave_demo)
    assert (user.window.workspace.folder.name, user.window.sidebar.demo_note.isVisible()) == ("other", False)
    user.window.commands.recent.aboutToShow.emit()
    _, older = user.window.commands.recent.actions()
    older.trigger()
    assert user.window.workspace.folder == tmp_path / "R&D"


def test_help_says_how_to_start_and_a_scenes_folder_is_shown(drive, workspace, monkeypatch):
    shown = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: shown.append(Path(url.toLocalFile())) or True)
    user = drive(workspace)
    user.run("Show its folder")
    assert shown == [workspace / "1 desk"]
    for entry, words in (("Getting started", "Press G"), ("About", "Qt 6")):
        user.run(entry)
        assert words in user.dialog(QMessageBox).text()


def test_a_dropped_workspace_opens_or_is_merged_into_the_open_one(drive, tmp_path, qtbot):
    ours, theirs = (labelled_scene(tmp_path / name / "scene-001").parent for name in ("ours", "theirs"))
    user = drive()
    user.window.commands.take_dropped([ours])
    assert user.window.workspace.folder == ours
    user.window.commands.take_dropped([theirs])
    user.push(user.dialog(ImportDialog).go)
    qtbot.waitUntil(lambda: len(listed(user)) == 2, timeout=60_000)
    assert user.session.annotation == stored(theirs / "scene-001")


def test_the_modules_that_are_loaded_ahead_exist():
    assert all(find_spec(f"pumpire_studio.{module}") for module in LOADED_AHEAD)
