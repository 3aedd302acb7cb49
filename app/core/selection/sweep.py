"""One method's clusterings at each k, made as they are needed."""

from dataclasses import replace

import numpy as np

from app.core.arrays import Ints
from app.core.cluster.base import Clustering, SizedMethod
from app.core.points import Points
from app.core.progress import Progress
from app.core.scores.dispersion import Dispersion, dispersion, inertia_of_distances


class Sweep:
    def __init__(self, method: SizedMethod, points: Points, first_k: int, distinct: int) -> None:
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
                clustering.number("inertia")
                if "inertia" in clustering.outputs
                else self.spreads[k].inertia * self.points.unit**2
            )

    def labels(self, k: int, rows: Ints | slice = slice(None)) -> Ints:
        return self.clusterings[k].labels[rows].astype(np.int64)

    def _spread(self, clustering: Clustering) -> Dispersion:
        if self.points.is_matrix:
            return Dispersion(
                inertia_of_distances(self.points.values, clustering.labels), None, None
            )
        return dispersion(self.points.values, clustering.labels)
