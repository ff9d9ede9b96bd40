"""A stand-in takes the network's place."""

import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.tracking.cotracker import propagator as cotracker
from pumpire_studio.tracking.proposals import Proposal
from pumpire_studio.tracking.scene_tracker import SceneTracker
from tests.tracking.support import backdrop, error, paint, painted_scene, with_label

FRAMES, JUMP = 16, 8
CHOSEN = tuple(range(1, FRAMES, 2))


def true(frame, jumps):
    return (60 + 2 * frame, 60) if frame < JUMP or not jumps else (220 + frame, 170)


@pytest.fixture
def track(tmp_path, monkeypatch):
    """The sticker has two twins. After a jump, nothing in the image is as it was."""

    def with_proposals(propose, jumps):
        class Propagator:
            def __init__(self, recording):
                pass

            def propose(self, frames, anchors, progress):
                assert frames == [0, *CHOSEN]
                return {"A": {frame: propose(frame) for frame in frames}}

        monkeypatch.setattr(cotracker, "CoTracker3", Propagator)
        images = [
            backdrop((frame, 0), seed=1) if jumps and frame >= JUMP else backdrop((2 * frame, 0))
            for frame in range(FRAMES)
        ]
        for frame, image in enumerate(images):
            for offset in ((0, 0), (40, 0), (0, 40)):
                paint(image, np.add(true(frame, jumps), offset), 6)
        with painted_scene(tmp_path / "scene", images) as scene:
            annotation = with_label(scene.annotation, 0, "A", true(0, jumps)).but(chosen=CHOSEN)
            labels = SceneTracker(scene.recording).track(annotation, "cotracker3" if propose else "builtin")
        return {frame: row["A"] for frame, row in labels.items()}

    return with_proposals


def test_the_builtin_tracker_alone_is_defeated_by_the_jump(track):
    labels = track(None, jumps=True)
    assert [frame for frame, label in labels.items() if label.state == "confident"] == list(range(1, JUMP))


def test_proposals_three_pixels_off_carry_the_sticker_over_the_jump(track):
    labels = track(lambda f: Proposal(np.add(true(f, True), (3 * np.cos(f), 3 * np.sin(f))), True), jumps=True)
    assert {label.state for label in labels.values()} == {"confident"}
    assert max(error(label, true(frame, True)) for frame, label in labels.items()) < 0.2
    assert tuple(frame for frame, label in labels.items() if label.origin == "cotracker3") == CHOSEN


def test_proposals_that_centre_on_a_twin_put_the_labels_in_doubt(track):
    labels = track(lambda f: Proposal(np.add(true(f, False), (40 * (f > JUMP), 0)), True), jumps=False)
    assert [frame for frame, label in labels.items() if label.state == "confident"] == list(range(1, JUMP))


@pytest.mark.parametrize("proposal", [Proposal((250, 200), True), Proposal((108, 60), False)], ids=["wall", "unseen"])
def test_a_proposal_of_nothing_is_no_evidence_and_takes_no_credit(track, proposal):
    labels = track(lambda frame: proposal, jumps=False)
    assert {(label.origin, label.state) for label in labels.values()} == {("builtin", "confident")}


def test_cotracker_that_is_not_set_up_is_refused(tmp_path):
    with painted_scene(tmp_path / "scene", [backdrop()]) as scene, pytest.raises(PumpireError, match="CoTracker3"):
        SceneTracker(scene.recording).track(with_label(scene.annotation, 0, "A", (50, 50)), "cotracker3")
