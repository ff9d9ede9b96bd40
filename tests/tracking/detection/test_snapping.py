import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pumpire_studio.tracking.detection.snapping import snap
from tests.tracking.support import BLACK, RED, WHITE, backdrop, paint, painted_scene


def snapped(folder, image, click):
    with painted_scene(folder / "scene", [image]) as scene:
        return snap(scene.recording, 0, click)


@settings(max_examples=40)
@given(
    radius=st.floats(2.5, 40),
    colours=st.sampled_from([(RED, None), (RED, WHITE), (WHITE, None), (WHITE, BLACK), (BLACK, WHITE)]),
    squash=st.floats(0.35, 1),
    centre=st.tuples(st.floats(100, 200), st.floats(80, 160)),
    slip=st.floats(0, 0.8),
    turn=st.floats(0, 6.28),
)
def test_a_click_anywhere_on_a_disc_goes_to_its_centre(tmp_path_factory, radius, colours, squash, centre, slip, turn):
    squash = max(squash, 2.5 / radius)
    click = (centre[0] + slip * radius * squash * math.cos(turn), centre[1] + slip * radius * math.sin(turn))
    found = snapped(tmp_path_factory.mktemp("disc"), paint(backdrop(), centre, radius, *colours, squash), click)
    assert found == pytest.approx(centre, abs=0.25)


def test_a_shadow_across_a_disc_does_not_move_its_centre(tmp_path):
    image = paint(backdrop(), (150.3, 120.6), 12, WHITE)
    image *= np.interp(np.arange(320), [148, 154], [0.6, 1])[:, None]
    assert snapped(tmp_path, image, (152, 121)) == pytest.approx((150.3, 120.6), abs=0.3)


@pytest.mark.parametrize("click", [(99.5, 99.5), (120, 99.5), (120, 120), (60, 60), (0, 0), (-5, 400), (212, 100)])
def test_corners_edges_squares_and_bare_wall_are_no_discs(tmp_path, click):
    image = paint(np.full((240, 320, 3), 200.0), (200, 100), 8)
    image[100:140, 100:140] = BLACK
    assert snapped(tmp_path, image, click) is None
