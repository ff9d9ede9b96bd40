import contextlib
import json
import os
import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.publishing.reopening import reopen_release
from pumpire_studio.publishing.verify import verify_release
from pumpire_studio.scoring.evaluation.score import score_release
from tests.publishing.support import edit_json, foreign_release, write_png


def test_our_release_and_a_minimal_one_are_sound(release, tmp_path):
    (release / "scenes/desk/.DS_Store").write_bytes(b"litter")
    ours, theirs = verify_release(release), verify_release(foreign_release(tmp_path / "theirs"))
    assert (ours.faults, ours.notes, ours.frames) == ([], [], 24)
    assert theirs.ok and any("no SHA256SUMS" in note for note in theirs.notes)


def test_every_fault_is_named_in_one_pass(release):
    desk = release / "scenes/desk"
    (desk / "rgb/000000.png").unlink()
    (desk / "rgb/000001.png").write_bytes((desk / "rgb/000001.png").read_bytes()[:-40])
    write_png(desk / "rgb/000002.png", np.zeros((48, 64, 3), np.uint8))
    write_png(desk / "depth/000003.png", np.zeros((48, 64), np.uint8))
    write_png(desk / "depth/000004.png", np.zeros((24, 32), np.uint16))
    shutil.copy(desk / "rgb/000005.png", desk / "rgb/000099.png")
    edit_json(release / "scenes/glass/scene.json", lambda scene: scene.update(split="normal"))
    faults = "\n".join(verify_release(release).faults).replace(os.sep, "/")
    for expected in (
        "000000.png is missing",
        "000001.png is damaged",
        "000002.png does not match its checksum",
        "000003.png is not 16-bit depth",
        "000004.png is 32×24, but the intrinsics say 64×48",
        "000099.png has no checksum",
        "glass/scene.json does not match its checksum",
        "says split normal, but its depth gives an RSD of 0.3",
    ):
        assert faults.count(expected) == 1


def test_checksums_count_in_any_order_and_as_windows_saves_them(release):
    lines = (release / "SHA256SUMS").read_text().splitlines()
    retyped = [f"{line[:64].upper()} *./{line[66:]}\r\n" for line in sorted(lines)]
    (release / "SHA256SUMS").write_bytes("".join(retyped).encode("utf-8-sig"))
    assert verify_release(release).faults == score_release(release).warnings == []
    write_png(release / "scenes/glass/rgb/000002.png", np.zeros((48, 64, 3), np.uint8))
    (fault,) = verify_release(release).faults
    assert "000002.png does not match its checksum" in fault


def test_deleting_the_checksums_is_a_fault(release):
    (release / "SHA256SUMS").unlink()
    assert "SHA256SUMS is missing" in verify_release(release).faults[0]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"frames": [{"points": {"A": [1, 1], "B": [64, 1]}}] * 4}, "B of frame 0 at 64, 1, outside the image"),
        ({"frames": [{"points": {"A": [1, 1]}}] * 4}, "frame 0 has no point for sticker 'B'"),
        ({"frames": [{"points": {"A": [1, 1], "B": [1, 1]}}] * 4}, "on the same point"),
        ({"frames": [{"points": {"A": [1, 1], "B": [9, 1]}, "sensor_depth": {"A": 5, "B": 5}}] * 4}, "sensor_depth"),
        ({"groups": [[0, 1, 1]]}, "a frame twice in group 0"),
        ({"groups": [[0, 4]]}, "group 0 names frame 4"),
        ({"intrinsics": {"width": 64, "height": 48, "fx": 1.25, "fy": 1.67, "cx": 0.5, "cy": 0.5}}, "normalised"),
        ({"depth_scale": 1000}, "not metres per unit"),
        ({"pairs": [{"stickers": ["A", "B"], "length_m": 735}]}, "735 is not a length in metres"),
        ({"pairs": [{"stickers": ["A", "B"], "length_m": 0.5, "readings_m": [0.6]}]}, "not the mean"),
        ({"sensor_rsd": 0.05}, "says sensor_rsd 0.0500"),
        ({"split": "hard"}, "which is normal"),
    ],
)
def test_faults_in_a_scenes_json(tmp_path, changes, fault):
    assert fault in verify_release(foreign_release(tmp_path, **changes)).faults[0]


@pytest.mark.parametrize("name", ["../private", "/private", "..", "a\\..\\b", "C:private", "CON"])
def test_a_scenes_name_cannot_lead_out(tmp_path, name):
    release = foreign_release(tmp_path / "release")
    edit_json(release / "manifest.json", lambda manifest: manifest.update(scenes=[name]))
    for use in (verify_release, score_release, lambda path: reopen_release(path, tmp_path / "workspace")):
        with pytest.raises(PumpireError, match="scene name"):
            use(release)
    assert [path.name for path in tmp_path.iterdir()] == ["release"]


@pytest.mark.parametrize("linked", ["scenes", "scenes/desk", "scenes/desk/scene.json", "scenes/desk/depth/000001.png"])
def test_a_link_cannot_lead_out(release, tmp_path, linked):
    (release / linked).rename(tmp_path / "private")
    (release / linked).symlink_to(tmp_path / "private")
    assert "leads out of the release" in verify_release(release).faults[0]
    for use in (score_release, lambda path: reopen_release(path, tmp_path / "reopened")):
        with pytest.raises(PumpireError, match="leads out of the release"):
            use(release)


def test_a_listed_checksum_cannot_lead_out(release, tmp_path):
    (tmp_path / "private").write_text("secret")
    with (release / "SHA256SUMS").open("a") as file:
        file.write(f"{'0' * 64}  ../private\n{'0' * 64}  {tmp_path / 'private'}\n")
    assert ["not a path inside" in fault for fault in verify_release(release).faults] == [True, True]


def test_a_newer_format_is_refused(release):
    edit_json(release / "manifest.json", lambda manifest: manifest.update(format_version=2))
    with pytest.raises(PumpireError, match="newer Pumpire Studio"):
        verify_release(release)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("AB"), inner),
    max_leaves=4,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.data(), json_values)
def test_any_value_anywhere_in_a_scene_is_used_or_refused_in_words(release, data, value):
    path = release / "scenes/desk/scene.json"
    original = path.read_bytes()
    parent = scene = json.loads(original)
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 4))):
            break
        parent = parent[key]
    parent[key] = value
    path.write_text(json.dumps(scene))
    try:
        assert not verify_release(release).ok
        with contextlib.suppress(PumpireError):
            score_release(release)
    finally:
        path.write_bytes(original)
