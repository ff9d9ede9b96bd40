"""Min-marginals in a directed acyclic graph: the Viterbi recursion, run both ways (the max-log-MAP algorithm)."""

import math
from collections.abc import Sequence

Edge = tuple[int, int, float]
"""From a node to a higher one, at a cost."""


def min_marginals(edges: Sequence[Edge], last: int) -> list[float]:
    """For each edge, what the best path through it from node 0 to node `last` costs beyond the best path of all."""
    ordered = sorted(edges)
    before, after = [0.0] + [math.inf] * last, [math.inf] * last + [0.0]
    for source, target, cost in ordered:
        before[target] = min(before[target], before[source] + cost)
    for source, target, cost in reversed(ordered):
        after[source] = min(after[source], after[target] + cost)
    return [before[source] + cost + after[target] - before[last] for source, target, cost in edges]
