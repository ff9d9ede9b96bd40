import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from pumpire_studio.capture.camera.devices import NO_CAMERA, SIMULATED_CAMERA, Camera, CameraWatcher
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.record.dialog import RecordDialog
from pumpire_studio.gui.record.forms import CameraPicker
from pumpire_studio.scenes.scene import Scene
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.capture.footage import software_camera
from tests.support import wall_scene

pytest.importorskip("pyrealsense2")
PATIENCE_MS = 60_000


@pytest.fixture
def dialog(qtbot, tmp_path):
    qtbot.addWidget(window := QWidget())
    wall_scene(tmp_path / "scene-007")
    made = opened(qtbot, RecordDialog(tmp_path, window))
    yield made
    made.accept()


def opened(qtbot, dialog):
    with qtbot.waitSignal(dialog.feed.listed, timeout=PATIENCE_MS):
        dialog.open()
    dialog.show_cameras([])  # whatever is plugged into this machine
    return dialog


def start(qtbot, dialog):
    qtbot.waitUntil(dialog.go.isEnabled, timeout=PATIENCE_MS)
    qtbot.keyClick(dialog.form.name, Qt.Key.Key_Return)


def test_plugging_in_setting_up_and_recording(qtbot, dialog, tmp_path):
    assert (dialog.picture.message, dialog.go.isEnabled()) == (NO_CAMERA, False)
    assert dialog.cameras.itemData(0) == SIMULATED_CAMERA
    dialog.show_cameras([software_camera()])
    dialog.controls.automatic.click()
    qtbot.keyClick(dialog.controls.laser, Qt.Key.Key_Home)
    dialog.take.frames.setValue(12)
    dialog.form.name.setText("a/b")
    start(qtbot, dialog)
    assert "Windows forbids" in dialog.fault.text()
    assert (dialog.picture.image.width(), dialog.depth_view.image.width()) == (160, 80)

    dialog.form.name.setText("桌子 ")
    dialog.form.tape.setText("73 furlongs")
    start(qtbot, dialog)
    assert "unknown unit" in dialog.fault.text()

    dialog.form.tape.setText("73.5; 0,736 m")
    dialog.form.note.setText("<b>by the door")
    for word in ("indoor", "outdoor", "slender"):
        dialog.form.tags[word].click()
    with qtbot.waitSignal(dialog.recorded, timeout=PATIENCE_MS) as recorded:
        start(qtbot, dialog)
    assert (recorded.args, dialog.isVisible()) == ([tmp_path / "桌子"], False)
    with Scene(tmp_path / "桌子") as scene:
        noted = scene.annotation
        assert (noted.pairs[0].readings_m, noted.notes) == ((0.735, 0.736), "<b>by the door")
        assert (noted.environment, noted.surfaces) == ("outdoor", ("slender",))
        settings = scene.recording.info.device.settings
        assert (len(scene.annotation.chosen), settings["color.exposure"], settings["depth.emitter_enabled"]) == (
            12,
            80,
            0,
        )


def test_escape_stops_the_simulated_camera_and_keeps_its_frames(qtbot, dialog, tmp_path):
    qtbot.keyClick(dialog.cameras, Qt.Key.Key_Down)
    start(qtbot, dialog)
    qtbot.waitUntil(
        lambda: len(dialog.picture.marks) == 2 and bool(dialog.coverage.coverage.ninths), timeout=PATIENCE_MS
    )
    assert dialog.coverage.isVisible()
    told = dialog.form.true_length.text()
    with qtbot.waitSignal(dialog.recorded, timeout=PATIENCE_MS):
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    with Scene(tmp_path / "scene-008") as scene:
        device = scene.recording.info.device
        assert device.simulated
        assert f"{round(100 * SimulatedClip(seed=device.settings['seed']).length_m, 2):g} cm" in told
        assert 2 <= len(scene.recording.numbers) < 300


@pytest.mark.parametrize(("mishap", "frames", "told"), [("crash", 300, "frames so far are kept"), ("lossy", 10, "SSD")])
def test_a_crash_of_the_sdk_or_many_dropped_frames_hand_over_the_rest_and_say_so(qtbot, dialog, mishap, frames, told):
    dialog.take.frames.setValue(frames)
    dialog.show_cameras([software_camera(mishap)])
    with qtbot.waitSignal(dialog.recorded, timeout=PATIENCE_MS):
        start(qtbot, dialog)
    assert told in dialog.parent().findChild(QMessageBox).text()


def test_a_camera_that_cannot_run_says_why_until_it_is_unplugged(qtbot, dialog):
    dialog.show_cameras([Camera("D435", "1", problem="It is on USB 2.")])
    assert dialog.picture.message == "It is on USB 2."
    dialog.show_cameras([software_camera("busy")])
    qtbot.waitUntil(lambda: "busy" in dialog.picture.message, timeout=PATIENCE_MS)
    assert (dialog.go.text(), dialog.go.isEnabled()) == ("Try again", True)
    dialog.show_cameras([])
    assert (dialog.picture.message, dialog.go.isEnabled()) == (NO_CAMERA, False)


@pytest.mark.slow
def test_a_countdown_can_be_cancelled_and_otherwise_starts_the_take(qtbot, dialog, tmp_path):
    dialog.show_cameras([software_camera()])
    dialog.take.countdown.click()
    dialog.take.frames.setValue(10)
    start(qtbot, dialog)
    assert dialog.banner.advice.text == "Recording in 3"
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert (dialog.isVisible(), dialog.go.text(), dialog.feed.recorder.folder) == (True, "Record", None)
    start(qtbot, dialog)
    qtbot.waitUntil(lambda: dialog.banner.advice.text == "Recording in 1", timeout=PATIENCE_MS)
    assert not (tmp_path / "scene-008").exists()
    qtbot.waitSignal(dialog.recorded, timeout=PATIENCE_MS).wait()
    assert (tmp_path / "scene-008").exists()


def test_the_last_camera_and_the_way_of_recording_are_remembered(qtbot, dialog, tmp_path):
    first, second = (Camera("D435", serial, problem="Resting.") for serial in "12")
    dialog.show_cameras([first, second])
    qtbot.keyClick(dialog.cameras, Qt.Key.Key_Down)
    dialog.take.until_covered.click()

    again = opened(qtbot, RecordDialog(tmp_path, dialog.parent()))
    again.show_cameras([first, second])
    assert (again.cameras.currentData(), again.take.frames.text()) == (second, "at most 900 frames")
    qtbot.keyClick(again.cameras, Qt.Key.Key_End)
    again.accept()

    picker = CameraPicker(Preferences())
    picker.show_cameras([], None)
    assert picker.currentData() == SIMULATED_CAMERA
    picker.show_cameras([first], SIMULATED_CAMERA)
    assert picker.currentData() == first, "a real camera comes before a simulated one that was only remembered"


def test_the_room_on_the_disk_is_told_in_scenes(dialog, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: type("Usage", (), {"free": 5 * 10**9}))
    dialog.take.frames.setValue(150)
    assert dialog.room.text() == "Room for 7 such scenes on the disk"


@pytest.mark.slow
def test_a_camera_that_leaves_the_list_while_it_is_reset_is_not_opened_again(qtbot, dialog, monkeypatch):
    camera = software_camera("asleep")
    lists = iter([[camera], [], [camera]])
    monkeypatch.setattr(CameraWatcher, "poll", lambda watcher: next(lists, None))
    with qtbot.waitSignal(dialog.feed.listed):
        pass
    recorder = dialog.feed.recorder
    qtbot.waitUntil(dialog.go.isEnabled, timeout=PATIENCE_MS)
    assert (dialog.feed.recorder, dialog.go.text()) == (recorder, "Record")
