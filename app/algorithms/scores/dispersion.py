"""Scores from the spread of rows about their centroids."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from app.algorithms.arrays import Floats, Ints
from app.algorithms.groups import group_means, squared_errors

_CENTROID_PAIRS_AT_ONCE = 1_000_000
# Two means of the same value differ by about this share of their clusters' radii.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Dispersion:
    """A score that would divide by zero is None."""

    inertia: float
    calinski_harabasz: float | None
    davies_bouldin: float | None


def dispersion(rows: Floats, labels: Ints) -> Dispersion:
    sizes = np.bincount(labels)
    centroids = group_means(rows, labels)
    errors = squared_errors(rows, labels, centroids)
    within = float(errors.sum())
    n_rows, k = len(rows), len(sizes)
    if not 1 < k < n_rows:
        return Dispersion(within, None, None)

    between = float(sizes @ np.square(centroids - sizes @ centroids / n_rows).sum(axis=1))
    has_ratio = within > between * 1e-290
    radii = np.bincount(labels, np.sqrt(errors)) / sizes
    return Dispersion(
        inertia=within,
        calinski_harabasz=between * (n_rows - k) / (within * (k - 1)) if has_ratio else None,
        davies_bouldin=_davies_bouldin(centroids, radii),
    )


def inertia_of_distances(distances: Floats, labels: Ints) -> float:
    """Return the inertia that rows at these Euclidean distances would have."""
    same_cluster = labels[:, None] == labels
    per_row = np.square(distances).sum(axis=1, where=same_cluster)
    return float(np.sum(np.bincount(labels, per_row) / (2 * np.bincount(labels))))


def _davies_bouldin(centroids: Floats, radii: Floats) -> float | None:
    k = len(centroids)
    step = max(1, _CENTROID_PAIRS_AT_ONCE // k)
    total = 0.0
    for start in range(0, k, step):
        gaps = cdist(centroids[start : start + step], centroids)
        np.fill_diagonal(gaps[:, start:], np.inf)
        widths = radii[start : start + step, None] + radii
        if (gaps <= _ROUNDING * widths).any():
            return None
        total += float((widths / gaps).max(axis=1).sum())
    return total / k
