"""Which borders between compact clusters are real, and which only split one mode."""

import math

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from app.core.neighbors.density_estimate import DensityEstimate
from app.core.statistics import group_means
from app.core.types import Flags, Floats, Ints

# The centers of two halves of an even slab lie this many of their deviations apart.
_HALVES_OF_A_SLAB = math.sqrt(12)
_ENOUGH_EVIDENCE = 1.4
# More rows would let any slight dip count, though a cluster's shape alone can make one.
_MOST_ROWS_THAT_COUNT = 60
# A border must be about half as dense as the core of the sparser cluster, or less.
_ENOUGH_DEPTH = 0.7
_CORE = 0.25
# In more dimensions the middle of a gap is near to many rows, and so does not look empty.
_MOST_DIMENSIONS_FOR_DEPTH = 3.5


def has_enough_rows(sizes: Ints) -> Flags:
    """A handful of rows can lie apart by chance, so it is evidence neither way."""
    return sizes >= min(max(int(sizes.sum()) // 10, 2), 5)


def separated_pairs(rows: Floats, labels: Ints, density: DensityEstimate | None) -> Flags:
    """Say for each two clusters whether no chain of unproven borders joins them."""
    joined = ~(_evidence(rows, labels) >= _ENOUGH_EVIDENCE)
    if density is not None:
        joined |= is_shallow(labels, density)
    counts = has_enough_rows(np.bincount(labels))
    _, groups = connected_components(joined & counts & counts[:, None], directed=False)
    differ: Flags = groups != groups[:, None]
    return differ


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


def is_shallow(labels: Ints, density: DensityEstimate, *, on_curves_only: bool = False) -> Flags:
    """Say where a dense path crosses a border. Two arcs of a ring can look apart along a line."""
    sizes = np.bincount(labels)
    shallow = np.zeros((len(sizes), len(sizes)), bool)
    if density.by_scale[:3][-1].dimension >= _MOST_DIMENSIONS_FOR_DEPTH:
        return shallow
    widest = min(max(float(np.median(sizes)) / 6, 4), 32)
    at_scale = [at_scale for at_scale in density.by_scale if at_scale.scale <= widest][-1]
    in_order = at_scale.row_levels[np.lexsort([at_scale.row_levels, labels])]
    cores = in_order[np.cumsum(sizes) - sizes + (_CORE * sizes).astype(np.int64)]
    ends = labels[at_scale.edges]
    of_clusters = np.bincount(labels, at_scale.row_discounts) / sizes
    discounts = np.minimum(at_scale.edge_discounts, of_clusters[ends].min(axis=1))
    is_path = at_scale.edge_levels - cores[ends].max(axis=1) < _ENOUGH_DEPTH * discounts
    if on_curves_only:
        is_path &= discounts > 2
    shallow[tuple(ends[is_path].T)] = True
    return shallow
