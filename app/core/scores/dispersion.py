"""Scores from the spread of rows about their centroids."""

import math
from dataclasses import dataclass

import numpy as np

from app.core.kernels.dispersion import between_squares, davies_bouldin
from app.core.statistics import group_means, squared_errors
from app.core.types import Floats, Ints


@dataclass(frozen=True)
class Dispersion:
    """A score that would divide by zero is None."""

    inertia: float
    calinski_harabasz: float | None
    davies_bouldin: float | None


def dispersion(rows: Floats, labels: Ints, *, compares_pairs: bool = True) -> Dispersion:
    """Without `compares_pairs`, Davies-Bouldin is left out: it compares every pair of clusters."""
    sizes = np.bincount(labels)
    centroids = group_means(rows, labels)
    errors = squared_errors(rows, labels, centroids)
    radii = np.bincount(labels, np.sqrt(errors)) / sizes
    return dispersion_of(centroids, sizes, float(errors.sum()), radii if compares_pairs else None)


def dispersion_of(
    centroids: Floats, sizes: Ints, within: float, radii: Floats | None
) -> Dispersion:
    """`radii` are each cluster's mean distance from its centroid."""
    n_rows, k = int(sizes.sum()), len(sizes)
    if not 1 < k < n_rows:
        return Dispersion(within, None, None)

    between = between_squares(centroids, sizes)
    has_ratio = within > between * 1e-290
    overlap = math.inf if radii is None else davies_bouldin(centroids, radii)
    return Dispersion(
        inertia=within,
        calinski_harabasz=between * (n_rows - k) / (within * (k - 1)) if has_ratio else None,
        davies_bouldin=overlap if math.isfinite(overlap) else None,
    )


def inertia_of_distances(distances: Floats, labels: Ints) -> float:
    """Return the inertia that rows at these Euclidean distances would have."""
    same_cluster = labels[:, None] == labels
    per_row = np.square(distances).sum(axis=1, where=same_cluster)
    return float(np.sum(np.bincount(labels, per_row) / (2 * np.bincount(labels))))
