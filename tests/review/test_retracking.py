from pumpire_studio.review.edits.label_edits import hide, place
from pumpire_studio.review.retracking import needs_tracking
from tests.support import A, B, labelled_scene, stored, wall_scene


def test_tracking_waits_until_every_sticker_has_an_anchor(tmp_path):
    first = place(stored(wall_scene(tmp_path / "s")), 0, "A", A)
    assert not needs_tracking(first)
    assert needs_tracking(place(first, 0, "B", B))


def test_a_run_under_way_is_replaced_only_when_its_anchors_have_changed(tmp_path):
    tracked = stored(labelled_scene(tmp_path / "s", approved=False))
    corrected = place(tracked, 3, "A", B)
    assert (needs_tracking(tracked), needs_tracking(corrected)) == (False, True)
    assert not needs_tracking(hide(corrected, 5, "B").but(environment="indoor"), under_way=corrected)
    assert needs_tracking(place(corrected, 4, "A", B), under_way=corrected)
