import cv2
import numpy as np
import pytest

from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.scenes.scene import Scene, create_scene
from pumpire_studio.simulation.simulator import KINDS
from pumpire_studio.tracking.cotracker import propagator as cotracker
from pumpire_studio.tracking.proposals import Proposal
from pumpire_studio.tracking.scene_tracker import SceneTracker
from tests.support import A, wall_scene
from tests.tracking.support import BLACK, WHITE, anchored, backdrop, error, paint, painted_scene, track_a, with_label


def assert_matches_truth(labels, clip):
    errors, unsure = [], 0
    for frame, row in labels.items():
        for sticker, label in row.items():
            true = clip.truth(frame)[sticker]
            if label.state == "confident":
                assert error(label, true.position) < 2 and true.visible > 0.2, (frame, sticker)
            if true.visible > 0.95:
                errors.append(error(label, true.position))
                unsure += label.state != "confident"
    assert np.median(errors) < 0.3
    assert np.mean(np.array(errors) < 1) >= 0.97
    assert unsure <= 0.04 * len(errors)


@pytest.mark.parametrize("kind", KINDS)
def test_two_anchors_label_every_other_frame(simulated, kind):
    scene, clip = simulated(kind)
    labels = SceneTracker(scene.recording).track(anchored(scene.annotation, clip, 9))
    assert {frame: set(row) for frame, row in labels.items()} == {f: {"A", "B"} for f in range(64) if f != 9}
    assert_matches_truth(labels, clip)


def test_a_persons_labels_are_left_alone_and_stickers_may_be_anchored_apart(simulated):
    scene, clip = simulated("plain")
    annotation = with_label(scene.annotation, 0, "A", clip.truth(0)["A"].position)
    annotation = with_label(annotation, 63, "B", clip.truth(63)["B"].position)
    labels = SceneTracker(scene.recording).track(with_label(annotation, 30, "A", None))
    assert (set(labels[0]), set(labels[30]), set(labels[63])) == ({"B"}, {"B"}, {"A"})
    assert_matches_truth(labels, clip)


def test_tracking_again_gives_what_a_fresh_tracker_would_even_after_a_cancel(simulated):
    scene, clip = simulated("occlusion")
    tracker, first = SceneTracker(scene.recording), anchored(scene.annotation, clip, 5)
    tracker.track(first)
    corrected = with_label(first, 55, "A", clip.truth(55)["A"].position)

    def cancel(stage, done, total):
        if done == 20:
            raise Cancelled

    with pytest.raises(Cancelled):
        tracker.track(corrected, progress=cancel)
    again, fresh = tracker.track(corrected), SceneTracker(scene.recording).track(corrected)
    for frame, row in fresh.items():
        for sticker, label in row.items():
            assert again[frame][sticker].state == label.state
            assert again[frame][sticker].position == pytest.approx(label.position, abs=0.1)


def test_frames_with_gaps_in_their_numbers_are_tracked(simulated, tmp_path):
    source, clip = simulated("plain")
    kept = [number for number in range(40) if number % 3]
    create_scene(tmp_path / "thinned", clip.info, map(source.recording.original, kept))
    with Scene(tmp_path / "thinned") as scene:
        labels = SceneTracker(scene.recording).track(anchored(scene.annotation, clip, 1))
    assert sorted(labels) == kept[1:]
    assert_matches_truth(labels, clip)


def test_one_correction_repairs_a_whole_wrong_stretch(tmp_path):
    """While the lens is covered, a twin takes the sticker's place, which nothing in the images can reveal."""
    before, covered = paint(backdrop(), (100, 120), 6), np.zeros((240, 320, 3))
    after = paint(before.copy(), (230, 60), 6)
    with painted_scene(tmp_path / "scene", [before] * 8 + [covered] * 2 + [after] * 14) as scene:
        assert error(track_a(scene, {0: (100, 120)})[15], (100, 120)) < 0.2
        labels = track_a(scene, {0: (100, 120), 18: (230, 60)})
    for frame, label in labels.items():
        if frame not in (8, 9):
            assert label.state == "confident"
            assert error(label, (100, 120) if frame < 8 else (230, 60)) < 0.2


def test_anchors_on_different_discs_put_the_frames_between_in_doubt(tmp_path):
    image = paint(paint(backdrop(), (100, 120), 6), (140, 120), 6)
    with painted_scene(tmp_path / "scene", [image] * 10) as scene:
        labels = track_a(scene, {1: (100, 120), 8: (140, 120)})
    assert [frame for frame, label in sorted(labels.items()) if label.state == "doubtful"] == [2, 3, 4, 5, 6, 7]


def test_two_stickers_on_one_disc_are_in_doubt(tmp_path):
    with painted_scene(tmp_path / "scene", [paint(backdrop(), (100, 120), 6)] * 3) as scene:
        annotation = with_label(with_label(scene.annotation, 0, "A", (100, 120)), 0, "B", (100, 120))
        labels = SceneTracker(scene.recording).track(annotation)
    assert {label.state for row in labels.values() for label in row.values()} == {"doubtful"}


def test_a_corner_is_tracked_as_a_patch(tmp_path):
    images = [backdrop((3 * frame, -frame)) for frame in range(12)]
    for frame, image in enumerate(images):
        image[100 - frame : 150 - frame, 100 + 3 * frame : 150 + 3 * frame] = BLACK
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {4: (111.5, 95.5)})
    for frame, label in labels.items():
        assert label.state == "confident"
        assert error(label, (99.5 + 3 * frame, 99.5 - frame)) < 0.2


def test_a_sticker_clicked_where_it_is_unclear_is_still_centred_elsewhere(tmp_path):
    images = [paint(backdrop(), (160, 120), 8) for _ in range(12)]
    images[0][117:124, 166:200] = (200, 30, 30)
    images[0][126:150, 157:164] = (200, 30, 30)
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (161.2, 119)})
    assert all(label.state != "confident" or error(label, (160, 120)) < 0.2 for label in labels.values())
    assert labels[11].position


@pytest.mark.parametrize("grey", [0, 128])
def test_a_point_on_nothing_is_never_confident(tmp_path, grey):
    with painted_scene(tmp_path / "scene", [np.full((240, 320, 3), grey)] * 4) as scene:
        assert {label.state for label in track_a(scene, {1: (50, 50)}).values()} == {"doubtful"}


@pytest.mark.parametrize("frames", [1, 12])
@pytest.mark.parametrize("point", [A, (-0.5, -0.5), (63.4, 47.4)])
def test_noise_gives_no_confident_label(tmp_path, frames, point):
    with Scene(wall_scene(tmp_path / "noise", (1000,) * frames)) as scene:
        labels = track_a(scene, {0: point})
    assert len(labels) == frames - 1
    assert all(label.state != "confident" for label in labels.values())


def track_with_proposals(scene, clip, propose, monkeypatch):
    """Only every third frame is chosen, and `propose` stands in for the network."""
    asked = []

    class Propagator:
        def __init__(self, recording):
            pass

        def propose(self, frames, anchors, progress):
            asked.extend(frames)
            return {name: {frame: Proposal(propose(frame, name), True) for frame in frames} for name in anchors}

    monkeypatch.setattr(cotracker, "CoTracker3", Propagator)
    annotation = anchored(scene.annotation, clip, 10).but(chosen=tuple(range(0, 64, 3)))
    labels = SceneTracker(scene.recording).track(annotation, "cotracker3")
    assert asked == sorted({10, *annotation.chosen})
    assert {frame for frame, row in labels.items() if row["B"].origin == "cotracker3"} <= set(asked)
    return labels


@pytest.mark.parametrize("kind", ["plain", "far", "lookalikes", "exits"])
def test_proposals_three_pixels_off_are_centred(simulated, monkeypatch, kind):
    scene, clip = simulated(kind)

    def propose(frame, sticker):
        return tuple(np.add(clip.truth(frame)[sticker].position, (3 * np.cos(frame), 3 * np.sin(frame))))

    assert_matches_truth(track_with_proposals(scene, clip, propose, monkeypatch), clip)


@pytest.mark.parametrize("mistake", ["the other sticker", "bare wall"])
def test_wrong_proposals_are_doubted_and_not_replaced_by_the_builtin_trackers(simulated, monkeypatch, mistake):
    scene, clip = simulated("plain")

    def propose(frame, sticker):
        if sticker == "A" and frame >= 30:
            return clip.truth(frame)["B"].position if mistake == "the other sticker" else (30.0, 30.0)
        return clip.truth(frame)[sticker].position

    labels = track_with_proposals(scene, clip, propose, monkeypatch)
    assert {labels[frame]["A"].state for frame in range(30, 64)} == {"doubtful"}
    assert {labels[frame]["A"].state for frame in range(11, 30)} == {"confident"}


def test_cotracker_that_is_not_set_up_is_refused(simulated):
    scene, clip = simulated("plain")
    with pytest.raises(PumpireError):
        SceneTracker(scene.recording).track(anchored(scene.annotation, clip, 0), "cotracker3")


@pytest.mark.parametrize("impostor", [{"radius": 6, "ink": WHITE}, {"radius": 9, "ink": WHITE, "squash": 0.3}])
def test_a_blob_of_another_colour_in_its_place_is_not_the_sticker(tmp_path, impostor):
    sticker = paint(0.4 * backdrop(), (100, 120), 6, (220, 200, 40), BLACK)
    blob = paint(0.4 * backdrop(), (102, 121), **impostor)
    with painted_scene(tmp_path / "scene", [sticker] * 6 + [blob] * 6 + [sticker] * 2) as scene:
        labels = track_a(scene, {0: (100, 120)})
    assert [frame for frame, label in sorted(labels.items()) if label.state != "confident"] == list(range(6, 12))


def test_a_small_sticker_that_is_mostly_mark_is_found_after_a_jolt(tmp_path):
    centres = [(100, 120)] * 5 + [(109, 114)] * 3
    images = [paint(backdrop(), centre, 4.2, mark=WHITE, squash=0.8) for centre in centres]
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: centres[0]})
    assert all(error(label, centres[frame]) < 0.3 for frame, label in labels.items())


def test_a_narrow_strip_of_a_similar_colour_is_not_taken_into_the_disc(tmp_path):
    """Red on a small patch of orange, whose upper edge draws near."""
    images = []
    for edge in np.linspace(108, 113, 18).round().astype(int):
        wall = np.full((240, 320, 3), (250.0, 175, 115))
        wall[:edge], wall[:, :94], wall[117:124, 106:] = (40, 220, 250), (70, 130, 140), WHITE
        images.append(cv2.GaussianBlur(paint(wall, (100, 120), 5, (250, 45, 45)), (0, 0), 0.6))
    with painted_scene(tmp_path / "scene", images) as scene:
        labels = track_a(scene, {0: (100, 120)})
    assert max(error(label, (100, 120)) for label in labels.values()) < 0.5
