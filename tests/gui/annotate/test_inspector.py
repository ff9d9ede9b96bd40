from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLabel

from pumpire_studio.core.annotation import AuditClick
from pumpire_studio.core.labels import Label
from pumpire_studio.gui.widgets.controls import TextPrompt
from pumpire_studio.review.checks.check import Check
from pumpire_studio.review.edits.scene_edits import add_pair, add_sticker
from pumpire_studio.scenes.scene import Scene
from tests.support import A, B, labelled_scene, stored


@pytest.fixture
def two_pairs(tmp_path):
    """Neither has its tape. The sensor is steady on A–B, and not on A–C."""
    with Scene(labelled_scene(tmp_path / "s", length_m=None, approved=False)) as scene:
        labels = {
            frame: row | {"C": Label(position=(A[0], A[1] + 10 + 10 * (frame % 2)), origin="builtin")}
            for frame, row in scene.annotation.labels.items()
        }
        scene.update(lambda old: add_pair(add_sticker(old, "C"), ("A", "C")).but(labels=labels))
    return scene.folder


def test_no_length_is_shown_before_the_tape_and_approve_looks_blocked(drive, tmp_path, qtbot):
    user = drive(labelled_scene(tmp_path / "s", length_m=None, approved=False))
    inspector = user.page.inspector
    user.session.assessment = replace(user.session.assessment, triangulated_m=[0.5])
    user.session.assessed.emit()
    assert not inspector.sensor.plot.isVisible()
    assert not any("50" in label.text() for label in inspector.findChildren(QLabel) if label.isVisible())
    assert not inspector.approve.isEnabled()
    user.type("50")
    user.press("Return")
    user.wait()
    qtbot.waitUntil(inspector.sensor.plot.isVisible)
    assert (inspector.approve.isEnabled(), inspector.approve.property("role")) == (True, "primary")


def test_enter_goes_to_the_next_tape_and_each_pair_has_its_own_rsd(drive, two_pairs, qtbot):
    user = drive(two_pairs)
    for length in ("50 cm", "12 in"):
        user.type(length)
        user.press("Return")
    assert [pair.length_m for pair in stored(two_pairs).pairs] == [0.5, 0.3048]
    assert user.page.sheet.hasFocus()
    sensor = user.page.inspector.sensor
    qtbot.waitUntil(lambda: sensor.verdict.text() == "RSD 0.000")
    sensor.pair.setCurrentIndex(1)
    sensor.pair.activated.emit(1)
    assert sensor.verdict.text().startswith("RSD 0.3")
    assert sensor.remark.text().startswith("All pairs: RSD 0.1")


def test_the_checks_stay_in_sight_in_a_small_window(drive, two_pairs, qtbot):
    user = drive(two_pairs)
    user.window.resize(900, 520)
    qtbot.wait(20)
    finding = user.page.inspector.checks.findings["no-length"]
    assert finding.visibleRegion().boundingRect().height() == finding.height()
    assert finding.mapTo(user.window, QPoint(0, finding.height())).y() < 520


def test_notes_and_the_flag_are_saved_and_a_flagged_scene_still_needs_work(drive, tmp_path):
    first, second = (labelled_scene(tmp_path / name) for name in "ab")
    user = drive(tmp_path)
    user.press("Shift+L", "Shift+N")
    user.type("Wind, x 2")
    user.window.workspace.step(1)
    assert (stored(first).notes, stored(first).look_again, stored(first).approved) == ("Wind, x 2", True, True)
    assert (stored(second).notes, user.page.inspector.notes.toPlainText()) == ("", "")
    user.wait()
    user.press("G")
    assert user.session.folder == first


def test_an_audit_that_disagrees_leads_to_its_labels(drive, tmp_path):
    clicks = tuple(AuditClick(frame=frame, sticker="B", position=(B[0] + 5.7, B[1])) for frame in (3, 7, 9))
    with Scene(labelled_scene(tmp_path / "s", approved=False)) as scene:
        scene.update(lambda old: old.but(audit=clicks))
    user = drive(tmp_path)
    assert user.page.inspector.approve.text().startswith("Approve with a reason")
    for frame in (3, 7):
        user.push(user.page.inspector.checks.findings["audit-mismatch"])
        assert (user.session.frame, user.session.sticker) == (frame, "B")
    assert "5.7 px from this label" in user.guidance


def test_a_check_offers_its_trim(drive, tmp_path):
    user = drive(folder := labelled_scene(tmp_path / "s", [1000] * 20))
    moved = Check("sticker-moved", "warning", "A moved.", [14], trim=(0, 13))
    user.session.assessment = replace(user.session.assessment, checks=[moved])
    user.session.assessed.emit()
    user.push(user.page.inspector.checks.findings["sticker-moved"].remedy)
    assert stored(folder).chosen == tuple(range(14))


def test_a_button_adds_a_sticker_and_asks_for_its_click(drive, tmp_path):
    user = drive(folder := labelled_scene(tmp_path / "s"))
    user.push(user.page.footer.add_sticker)
    assert [pair.name for pair in stored(folder).pairs] == ["A–B", "A–C"]
    assert "Click the centre of sticker C" in user.guidance


def test_a_face_is_shown_before_any_reason_can_release_it(drive, tmp_path):
    user = drive(labelled_scene(tmp_path / "s", approved=False))
    user.session.assessment = replace(user.session.assessment, checks=[Check("faces", "warning", "A face.", [5])])
    user.press("G")
    assert (user.page.faces.isVisible(), user.session.frame, user.window.findChild(TextPrompt)) == (True, 5, None)
    user.press("G")
    assert any("faces and all" in label.text() for label in user.dialog(TextPrompt).findChildren(QLabel))
