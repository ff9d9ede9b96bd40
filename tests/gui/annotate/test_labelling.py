import math
import random

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from pumpire_studio.core.labels import Label
from pumpire_studio.gui.annotate.audit_dialog import AuditDialog
from pumpire_studio.gui.annotate.stickers_dialog import StickersDialog
from pumpire_studio.gui.widgets.controls import TextPrompt
from pumpire_studio.review.actions import set_scene
from pumpire_studio.review.edits.label_edits import set_label
from pumpire_studio.review.tracking import track_scene
from pumpire_studio.scenes.scene import Scene
from tests.gui.driver import LEFT, RIGHT, SHIFT, drag
from tests.support import A, B, labelled_scene, simulated_scene, stored, wall_scene


def worst_error(annotation, clip):
    return max(
        math.dist(annotation.position(frame, name), true.position)
        for frame in annotation.chosen
        for name, true in clip.truth(frame).items()
    )


def relabel(folder, frames, sticker, label):
    with Scene(folder) as scene:
        for frame in frames:
            scene.update(lambda old, frame=frame: set_label(old, frame, sticker, label))


@pytest.mark.slow
def test_two_clicks_the_length_and_two_keys_approve_a_fresh_scene(drive, tmp_path):
    clip = simulated_scene(tmp_path / "desk", frames=256)
    user = drive(tmp_path)
    for true in clip.truth(0).values():
        user.click((true.position[0] + 0.9, true.position[1] - 0.7))
    user.type(f"{clip.length_m * 100:.1f}")
    user.press("Return")
    user.wait()
    assert user.page.sheet.isVisible()
    user.press("G")
    saved = stored(tmp_path / "desk")
    assert saved.approved
    assert len(saved.usable_frames) == 64
    assert saved.pairs[0].length_m == pytest.approx(clip.length_m, abs=0.001)
    assert saved.label(0, "A").origin == "snapped"
    assert worst_error(saved, clip) < 0.5


def test_l_is_not_typed_into_a_tape_field_that_has_the_focus_already(drive, tmp_path):
    user = drive(folder := labelled_scene(tmp_path / "s", length_m=None, approved=False))
    user.press("L", "L")
    user.type("500 millimetres")
    user.press("Return")
    assert stored(folder).pairs[0].length_m == 0.5


def test_one_click_repairs_a_wrong_stretch_and_one_undo_takes_it_all_back(drive, tmp_path):
    clip = simulated_scene(tmp_path / "desk")
    track_scene(tmp_path / "desk", 0, {name: true.position for name, true in clip.truth(0).items()})
    relabel(
        tmp_path / "desk", range(30, 50), "B", Label(position=(50, 50), origin="builtin", doubt="It looks different")
    )
    wrong = set_scene(tmp_path / "desk", f"{clip.length_m:.4f} m")
    user = drive(tmp_path)
    user.press("N", "F")
    assert "B is in doubt: It looks different" in user.guidance
    user.click(clip.truth(30)["B"].position)
    user.wait()
    assert worst_error(stored(tmp_path / "desk"), clip) < 0.5
    user.press("Ctrl+Z")
    assert stored(tmp_path / "desk") == wrong


@pytest.fixture
def misclicked(drive, tmp_path):
    """A was clicked beside its sticker, and tracked from there."""
    clip = simulated_scene(tmp_path / "desk", frames=16)
    (u, v), b = (true.position for true in clip.truth(0).values())
    track_scene(tmp_path / "desk", 0, {"A": (u + 3, v), "B": b}, snap=False)
    set_scene(tmp_path / "desk", f"{clip.length_m:.4f} m")
    user = drive(tmp_path)
    user.press("F")
    return user, clip, tmp_path / "desk"


def test_an_interrupted_correction_is_flagged_and_resumes_on_reopening(misclicked):
    user, clip, folder = misclicked
    user.click(clip.truth(0)["A"].position)
    user.push(user.page.hint_bar.cancel)
    user.wait()
    assert "stale-labels" in [check.code for check in user.session.assessment.checks]
    user.window.workspace.select(None)
    user.window.workspace.select(folder)
    user.wait()
    assert worst_error(stored(folder), clip) < 0.5


def test_an_edit_made_during_tracking_is_undone_without_the_labels(misclicked):
    user, clip, folder = misclicked
    before = stored(folder)
    user.click(clip.truth(0)["A"].position)
    user.push(user.page.inspector.tags["indoor"])
    user.wait()
    after = stored(folder)
    user.press("Ctrl+Z")
    assert stored(folder) == after.but(environment=None)
    user.press("Ctrl+Z")
    assert stored(folder) == before
    user.press("Ctrl+Y", "Ctrl+Y")
    assert stored(folder) == after
    assert worst_error(after, clip) < 0.5


def test_hiding_the_only_anchor_asks_for_another_and_the_sheet_invents_none(misclicked):
    user, _, folder = misclicked
    user.press("H")
    assert "Click the centre of sticker A" in user.guidance
    user.press("C", "Ctrl+Right")
    assert stored(folder).state(0, "A") == "hidden"


def test_a_second_click_can_be_undone_at_once_and_never_lands_on_the_first(drive, tmp_path):
    user = drive(wall_scene(tmp_path / "s"))
    user.click(A, modifiers=SHIFT)
    user.session.place(A, snapping=False)
    assert "same spot" in user.guidance
    user.click(B, modifiers=SHIFT)
    assert user.page.inspector.tapes[0].text.hasFocus()
    user.press("Ctrl+Z")
    assert stored(tmp_path / "s").state(0, "B") == "missing"
    assert user.page.frame_view.hasFocus()


@pytest.fixture
def folder(tmp_path):
    return labelled_scene(tmp_path / "wall", range(1000, 1100), approved=False)


def test_a_drag_moves_a_label_and_escape_calls_one_off(drive, folder):
    user = drive(folder)
    user.press("F")
    user.click(B, (40, 30), release=False)
    user.press("Esc")
    QTest.mouseRelease(user.page.frame_view, LEFT)
    assert stored(folder).position(0, "B") == B
    user.click((B[0] + 0.5, B[1]), (40.5, 30), modifiers=SHIFT)
    assert stored(folder).position(0, "B") == (40, 30)
    user.click((100, 10))
    assert "outside" in user.guidance


def test_a_crop_is_corrected_by_dragging_but_not_by_a_stray_click(drive, folder):
    user = drive(folder)
    sheet = user.page.sheet
    tile = sheet.tiles()[70]
    target = sheet.viewport(tile).to_screen((B[0] + 3, B[1] - 2))
    drag(sheet, target)
    assert stored(folder).position(tile.frame, "B") == B
    drag(sheet, tile.area.center(), target, modifiers=SHIFT)
    assert stored(folder).position(tile.frame, "B") == (B[0] + 3, B[1] - 2)
    user.press("Up", "Down", "Return")
    assert user.page.frame_view.isVisible()
    assert (user.session.frame, user.session.sticker) == (tile.frame, "B")


def test_the_plot_holds_still_until_a_nudge_is_finished(drive, folder, qtbot):
    user = drive(folder)
    plot = user.page.inspector.sensor.plot
    qtbot.waitUntil(lambda: len(plot.readings.data) == 64)
    before = plot.readings.data["y"][0]
    user.press("Ctrl+Right", "Ctrl+Right", "Ctrl+Shift+Right")
    qtbot.wait(100)
    assert stored(folder).position(0, "A") == pytest.approx((A[0] + 5.4, A[1]))
    assert plot.readings.data["y"][0] == before
    user.release(Qt.Key.Key_Control)
    qtbot.waitUntil(lambda: bool(plot.readings.data["y"][0] < before))
    user.wait()
    user.press("Ctrl+Z")
    assert stored(folder).position(0, "A") == A


def test_the_plot_marks_missing_depth_and_leads_to_its_frame(drive, tmp_path, qtbot):
    user = drive(labelled_scene(tmp_path / "wall", [1000] * 7 + [0] + [1000] * 4))
    plot = user.page.inspector.sensor.plot
    qtbot.waitUntil(lambda: plot.gaps.data["x"].tolist() == [7])
    assert plot.band.getRegion() == pytest.approx((50 / 1.05, 50 * 1.05))
    assert user.page.inspector.sensor.verdict.text().endswith("hard")
    QTest.mouseClick(plot.viewport(), LEFT, pos=plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(7, 50))))
    assert user.session.frame == 7


def test_keys_step_zoom_follows_and_play_stops_at_the_end(drive, folder, qtbot):
    user = drive(folder)
    chosen = user.session.annotation.chosen
    for key, frame in [
        ("Right", chosen[1]),
        ("Shift+D", chosen[9]),
        (".", chosen[9] + 1),
        ("A", chosen[9]),
        ("End", 99),
    ]:
        user.press(key)
        assert user.session.frame == frame
    user.press("F", "Z", "+", "2", "Left", "Left")
    assert user.page.frame_view.viewport.centre == B
    user.press("Space")
    qtbot.waitUntil(lambda: user.session.frame == 99 and not user.page.navigation.play.isChecked())
    drag(user.page.footer.timeline, user.page.footer.timeline.span(41, 41, 0, 10).center())
    assert user.session.frame == 41


def test_hiding_replaces_the_frame_and_doubts_are_accepted_in_turn(drive, folder):
    relabel(folder, [99], "A", Label(position=A, origin="builtin", doubt="It is blurred"))
    user = drive(folder)
    user.press("N", "Y")
    assert stored(folder).state(99, "A") == "manual"
    user.press("F", "Home")
    assert user.session.frame == 0
    user.click(B, button=RIGHT)
    saved = stored(folder)
    assert (saved.state(0, "B"), saved.chosen[0], len(saved.chosen)) == ("hidden", 1, 64)


def test_a_warning_is_overridden_only_with_a_reason(drive, tmp_path):
    folder = labelled_scene(tmp_path / "wall", approved=False)
    relabel(folder, [3], "A", Label(position=A, origin="builtin", doubt="It is blurred"))
    user = drive(folder)
    user.press("G")
    prompt = user.dialog(TextPrompt)
    user.press("Return")
    assert prompt.isVisible()
    assert not stored(folder).approved
    user.type("Centred by eye")
    user.press("Return")
    assert stored(folder).approval.override_reason == "Centred by eye"


def choose_unit(tape, unit):
    tape.unit.showPopup()
    tape.unit.view().setCurrentIndex(tape.unit.model().index(tape.unit.findText(unit), 0))
    QTest.keyClick(tape.unit.view(), Qt.Key.Key_Return)


def test_tags_are_set_from_the_keyboard(drive, folder):
    user = drive(folder)
    user.press("L", "Tab", "Space")
    user.release(Qt.Key.Key_Space)
    assert stored(folder).environment == "indoor"


def test_the_tape_takes_the_unit_shown_and_bad_text_changes_nothing(drive, folder):
    user = drive(folder)
    tape = user.page.inspector.tapes[0]
    user.press("L")
    user.type("1,234 mm")
    user.press("Return", "Ctrl+Return")
    assert "two ways" in tape.remark.text()
    assert (stored(folder).pairs[0].length_m, stored(folder).approved) == (0.5, False)
    user.press("Ctrl+A")
    user.type("735; 29 in")
    choose_unit(tape, "mm")
    assert stored(folder).pairs[0].readings_m == (0.735, 0.7366)
    choose_unit(tape, "cm")
    assert tape.text.text() == "73.5 cm; 73.66 cm"
    assert stored(folder).pairs[0].readings_m == (0.735, 0.7366)


def test_stickers_and_pairs_are_added_renamed_and_removed(drive, folder, qtbot):
    user = drive(folder)
    user.press("Ctrl+K")
    dialog = user.dialog(StickersDialog)
    for button, name in ((dialog.add, "C"), (dialog.rename, "<b>door")):
        user.push(button)
        user.dialog(TextPrompt)
        user.type(name)
        user.press("Return")
    qtbot.waitUntil(lambda: dialog.stickers.item(0).text() == "<b>door")
    dialog.pairs.item(2).setCheckState(Qt.CheckState.Checked)
    assert [tape.stickers for tape in user.page.inspector.tapes] == [("<b>door", "B"), ("B", "C")]
    user.push(dialog.remove)
    saved = stored(folder)
    assert (saved.stickers, [pair.name for pair in saved.pairs], list(saved.labels[0])) == (("B", "C"), ["B–C"], ["B"])


def test_an_audit_is_blind_and_records_clicks_as_they_fall(drive, folder):
    user = drive(folder)
    user.press("Ctrl+U")
    dialog = user.dialog(AuditDialog)
    assert not user.page.sheet.isVisible()
    centres = [view.centre for view in dialog.views]
    for _ in centres:
        QTest.mouseClick(dialog.picture, LEFT, pos=QPoint(220, 220))
    assert [click.position for click in stored(folder).audit] == [pytest.approx(c, abs=0.001) for c in centres]
    assert "Your 10 clicks" in dialog.message.text()
    user.push(dialog.discard)
    assert stored(folder).audit == ()
    assert user.page.sheet.isVisible()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_disk_always_holds_what_the_window_shows(drive, tmp_path, seed):
    rng = random.Random(seed)
    clip = simulated_scene(folder := tmp_path / "desk", seed=seed, frames=70, size=(320, 180))
    set_scene(folder, "50 cm")
    user = drive(tmp_path)
    keys = ["Right", "Shift+Right", "Left", ",", "1", "2", "Y", "H", "X", "W", "I", "Shift+I", "E", "Del", "Ctrl+Up"]
    seen = set()
    for _ in range(90):
        user.page.focus_view()
        roll = rng.random()
        if roll < 0.2:
            user.press("F")
            user.click(clip.truth(user.session.frame)[user.session.sticker].position)
        elif roll < 0.28:
            user.push(rng.choice(list(user.page.inspector.tags.values())))
        elif roll < 0.5:
            user.press(rng.choice(["Ctrl+Z", "Ctrl+Z", "Ctrl+Y"]))
        elif roll < 0.54:
            user.wait()
        elif roll < 0.57:
            user.window.workspace.select(None)
            user.window.workspace.select(folder)
        else:
            user.press(rng.choice(keys))
        saved = stored(folder)
        assert saved == user.session.annotation
        assert {word for word, chip in user.page.inspector.tags.items() if chip.isChecked()} == {
            saved.environment,
            *saved.surfaces,
        } - {None}
        seen.add(saved.digest())
    assert len(seen) > 10
