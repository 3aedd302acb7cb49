"""Which borders between compact clusters are real, and which only split one mode."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from app.core.cluster.kmeans import KMeans
from app.core.neighbors.density_estimate import FEWEST_ROWS
from app.core.neighbors.graph import NeighborGraph, kneighbors
from app.core.points import Points
from app.core.statistics import count_distinct, group_means, renumber
from app.core.types import Floats, Ints

MOST_GROUPS = 160

# The centers of two halves of an even slab lie this many of their deviations apart.
_HALVES_OF_A_SLAB = math.sqrt(12)
_ENOUGH_EVIDENCE = 1.4
# More rows would let any slight dip count, though a cluster's shape alone can make one.
_MOST_ROWS_THAT_COUNT = 60
# Every k up to this is tried, and then fewer, until k is this far past the groups that it finds.
_EVERY_K = 10
# Twice the number at which rows that lie at random in an area first hang together.
_MUTUAL_NEIGHBORS = 8


def fewest_rows(n_rows: int) -> int:
    """A handful of rows can lie apart by chance, so it is evidence neither way."""
    return min(max(n_rows // 10, 2), 5)


def separated_groups(points: Points, seed: int) -> Ints:
    """Cut the rows by k-means, join the pieces across unproven borders, and keep the finest."""
    best = np.zeros(len(points), np.int64)
    k, most = 2, count_distinct(points.values, min(MOST_GROUPS, len(points) // 2))
    while k <= min(most, _EVERY_K + 2 * (best.max() + 1)):
        # Far past the groups that it finds, every group is in pieces, and it matters little which.
        refine = k <= _EVERY_K + best.max() + 1
        labels = (
            KMeans(k, n_init=1, refine=bool(refine), random_state=seed).partition(points).labels
        )
        groups = _joined(points.values, labels)
        best = min(best, groups, key=lambda each: np.square(np.bincount(each)).sum())
        k += 1 + k // _EVERY_K
    return best


def _joined(rows: Floats, labels: Ints) -> Ints:
    """A handful goes with the cluster that it is least apart from."""
    evidence = np.nan_to_num(_evidence(rows, labels), nan=-1e300)
    counts = np.bincount(labels) >= fewest_rows(len(rows))
    joined = (evidence < _ENOUGH_EVIDENCE) & counts & counts[:, None]
    joined[~counts, np.where(counts, evidence, np.inf)[~counts].argmin(axis=1)] = True
    return renumber(connected_components(joined, directed=False)[1].astype(np.int64)[labels])[0]


def _evidence(rows: Floats, labels: Ints) -> Floats:
    """Measure each two clusters along the line through their centers."""
    sizes = np.bincount(labels)
    # Each row is left out of its own center. Otherwise, in many columns, any split looks good.
    without_itself = sizes / np.maximum(sizes - 1, 1)
    margins = cdist(rows, group_means(rows, labels), "sqeuclidean")
    margins -= (margins[np.arange(len(rows)), labels] * without_itself[labels] ** 2)[:, None]
    means = group_means(margins, labels)
    variances = group_means(np.square(margins - means[labels]), labels)
    deviations = np.sqrt(variances * without_itself[:, None])
    with np.errstate(all="ignore"):
        ratios = np.log(2 * (means + means.T) / (deviations + deviations.T) / _HALVES_OF_A_SLAB)
    n_rows = np.minimum(2 / (1 / sizes + 1 / sizes[:, None]), _MOST_ROWS_THAT_COUNT)
    evidence: Floats = ratios * np.sqrt(n_rows)
    return evidence


def connected_pieces(points: Points, graph: NeighborGraph, labels: Ints) -> Ints:
    """Split clusters that fill an area where no two rows count each other as neighbors."""
    n, near = len(points), graph.indices[:, :_MUTUAL_NEIGHBORS]
    links = sparse.csr_array(
        (np.ones(near.size), near.ravel(), np.arange(n + 1) * near.shape[1]), (n, n)
    )
    components = connected_components(links.multiply(links.T), directed=False)[1]
    pieces = renumber(labels * n + components)[0]
    is_large = np.bincount(pieces)[pieces] >= max(FEWEST_ROWS, n / 100)
    split = labels.copy()
    for cluster in range(labels.max() + 1):
        rows = np.flatnonzero(labels == cluster)
        large = rows[is_large[rows]]
        if len(np.unique(pieces[large])) > 1:
            nearest = kneighbors(points.subset(large), points.values[rows], 1).indices[:, 0]
            split[rows] = n + pieces[large[nearest]]
    return renumber(split)[0]
