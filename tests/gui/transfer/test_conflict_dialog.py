import shutil

import pytest
from PySide6.QtCore import Qt

from pumpire_studio.core.labels import Label
from pumpire_studio.gui.transfer.conflict_dialog import ConflictDialog
from pumpire_studio.scenes.scene import conflict_copies
from tests.capture.importers.test_workspaces import change, correct
from tests.support import labelled_scene, stored


@pytest.fixture
def scene(tmp_path):
    """With the copy that a sync tool leaves."""
    other = shutil.copytree(folder := labelled_scene(tmp_path / "desk"), tmp_path / "other")
    correct(other, (14.5, 24.25))
    nudged = {"A": Label(position=(11.54, 20.25), origin="builtin")}
    labels = stored(other).labels
    change(other, labels=labels | {frame: labels[frame] | nudged for frame in (5, 6)}, notes="<b>a plate</b>")
    shutil.copy(other / "annotation.json", folder / "annotation (conflicted copy).json")
    return folder


def opened(qtbot, scene):
    qtbot.addWidget(dialog := ConflictDialog(scene))
    dialog.open()
    return dialog


def rows(dialog):
    return [[dialog.table.item(row, column).text() for column in range(3)] for row in range(dialog.table.rowCount())]


def test_the_differences_are_listed_and_a_label_is_shown_in_the_image(qtbot, scene):
    dialog = opened(qtbot, scene)
    assert rows(dialog) == [
        ["Approval", "approved", "not approved"],
        ["Notes", "none", "<b>a plate</b>"],
        ["A in frame 3, 5.0 px apart", "(11.50, 20.25) tracked, confident", "(14.50, 24.25) placed"],
        ["And 2 tracked labels, by at most 0.04 px", "", ""],
    ]
    ours, theirs = (crop.pixmap().toImage() for crop in dialog.crops)
    assert not ours.isNull() and not theirs.isNull() and ours != theirs
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert not dialog.isVisible() and conflict_copies(scene), "Enter chooses nothing"


def test_a_choice_holds_only_for_what_was_shown(qtbot, scene):
    dialog = opened(qtbot, scene)
    change(scene, environment="indoor")
    qtbot.mouseClick(dialog.keep_theirs, Qt.MouseButton.LeftButton)
    assert "look again" in dialog.fault.text() and ["Environment", "indoor", "none"] in rows(dialog)
    with qtbot.waitSignal(dialog.resolved):
        qtbot.mouseClick(dialog.keep_theirs, Qt.MouseButton.LeftButton)
    assert (dialog.isVisible(), conflict_copies(scene), stored(scene).notes) == (False, [], "<b>a plate</b>")


def test_a_copy_that_cannot_be_read_can_only_be_passed_over(qtbot, scene):
    (scene / "annotation (a broken copy).json").write_text("{")
    dialog = opened(qtbot, scene)
    assert "not valid JSON" in dialog.fault.text() and not dialog.keep_theirs.isEnabled()
    qtbot.mouseClick(dialog.keep_ours, Qt.MouseButton.LeftButton)
    assert dialog.isVisible() and dialog.keep_theirs.isEnabled() and len(conflict_copies(scene)) == 1
