"""Counting the pairs of rows that two clusterings both keep together."""

from app.core.kernels.compiler import kernel
from app.core.types import Floats2D, Indices2D, Ints


@kernel
def count_shared_pairs(labellings: Indices2D, orders: Indices2D, seen: Ints, out: Floats2D) -> None:
    """`orders` has each labelling's rows by cluster, and `seen` a zero for each cluster."""
    n_labellings, n_rows = labellings.shape
    for first in range(n_labellings):
        ours, order = labellings[first], orders[first]
        for second in range(first + 1):
            theirs, pairs, start = labellings[second], 0, 0
            for position in range(n_rows):
                row = order[position]
                pairs += seen[theirs[row]]
                seen[theirs[row]] += 1
                if position + 1 == n_rows or ours[order[position + 1]] != ours[row]:
                    for earlier in range(start, position + 1):
                        seen[theirs[order[earlier]]] = 0
                    start = position + 1
            out[first, second] = out[second, first] = pairs
