"""DBSCAN (Ester and others, 1996), by scikit-learn, with a radius taken from the data."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import DBSCAN

from app.core.cluster import density
from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.density import DensityClustering
from app.core.metrics import METRICS
from app.core.neighbors.graph import kneighbors, kneighbors_graph, radius_graph
from app.core.parallel import n_threads
from app.core.points import Points
from app.core.types import Progress

# Two rows that are exactly `eps` apart are neighbors, whichever way their distance was rounded.
_SLACK = 1 + 1e-9
_ROWS_FOR_MEMORY = 500
# The most by which the default radius exceeds the typical row's, as a factor.
_WIDEST = 3


@dataclass(frozen=True)
class Dbscan(Clusterer):
    metrics = tuple(METRICS.values())

    eps: float | None = None
    min_samples: int | None = None

    def memory(self, points: Points) -> int:
        """scikit-learn lists every pair of distinct neighbors, and a sample says how many."""
        n_rows = len(points)
        if points.metric.is_matrix:
            return 4 * points.values.nbytes
        neighbors = 50.0 * min(self.min_samples or 5, n_rows)
        if self.eps is not None and n_rows > _ROWS_FOR_MEMORY:
            sample = points.subset(np.random.default_rng(0).choice(n_rows, _ROWS_FOR_MEMORY, False))
            gaps = kneighbors(sample, sample.values, len(sample)).distances
            n_close = np.count_nonzero((gaps > 0) & (gaps * points.unit <= self.eps))
            neighbors = n_rows * n_close / gaps.size
        return 4 * points.values.nbytes + int(n_rows * (16 * min(neighbors, n_rows) + 300))

    def _check(self, points: Points) -> None:
        density.require_rows_for(points, min_samples=self.min_samples)

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        min_samples = self.min_samples or density.default_count(points)
        progress(0, "finding neighbours")
        eps = self.eps or _default_radius(points, min_samples) * points.unit
        # Between these bounds lies every distance that the points can have.
        radius = min(max(eps / points.unit * _SLACK, 1e-150), 1e100)
        metric, their_radius = points.metric.for_sklearn(radius)
        rows = points.unique().values
        if metric == "precomputed" and not points.metric.is_matrix:
            rows, their_radius = radius_graph(points.unique(), radius), 1
        model = DBSCAN(their_radius, min_samples=min_samples, metric=metric, n_jobs=n_threads())
        progress(0.3, "joining neighbours")
        # scikit-learn's threads race to set the warning filters, and can leave the process none.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            labels = model.fit_predict(rows, sample_weight=points.distinct.counts)
        labels, hint = labels[points.distinct.inverse], "Raise eps, or lower min_samples."
        return DensityClustering.of(Dbscan(eps, min_samples), points, labels, lambda: radius, hint)


def _default_radius(points: Points, min_samples: int) -> float:
    """Return the knee of the sorted core distances, where they turn from a slope into a cliff.

    They are taken for twice `min_samples`: a radius that only just makes rows core leaves a thin
    cluster in pieces.
    """
    count = max(min_samples, min(2 * min_samples, len(points) // 10), min(2, len(points)))
    radii = np.sort(kneighbors_graph(points, count - 1).radii)
    if radii[-1] == 0:
        return 1e-9
    # A few far outliers would flatten the rest of the curve.
    radii = np.minimum(radii, _WIDEST * np.quantile(radii[radii > 0], 0.75))
    below_the_chord = np.linspace(radii[0], radii[-1], len(radii)) - radii
    knee = len(radii) - 1 - int(below_the_chord[::-1].argmax())
    return float(max(radii[knee], np.quantile(radii, 0.75)) or radii[radii > 0][0] / 2)
