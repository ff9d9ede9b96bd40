import json
import shutil

import pytest

from pumpire_studio.core.annotation import AuditClick
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.reopening import reopen_release
from pumpire_studio.release.reader import is_release
from pumpire_studio.scenes.scene import Scene
from tests.publishing.support import contents, edit_json, edit_scene, foreign_release, relabel
from tests.support import A, B, labelled_scene, stored


def test_a_reopened_release_exports_to_the_same_bytes(workspace, tmp_path):
    audit = (AuditClick(frame=7, sticker="B", position=(51.0, 20.0)),)
    chosen = (0, 1, 2, 4, 5, 6, 7, 9, 10, 11)
    export_release(workspace, tmp_path / "earlier", name="Desks", license="MIT", authors=["A. Author"])
    edit_scene(workspace / "glass", chosen=tuple(range(1, 11)), trim=(1, 10))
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


def test_another_datasets_groups_and_tags_come_through(tmp_path):
    theirs = {"groups": [[9, 3, 1]], "surfaces": ["foliage", "slender"], "environment": "underwater"}
    (folder,) = reopen_release(foreign_release(tmp_path / "theirs", (1000,) * 11, **theirs), tmp_path / "workspace")
    ours = export_release(folder.parent, tmp_path / "ours", draft=True).path
    assert json.loads((ours / "scenes/desk/scene.json").read_bytes()).items() >= theirs.items()
    assert "| foliage | 1 | 0 | 1 |" in (ours / "README.md").read_text("utf-8")
    edit_scene(folder, chosen=tuple(range(10)), surfaces=("reflective",))
    changed = export_release(folder.parent, tmp_path / "changed")
    assert json.loads((changed.path / "scenes/desk/scene.json").read_bytes())["surfaces"] == ["foliage", "reflective"]
    assert any("groups were drawn anew" in warning for warning in changed.warnings)


def test_a_frame_that_a_release_both_excludes_and_holds_stays_excluded(release, tmp_path):
    edit_json(release / "scenes/desk/scene.json", lambda scene: scene["changed_by_hand"].update(excluded=[5]))
    annotation = stored(reopen_release(release, tmp_path / "reopened")[0])
    assert (annotation.excluded, 5 in annotation.chosen) == ((5,), False)


def test_an_import_that_was_killed_can_be_repeated(release, tmp_path):
    def copy_as_a_kill_would_leave_it(stage, done, total):
        if (stage, done) == ("Opening glass", 5):
            shutil.copytree(tmp_path / "whole", tmp_path / "killed")

    reopen_release(release, tmp_path / "whole", copy_as_a_kill_would_leave_it)
    edit_scene(tmp_path / "killed/desk", notes="Worked on since")
    desk, _ = reopen_release(release=release, workspace=tmp_path / "killed")
    assert stored(desk).notes == "Worked on since"
    assert not list(tmp_path.glob("killed/.pumpire-partial-*"))
    assert contents(export_release(tmp_path / "killed", tmp_path / "again").path) == contents(release)


def test_another_version_is_not_taken_for_the_one_already_imported(workspace, release, tmp_path):
    reopen_release(release, tmp_path / "reopened")
    relabel(workspace / "desk", 3, "A", Label(position=(12.0, 21.0), origin="placed"))
    with pytest.raises(PumpireError, match="never overwritten"):
        reopen_release(export_release(workspace, tmp_path / "second").path, tmp_path / "reopened")


def test_a_workspace_with_scenes_of_its_own_takes_no_licence_from_a_release(release, tmp_path):
    labelled_scene(tmp_path / "mine/shelf")
    reopen_release(release, tmp_path / "mine")
    assert "No licence" in export_release(tmp_path / "mine", tmp_path / "out").warnings[-1]
