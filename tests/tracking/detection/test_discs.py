import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pumpire_studio.tracking.detection.discs import radii, with_shorter_radius


@given(st.integers(0, 1000), st.floats(0, 0.99))
def test_widening_an_ellipse_keeps_its_directions_and_its_longer_radius(seed, share):
    axes = np.random.default_rng(seed).normal(0, 5, (2, 2))
    left, (longer, shorter), right = np.linalg.svd(axes)
    assert radii(axes) == pytest.approx((longer, shorter))
    assert with_shorter_radius(axes, share * longer) == pytest.approx(
        left * (longer, max(shorter, share * longer)) @ right
    )
