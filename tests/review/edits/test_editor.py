import errno
import random
from functools import partial

import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.review.actions import set_scene
from pumpire_studio.review.edits import frame_edits, label_edits, scene_edits
from pumpire_studio.review.edits.editor import Editor, Unsaved
from pumpire_studio.scenes.scene import Scene
from tests.support import labelled_scene, stored

MOVE = partial(label_edits.place, frame=0, sticker="A", point=(3, 4))


@pytest.fixture
def editor(tmp_path):
    with Scene(labelled_scene(tmp_path / "s", [1000] * 200)) as scene:
        yield Editor(scene)


def full_disk(descriptor):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    "edit",
    [
        MOVE,
        partial(label_edits.hide, frame=0, sticker="B"),
        partial(label_edits.exchange, frame=0, first="A", second="B"),
        partial(frame_edits.exclude, frame=0),
        partial(frame_edits.swap_in, frame=1),
        partial(frame_edits.trim, span=(10, 150)),
        partial(scene_edits.set_readings, stickers="BA", readings_m=[0.51]),
        partial(scene_edits.add_sticker, name="C"),
    ],
    ids=lambda edit: edit.func.__name__,
)
def test_a_change_withdraws_approval_and_undo_brings_it_back(editor, edit):
    before = editor.annotation
    editor.apply("Edit", edit)
    after = stored(editor.scene.folder)
    assert after == editor.annotation
    assert not after.approved
    assert len(after.chosen) == 64
    assert len(after.labels) == 200
    editor.undo()
    assert stored(editor.scene.folder) == before
    editor.redo()
    assert stored(editor.scene.folder) == after


def test_tags_and_names_leave_approval_alone(editor):
    editor.apply("Tag", partial(scene_edits.set_surfaces, surfaces=["Sharp edge"]))
    editor.apply("Rename", partial(scene_edits.rename_sticker, sticker="A", name="<b>门"))
    saved = stored(editor.scene.folder)
    assert (saved.approved, saved.surfaces, saved.pairs[0].name) == (True, ("sharp-edge",), "<b>门–B")


def test_swapping_changes_one_frame(editor):
    before = set(editor.annotation.chosen)
    editor.apply("Swap", partial(frame_edits.swap_in, frame=7))
    assert before ^ set(editor.annotation.chosen) == {6, 7}


def test_a_tracker_leaves_alone_what_a_person_placed_accepted_or_hid(editor):
    decided = label_edits.hide(label_edits.accept(MOVE(editor.annotation), 1, "A"), 2, "A")
    guess = Label(position=(9, 9), origin="builtin")
    merged = label_edits.merge_tracked(decided, {frame: {"A": guess, "gone": guess} for frame in range(4)}, decided)
    assert [merged.labels[frame] for frame in range(3)] == [decided.labels[frame] for frame in range(3)]
    assert merged.labels[3] == decided.labels[3] | {"A": guess}


def test_labels_tracked_from_other_anchors_are_not_taken(editor):
    source = MOVE(editor.annotation)
    corrected = label_edits.place(source, 9, "A", (5, 5))
    tracked = {3: {"A": Label(position=(9, 9), origin="builtin")}}
    assert label_edits.merge_tracked(corrected, tracked, source) == corrected
    assert (corrected.stale, label_edits.merge_tracked(source, tracked, source).stale) == (("A",), ())


def test_each_small_edit_replaces_one_frame_at_most(tmp_path):
    rng = random.Random(0)
    with Scene(labelled_scene(tmp_path / "s", [1000] * 99)) as scene:
        editor = Editor(scene)
        for _ in range(30):
            before, frame = set(editor.annotation.chosen), rng.randrange(99)
            hide = partial(label_edits.hide, sticker="B")
            editor.apply("Edit", partial(rng.choice([frame_edits.exclude, hide, MOVE]), frame=frame))
            assert len(before - set(editor.annotation.chosen)) <= 1


def test_a_scene_that_was_moved_away_is_not_made_anew(editor, tmp_path):
    (tmp_path / "s").rename(tmp_path / "moved")
    with pytest.raises(Unsaved, match="moved or deleted"):
        editor.apply("Move", MOVE)
    assert not (tmp_path / "s").exists()
    (tmp_path / "moved").rename(tmp_path / "s")
    editor.sync()
    assert stored(tmp_path / "s").position(0, "A") == (3, 4)


def test_the_last_pair_cannot_be_removed(editor):
    with pytest.raises(PumpireError, match="at least one pair"):
        editor.apply("Remove", partial(scene_edits.remove_sticker, sticker="A"))
    assert not editor.undoable


def test_an_edit_outlives_a_full_disk_and_another_programs_edit(editor, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        with pytest.raises(Unsaved, match="No space left"):
            editor.apply("Move", MOVE)
    assert editor.annotation.position(0, "A") == (3, 4)
    assert stored(editor.scene.folder).approved
    set_scene(editor.scene.folder, "60 cm")
    editor.sync()
    saved = stored(editor.scene.folder)
    assert (saved.position(0, "A"), saved.pairs[0].length_m, editor.has_unsaved) == ((3, 4), 0.6, False)


def test_undo_never_erases_another_programs_work(editor):
    editor.apply("Move", MOVE)
    set_scene(editor.scene.folder, "60 cm")
    with pytest.raises(PumpireError, match="Another program"):
        editor.undo()
    assert editor.annotation == stored(editor.scene.folder)
    assert editor.annotation.pairs[0].length_m == 0.6
