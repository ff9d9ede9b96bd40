"""The inference alone, on a detector that reads a list."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from pumpire_studio.core.labels import Doubt
from pumpire_studio.tracking.association.path import Path
from pumpire_studio.tracking.association.tracklets import Tracklets
from pumpire_studio.tracking.association.verdicts import verdicts
from pumpire_studio.tracking.parameters import GATE
from tests.tracking.association.support import CAMERA, FRAMES, disc, predictor


class Frames:
    numbers, intrinsics, info = tuple(range(FRAMES)), CAMERA, SimpleNamespace(size=(CAMERA.width, CAMERA.height))

    def __contains__(self, frame):
        return frame in self.numbers


def judged(things, anchors, trace=False, **motion):
    detector = SimpleNamespace(
        detect=lambda gate, like: [
            each for each in things if each.frame == gate.frame and gate.sigmas(each.position) < GATE
        ],
        shows_trace=lambda gate, like: trace,
    )
    path = Path(Tracklets(Frames(), predictor(**motion), detector, lambda: None), anchors)
    return verdicts(path, path.solve({}, []), ())


def twins(frames, offset=(25, 10)):
    return [disc(frame, disc(frame).position + offset) for frame in frames]


AROUND_A_GAP = [*range(10), *range(25, FRAMES)]


@pytest.mark.parametrize("twin_frames", [(), range(FRAMES), range(15, FRAMES)], ids=["alone", "always", "comes first"])
@pytest.mark.parametrize("anchor", [0, 8, 20])
def test_the_path_bridges_a_gap_and_passes_over_a_twin(twin_frames, anchor):
    sticker = list(map(disc, AROUND_A_GAP))
    row = judged(sticker + twins(twin_frames), [sticker[anchor]])
    assert [detection for detection, doubt in row.values() if detection and not doubt] == sticker


def test_two_that_fit_the_prediction_equally_are_in_doubt():
    before = list(map(disc, range(10)))
    after = twins(range(25, FRAMES), (0, 5)) + twins(range(25, FRAMES), (0, -5))
    row = judged(before + after, before[:1])
    assert {row[frame].doubt for frame in range(25, FRAMES)} == {Doubt.LOOKALIKE}


def test_a_close_neighbour_is_not_taken_for_a_sticker_that_stays_hidden():
    def dots(frames, offset):
        return [disc(frame, disc(frame).position + offset, 2 * np.eye(2)) for frame in frames]

    sticker = dots(range(10), (0, 0))
    row = judged(sticker + dots(AROUND_A_GAP, (0, 6)), sticker[:1])
    assert [detection for detection, doubt in row.values() if detection and not doubt] == sticker


def test_a_place_just_outside_the_image_is_not_called_hidden_while_it_is_vague():
    things = [disc(frame, (75 - 8 * frame, 200)) for frame in range(8)]
    detection, doubt = judged(things, things[:1], has_poses=False, wall_m=None)[39]
    assert (doubt, detection.position[0]) == (Doubt.NOT_FOUND, 0)


def test_a_poor_likeness_after_a_gap_is_in_doubt():
    things = [replace(disc(frame), mismatch=5.5 * (frame > 9)) for frame in AROUND_A_GAP]
    assert {judged(things, things[:1])[frame].doubt for frame in (25, 39)} == {Doubt.CHANGED}


@pytest.mark.parametrize(
    ("trace", "motion", "doubt"),
    [(False, {}, None), (True, {}, Doubt.NOT_FOUND), (False, {"has_poses": False, "wall_m": None}, Doubt.NOT_FOUND)],
    ids=["covered", "unclear", "lost"],
)
def test_hidden_is_said_only_of_a_known_place_that_shows_nothing(trace, motion, doubt):
    things = list(map(disc, range(8)))
    detection, found = judged(things, things[:1], trace, **motion)[35]
    assert (detection is None, found) == (doubt is None, doubt)
    assert detection is None or np.isfinite(detection.position).all()
