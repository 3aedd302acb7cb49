"""HDBSCAN (Campello, Moulavi and Sander, 2013), by scikit-learn."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.cluster import HDBSCAN

from app.core.cluster import density
from app.core.cluster.base import NOISE, Clustering, Method
from app.core.estimator import require_rows
from app.core.groups import DistinctRows
from app.core.points import Metric, Points
from app.core.progress import Progress


@dataclass(frozen=True)
class Hdbscan(Method):
    min_cluster_size: int | None
    min_samples: int | None
    cluster_selection_method: Literal["eom", "leaf"]
    allow_single_cluster: bool
    metric: Metric

    def memory(self, points: Points) -> int:
        neighbors = min(self.min_samples or self.min_cluster_size or 5, len(points))
        return 4 * points.values.nbytes + len(points) * (32 * neighbors + 1_000)

    def check(self, points: Points) -> None:
        require_rows(points, 2, "HDBSCAN")
        density.require_rows_for(
            points, min_cluster_size=self.min_cluster_size, min_samples=self.min_samples
        )

    def fit(self, points: Points, progress: Progress) -> Clustering:
        min_cluster_size = self.min_cluster_size or density.default_count(points)
        min_samples = self.min_samples or min_cluster_size
        progress(0, "building the tree")
        labels = HDBSCAN(
            min_cluster_size=min_cluster_size,
            min_samples=min_samples,
            metric=density.library_metric(points),
            cluster_selection_method=self.cluster_selection_method,
            allow_single_cluster=self.allow_single_cluster,
            copy=True,
        ).fit_predict(points.values)
        # Tied edges can part identical rows.
        distinct = DistinctRows.of(points.values)
        labels = labels[distinct.index][distinct.inverse]
        progress(0.9, "measuring the clusters")
        radii = density.core_distances(points, max(min_samples, 2))
        return density.with_noise(
            labels,
            float(np.max(radii, where=labels != NOISE, initial=0)),
            "Lower min_cluster_size, or if the rows may be one cluster, set allow_single_cluster.",
            min_cluster_size=min_cluster_size,
            min_samples=min_samples,
        )
