import itertools
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pumpire_studio.capture.importers.workspaces import merge_workspace
from pumpire_studio.core.annotation import Approval, Pair
from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.reopening import reopen_release
from pumpire_studio.review.actions import approve_scene
from pumpire_studio.scenes.housekeeping import drop_unchosen_frames
from pumpire_studio.scenes.merging.conflicts import remembered, resolve_conflict
from pumpire_studio.scenes.scene import UNFINISHED_FILE, Scene, conflict_copies, parse_annotation
from tests.capture.importers.image_folders import frames_of
from tests.support import labelled_scene, stored, studio, wall_scene

FORMAT_1 = Path(__file__).parents[2] / "scenes" / "format-1"


def change(folder, **fields):
    with Scene(folder) as scene:
        return scene.update(lambda old: old.but(**fields))


def correct(folder, position, frame=3):
    labels = stored(folder).labels
    return change(folder, labels=labels | {frame: labels[frame] | {"A": Label(position=position, origin="placed")}})


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def outcomes(merged):
    return {each.source.name: (each.outcome, each.folder and each.folder.name) for each in merged}


def held(workspace):
    """Each scene's annotations, open or passed over, and its pixels."""
    return {
        folder.name: (
            stored(folder),
            [file.read_bytes() for file in conflict_copies(folder)],
            [frame.color.tobytes() for frame in frames_of(folder)],
        )
        for folder in workspace.glob("[!.]*")
    }


def zero_a_frame(folder, number):
    pixels, content = frames_of(folder)[number].color.tobytes(), (folder / "frames.h5").read_bytes()
    (folder / "frames.h5").write_bytes(content.replace(pixels, bytes(len(pixels))))


@pytest.fixture
def laptops(tmp_path):
    """Each has its own scene-001. They share one scene under two names, and each corrected another in its own way."""
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    labelled_scene(ours / "scene-001")
    labelled_scene(theirs / "Scene-001", length_m=0.51)
    labelled_scene(theirs / "Scene-001-2")
    shutil.copytree(labelled_scene(ours / "common"), theirs / "renamed")
    shutil.copytree(labelled_scene(ours / "desk"), theirs / "desk")
    correct(ours / "desk", (12, 20))
    correct(theirs / "desk", (12, 23))
    return ours, theirs


@pytest.fixture
def twins(tmp_path):
    return labelled_scene(tmp_path / "ours" / "desk"), shutil.copytree(tmp_path / "ours/desk", tmp_path / "theirs/desk")


def test_two_laptops_merge_with_nothing_lost(laptops):
    ours, theirs = laptops
    our_files, their_files = files(ours), files(theirs)
    assert outcomes(merge_workspace(theirs, ours)) == {
        "Scene-001": ("added", "Scene-001-3"),
        "Scene-001-2": ("added", "Scene-001-2"),
        "renamed": ("skipped", "common"),
        "desk": ("conflict", "desk"),
    }
    assert files(theirs) == their_files and our_files.items() <= files(ours).items()
    assert held(ours)["Scene-001-3"] == held(theirs)["Scene-001"] and stored(ours / "Scene-001-3").approved
    assert held(ours)["desk"][1] == [(theirs / "desk" / "annotation.json").read_bytes()]

    change(ours / "Scene-001-3", notes="edited since")
    merged = files(ours)
    assert [each.outcome for each in merge_workspace(theirs, ours)] == ["conflict", *["skipped"] * 3]
    assert files(ours) == merged


@pytest.mark.parametrize("keep", ["ours", "theirs"])
def test_a_choice_keeps_the_other_annotation_and_is_not_asked_again(laptops, keep):
    ours, theirs = laptops
    both = {"ours": stored(ours / "desk"), "theirs": stored(theirs / "desk")}
    merge_workspace(theirs / "desk", ours)
    assert resolve_conflict(ours / "desk", keep) == stored(ours / "desk") == both.pop(keep)
    assert both.popitem()[1] in [parse_annotation(file.read_bytes(), file) for file in remembered(ours / "desk")]
    assert outcomes(merge_workspace(theirs / "desk", ours)) == {"desk": ("skipped", "desk")}
    correct(theirs / "desk", (13, 23))
    assert outcomes(merge_workspace(theirs / "desk", ours)) == {"desk": ("conflict", "desk")}


@pytest.mark.parametrize("seed", range(3))
def test_whatever_three_people_do_a_merge_or_a_choice_loses_no_annotation(tmp_path, seed):
    def annotations(folder, settled=True):
        found = [folder / "annotation.json", *conflict_copies(folder), *(remembered(folder) if settled else ())]
        return {parse_annotation(file.read_bytes(), file).notes for file in found}

    rng, first = random.Random(seed), labelled_scene(tmp_path / "0" / "desk", depths_mm=(1000,) * 2)
    copies = [first, *(shutil.copytree(first, tmp_path / name / "desk") for name in "12")]
    for step in range(25):
        (ours, theirs), action = rng.sample(copies, 2), rng.choice(("edit", "merge", "merge", "choose"))
        before, own = annotations(ours), stored(ours)
        if action == "edit":
            change(ours, notes=str(step))
        elif action == "merge":
            merge_workspace(theirs, ours.parent)
            assert annotations(ours) == before | annotations(theirs, settled=False) and stored(ours) == own
        elif conflict_copies(ours):
            resolve_conflict(ours, rng.choice(("ours", "theirs")))
            assert annotations(ours) == before


@pytest.mark.parametrize("draft", [False, True])
def test_a_scene_in_conflict_is_neither_approved_nor_exported(twins, tmp_path, draft):
    ours, theirs = twins
    labelled_scene(ours.parent / "shelf", depths_mm=(1001,) * 12)
    change(theirs, excluded=(4,))
    merge_workspace(theirs, ours.parent)
    with pytest.raises(PumpireError, match="conflicting copy"):
        approve_scene(ours, "never mind")
    assert "conflicting copy" in export_release(ours.parent, tmp_path / "release", draft=draft).left_out["desk"]


def test_a_release_that_was_corrected_on_two_laptops(twins, tmp_path):
    export_release(twins[0].parent, tmp_path / "release")
    for laptop, position in (("one", (12, 20)), ("two", (12, 21))):
        correct(reopen_release(tmp_path / "release", tmp_path / laptop)[0], position)
    assert outcomes(merge_workspace(tmp_path / "two", tmp_path / "one")) == {"desk": ("conflict", "desk")}


def test_a_scene_that_was_labelled_elsewhere_comes_back_without_a_question(tmp_path):
    ours = wall_scene(tmp_path / "ours" / "desk")
    change(ours, pairs=(Pair(stickers=("A", "B"), readings_m=(0.5,)),))
    theirs, unlabelled = (shutil.copytree(ours, tmp_path / name / "desk") for name in ("theirs", "third"))
    labelled = change(theirs, labels={0: {"A": Label(position=(1, 2), origin="placed")}}, environment="indoor")
    assert [merge_workspace(copy, ours.parent)[0].outcome for copy in (theirs, unlabelled)] == ["updated", "skipped"]
    assert stored(ours) == labelled
    change(unlabelled, notes="measure again")
    assert merge_workspace(unlabelled, ours.parent)[0].outcome == "conflict"


@pytest.mark.parametrize(
    ("our_frames", "their_frames"), [(range(10), None), (None, range(10)), (range(10), range(2, 12))]
)
def test_dropped_frames_never_strand_an_annotation(twins, our_frames, their_frames):
    ours, theirs = twins
    pixels = held(ours.parent)["desk"][2]
    for folder, frames in ((ours, our_frames), (theirs, their_frames)):
        if frames:
            change(folder, approval=Approval(digest=change(folder, chosen=tuple(frames)).digest()))
            drop_unchosen_frames(folder)
    assert merge_workspace(theirs, ours.parent)[0].outcome == "conflict"
    assert held(ours.parent)["desk"][2] == pixels
    assert resolve_conflict(ours, "theirs") == stored(theirs)


def test_a_sound_copy_mends_our_damaged_frames(twins):
    ours, theirs = twins
    zero_a_frame(ours, 5)
    (merged,) = merge_workspace(theirs, ours.parent)
    assert (merged.outcome, held(ours.parent)) == ("updated", held(theirs.parent))
    assert "1 frame " in merged.notes[0]


@pytest.mark.parametrize("file", ["annotation.json", "frames.h5"])
def test_a_copy_of_ours_that_does_not_open_is_left_as_it_is(twins, file):
    ours, theirs = twins
    (ours / file).write_bytes(b"")
    before = files(ours)
    for outcome in ("added", "skipped"):
        assert outcomes(merge_workspace(theirs, ours.parent)) == {"desk": (outcome, "desk-2")}
    assert files(ours) == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: zero_a_frame(folder, 5), "damaged in frame 5"),
        (lambda folder: (folder / "annotation.json").write_text("{"), "not valid JSON"),
        (lambda folder: (folder / UNFINISHED_FILE).touch(), "unfinished"),
    ],
)
def test_a_damaged_scene_is_named_and_the_others_go_on(tmp_path, spoil, cause):
    spoil(labelled_scene(tmp_path / "theirs" / "a"))
    labelled_scene(tmp_path / "theirs" / "b")
    merged = merge_workspace(tmp_path / "theirs", tmp_path / "ours")
    assert outcomes(merged) == {"a": ("left out", None), "b": ("added", "b")}
    assert cause in str(merged[0]) and [path.name for path in (tmp_path / "ours").iterdir()] == ["b"]


def test_a_scene_of_format_1_is_the_same_scene_in_either_format(tmp_path):
    old = shutil.copytree(FORMAT_1, tmp_path / "old" / "desk")
    before = files(old)
    assert merge_workspace(old, tmp_path / "new")[0].outcome == "added"
    assert held(tmp_path / "new") == held(old.parent) and stored(tmp_path / "new" / "desk").approved
    assert merge_workspace(old, tmp_path / "new")[0].outcome == "skipped"
    assert files(old) == before
    assert merge_workspace(tmp_path / "new", old.parent)[0].outcome == "skipped"


def test_copies_of_format_1_with_other_pixels_are_both_kept(tmp_path):
    ours, theirs = (shutil.copytree(FORMAT_1, tmp_path / name / "desk") for name in ("ours", "theirs"))
    content = bytearray((ours / "frames.h5").read_bytes())
    content[content.index(frames_of(ours)[0].color.tobytes())] ^= 1
    (ours / "frames.h5").write_bytes(content)
    (merged,) = merge_workspace(theirs, ours.parent)
    assert merged.folder.name == "desk-2" and "one of the two is damaged" in merged.notes[0]
    assert np.array_equal(frames_of(merged.folder)[0].color, frames_of(theirs)[0].color)


def test_a_conflict_that_they_never_settled_comes_along(twins):
    ours, theirs = twins
    third = json.loads((theirs / "annotation.json").read_text()) | {"notes": "from a third laptop"}
    (theirs / "annotation (conflicted copy).json").write_text(json.dumps(third))
    assert merge_workspace(theirs, ours.parent)[0].outcome == "conflict"
    assert resolve_conflict(ours, "theirs").notes == "from a third laptop"


def test_what_is_no_merge_is_refused(twins):
    ours, theirs = twins
    for source, workspace, cause in ((ours.parent, ours.parent, "itself"), (theirs, ours, "one scene")):
        with pytest.raises(PumpireError, match=cause):
            merge_workspace(source, workspace)


def test_cancelling_leaves_only_whole_scenes(laptops):
    def cancel(stage, done, total):
        if stage == "Copying Scene-001-2" and done == 5:
            raise Cancelled

    ours, theirs = laptops
    with pytest.raises(Cancelled):
        merge_workspace(theirs, ours, cancel)
    assert {path.name for path in ours.iterdir()} == {"scene-001", "common", "desk", "Scene-001-3"}


# Each line of input names a workspace. A fork merges into it, and dies just before its nth change to the disk.
KILLER = """
import os, sys
from pumpire_studio.capture.importers.workspaces import merge_workspace
from pumpire_studio.scenes.merging.conflicts import resolve_conflict
for nth, line in enumerate(sys.stdin):
    if not (child := os.fork()):
        changes = iter(range(nth))
        def count(event, arguments):
            if event in ("os.rename", "os.remove") and os.path.exists(arguments[0]) and next(changes, None) is None:
                os._exit(9)
        sys.addaudithook(count)
        merge_workspace(sys.argv[1], line.strip())
        resolve_conflict(line.strip() + "/desk", "theirs")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_merge_killed_at_any_step_and_repeated_ends_as_one_that_was_not(laptops, tmp_path):
    ours, theirs = laptops
    shutil.rmtree(theirs / "Scene-001-2")
    zero_a_frame(ours / "common", 2)
    passed_over, whole = stored(ours / "desk"), shutil.copytree(ours, tmp_path / "whole")
    merge_workspace(theirs, whole)
    resolve_conflict(whole / "desk", "theirs")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER, theirs], **pipes) as killer:
        for kills in itertools.count():
            print(trial := shutil.copytree(ours, tmp_path / f"trial-{kills}"), file=killer.stdin, flush=True)
            if (status := int(killer.stdout.readline())) != 9:
                break
            merge_workspace(theirs, trial)
            if conflict_copies(trial / "desk"):
                resolve_conflict(trial / "desk", "theirs")
            assert held(trial) == held(whole)
            assert passed_over in [parse_annotation(file.read_bytes(), file) for file in remembered(trial / "desk")]
    assert status == 0 and kills >= 8


def test_the_commands_show_the_differences_and_settle_them(laptops):
    ours, theirs = laptops
    change(theirs / "desk", excluded=(7, 8, 9), pairs=(Pair(stickers=("A", "B"), readings_m=(0.52,)),))
    merged = studio("import", theirs, ours)
    for said in ("A in frame 3, 3.0 px apart", "theirs: 7–9", "theirs: A–B: 52 cm", "Scene-001: added as Scene-001-3."):
        assert said in merged.stdout
    assert merged.returncode == 0 and "Of 4 scenes: 2 added, 1 in conflict, 1 skipped." in merged.stdout
    assert "kept theirs" in studio("resolve", ours / "desk", "--keep", "theirs").stdout
    assert stored(ours / "desk") == stored(theirs / "desk")
