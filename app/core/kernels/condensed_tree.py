"""HDBSCAN's condensed tree: the clusters that last as the density rises, and the best of them.

A density is one over a distance. Cluster 0 is all the rows, and children come after their parent.
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels.compiler import kernel
from app.core.types import Floats, Floats2D, Ints

NONE = -1


class Condensed(NamedTuple):
    """It starts as zeros. The first two have an entry for each row, and then for each merge."""

    clusters: Ints
    """The last cluster that it is in."""
    exits: Floats
    """The density at which it leaves that."""
    parents: Ints
    births: Floats
    deaths: Floats
    stabilities: Floats


@kernel
def condense(merges: Floats2D, min_size: int, tree: Condensed) -> int:
    """Undo the merges from the last, and return the number of clusters."""
    n_rows, count = len(merges) + 1, 1
    for merge in range(len(merges) - 1, -1, -1):
        node, density = n_rows + merge, 1 / merges[merge, 2] if merges[merge, 2] > 0 else np.inf
        cluster, first, second = tree.clusters[node], int(merges[merge, 0]), int(merges[merge, 1])
        first_size = 1.0 if first < n_rows else merges[first - n_rows, 3]
        second_size = merges[merge, 3] - first_size
        for child, size in (first, first_size), (second, second_size):
            tree.clusters[child], tree.exits[child] = cluster, tree.exits[node]
            splits = min(first_size, second_size) >= min_size
            if tree.exits[node] > 0 or (size >= min_size and not splits):
                continue
            tree.stabilities[cluster] += (density - tree.births[cluster]) * size
            tree.deaths[cluster] = density
            if splits:
                tree.clusters[child], tree.parents[count], tree.births[count] = (
                    count,
                    cluster,
                    density,
                )
                count += 1
            else:
                tree.exits[child] = density
    return count


@kernel
def select(
    tree: Condensed, only_leaves: bool, takes_root: bool, below: Floats, chosen: Ints
) -> None:
    """Write the selected cluster that each lies in, or `NONE`. `below` starts as -1."""
    for cluster in range(len(chosen) - 1, -1, -1):
        worth, parent = tree.stabilities[cluster], tree.parents[cluster]
        loses = below[cluster] > worth or (only_leaves and below[cluster] != -1)
        chosen[cluster] = NONE if loses or (cluster == 0 and not takes_root) else cluster
        if cluster > 0:
            below[parent] = max(below[parent], 0.0) + (below[cluster] if loses else worth)
    for cluster in range(1, len(chosen)):
        if chosen[tree.parents[cluster]] != NONE:
            chosen[cluster] = chosen[tree.parents[cluster]]
