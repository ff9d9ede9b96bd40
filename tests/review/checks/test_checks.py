import random
import re
import shutil

import numpy as np
import pytest
from skimage.data import astronaut

from pumpire_studio.core.annotation import Annotation, AuditClick
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.geometry.reconstruction import reconstruct
from pumpire_studio.review import audit
from pumpire_studio.review.actions import approve_scene, free_disk, set_scene, show_scene
from pumpire_studio.review.approval import NeedsReason, approve
from pumpire_studio.review.checks.assessment import assess, assess_quickly
from pumpire_studio.review.checks.labels import label_checks
from pumpire_studio.review.edits import label_edits
from pumpire_studio.review.overview import read_summary
from pumpire_studio.review.tracking import track_scene
from pumpire_studio.scenes.choice import choose_frames
from pumpire_studio.scenes.recording import Frame
from pumpire_studio.scenes.scene import Scene, create_scene
from tests.support import CAMERA, A, edit, labelled_scene, simulated_scene, stored, wall_scene


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracked") / "desk"
    clip = simulated_scene(folder)
    track_scene(folder, 0, {name: true.position for name, true in clip.truth(0).items()})
    set_scene(folder, f"{clip.length_m:.4f} m")
    show_scene(folder)  # so that each copy has the reconstruction
    return folder, clip


@pytest.fixture
def desk(tracked, tmp_path):
    return shutil.copytree(tracked[0], tmp_path / "desk")


def findings(folder):
    """Without the note that every scene gets here, where the face detector has no weights."""
    return {check["code"]: check for check in show_scene(folder)["checks"] if check["code"] != "faces-unscreened"}


def test_a_sound_scene_raises_nothing_and_triangulates_to_its_tape(desk, tracked):
    assert findings(desk) == {}
    assert show_scene(desk)["pairs"][0]["triangulated_m"] == pytest.approx(tracked[1].length_m, rel=0.03)
    assert approve_scene(desk).approval.override_reason is None


@pytest.mark.parametrize("factor", [0.9, 1.1, 2.54])
def test_a_mistyped_tape_takes_a_reason_and_is_never_changed(desk, tracked, factor):
    length = round(tracked[1].length_m * factor, 4)
    set_scene(desk, f"{length:.4f} m")
    with pytest.raises(NeedsReason, match="the images give"):
        approve_scene(desk, "  ")
    approved = approve_scene(desk, "Measured twice")
    assert (approved.approval.overridden, approved.pairs[0].length_m) == (("tape-mismatch",), length)


def test_swapped_and_stray_labels_are_found(desk):
    edit(desk, lambda old: label_edits.exchange(old, 20, "A", "B"))
    u, v = stored(desk).position(40, "B")
    edit(desk, lambda old: label_edits.place(old, 40, "B", (u - 25, v + 15)))
    assert {code: check["frames"] for code, check in findings(desk).items()} == {
        "swapped-stickers": [20],
        "motion-mismatch": [40],
        "stale-labels": [],
    }


def test_readings_are_averaged_and_compared(tmp_path):
    folder = labelled_scene(tmp_path / "s")
    assert set_scene(folder, ["50 cm", "502 mm"]).pairs[0].length_m == pytest.approx(0.501)
    assert "readings-disagree" not in findings(folder)
    set_scene(folder, ["50 cm", "52 cm"])
    assert "20 mm" in findings(folder)["readings-disagree"]["message"]


@pytest.mark.parametrize(
    ("swing", "split", "fragile"),
    [(50, "normal", False), (94, "normal", True), (98, "hard", True), (200, "hard", False)],
)
def test_the_split_and_its_fragility(tmp_path, swing, split, fragile):
    folder = labelled_scene(tmp_path / "s", [1000 - swing, 1000 + swing] * 6)
    assert (show_scene(folder)["split"], "fragile-split" in findings(folder)) == (split, fragile)


def test_a_still_camera_is_noted(tmp_path, tracked):
    clip = tracked[1]
    create_scene(tmp_path / "s", clip.info, [clip.frame(0)] * 12)
    track_scene(tmp_path / "s", 0, {name: true.position for name, true in clip.truth(0).items()})
    assert findings(tmp_path / "s")["low-variety"]["level"] == "note"
    assert show_scene(tmp_path / "s")["pairs"][0]["triangulated_m"] is None


def test_no_reason_overrides_a_missing_label_length_or_frame(tmp_path):
    folder = wall_scene(tmp_path / "s", [1000] * 9)
    assert set(findings(folder)) == {"missing-labels", "too-few-frames", "no-length"}
    assert show_scene(folder)["split"] is None
    with pytest.raises(PumpireError, match="Cannot approve"):
        approve_scene(folder, "Please")


def test_a_doubt_is_released_only_with_a_reason_and_a_hidden_frame_never(tmp_path):
    folder = labelled_scene(tmp_path / "s", approved=False)
    doubt = Label(position=A, origin="builtin", doubt="It is blurred")
    edit(folder, lambda old: label_edits.hide(label_edits.set_label(old, 3, "A", doubt), 4, "B"))
    assert set(range(12)) - set(stored(folder).usable_frames) == {3, 4}
    with pytest.raises(NeedsReason, match="frame 3"):
        approve_scene(folder)
    assert set(range(12)) - set(approve_scene(folder, "Looks right").usable_frames) == {4}


def test_approval_is_only_for_what_was_checked(tmp_path):
    with Scene(labelled_scene(tmp_path / "s", approved=False)) as scene:
        assessment = assess(scene.recording, scene.annotation)
        with pytest.raises(PumpireError, match="changed while"):
            approve(label_edits.place(scene.annotation, 0, "A", (1, 1)), assessment)


def test_an_audit_hides_the_label_changes_none_and_never_repeats_a_point(tmp_path):
    annotation = stored(labelled_scene(tmp_path / "s"))
    for _ in range(3):
        for view in audit.draw_sample(annotation, random.Random(1)):
            u, v = annotation.position(view.frame, view.sticker)
            assert 0 < max(abs(view.centre[0] - u), abs(view.centre[1] - v)) < view.half_width / 2
            annotation = audit.record_click(annotation, view, (u + 0.3, v - 0.4))
    assert audit.audit_errors_px(annotation) == pytest.approx([0.5] * 24)
    assert annotation.approved


def test_each_stale_sticker_is_judged_by_its_own_labels(tmp_path):
    """A was corrected after tracking; C has had its first click, and has no tracked label to be out of date."""
    folder = labelled_scene(tmp_path / "s", approved=False)
    set_scene(folder, new_stickers=["C"])
    edit(folder, lambda old: label_edits.place(label_edits.place(old, 0, "A", (3, 4)), 0, "C", (30, 40)))
    assert "The labels of A were" in findings(folder)["stale-labels"]["message"]


def test_an_earlier_approval_does_not_answer_a_warning_that_it_never_met(tmp_path):
    folder = labelled_scene(tmp_path / "s", length_m=5)
    with pytest.raises(NeedsReason, match="The tape gives"):
        approve_scene(folder)
    answered = approve_scene(folder, "A very wide wall")
    assert approve_scene(folder) == answered


def test_nothing_is_approved_on_the_quick_checks_alone(tmp_path):
    with Scene(labelled_scene(tmp_path / "s", approved=False)) as scene, pytest.raises(PumpireError, match="still"):
        approve(scene.annotation, assess_quickly(scene.recording, scene.annotation))


@pytest.mark.parametrize(
    ("errors", "shown"),
    [([0.7] * 10, 0), ([0.7] * 9 + [3], 0), ([5.7] * 6 + [1] * 4, 6), ([0.7] * 9 + [30], 1)],
)
def test_an_audit_that_disagrees_names_the_labels(tmp_path, errors, shown):
    clicks = [AuditClick(frame=n, sticker="A", position=(A[0] + error, A[1])) for n, error in enumerate(errors)]
    edit(folder := labelled_scene(tmp_path / "s"), lambda old: old.but(audit=tuple(clicks)))
    named = findings(folder).get("audit-mismatch", {"labels": []})["labels"]
    assert named == [[frame, "A"] for frame, error in enumerate(errors) if error > 2][:shown]


@pytest.mark.parametrize(
    ("hidden", "limits", "uneven"),
    [
        (range(166, 300), {}, True),
        (range(30, 300), {}, True),
        ([frame for frame in range(300) if frame % 100 > 20], {}, True),
        ((), {"excluded": tuple(range(80, 300))}, True),
        (range(100, 160), {}, False),
        (range(0, 300, 2), {}, False),
        (range(166, 300), {"trim": (0, 165)}, False),
        (range(166, 300), {"excluded": tuple(range(166, 300))}, False),
    ],
)
def test_a_choice_that_misses_much_of_the_take_is_uneven(hidden, limits, uneven):
    seen = Label(position=A, origin="builtin")
    labels = {frame: {"A": seen, "B": seen.but(position=None) if frame in hidden else seen} for frame in range(300)}
    annotation = Annotation.blank("id").but(labels=labels, **limits)
    annotation = annotation.but(chosen=choose_frames(annotation, range(300)))
    assert ("uneven-frames" in [check.code for check in label_checks(annotation, range(300))]) == uneven


@pytest.mark.parametrize(
    "name",
    [
        "annotation (Ana's conflicted copy 2027-01-04).json",
        "annotation.sync-conflict-20270104-101500-ABCDEFG.json",
        "annotation-LAPTOP.json",
        "annotation 2.json",
        "annotation.json.conflict1",
    ],
)
def test_a_sync_tools_conflict_copy_stops_approval(tmp_path, name):
    folder = labelled_scene(tmp_path / "s")
    shutil.copy(folder / "annotation.json", folder / name)
    assert show_scene(folder)["status"] == "has conflict"
    with pytest.raises(PumpireError, match=re.escape(name)):
        approve_scene(folder, "Please")


def test_screening_that_could_not_run_says_so(tmp_path):
    checks = show_scene(labelled_scene(tmp_path / "s"))["checks"]
    assert [check["level"] for check in checks if check["code"] == "faces-unscreened"] == ["note"]


def test_a_face_stops_approval_and_shows_in_the_listing(tmp_path, shared_data, monkeypatch):
    monkeypatch.setenv("PUMPIRE_FACE_MODEL", str(next((shared_data / "yunet").glob("*.onnx"))))
    portrait = Frame(astronaut()[:256, 100:356].copy(), np.full((256, 256), 1000, np.uint16))
    camera = CAMERA.but(width=256, height=256)
    with Scene(labelled_scene(tmp_path / "wall", camera=camera, approved=False)) as wall:
        frames = [portrait if number == 5 else wall.recording.original(number) for number in range(12)]
        create_scene(tmp_path / "s", wall.recording.info, frames, lambda blank: wall.annotation)
    with pytest.raises(NeedsReason, match="A face shows in frame 5"):
        approve_scene(tmp_path / "s")
    assert "faces" in [check.code for check in read_summary(tmp_path / "s").checks]


@pytest.mark.slow
def test_freeing_disk_first_reconstructs_from_every_frame_and_keeps_the_result(desk):
    edit(desk, lambda old: old.but(chosen=old.chosen[::4]))
    before = show_scene(desk)["pairs"]
    approve_scene(desk)
    shutil.rmtree(desk / "cache")
    assert free_disk(desk).freed_bytes
    with Scene(desk) as scene:
        assert (len(scene.recording.numbers), len(reconstruct(scene.recording).numbers)) == (16, 64)
    assert show_scene(desk)["pairs"] == before
