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
