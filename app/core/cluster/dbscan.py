"""DBSCAN (Ester and others, 1996), by scikit-learn, with a radius taken from the data."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import DBSCAN

from app.core.cluster import density
from app.core.cluster.base import Clustering, Method
from app.core.groups import DistinctRows
from app.core.neighbors.search import nearest_among
from app.core.parallel import n_threads
from app.core.points import Metric, Points
from app.core.progress import Progress

# Two rows that are exactly `eps` apart are neighbors, whichever way their distance was rounded.
_SLACK = 1 + 1e-9
_ROWS_FOR_MEMORY = 500
# The most by which the default radius exceeds the typical row's, as a factor.
_WIDEST = 3


@dataclass(frozen=True)
class Dbscan(Method):
    eps: float | None
    min_samples: int | None
    metric: Metric

    def memory(self, points: Points) -> int:
        """scikit-learn lists every pair of distinct neighbors, and a sample says how many."""
        n_rows = len(points)
        if points.is_matrix:
            return 4 * points.values.nbytes
        neighbors = 50.0 * min(self.min_samples or 5, n_rows)
        if self.eps is not None and n_rows > _ROWS_FOR_MEMORY:
            sample = points.subset(np.random.default_rng(0).choice(n_rows, _ROWS_FOR_MEMORY, False))
            gaps = nearest_among(sample, sample.values, len(sample)).distances
            n_close = np.count_nonzero((gaps > 0) & (gaps * points.unit <= self.eps))
            neighbors = n_rows * n_close / gaps.size
        return 4 * points.values.nbytes + int(n_rows * (16 * min(neighbors, n_rows) + 300))

    def check(self, points: Points) -> None:
        density.require_rows_for(points, min_samples=self.min_samples)

    def fit(self, points: Points, progress: Progress) -> Clustering:
        min_samples = self.min_samples or density.default_count(points)
        progress(0, "finding neighbours")
        eps = self.eps or _default_radius(points, min_samples) * points.unit
        # Between these bounds lies every distance that the points can have.
        radius = min(max(eps / points.unit * _SLACK, 1e-150), 1e100)
        distinct = DistinctRows.of(points.values)
        progress(0.3, "joining neighbours")
        rows, copies = points.subset(distinct.index).values, distinct.counts
        # scikit-learn's threads race to set the warning filters, and can leave the process none.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            labels = DBSCAN(
                math.sqrt(2 * radius) if points.metric == "cosine" else radius,
                min_samples=min_samples,
                metric=density.library_metric(points),
                n_jobs=n_threads(),
            ).fit_predict(rows, sample_weight=copies)
        hint = "Raise eps, or lower min_samples."
        return density.with_noise(
            labels[distinct.inverse], radius, hint, eps=eps, min_samples=min_samples
        )


def _default_radius(points: Points, min_samples: int) -> float:
    """Return the knee of the sorted core distances, where they turn from a slope into a cliff.

    They are taken for twice `min_samples`: a radius that only just makes rows core leaves a thin
    cluster in pieces.
    """
    count = max(min_samples, min(2 * min_samples, len(points) // 10), min(2, len(points)))
    radii = np.sort(density.core_distances(points, count))
    if radii[-1] == 0:
        return 1e-9
    # A few far outliers would flatten the rest of the curve.
    radii = np.minimum(radii, _WIDEST * np.quantile(radii[radii > 0], 0.75))
    below_the_chord = np.linspace(radii[0], radii[-1], len(radii)) - radii
    knee = len(radii) - 1 - int(below_the_chord[::-1].argmax())
    return float(max(radii[knee], np.quantile(radii, 0.75)) or radii[radii > 0][0] / 2)
