from dataclasses import replace

import numpy as np
import pytest

from pumpire_studio.core.annotation import Pair
from pumpire_studio.core.labels import Label
from pumpire_studio.core.masks import Region
from pumpire_studio.privacy.boxes import inside
from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.reopening import reopen_release
from pumpire_studio.publishing.verify import verify_release
from pumpire_studio.release.landmarks import encode_landmarks
from pumpire_studio.release.reader import Release
from tests.publishing.support import card_of, contents, edit_scene, foreign_release, relabel, wall_landmarks
from tests.support import A, simulated_scene

MASK = (0, 0, 120, 90)


def landmarks_of(release):
    return Release(release).scene("desk").landmarks()


@pytest.fixture
def theirs(tmp_path):
    folder = foreign_release(tmp_path / "theirs", (1000,) * 11)
    (folder / "scenes/desk/landmarks.npz").write_bytes(encode_landmarks(wall_landmarks(11)))
    return folder


@pytest.mark.slow
def test_a_scene_is_released_with_its_landmarks_and_reopened_with_them(tmp_path):
    clip = simulated_scene(folder := tmp_path / "workspace/desk", frames=32, size=(640, 360))
    labels = {
        frame: {name: Label(position=true.position, origin="builtin") for name, true in clip.truth(frame).items()}
        for frame in range(32)
    }
    for row in labels.values():  # a second pair, whose tape is 2% long
        row["C"] = row["B"]
    pairs = (
        Pair(stickers=("A", "B"), readings_m=(clip.length_m,)),
        Pair(stickers=("A", "C"), readings_m=(1.02 * clip.length_m,)),
    )
    masks = (Region(anchors=dict.fromkeys(range(32), MASK)),)
    edit_scene(folder, stickers=("A", "B", "C"), labels=labels, pairs=pairs, masks=masks)
    first = export_release(folder.parent, tmp_path / "first")
    landmarks = landmarks_of(first.path)
    assert verify_release(first.path).faults == []
    assert not inside(landmarks.pixels.reshape(-1, 2), [MASK]).any()
    read = landmarks.sensor_depth > 0
    assert np.median(0.001 * landmarks.sensor_depth[read] / landmarks.depths[read]) == pytest.approx(1, abs=0.02)
    assert f"{len(landmarks.chords):,} chords between {len(landmarks.points):,} landmarks" in card_of(first)
    assert "1 taped pair predicted from the images and another pair's tape: median 1.96%" in card_of(first)

    reopen_release(first.path, tmp_path / "reopened")
    assert contents(export_release(tmp_path / "reopened", tmp_path / "second").path) == contents(first.path)

    edit_scene(folder, surfaces=("reflective",))
    tagged = export_release(folder.parent, tmp_path / "tagged")
    assert landmarks_of(tagged.path) is None and "None in desk: It is tagged reflective" in card_of(tagged)
    assert any("no derived chords. It is tagged reflective" in warning for warning in tagged.warnings)
    assert landmarks_of(export_release(folder.parent, tmp_path / "all", despite_surfaces=True).path) is not None


def test_reopened_landmarks_follow_the_tape_the_frames_and_new_masks_but_not_a_moved_label(theirs, tmp_path):
    (folder,) = reopen_release(theirs, tmp_path / "workspace")
    masks = (Region(anchors={4: (0, 0, 20, 10)}),)
    edit_scene(folder, pairs=(Pair(stickers=("A", "B"), readings_m=(0.55,)),), chosen=tuple(range(1, 11)), masks=masks)
    release = export_release(folder.parent, tmp_path / "out").path
    landmarks = landmarks_of(release)
    assert (landmarks.lengths_m[0], verify_release(release).faults) == (pytest.approx(0.275), [])
    assert np.argwhere(~landmarks.seen).tolist() == [[3, 0]]
    assert landmarks_of(export_release(folder.parent, tmp_path / "none", landmarks=False).path) is None
    relabel(folder, 3, "A", Label(position=(A[0] + 2, A[1]), origin="placed"))
    assert landmarks_of(export_release(folder.parent, tmp_path / "moved").path) is None


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("points", lambda points: 1.1 * points, "depths that its points and pose do not give"),
        ("pixels", lambda pixels: pixels[:, ::-1].copy(), "disagree on which frames"),
        ("pixels", lambda pixels: pixels + 5, "pixels that its points and pose do not give"),
        ("poses", lambda poses: 2 * poses, "not a rotation and a translation"),
        ("chords", lambda chords: np.vstack([chords, (1, 0)]), "a chord twice"),
        ("sensor_depth", lambda values: values + 1, "sensor_depth that its image lacks"),
    ],
)
def test_verify_names_landmarks_that_do_not_fit(theirs, name, change, fault):
    sound = wall_landmarks(11)
    assert verify_release(theirs).ok
    broken = replace(sound, **{name: change(getattr(sound, name))})
    (theirs / "scenes/desk/landmarks.npz").write_bytes(encode_landmarks(broken))
    assert fault in verify_release(theirs).faults[0]
