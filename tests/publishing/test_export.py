import getpass
import hashlib
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from pumpire_studio.core.annotation import Approval
from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.publishing import export
from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.verify import verify_release
from pumpire_studio.release.format import draw_groups
from pumpire_studio.review.checks.assessment import run_checks
from pumpire_studio.scenes.housekeeping import drop_unchosen_frames
from pumpire_studio.scenes.scene import Scene
from tests.publishing.support import contents, edit_json, edit_scene, relabel, write_png
from tests.support import A, B, labelled_scene, studio


def scene_json(release, name="desk"):
    return json.loads((release / "scenes" / name / "scene.json").read_bytes())


def test_a_release_reads_with_json_and_any_png_reader(workspace, release):
    manifest = json.loads((release / "manifest.json").read_bytes())
    assert (manifest["format"], manifest["format_version"], manifest["scenes"]) == (
        "pumpire-release",
        1,
        ["desk", "glass"],
    )
    desk = scene_json(release)
    assert desk["frames"][3]["points"] == {"A": list(A), "B": list(B)}
    assert (desk["split"], desk["pairs"][0]["length_m"], scene_json(release, "glass")["split"]) == (
        "normal",
        0.5,
        "hard",
    )
    with Scene(workspace / "glass") as scene:
        for kind, recorded in (("rgb", scene.recording.color(4)), ("depth", scene.recording.depth(4))):
            np.testing.assert_array_equal(Image.open(release / f"scenes/glass/{kind}/000004.png"), recorded)


def test_every_file_has_a_checksum_that_sha256sum_would_accept(release):
    files = contents(release)
    lines = files.pop("SHA256SUMS").decode().splitlines()
    assert sorted(lines) == sorted(f"{hashlib.sha256(content).hexdigest()}  {path}" for path, content in files.items())


def test_groups_are_32_of_10_distinct_frames_and_never_change():
    groups = draw_groups("desk", 64)
    assert [len(set(group)) for group in groups] == [10] * 32
    assert len({frame for group in groups for frame in group}) > 56
    assert groups != draw_groups("shelf", 64)
    assert groups[0] == (54, 23, 61, 60, 56, 31, 25, 58, 33, 48)


def test_the_same_workspace_gives_the_same_bytes_wherever_it_is(workspace, release, tmp_path, scratch_home):
    moved = shutil.copytree(workspace, tmp_path / "elsewhere", copy_function=shutil.copyfile)
    shutil.rmtree(scratch_home / "cache")
    again = export_release(moved, tmp_path / "again", license="MIT")
    assert again.reused_images == 0
    assert contents(again.path) == contents(release)


def test_nothing_private_gets_out(workspace, tmp_path):
    with Scene(workspace / "desk") as scene:
        approval = Approval(digest=scene.annotation.digest(), override_reason="Ask Kim", overridden=("low-variety",))
        secrets = ["SERIAL-0042", "Ask Kim", str(tmp_path), f"/{getpass.getuser()}", scene.annotation.recording_id]
    edit_scene(workspace / "desk", approve=False, approval=approval)
    everything = b"".join(contents(export_release(workspace, tmp_path / "out", coco=True).path).values())
    assert b"low-variety" in everything
    assert not [secret for secret in secrets if secret.encode() in everything]


def test_scenes_left_out_are_listed_with_why(workspace, tmp_path):
    labelled_scene(workspace / "unapproved", approved=False)
    labelled_scene(workspace / "no tape", length_m=None)
    labelled_scene(workspace / "short", (1000,) * 9)
    labelled_scene(workspace / "toy", simulated=True)
    (labelled_scene(workspace / "broken") / "annotation.json").write_text("{")
    relabel(labelled_scene(workspace / "edited"), 0, "A", Label(position=(5, 5), origin="placed"), approve=False)
    relabel(labelled_scene(workspace / "outside"), 0, "A", Label(position=(63.5, 5), origin="placed"))
    exported = export_release(workspace, tmp_path / "out")
    assert exported.frames == {"desk": 12, "glass": 12}
    causes = {
        "unapproved": "not approved",
        "no tape": "no tape length",
        "short": "9 fully labelled frames",
        "toy": "never mixes",
        "broken": "not valid JSON",
        "edited": "changed after it was approved",
        "outside": "outside the image",
    }
    assert {name: causes[name] in reason for name, reason in exported.left_out.items()} == dict.fromkeys(causes, True)


def test_a_draft_leaves_out_unsure_frames_and_takes_its_split_from_the_rest(tmp_path):
    folder = labelled_scene(tmp_path / "workspace/desk", (1000, 3000, 3000, *(1000,) * 9), approved=False)
    relabel(folder, 1, "A", Label(position=None, origin="placed"), approve=False)
    relabel(folder, 2, "B", Label(position=B, origin="builtin", doubt="blurred"), approve=False)
    with pytest.raises(PumpireError, match="desk: It is not approved"):
        export_release(folder.parent, tmp_path / "out")
    exported = export_release(folder.parent, tmp_path / "out", draft=True)
    desk = scene_json(exported.path)
    assert ([frame["source_frame"] for frame in desk["frames"]], desk["split"]) == ([0, *range(3, 12)], "normal")
    assert json.loads((exported.path / "manifest.json").read_bytes())["draft"] is True
    assert "desk: 2 of its 12 frames are left out." in exported.warnings
    assert any("hidden in frame 1" in warning for warning in exported.warnings)


def test_it_never_overwrites(workspace, release):
    before = contents(release)
    with pytest.raises(PumpireError, match="never overwritten"):
        export_release(workspace, release, name="Other")
    assert contents(release) == before


@pytest.mark.parametrize("steps", [1, 10, 45, 51])
def test_a_cancelled_export_leaves_nothing(workspace, tmp_path, steps):
    calls = iter(range(steps, -1, -1))

    def cancel(*report):
        if not next(calls):
            raise Cancelled

    with pytest.raises(Cancelled):
        export_release(workspace, tmp_path / "out/release", progress=cancel)
    assert not list(tmp_path.glob("out/*"))


def test_a_new_version_copies_frames_that_are_still_sound(workspace, release, tmp_path):
    relabel(workspace / "desk", 3, "A", Label(position=(12.0, 21.0), origin="placed"))
    write_png(release / "scenes/desk/rgb/000001.png", np.zeros((48, 64, 3), np.uint8))
    (release / "scenes/glass/rgb/000002.png").unlink()
    second = export_release(workspace, tmp_path / "second")
    assert second.reused_images == 46
    assert {path.stat().st_nlink for path in second.path.rglob("*.png")} == {1}
    assert scene_json(second.path)["frames"][3]["points"]["A"] == [12, 21]
    fresh = shutil.copytree(workspace, tmp_path / "fresh", copy_function=shutil.copyfile)
    assert contents(second.path) == contents(export_release(fresh, tmp_path / "third").path)


def test_reuse_follows_source_frames_when_positions_shift(workspace, release, tmp_path):
    edit_scene(workspace / "glass", chosen=tuple(range(1, 12)), excluded=(0,))
    second = export_release(workspace, tmp_path / "second")
    assert second.reused_images == 46
    assert contents(second.path)["scenes/glass/rgb/000000.png"] == contents(release)["scenes/glass/rgb/000001.png"]
    assert verify_release(second.path).ok


def test_an_excluded_frame_is_never_released_however_it_came_to_be_listed(workspace, tmp_path):
    edit_json(workspace / "desk/annotation.json", lambda stored: stored.update(excluded=[3, 4]))
    release = export_release(workspace, tmp_path / "out").path
    assert [frame["source_frame"] for frame in scene_json(release)["frames"]] == [0, 1, 2, *range(5, 12)]
    edit_json(release / "scenes/desk/scene.json", lambda scene: scene["changed_by_hand"].update(excluded=[5]))
    assert any("source frame 5 as excluded, and holds it" in fault for fault in verify_release(release).faults)


@pytest.mark.parametrize("when", ["before", "after its checks"])
def test_a_damaged_scene_is_left_out_and_comes_back_whole_once_restored(
    workspace, release, tmp_path, when, monkeypatch
):
    file = workspace / "desk/frames.h5"
    whole = file.read_bytes()
    with Scene(workspace / "desk") as scene:
        start = whole.index(scene.recording.depth(11).tobytes(), whole.index(scene.recording.color(11).tobytes()))

    def damage():
        with file.open("r+b") as stream:
            stream.seek(start)
            stream.write(bytes(900))

    if when == "before":
        damage()
    with monkeypatch.context() as patch:
        patch.setattr(export, "run_checks", lambda *scene: (run_checks(*scene), damage())[0])
        exported = export_release(workspace, tmp_path / "damaged")
    assert (list(exported.frames), "damaged in frame 11" in exported.left_out["desk"]) == (["glass"], True)
    assert verify_release(exported.path).ok and not (exported.path / "scenes/desk").exists()
    file.write_bytes(whole)
    assert contents(export_release(workspace, tmp_path / "restored").path / "scenes") == contents(release / "scenes")


def test_a_recording_is_released_once(workspace, tmp_path):
    shutil.copytree(workspace / "desk", workspace / "desk copy")
    edit_scene(shutil.copytree(workspace / "glass", workspace / "a glass"), approve=False, approval=None)
    labelled_scene(workspace / "imported again")
    exported = export_release(workspace, tmp_path / "out", draft=True)
    assert list(exported.frames) == ["desk", "glass", "imported again"]
    assert "copy of desk" in exported.left_out["desk copy"] and "copy of glass" in exported.left_out["a glass"]
    assert any(warning.startswith("imported again: It has frames that") for warning in exported.warnings)


def test_two_stretches_of_one_take_are_two_scenes(tmp_path):
    first = labelled_scene(tmp_path / "workspace/first", (1000,) * 20)
    edit_scene(shutil.copytree(first, first.with_name("second")), chosen=tuple(range(10, 20)))
    edit_scene(first, chosen=tuple(range(10)))
    assert export_release(first.parent, tmp_path / "out").frames == {"first": 10, "second": 10}


def test_a_scene_with_two_annotations_waits_for_a_choice(workspace, tmp_path):
    shutil.copyfile(workspace / "desk/annotation.json", workspace / "desk/annotation (conflicted copy).json")
    assert "conflicting copy" in export_release(workspace, tmp_path / "out", draft=True).left_out["desk"]


def test_dropping_frames_keeps_the_count_of_those_trimmed(workspace, tmp_path):
    edit_scene(workspace / "desk", chosen=tuple(range(1, 11)), trim=(1, 10))
    drop_unchosen_frames(workspace / "desk")
    assert scene_json(export_release(workspace, tmp_path / "out").path)["changed_by_hand"]["trimmed"] == 2


def test_it_takes_a_subset(workspace, tmp_path):
    exported = export_release(workspace=workspace, release=tmp_path / "out", scenes=[f"{workspace}/Glass/"])
    assert (exported.frames, exported.left_out, verify_release(release=exported.path).ok) == ({"glass": 12}, {}, True)
    with pytest.raises(PumpireError, match="no scene 'dsek'"):
        export_release(workspace, tmp_path / "other", scenes=["dsek"])


def test_the_commands(workspace, tmp_path):
    labelled_scene(workspace / "later", approved=False)
    done = studio("export", workspace, tmp_path / "out", "--name", "Desks", "--version", "2.0.0")
    assert (done.returncode, "2 scenes and 24 frames" in done.stdout) == (0, True)
    assert "Left out later: It is not approved." in done.stderr and "No licence" in done.stderr
    assert "is sound" in studio("verify", tmp_path / "out").stdout
    (tmp_path / "out/scenes/desk/rgb/000002.png").unlink()
    failed = studio("verify", tmp_path / "out")
    assert (failed.returncode, failed.stdout, "000002.png is missing" in failed.stderr) == (1, "", True)
