import numpy as np
import pytest

from pumpire_studio.tracking.association.covering import likelier_covered, partly_covered
from tests.tracking.association.support import FRAMES, disc, predictor


def test_slight_signs_count_only_beside_a_gap():
    evidence = dict.fromkeys([*range(8), *range(10, 14)], -3.0) | {2: 1, 6: 1, 7: 1, 12: 9}
    assert np.flatnonzero(likelier_covered(evidence, 14)).tolist() == [6, 7, 12]


@pytest.mark.parametrize("has_poses", [True, False])
def test_a_disc_that_is_cut_on_one_side_is_covered_and_one_that_recedes_is_not(has_poses):
    def path(cut):
        border = np.zeros((32, 3))
        border[:8] = 120 * cut
        return [
            disc(frame, axes=np.diag([8 - 0.1 * frame, 8 - 0.1 * frame]))
            if frame <= 33 or not cut
            else disc(frame, axes=np.diag([6.5 - 0.1 * frame, 8 - 0.1 * frame]), lopsidedness=0.2, border=border)
            for frame in range(FRAMES)
        ]

    assert not any(partly_covered(path(cut=False), predictor(has_poses)))
    assert np.flatnonzero(partly_covered(path(cut=True), predictor(has_poses))).tolist() == list(range(34, FRAMES))
