"""How far clusters lie from each other, with no table of all their pairs."""

import math

from app.core.kernels.compiler import kernel, reordering_kernel
from app.core.kernels.tiles import one_to_one
from app.core.types import Floats, Floats2D, Ints

# Two means of the same value differ by about this share of their clusters' radii.
_ROUNDING = 1e-14


@kernel
def between_squares(centroids: Floats2D, sizes: Ints) -> float:
    """Return the rows' sum of squares about their mean, were each at its cluster's centroid."""
    total, n_rows = 0.0, sizes.sum()
    for column in range(centroids.shape[1]):
        mean = 0.0
        for cluster, size in enumerate(sizes):
            mean += size * centroids[cluster, column]
        mean /= n_rows
        for cluster, size in enumerate(sizes):
            total += size * (centroids[cluster, column] - mean) ** 2
    return total


@reordering_kernel
def davies_bouldin(centroids: Floats2D, radii: Floats) -> float:
    """Return the mean of each cluster's worst overlap, or infinity if two share a centroid."""
    total = 0.0
    for one in range(len(centroids)):
        worst = 0.0
        for other in range(len(centroids)):
            if other == one:
                continue
            gap = math.sqrt(one_to_one(centroids, one, centroids, other))
            width = radii[one] + radii[other]
            if gap <= _ROUNDING * width:
                return math.inf
            worst = max(worst, width / gap)
        total += worst
    return total / len(centroids)
