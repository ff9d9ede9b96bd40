import pytest

from pumpire_studio.gui.record.dialog import RecordDialog
from pumpire_studio.scenes.scene import Scene
from tests.capture.footage import software_camera

pytest.importorskip("pyrealsense2")
from tests.capture.tour import Tour

PATIENCE_MS = 120_000
SIZE = (480, 272)


@pytest.mark.slow
def test_the_tape_and_three_keys_lead_from_record_to_an_approved_scene(drive, qtbot, tmp_path):
    length_m = Tour(SIZE).clip.length_m
    user = drive(tmp_path)
    user.press("Ctrl+R")
    dialog = user.dialog(RecordDialog)
    qtbot.waitUntil(lambda: "Looking" not in dialog.picture.message, timeout=PATIENCE_MS)
    dialog.show_cameras([software_camera("tour", SIZE)])
    dialog.take.frames.setValue(64)  # only to be quick
    qtbot.waitUntil(lambda: dialog.go.isEnabled() and len(dialog.picture.marks) == 2, timeout=PATIENCE_MS)
    assert all(mark.sensor_m for mark in dialog.picture.marks.values())

    user.type(f"{100 * length_m:.1f}")
    user.press("Return")
    qtbot.waitUntil(lambda: user.session.is_open, timeout=PATIENCE_MS)
    user.activate()
    user.wait()
    assert user.session.view == "sheet", user.session.why_click
    assert [check for check in user.session.assessment.checks if check.level != "note"] == []
    user.press("G")

    with Scene(tmp_path / "scene-001") as scene:
        annotation = scene.annotation
    assert annotation.approved
    assert len(annotation.usable_frames) == 64
    assert annotation.pairs[0].length_m == pytest.approx(length_m, abs=0.0005)
    assert {label.origin for labels in annotation.labels.values() for label in labels.values()} == {"found"}
