import pytest

from tests.gui.driver import SHIFT, drag
from tests.support import labelled_scene, stored


@pytest.fixture
def folder(tmp_path):
    return labelled_scene(tmp_path / "wall", [1000] * 200, approved=False)


def test_a_walk_that_excludes_every_face_it_sees_leaves_no_frame_unseen(drive, folder):
    user, faces, seen = drive(folder), set(range(60, 90)), set()
    user.press("F", "Home")
    for _ in range(100):
        seen.add(frame := user.session.frame)
        assert user.page.frame_view.isVisible()
        user.press("X" if frame in faces and frame in user.session.annotation.chosen else "Right")
    chosen = set(stored(folder).chosen)
    assert (len(chosen), chosen & faces, chosen - seen) == (64, set(), set())


def test_a_range_is_excluded_and_approval_first_shows_what_replaces_it(drive, folder):
    user, before = drive(folder), set(stored(folder).chosen)
    timeline = user.page.footer.timeline
    drag(timeline, *(timeline.span(frame, frame, 0, 10).center() for frame in (110, 100)), modifiers=SHIFT)
    assert "Frames 100–110 are selected" in user.guidance
    user.press("X")
    user.wait()
    assert stored(folder).excluded == tuple(range(100, 111))
    shown = []
    user.window.workspace.reopen(folder)
    user.wait()
    for _ in set(stored(folder).chosen) - before:
        assert (user.page.frame_view.isVisible(), stored(folder).approved) == (True, False)
        shown.append(user.session.frame)
        user.press("G")
    assert shown == sorted(set(stored(folder).chosen) - before)
    assert len(shown) > 1
    assert stored(folder).approved


def test_a_range_from_the_keys_is_restored_in_part_or_whole(drive, folder):
    user = drive(folder)
    for frame, keys in ((20, "["), (29, "]X"), (27, "["), (29, "]X")):
        user.session.go_to(frame)
        user.press(*keys)
    assert stored(folder).excluded == tuple(range(20, 27))
    user.session.go_to(22)
    assert user.page.footer.place.text() == "Frame 22 · excluded"
    user.press("[", "Esc", "X")
    assert stored(folder).excluded == ()
