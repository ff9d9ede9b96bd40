import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from pumpire_studio.capture.camera.devices import NO_CAMERA, SIMULATED_CAMERA, Camera
from pumpire_studio.gui.record.dialog import RecordDialog
from pumpire_studio.scenes.scene import Scene
from tests.capture.footage import software_camera
from tests.support import wall_scene

pytest.importorskip("pyrealsense2")
PATIENCE_MS = 60_000


@pytest.fixture
def dialog(qtbot, tmp_path):
    qtbot.addWidget(window := QWidget())
    wall_scene(tmp_path / "scene-007")
    made = RecordDialog(tmp_path, window)
    with qtbot.waitSignal(made.feed.listed, timeout=PATIENCE_MS):
        made.open()
    made.show_cameras([])  # whatever is plugged into this machine
    yield made
    made.accept()


def start(qtbot, dialog):
    qtbot.waitUntil(dialog.go.isEnabled, timeout=PATIENCE_MS)
    qtbot.keyClick(dialog.name, Qt.Key.Key_Return)


def test_plugging_in_setting_up_and_recording(qtbot, dialog, tmp_path):
    assert (dialog.picture.message, dialog.go.isEnabled()) == (NO_CAMERA, False)
    assert dialog.cameras.itemData(0) == SIMULATED_CAMERA
    dialog.show_cameras([software_camera()])
    dialog.controls.automatic.click()
    qtbot.keyClick(dialog.controls.laser, Qt.Key.Key_Home)
    dialog.frames.setValue(12)
    dialog.name.setText("a/b")
    start(qtbot, dialog)
    assert "Windows forbids" in dialog.fault.text()
    assert (dialog.picture.image.width(), dialog.depth_view.image.width()) == (160, 80)

    dialog.name.setText("桌子 ")
    with qtbot.waitSignal(dialog.recorded, timeout=PATIENCE_MS) as recorded:
        start(qtbot, dialog)
    assert (recorded.args, dialog.isVisible()) == ([tmp_path / "桌子"], False)
    with Scene(tmp_path / "桌子") as scene:
        settings = scene.recording.info.device.settings
        assert (len(scene.annotation.chosen), settings["color.exposure"], settings["depth.emitter_enabled"]) == (
            12,
            80,
            0,
        )


def test_escape_stops_the_simulated_camera_and_keeps_its_frames(qtbot, dialog, tmp_path):
    qtbot.keyClick(dialog.cameras, Qt.Key.Key_Down)
    start(qtbot, dialog)
    qtbot.waitUntil(lambda: dialog.bar.value() >= 2, timeout=PATIENCE_MS)
    with qtbot.waitSignal(dialog.recorded, timeout=PATIENCE_MS):
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    with Scene(tmp_path / "scene-008") as scene:
        assert scene.recording.info.device.simulated
        assert 2 <= len(scene.recording.numbers) < 300


def test_a_crash_of_the_sdk_hands_over_the_frames_so_far_and_says_so(qtbot, dialog):
    dialog.show_cameras([software_camera("crash")])
    with qtbot.waitSignal(dialog.recorded, timeout=PATIENCE_MS):
        start(qtbot, dialog)
    assert "frames so far are kept" in dialog.parent().findChild(QMessageBox).text()


def test_a_camera_that_cannot_run_says_why_until_it_is_unplugged(qtbot, dialog):
    dialog.show_cameras([Camera("D435", "1", problem="It is on USB 2.")])
    assert dialog.picture.message == "It is on USB 2."
    dialog.show_cameras([software_camera("busy")])
    qtbot.waitUntil(lambda: "busy" in dialog.picture.message, timeout=PATIENCE_MS)
    assert (dialog.go.text(), dialog.go.isEnabled()) == ("Try again", True)
    dialog.show_cameras([])
    assert (dialog.picture.message, dialog.go.isEnabled()) == (NO_CAMERA, False)
