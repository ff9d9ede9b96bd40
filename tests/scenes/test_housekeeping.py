import shutil
import sys

import numpy as np
import pytest

from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.review.actions import approve_scene, free_disk, show_scene
from pumpire_studio.review.edits.frame_edits import exclude, then_choose, trim
from pumpire_studio.review.tracking import track_scene
from pumpire_studio.scenes.housekeeping import drop_unchosen_frames, rename_scene
from pumpire_studio.scenes.scene import Scene, trimmed_frames
from tests.support import A, edit, labelled_scene, stored


def test_dropping_keeps_the_chosen_frames_the_labels_and_the_approval(tmp_path):
    folder = labelled_scene(tmp_path / "s", range(1000, 1100))
    with Scene(folder) as scene:
        before, last = scene.annotation, scene.recording.color(99)
    assert drop_unchosen_frames(folder) > 30 * 48 * 64 * 5
    with Scene(folder) as scene:
        assert scene.annotation == before
        assert scene.recording.numbers == before.chosen
        assert np.array_equal(scene.recording.color(99), last)
    assert show_scene(folder)["approved"]
    assert track_scene(folder, 0, {"A": A}).chosen == before.chosen


def test_dropping_needs_approval_and_can_be_cancelled(tmp_path):
    def cancel(stage, done, total):
        if done == 5:
            raise Cancelled

    with pytest.raises(PumpireError, match="not approved"):
        drop_unchosen_frames(labelled_scene(tmp_path / "a", [1000] * 70, approved=False))
    with pytest.raises(Cancelled):
        drop_unchosen_frames(labelled_scene(tmp_path / "b", [1000] * 70), cancel)
    with Scene(tmp_path / "b") as scene:
        assert len(scene.recording.numbers) == 70


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not replace an open file")
def test_a_program_that_still_sees_the_dropped_frames_cannot_choose_one(tmp_path):
    folder = labelled_scene(tmp_path / "s", [1000] * 100)
    with Scene(folder) as stale:
        drop_unchosen_frames(folder)
        with pytest.raises(PumpireError, match="open it again"):
            stale.update(then_choose(lambda old: exclude(old, 0), stale.recording.numbers))
    assert stored(folder).approved


def test_renaming_never_lands_on_another_scene(tmp_path):
    desk, _ = labelled_scene(tmp_path / "desk"), labelled_scene(tmp_path / "door")
    for name in ("door", "DOOR", "../away"):
        with pytest.raises(PumpireError):
            rename_scene(desk, name)
    assert stored(rename_scene(desk, "Desk")).approved


def test_dropping_keeps_the_count_of_trimmed_frames_the_checksums_and_the_cache(tmp_path):
    folder = labelled_scene(tmp_path / "s", [1000] * 100)
    edit(folder, then_choose(lambda old: trim(old, (10, 89)), range(100)))
    approve_scene(folder)
    (folder / "cache" / "kept").write_text("made from every frame")
    with Scene(folder) as scene:
        checksums = scene.recording.checksums()
    assert free_disk(folder).freed_bytes > 0
    assert free_disk(folder).freed_bytes == 0
    with Scene(folder) as scene:
        assert trimmed_frames(scene.recording, scene.annotation) == 20
        assert trimmed_frames(scene.recording, trim(scene.annotation, (11, 89))) == 21
        assert scene.recording.checksums() == {frame: checksums[frame] for frame in scene.annotation.chosen}
    assert (folder / "cache" / "kept").exists()


def test_freeing_disk_passes_over_scenes_that_may_need_their_frames(tmp_path):
    draft = labelled_scene(tmp_path / "draft", [1000] * 70, approved=False)
    disputed, done = (labelled_scene(tmp_path / name, [1000] * 70) for name in ("disputed", "done"))
    shutil.copy(disputed / "annotation.json", disputed / "annotation 2.json")
    batch = free_disk([draft, disputed, tmp_path / "gone", done])
    assert batch.done == [done]
    for reason, cause in zip(batch.failed.values(), ("not approved", "second annotation", "not a scene"), strict=True):
        assert cause in reason
