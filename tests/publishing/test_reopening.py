import pytest

from pumpire_studio.core.annotation import AuditClick
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.reopening import reopen_release
from pumpire_studio.release.reader import is_release
from pumpire_studio.scenes.scene import Scene
from tests.publishing.support import contents, edit_json, edit_scene, foreign_release, relabel
from tests.support import A, B, labelled_scene


def test_a_reopened_release_exports_to_the_same_bytes(workspace, tmp_path):
    audit = (AuditClick(frame=7, sticker="B", position=(51.0, 20.0)),)
    chosen = (0, 1, 2, 4, 5, 6, 7, 9, 10, 11)
    edit_scene(workspace / "desk", chosen=chosen, excluded=(3,), pinned=(4,), audit=audit, environment="outdoor")
    relabel(workspace / "desk", 5, "A", Label(position=A, origin="cotracker3", accepted=True))
    relabel(workspace / "desk", 6, "B", Label(position=B, origin="builtin", doubt="blurred"))
    first = export_release(workspace, tmp_path / "first").path
    assert is_release(first) and not is_release(workspace)
    assert [folder.name for folder in reopen_release(first, tmp_path / "reopened")] == ["desk", "glass"]
    assert contents(export_release(tmp_path / "reopened", tmp_path / "second").path) == contents(first)


def test_an_altered_scene_comes_back_unapproved(release, tmp_path):
    edit_json(release / "scenes/desk/scene.json", lambda scene: scene["frames"][0]["points"].update(A=[3, 3]))
    desk, glass = reopen_release(release, tmp_path / "reopened")
    with Scene(desk) as altered, Scene(glass) as untouched:
        assert (altered.annotation.approved, untouched.annotation.approved) == (False, True)


def test_another_datasets_labels_count_as_a_persons(tmp_path):
    (folder,) = reopen_release(foreign_release(tmp_path / "theirs"), tmp_path / "workspace")
    with Scene(folder) as scene:
        assert (scene.annotation.anchors("A"), scene.annotation.pairs[0].length_m) == (dict.fromkeys(range(4), A), 0.5)


def test_simulated_scenes_stay_marked(tmp_path):
    release = export_release(labelled_scene(tmp_path / "workspace/toy", simulated=True).parent, tmp_path / "out").path
    with Scene(reopen_release(release, tmp_path / "reopened")[0]) as scene:
        assert scene.recording.info.device.simulated


def test_it_never_overwrites_and_a_failure_leaves_nothing(release, workspace, tmp_path):
    with pytest.raises(PumpireError, match="never overwritten"):
        reopen_release(release, workspace)
    (release / "scenes/glass/depth/000007.png").unlink()
    with pytest.raises(PumpireError, match=r"000007\.png is missing"):
        reopen_release(release, tmp_path / "reopened")
    assert not list(tmp_path.glob("reopened/*"))
