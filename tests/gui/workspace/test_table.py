import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from pumpire_studio.gui.transfer.export_dialog import ExportDialog
from pumpire_studio.gui.workspace.table_model import COLUMNS
from pumpire_studio.review.actions import set_scene
from pumpire_studio.scenes.scene import Scene
from tests.gui.driver import LEFT
from tests.support import labelled_scene, stored, wall_scene

TITLES = [column.title for column in COLUMNS]


@pytest.fixture
def user(drive, tmp_path):
    labelled_scene(tmp_path / "s1", [1000] * 80)
    set_scene(labelled_scene(tmp_path / "s2", [1000] * 70, 0.09, approved=False), notes="<b>windy", look_again=True)
    set_scene(labelled_scene(tmp_path / "s10", [2000] * 72, 1.0), environment="indoor", surfaces=["slender"])
    (wall_scene(tmp_path / "s11") / "annotation.json").write_text("{")
    user = drive(tmp_path)
    user.press("Ctrl+T")
    user.wait()
    return user


def cells(user, title):
    model = user.window.table.model
    return [model.index(row, TITLES.index(title)).data() for row in range(model.rowCount())]


def sort_by(user, title):
    header = user.window.table.table.horizontalHeader()
    place = header.rect().center()
    place.setX(header.sectionViewportPosition(TITLES.index(title)) + 20)
    QTest.mouseClick(header.viewport(), LEFT, pos=place)


def choose_tag(user, word):
    tags = user.window.table.tags
    tags.aboutToShow.emit()
    next(action for action in tags.actions() if action.text() == word).trigger()


def test_figures_sort_as_numbers_and_the_selection_stays_on_its_scene(user):
    assert cells(user, "Scene") == ["s1", "s2", "s10", "s11"]
    assert cells(user, "Status") == ["approved", "to review", "approved", "cannot open"]
    assert cells(user, "Range")[2].startswith("2.")
    user.window.table.table.selectRow(1)
    sort_by(user, "Length")
    assert cells(user, "Length") == ["9 cm", "50 cm", "100 cm", ""]
    user.press("Return")
    assert (user.session.folder.name, user.page.isVisible()) == ("s2", True)


def test_the_search_narrows_the_table_and_notes_stay_text(user):
    user.window.sidebar.kind.setCurrentText("look again")
    assert cells(user, "Notes") == ["<b>windy"]
    assert "&lt;b&gt;" in user.window.table.model.index(0, TITLES.index("Notes")).data(Qt.ItemDataRole.ToolTipRole)


def test_many_scenes_are_tagged_at_once_and_one_that_fails_is_named(user, tmp_path):
    user.press("Ctrl+A")
    choose_tag(user, "outdoor")
    assert "s11: " in user.dialog(QMessageBox).text()
    user.wait()
    assert cells(user, "Tags") == ["outdoor", "outdoor", "outdoor, slender", ""]
    assert user.session.annotation.environment == stored(tmp_path / "s1").environment == "outdoor"


def test_disk_is_freed_only_for_approved_scenes_and_the_table_stays(user, tmp_path, qtbot):
    user.press("Ctrl+A")
    user.push(user.window.table.free)
    box = user.dialog(QMessageBox)
    assert "of 2 scenes for good" in box.text()
    user.answer(box, "Delete the frames")
    qtbot.waitUntil(lambda: user.session.is_open, timeout=60_000)
    for name, count in (("s1", 64), ("s2", 70), ("s10", 64)):
        with Scene(tmp_path / name) as scene:
            assert len(scene.recording.numbers) == count
    assert user.window.table.isVisible()


def test_only_the_selected_scenes_are_offered_for_export(user, qtbot):
    user.window.table.table.selectRow(2)
    user.push(user.window.table.export)
    dialog = user.dialog(ExportDialog)
    qtbot.waitUntil(lambda: dialog.summary.text().startswith("Ready: 1 scene,"), timeout=60_000)
