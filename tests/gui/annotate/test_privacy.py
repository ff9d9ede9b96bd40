from pumpire_studio.gui.widgets.waiting import WorkDialog
from pumpire_studio.privacy.boxes import grown
from tests.gui.driver import drag
from tests.privacy.conftest import face_model  # noqa: F401
from tests.privacy.support import leaks, portrait_scene, walk, with_portrait
from tests.support import stored


def settle(user):
    user.qtbot.waitUntil(
        lambda: not any(box.isVisible() for box in user.window.findChildren(WorkDialog)), timeout=60_000
    )
    user.activate()
    user.wait()
    user.qtbot.waitUntil(lambda: not user.page.privacy.screening.busy, timeout=60_000)


def codes(user):
    return {check.code for check in user.session.assessment.checks}


def draw(view, box):
    drag(view, view.viewport.to_screen(box[:2]), view.viewport.to_screen(box[2:]))


def test_one_key_answers_each_face_through_the_take(drive, face_model, tmp_path):  # noqa: F811
    def poster(image, index):
        if index >= 7:
            with_portrait(image, 260, 180, 30)

    path = [(60 + 8 * index, 150, 36) for index in range(12)]
    faces = portrait_scene(folder := tmp_path / "field/street", path, in_front=poster)
    user = drive(folder)
    user.press("K")
    settle(user)
    assert (user.session.view, stored(folder).masks) == ("faces", ())
    assert user.page.faces.status.text() == "12 frames need an answer."
    user.press("K")
    settle(user)
    assert (leaks(stored(folder), faces), user.session.frame) == ([], 7)
    user.press("Q")
    settle(user)
    assert (len(stored(folder).dismissed_faces), "faces" in codes(user)) == (1, False)
    user.press("Ctrl+Z")
    settle(user)
    assert "faces" in codes(user)


def test_a_box_is_drawn_corrected_and_removed_with_no_detector(drive, tmp_path):
    faces = portrait_scene(folder := tmp_path / "field/street", walk(12))
    user = drive(folder)
    sheet = user.page.faces
    user.press("P")
    settle(user)
    user.qtbot.waitUntil(lambda: sheet.grid.complete)
    assert sheet.status.text().startswith("Not screened for faces.")
    drag(sheet.grid, sheet.grid.tiles()[6].center())
    draw(sheet.large, grown(faces[6], 0.2))
    settle(user)
    assert leaks(stored(folder), faces) == []
    user.press("F", "Left", "B")
    draw(user.page.frame_view, grown(faces[5], 0.4))
    settle(user)
    (mask,) = stored(folder).masks
    assert (list(mask.anchors), user.session.tool, stored(folder).approved) == ([5, 6], None, True)
    user.press("Shift+U")
    assert stored(folder).masks == ()
