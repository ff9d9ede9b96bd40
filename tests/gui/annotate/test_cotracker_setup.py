import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit

from pumpire_studio.gui.annotate.cotracker_setup import CoTrackerSetupDialog
from pumpire_studio.tracking.cotracker import setup as cotracker_setup
from pumpire_studio.tracking.cotracker.setup import LICENCE_NOTICE, obstacle
from tests.tracking.cotracker.cotracker_support import local_hub, save_weights

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return save_weights(tmp_path_factory.mktemp("weights") / "scaled_offline.pth")


@pytest.fixture
def dialog(qtbot, weights, tmp_path, monkeypatch):
    monkeypatch.setenv("PUMPIRE_COTRACKER_DIR", str(tmp_path))
    qtbot.addWidget(opened := CoTrackerSetupDialog())
    opened.open()
    return opened


def test_a_refused_download_is_explained_and_a_file_then_serves(qtbot, dialog, weights, monkeypatch):
    assert LICENCE_NOTICE in [label.text() for label in dialog.findChildren(QLabel)]
    with local_hub(monkeypatch, b"", status=403):
        qtbot.mouseClick(dialog.download_button, Qt.MouseButton.LeftButton)
        assert dialog.bar.isVisible() and not dialog.file_button.isEnabled()
        qtbot.waitUntil(dialog.file_button.isEnabled, timeout=PATIENCE_MS)
    assert "403" in dialog.status.text() and dialog.isVisible()

    qtbot.mouseClick(dialog.file_button, Qt.MouseButton.LeftButton)
    picker = dialog.findChild(QFileDialog)
    with qtbot.waitSignal(dialog.accepted, timeout=PATIENCE_MS):
        picker.findChild(QLineEdit, "fileNameEdit").setText(str(weights))
        picker.accept()
    assert obstacle() is None


def test_escape_stops_the_work_before_the_dialog_goes(qtbot, dialog, weights, tmp_path, monkeypatch):
    with local_hub(monkeypatch, weights.read_bytes()), qtbot.waitSignal(dialog.rejected, timeout=PATIENCE_MS):
        qtbot.mouseClick(dialog.download_button, Qt.MouseButton.LeftButton)
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)
        assert dialog.isVisible()
    assert not any(tmp_path.iterdir())


def test_without_torch_it_only_says_how_to_get_it(qtbot, monkeypatch):
    monkeypatch.setattr(cotracker_setup, "find_spec", lambda name: None)
    qtbot.addWidget(dialog := CoTrackerSetupDialog())
    assert "pip install" in dialog.status.text()
    assert not dialog.download_button.isEnabled() and not dialog.file_button.isEnabled()
