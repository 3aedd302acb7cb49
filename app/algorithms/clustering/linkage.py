"""Building the tree of merges, and cutting it."""

from typing import Literal

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from app.algorithms.arrays import Floats, Ints
from app.algorithms.groups import renumber
from app.algorithms.points import Points
from app.algorithms.progress import Progress

Linkage = Literal["ward", "single", "complete", "average", "centroid"]


def memory(points: Points, linkage: Linkage) -> int:
    return 8 * len(points) ** 2


def build_tree(points: Points, linkage: Linkage, progress: Progress) -> Floats:
    """Return SciPy's linkage matrix, with heights in the points' unit."""
    if len(points) == 1:
        return np.empty((0, 4))
    if points.is_matrix:
        distances = squareform(points.values, checks=False)
    elif points.metric == "cosine":
        distances = pdist(points.values, "sqeuclidean") / 2
    else:
        distances = pdist(points.values, points.metric.replace("manhattan", "cityblock"))
    tree: Floats = hierarchy.linkage(distances, linkage)
    return tree


def cut(tree: Floats, n_clusters: int) -> Ints:
    """Return the partition that stands after the first `n - n_clusters` merges.

    Merges are counted rather than compared with a height: centroid linkage can merge lower than
    it did before, and tied heights would take several merges at once.
    """
    n_rows = len(tree) + 1
    n_merges = n_rows - n_clusters
    top = np.arange(n_rows + n_merges)
    top[tree[:n_merges, :2].astype(np.int64)] = np.arange(n_rows, n_rows + n_merges)[:, None]
    # Each pass doubles how far up the tree a node points.
    while not np.array_equal(higher := top[top], top):
        top = higher
    return renumber(top[:n_rows])[0]
