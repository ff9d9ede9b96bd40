import shutil

import h5py
from PySide6.QtWidgets import QMessageBox

from pumpire_studio.gui.transfer.conflict_dialog import ConflictDialog
from pumpire_studio.gui.workspace.versions_dialog import VersionsDialog
from pumpire_studio.review.actions import set_scene
from tests.support import labelled_scene, stored


def test_an_emptied_annotation_is_restored_from_its_history(drive, tmp_path):
    before = stored(folder := labelled_scene(tmp_path / "s"))
    (folder / "annotation.json").write_text("")
    user = drive(tmp_path)
    user.push(user.window.notice.buttons["Restore or start afresh…"])
    user.push(user.dialog(VersionsDialog).restore)
    assert user.session.annotation == stored(folder) == before
    assert user.page.isVisible()


def test_a_fresh_start_can_be_taken_back(drive, tmp_path):
    before = stored(folder := labelled_scene(tmp_path / "s"))
    user = drive(tmp_path)
    user.run("Earlier versions")
    user.push(user.dialog(VersionsDialog).afresh)
    assert user.session.annotation.labels == stored(folder).labels == {}
    user.run("Earlier versions")
    user.push(user.dialog(VersionsDialog).restore)
    assert user.session.annotation == before


def test_damaged_frames_block_approval_in_every_view_until_they_are_dropped(drive, tmp_path, qtbot):
    folder = labelled_scene(tmp_path / "s", approved=False)
    with h5py.File(folder / "frames.h5", "r+") as file:
        file["color"][0] = file["depth"][0] = 0
    user = drive(tmp_path)
    for key in "CFZ":
        user.press(key)
        user.window.grab()
    assert not user.page.inspector.approve.isEnabled()
    user.push(user.page.inspector.checks.findings["damaged-frames"].remedy)
    user.answer(user.dialog(QMessageBox), "Delete the damaged frames")
    qtbot.waitUntil(lambda: user.session.is_open)
    user.wait()
    assert user.session.annotation.chosen == tuple(range(1, 12))
    assert user.page.inspector.approve.isEnabled()


def test_a_sync_tools_copy_blocks_approval_until_one_is_chosen(drive, tmp_path):
    folder = labelled_scene(tmp_path / "s", length_m=0.501, approved=False)
    shutil.copy(folder / "annotation.json", tmp_path / "theirs")
    set_scene(folder, "50 cm")
    (tmp_path / "theirs").rename(folder / "annotation (conflicted copy).json")
    user = drive(folder)
    assert not user.page.inspector.approve.isEnabled()
    user.push(user.page.inspector.checks.findings["conflict"].remedy)
    user.push(user.dialog(ConflictDialog).keep_theirs)
    user.wait()
    assert (user.session.annotation.pairs[0].length_m, user.page.inspector.approve.isEnabled()) == (0.501, True)
