"""Joining rows from the crowded places outward, and weighing each valley that is crossed."""

import math

from app.algorithms.arrays import Floats, Ints
from app.algorithms.kernels.compiler import FLOAT, FLOATS, INT, INTS, INTS_2D, kernel, stage
from app.algorithms.kernels.spanning_tree import top_of

# Beyond this, exp overflows, and the valley is beyond doubt anyway.
_DEEPEST = 200.0


@stage
def _evidence(level: float, total: float, size: float, scale: int) -> float:
    """The log-likelihood ratio that `size` rows are more crowded than `scale` rows at `level`."""
    depth = min(max(level - total / size, 0.0), _DEEPEST)
    both = size + scale
    return both * math.log((size + scale * math.exp(depth)) / both) - scale * depth


@kernel(INTS_2D, FLOATS, INT, INT, FLOAT, INTS, FLOATS, FLOATS, FLOATS)
def flood(
    edges: Ints,
    levels: Floats,
    scale: int,
    fewest_rows: int,
    threshold: float,
    parents: Ints,
    sizes: Floats,
    totals: Floats,
    evidence: Floats,
) -> None:
    """Join along the edges, lowest level first, except across evidence above the threshold.

    A level is the logarithm of the room that `scale` rows take. Each row starts as its own parent,
    with size 1 and its own level as its total, and ends with its island's top row as its parent.
    """
    for edge in range(len(edges)):
        first, second = top_of(parents, edges[edge, 0]), top_of(parents, edges[edge, 1])
        if first == second:
            continue
        if min(sizes[first], sizes[second]) >= fewest_rows:
            evidence[edge] = min(
                _evidence(levels[edge], totals[first], sizes[first], scale),
                _evidence(levels[edge], totals[second], sizes[second], scale),
            )
        if evidence[edge] <= threshold:
            parents[second] = first
            sizes[first] += sizes[second]
            totals[first] += totals[second]
    for row in range(len(parents)):
        parents[row] = top_of(parents, row)
