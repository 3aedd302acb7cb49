"""One method's clusterings at each k, and the range of k where the caller sets no end to it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from app.core.cluster.base import Clustering, SizedClusterer
from app.core.cluster.kmeans import KMeansClustering
from app.core.points import Points
from app.core.scores.dispersion import Dispersion, dispersion, inertia_of_distances
from app.core.types import Ints, Progress

FIRST_RANGE = 20
WIDEST_RANGE = 80


class Sweep:
    def __init__(self, method: SizedClusterer, points: Points, first_k: int, distinct: int) -> None:
        self.method = method
        self.points = points
        self.clusterings: dict[int, Clustering] = {}
        """Their labels are in the narrowest type, as those of a whole range are kept."""
        self.spreads: dict[int, Dispersion] = {}
        # With a cluster for each distinct row, one more would gain nothing.
        self.inertia = {distinct + 1: 0.0}
        """In the caller's unit."""
        self._sweep = method.sweep(points, first_k)
        self._first_k = first_k
        self._distinct = distinct

    def extend_to(self, last_k: int, progress: Progress) -> None:
        ks = range(self._first_k + len(self.clusterings), min(last_k, self._distinct) + 1)
        for done, k in enumerate(ks):
            progress(done / len(ks), f"clustering at k = {k}")
            clustering = next(self._sweep)
            narrow = clustering.labels.astype(np.min_scalar_type(k))
            self.clusterings[k] = replace(clustering, labels=narrow)
            self.spreads[k] = self._spread(clustering)
            self.inertia[k] = (
                clustering.inertia
                if isinstance(clustering, KMeansClustering)
                else self.spreads[k].inertia * self.points.as_euclidean().unit ** 2
            )

    def labels(self, k: int, rows: Ints | slice = slice(None)) -> Ints:
        return self.clusterings[k].labels[rows].astype(np.int64)

    def _spread(self, clustering: Clustering) -> Dispersion:
        if self.points.metric.is_matrix:
            inertia = inertia_of_distances(self.points.values, clustering.labels)
            return Dispersion(inertia, None, None)
        return dispersion(self.points.as_euclidean().values, clustering.labels)


def widest_k(n_rows: int, k_min: int = 1) -> int:
    """Past half the rows, most clusters are single rows and the criteria mean little."""
    return max(k_min, min(k_min + WIDEST_RANGE - 1, max(2, n_rows // 2)))


def widening(first: int, widest: int) -> Iterator[int]:
    """Yield the last k of each round, which doubles up to the widest."""
    while first < widest:
        yield first
        first *= 2
    yield widest
