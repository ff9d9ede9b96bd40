import cv2
import numpy as np
import pytest

from pumpire_studio.tracking.detection.chroma import lag_in
from pumpire_studio.tracking.detection.colour import colour_cost
from tests.tracking.support import as_a_camera_would

RED, GREY = np.array([200.0, 50, 40]), np.array([120.0, 125, 130])


@pytest.mark.parametrize(("lagging", "lag"), [(True, 0.5), (False, 0)])
def test_the_lag_of_chroma_is_measured(lagging, lag):
    tiles = np.random.default_rng(0).uniform(30, 220, (12, 16, 3))
    image = cv2.GaussianBlur(cv2.resize(tiles, (328, 240), interpolation=cv2.INTER_NEAREST), (0, 0), 0.8)
    assert lag_in(as_a_camera_would(image.astype(np.uint8), lagging)) == pytest.approx(lag, abs=0.06)


def test_tiles_whose_colour_and_brightness_are_out_of_step_do_not_hide_the_lag():
    columns = np.arange(328) + np.zeros((240, 1))
    luma, chroma = (np.sin((columns + shift) * np.pi / 4) for shift in (0, 0.5))
    tiles = cv2.cvtColor(
        np.dstack([128 + 40 * luma, 128 + 30 * chroma, 128 + 0 * luma]).astype("u1"), cv2.COLOR_YCrCb2RGB
    )
    tiles[:60, :100], tiles[:60, 30:61] = GREY + 60, RED
    assert lag_in(as_a_camera_would(cv2.GaussianBlur(tiles, (0, 0), 0.7))) == pytest.approx(0.5, abs=0.1)


def test_grey_footage_has_no_lag():
    assert lag_in(np.random.default_rng(0).integers(0, 250, (50, 80, 1), np.uint8).repeat(3, axis=2)) == 0


def test_other_light_costs_little_and_another_ink_much():
    glare = [(colour**2.2 + 170**2.2) ** (1 / 2.2) for colour in (RED, GREY)]
    same = [(RED, GREY), (RED * (0.45, 0.5, 0.6), GREY * (0.45, 0.5, 0.6)), glare, (RED, (20, 90, 30))]
    other = [(RED[::-1], GREY), ((230, 230, 230), GREY), ((20, 20, 20), GREY)]
    costs = colour_cost(*np.array(same + other, float).transpose(1, 0, 2), RED, GREY)
    assert costs[: len(same)].max() < 1.5 and costs[len(same) :].min() > 4.5
