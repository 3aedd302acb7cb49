"""Ward's linkage on many narrow rows, by merging all mutual nearest clusters at once.

The linkage is reducible, so one pair at a time would make the same merges (Murtagh, 1983).
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels import ward
from app.core.kernels.tiles import padded
from app.core.neighbors.tree import Tree, new_tile
from app.core.parallel import parallel_map
from app.core.points import Points
from app.core.types import Flags, Floats, Ints, Progress

# Fewer clusters are quicker to merge by looking at all pairs, and so are chains, where few merge.
_FEW_CLUSTERS, _LEAST_SHARE_MERGED = 3_000, 0.01


class Clusters(NamedTuple):
    centroids: Floats
    sizes: Floats
    rows: Ints
    """One row of each."""


def merge_most(points: Points, progress: Progress) -> tuple[Floats, Clusters]:
    """Return two rows and a squared height for each merge, and the clusters that are left."""
    distinct = points.distinct
    firsts = distinct.index[distinct.inverse]
    copies = np.flatnonzero(firsts != np.arange(len(points)))
    merges = [np.column_stack([firsts[copies], copies, np.zeros(len(copies))])]
    centroids, sizes, rows = (
        points.values[distinct.index],
        distinct.counts.astype(np.float64),
        distinct.index,
    )
    partners, costs = np.full(len(rows), -1), np.empty(len(rows))
    while (n := len(rows)) > _FEW_CLUSTERS:
        progress(1 - n / len(points), "merging")
        # A partner that has not merged is still the nearest, as no merge brings a cluster nearer.
        lost = partners < 0
        partners[lost], costs[lost] = _nearest(points.with_values(centroids), sizes, lost)
        first = np.flatnonzero((partners[partners] == np.arange(n)) & (partners > np.arange(n)))
        second = partners[first]
        merges.append(np.column_stack([rows[first], rows[second], costs[first]]))
        sizes[first] += sizes[second]
        centroids[first] += (centroids[second] - centroids[first]) * (sizes[second] / sizes[first])[
            :, None
        ]
        stays = np.ones(n, bool)
        stays[second] = False
        renumbered = np.where(stays, stays.cumsum() - 1, -1)
        renumbered[first] = -1
        partners = renumbered[partners]
        centroids, sizes, rows = centroids[stays], sizes[stays], rows[stays]
        partners, costs = partners[stays], costs[stays]
        if len(first) < _LEAST_SHARE_MERGED * n:
            break
    return np.vstack(merges), Clusters(centroids, sizes, rows)


def _nearest(centroids: Points, sizes: Floats, is_asked: Flags) -> tuple[Ints, Floats]:
    tree, n = Tree.of(centroids), len(sizes)
    spare, least = (0, padded(n) - n), np.empty(len(tree.kd.boxes))
    sizes = np.pad(sizes[tree.order], spare, constant_values=1)
    costs, slots = np.pad(np.where(is_asked[tree.order], np.inf, 0), spare), np.zeros(padded(n))
    ward.find_least_sizes(tree.kd, sizes, least)
    parallel_map(
        lambda leaves: ward.find_partners(tree.kd, leaves, sizes, least, costs, slots, new_tile()),
        tree.pieces,
        tree.cost,
    )
    partners = tree.order[slots[:n].astype(np.int64)]
    return tree.by_row(partners)[is_asked], tree.by_row(costs[:n])[is_asked]
