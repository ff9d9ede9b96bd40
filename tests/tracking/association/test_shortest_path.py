import math
from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pumpire_studio.tracking.association.shortest_path import min_marginals

NODES = 6
PAIRS = list(combinations(range(NODES), 2))


@given(st.lists(st.floats(-9, 9) | st.just(math.inf), min_size=len(PAIRS), max_size=len(PAIRS)))
def test_each_edge_has_the_excess_that_trying_every_path_gives(draws):
    costs = dict(zip(PAIRS, draws, strict=True)) | {(0, NODES - 1): 3}
    stops = (inner for count in range(NODES - 1) for inner in combinations(range(1, NODES - 1), count))
    totals = {path: sum(map(costs.get, path)) for inner in stops if (path := tuple(pairwise((0, *inner, NODES - 1))))}
    wanted = [min(total for path, total in totals.items() if pair in path) - min(totals.values()) for pair in PAIRS]
    assert min_marginals([(*pair, costs[pair]) for pair in PAIRS], NODES - 1) == pytest.approx(wanted, abs=1e-9)
