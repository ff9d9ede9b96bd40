import json

import pytest
from PySide6.QtCore import Qt

from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.transfer.export_dialog import ExportDialog
from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.verify import verify_release
from tests.publishing.support import edit_scene
from tests.support import labelled_scene


@pytest.fixture
def opened(qtbot, tmp_path):
    def open_dialog(workspace=tmp_path / "field"):
        dialog = ExportDialog(workspace, Preferences())
        qtbot.addWidget(dialog, before_close_func=ExportDialog.reject)
        dialog.show()
        qtbot.waitUntil(lambda: dialog.scenes.topLevelItemCount() > 0)
        return dialog

    return open_dialog


def rows(dialog):
    items = map(dialog.scenes.topLevelItem, range(dialog.scenes.topLevelItemCount()))
    return [tuple(map(item.text, range(3))) for item in items]


def export(qtbot, dialog):
    with qtbot.waitSignal(dialog.exported, timeout=30_000) as signal:
        qtbot.mouseClick(dialog.export_button, Qt.MouseButton.LeftButton)
    return signal.args[0]


def test_it_exports_what_was_typed_and_remembers_it_for_that_workspace_only(qtbot, opened, tmp_path):
    labelled_scene(tmp_path / "field/desk")
    dialog = opened()
    assert dialog.licence.currentText() == ""
    for field, text in (
        (dialog.name, "Desks, <b>2</b>"),
        (dialog.version, "2.0.0"),
        (dialog.licence.lineEdit(), "MIT"),
    ):
        field.selectAll()
        qtbot.keyClicks(field, text)
    release = export(qtbot, dialog)
    manifest = json.loads((release / "manifest.json").read_bytes())
    assert [manifest[key] for key in ("name", "version", "license")] == ["Desks, <b>2</b>", "2.0.0", "MIT"]
    assert release == tmp_path / "field-2.0.0" and verify_release(release).ok
    again = opened()
    assert (again.name.text(), again.licence.currentText()) == ("Desks, <b>2</b>", "MIT")
    assert again.destination.text() == str(tmp_path / "field-2.0.0-2")
    assert opened(labelled_scene(tmp_path / "other/desk").parent).licence.currentText() == ""


def test_it_says_why_a_scene_is_left_out_and_a_draft_takes_it(qtbot, opened, tmp_path):
    labelled_scene(tmp_path / "field/desk", approved=False)
    dialog = opened()
    assert rows(dialog) == [("desk", "", "Left out: It is not approved.")]
    assert not dialog.export_button.isEnabled()
    qtbot.keyClick(dialog.draft, Qt.Key.Key_Space)
    qtbot.waitUntil(dialog.export_button.isEnabled)
    assert json.loads((export(qtbot, dialog) / "manifest.json").read_bytes())["draft"]
    assert dialog.isVisible() and "No licence was chosen" in dialog.notices.toPlainText()


def test_a_folder_that_is_taken_is_refused_in_place(qtbot, opened, tmp_path):
    labelled_scene(tmp_path / "field/desk")
    dialog = opened()
    dialog.destination.setText("field")
    qtbot.mouseClick(dialog.export_button, Qt.MouseButton.LeftButton)
    assert "never overwritten" in dialog.fault.text() and dialog.isVisible()


def test_it_proposes_the_next_number_for_what_is_ticked(qtbot, opened, tmp_path):
    for name in ("desk", "shelf"):
        labelled_scene(tmp_path / "field" / name)
    export_release(tmp_path / "field", tmp_path / "first")
    assert opened().version.text() == "1.0.0"
    edit_scene(tmp_path / "field/desk", environment="indoor")
    dialog = opened()
    assert (dialog.version.text(), rows(dialog)) == ("1.0.1", [("desk", "12", "changed: tags"), ("shelf", "12", "")])
    dialog.scenes.setCurrentItem(dialog.scenes.topLevelItem(1))
    qtbot.keyClick(dialog.scenes, Qt.Key.Key_Space)
    assert dialog.version_note.text() == "Since 1.0.0: 1 scene added or changed, 1 scene removed."
    manifest = json.loads((export(qtbot, dialog) / "manifest.json").read_bytes())
    assert (manifest["version"], manifest["scenes"]) == ("2.0.0", ["desk"])


def test_what_was_typed_outlasts_a_cancel_but_never_replaces_a_file_that_did_not_load(qtbot, opened, tmp_path):
    labelled_scene(tmp_path / "field/desk")
    dialog = opened()
    qtbot.keyClicks(dialog.description, "Desks at noon.")
    dialog.reject()
    assert opened().description.toPlainText() == "Desks at noon."
    (tmp_path / "field/dataset.json").write_text("{")
    dialog = opened()
    qtbot.keyClicks(dialog.contact, "nobody")
    dialog.reject()
    assert ("not valid JSON" in dialog.fault.text(), (tmp_path / "field/dataset.json").read_text()) == (True, "{")
