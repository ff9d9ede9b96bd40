from itertools import pairwise

import cv2
import numpy as np
import pytest

from pumpire_studio.geometry.flow import FlowImage, follow_corners


@pytest.mark.parametrize("pace", [2, 14])
def test_corners_are_followed_and_renewed_until_the_view_is_a_new_one(pace):
    blotches = np.random.default_rng(0).integers(40, 220, (24, 80), np.uint8)
    wall, starts = cv2.resize(blotches, (800, 240), interpolation=cv2.INTER_CUBIC), range(0, 330, pace)
    frames = list(follow_corners(FlowImage(wall[:, start : start + 320]) for start in starts))
    for before, after in pairwise(frames):
        then, now = before.matched(after)
        assert len(now) > len(frames[0]) / 2
        assert np.median(now.pixels - then.pixels, axis=0) == pytest.approx((-pace, 0), abs=0.05)
    assert not len(frames[0].matched(frames[-1])[0])


def test_corners_do_not_creep_around_dots_while_the_camera_slowly_rolls():
    board = np.full((480, 480), 220, np.uint8)
    for row, column in np.ndindex(9, 9):
        cv2.circle(board, (40 + 50 * column, 40 + 50 * row), 9, 30, -1, cv2.LINE_AA)
    turns = [cv2.getRotationMatrix2D((240, 240), 0.6 * frame, 1) for frame in range(25)]
    first, *_, last = follow_corners(FlowImage(cv2.warpAffine(board, turn, (480, 480))) for turn in turns)
    then, now = first.matched(last)
    assert len(now) > 30
    assert np.median(np.hypot(*(now.pixels - cv2.transform(then.pixels[None], turns[-1])[0]).T)) < 0.5
