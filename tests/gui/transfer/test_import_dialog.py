import shutil
import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from pumpire_studio.capture.importers.folders import opening
from pumpire_studio.gui.transfer.conflict_dialog import ConflictDialog
from pumpire_studio.gui.transfer.import_dialog import ImportDialog
from pumpire_studio.publishing.export import export_release
from pumpire_studio.scenes.scene import Scene
from tests.capture.importers.image_folders import frames_of, image_folder
from tests.capture.importers.test_workspaces import change
from tests.support import CAMERA, labelled_scene, stored


@pytest.fixture
def dialog(qtbot, tmp_path):
    qtbot.addWidget(made := ImportDialog(tmp_path / "workspace"))
    made.scenes = []
    made.imported.connect(lambda folder: made.scenes.append(folder.name))
    made.open()
    return made


def press_import(qtbot, dialog):
    qtbot.mouseClick(dialog.go, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: dialog.leave.text() == "Close", timeout=60_000)


def test_dropped_sources_get_free_names_and_a_release_keeps_its_own(qtbot, dialog, tmp_path):
    labelled_scene(tmp_path / "elsewhere" / "shelf")
    export_release(tmp_path / "elsewhere", tmp_path / "release")
    sources = [image_folder(tmp_path / "a" / "桌子"), image_folder(tmp_path / "b" / "桌子"), tmp_path / "release"]
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(source) for source in sources])
    plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    dialog.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *plain))
    press_import(qtbot, dialog)
    assert (dialog.scenes, dialog.isVisible()) == (["桌子", "桌子-2", "shelf"], False)


def test_a_question_or_a_failure_holds_up_only_its_own_source(qtbot, dialog, tmp_path):
    gappy = image_folder(tmp_path / "gappy")
    (gappy / "depth" / "000002.png").unlink()
    dialog.add_sources([image_folder(tmp_path / "bare", camera=None), tmp_path / "gone.bag", gappy])
    press_import(qtbot, dialog)
    bare, gone, noted = dialog.cards
    assert dialog.scenes == ["gappy"]
    assert "There is nothing at" in gone.status.text() and "Left out" in noted.notes.text()

    for name, typed in {"fx": "80", "fy": " 80", "cx": "31,5", "cy": "x"}.items():
        qtbot.keyClicks(bare.form.pinhole[name], typed)
    press_import(qtbot, dialog)
    assert "cy needs a number" in bare.status.text()
    bare.form.pinhole["cy"].setText("23.5")
    press_import(qtbot, dialog)
    assert "depth unit" in bare.status.text(), "no unit is assumed"
    bare.form.unit.setCurrentIndex(3)
    press_import(qtbot, dialog)
    assert dialog.scenes == ["gappy", "bare"]
    with Scene(tmp_path / "workspace" / "bare") as scene:
        assert (scene.recording.intrinsics, scene.recording.info.depth_scale) == (CAMERA, 0.0002)


def test_the_order_of_an_arrays_channels_is_asked_for(qtbot, dialog, tmp_path):
    dialog.add_sources([image_folder(tmp_path / "arrays", color="rgb/{n}.npy")])
    press_import(qtbot, dialog)
    form = dialog.cards[0].form
    assert form.channels.isVisible() and not form.unit.isVisible()
    assert form.channels.itemIcon(1).pixmap(64).toImage().pixelColor(5, 5).red() == 10
    qtbot.keyClick(form.channels, "b")
    press_import(qtbot, dialog)
    assert frames_of(tmp_path / "workspace" / "arrays")[0].color[0, 0].tolist() == [10, 0, 0]


def test_another_workspace_is_merged_and_its_conflict_resolved(qtbot, dialog, tmp_path):
    ours = labelled_scene(tmp_path / "workspace" / "desk")
    change(shutil.copytree(ours, tmp_path / "theirs" / "table"), environment="indoor")
    labelled_scene(tmp_path / "theirs" / "desk")
    dialog.add_sources([tmp_path / "theirs"])
    press_import(qtbot, dialog)
    assert dialog.scenes == ["desk"] and "as desk-2" in dialog.cards[0].notes.text()
    assert "two annotations in desk" in dialog.cards[0].notes.text()
    qtbot.mouseClick(dialog.resolve, Qt.MouseButton.LeftButton)
    qtbot.mouseClick(dialog.findChild(ConflictDialog).keep_theirs, Qt.MouseButton.LeftButton)
    assert stored(ours).environment == "indoor" and not dialog.resolve.isVisible()


def test_cancel_leaves_nothing_and_starts_no_further_source(qtbot, dialog, tmp_path, monkeypatch):
    cancelled, find_pairs = threading.Event(), opening.find_pairs
    monkeypatch.setattr(opening, "find_pairs", lambda folder: cancelled.wait() and find_pairs(folder))
    dialog.add_sources([image_folder(tmp_path / "first"), image_folder(tmp_path / "second")])
    qtbot.mouseClick(dialog.go, Qt.MouseButton.LeftButton)
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    cancelled.set()
    qtbot.waitUntil(dialog.go.isEnabled, timeout=60_000)
    assert dialog.isVisible()
    assert not any((tmp_path / "workspace").glob("*"))
