"""Merging the modes of a density, densest edge first, and testing each valley between two."""

import math

from app.core.kernels.compiler import kernel, stage
from app.core.kernels.spanning_tree import top_of
from app.core.types import Floats, Floats2D, Ints, Ints2D

# Beyond this, exp overflows, and the valley is beyond doubt anyway.
_DEEPEST = 200.0


SIZE, LEVEL, DISCOUNT, VALLEYS = range(4)
"""A mode's totals: its rows, their levels and their discounts, and the valleys left open."""


@stage
def _evidence(level: float, totals: Floats, mode: int, scale: int) -> float:
    """The log-likelihood ratio that the mode is denser than `scale` rows at `level`."""
    size = totals[mode, SIZE]
    depth = min(max(level - totals[mode, LEVEL] / size, 0.0), _DEEPEST)
    both = size + scale
    return float(both * math.log((size + scale * math.exp(depth)) / both) - scale * depth)


@kernel
def merge_modes(
    edges: Ints2D,
    levels: Floats,
    discounts: Floats,
    scale: int,
    fewest_rows: int,
    threshold: float,
    parents: Ints,
    totals: Floats2D,
    evidence: Floats,
) -> None:
    """Join along the edges, lowest level first, except across evidence above the threshold.

    Each row starts as its own parent, with its own totals, and ends with its mode's root as
    its parent. Evidence is divided by the least discount of the edge and the two modes.
    """
    for edge in range(len(edges)):
        first, second = top_of(parents, edges[edge, 0]), top_of(parents, edges[edge, 1])
        # Two modes that have each kept a valley stay apart, wherever they meet.
        if first == second or min(totals[first, VALLEYS], totals[second, VALLEYS]) > 0:
            continue
        if min(totals[first, SIZE], totals[second, SIZE]) >= fewest_rows:
            evidence[edge] = min(
                _evidence(levels[edge], totals, first, scale),
                _evidence(levels[edge], totals, second, scale),
            ) / min(
                discounts[edge],
                totals[first, DISCOUNT] / totals[first, SIZE],
                totals[second, DISCOUNT] / totals[second, SIZE],
            )
        if evidence[edge] <= threshold:
            parents[second] = first
            for column in range(totals.shape[1]):
                totals[first, column] += totals[second, column]
        else:
            totals[first, VALLEYS] += 1
            totals[second, VALLEYS] += 1
    for row in range(len(parents)):
        parents[row] = top_of(parents, row)
