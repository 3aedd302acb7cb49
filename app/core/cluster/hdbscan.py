"""HDBSCAN (Campello, Moulavi and Sander, 2013), by scikit-learn."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.cluster import HDBSCAN

from app.core.cluster import density
from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.density import DensityClustering
from app.core.cluster.linkage import shortest_edges
from app.core.cluster.predictor import NOISE
from app.core.distances import pairs_of
from app.core.estimator import require_rows
from app.core.metrics import METRICS
from app.core.neighbors.graph import kneighbors_graph
from app.core.points import Points
from app.core.types import Progress


@dataclass(frozen=True)
class Hdbscan(Clusterer):
    metrics = tuple(METRICS.values())

    min_cluster_size: int | None = None
    min_samples: int | None = None
    cluster_selection_method: Literal["eom", "leaf"] = "eom"
    allow_single_cluster: bool = False

    def memory(self, points: Points) -> int:
        neighbors = min(self.min_samples or self.min_cluster_size or 5, len(points))
        return 4 * points.values.nbytes + len(points) * (32 * neighbors + 1_000)

    def _check(self, points: Points) -> None:
        require_rows(points, 2, "HDBSCAN")
        density.require_rows_for(
            points, min_cluster_size=self.min_cluster_size, min_samples=self.min_samples
        )

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        min_cluster_size = self.min_cluster_size or density.default_count(points)
        min_samples = self.min_samples or min_cluster_size
        progress(0, "building the tree")
        method = replace(self, min_cluster_size=min_cluster_size, min_samples=min_samples)
        model = HDBSCAN(**vars(method), metric=points.metric.for_sklearn()[0], copy=True)
        rows = points.values
        if model.metric == "precomputed" and not points.metric.is_matrix:
            rows, model.min_samples = _spanning_tree(points, min_samples, progress), 1
        # Copies count towards a cluster's size, so all are fitted. But tied edges can part them.
        labels = model.fit_predict(rows)[points.distinct.index][points.distinct.inverse]

        def largest_core_distance() -> float:
            radii = kneighbors_graph(points, max(min_samples - 1, 1)).radii
            return float(np.max(radii, where=labels != NOISE, initial=0))

        hint = (
            "Lower min_cluster_size, or if the rows may be one cluster, set allow_single_cluster."
        )
        return DensityClustering.of(method, points, labels, largest_core_distance, hint)


def _spanning_tree(points: Points, min_samples: int, progress: Progress) -> sparse.csr_array:
    """Of all the mutual reachability distances, HDBSCAN needs only these."""
    cores = kneighbors_graph(points, min_samples - 1).radii
    edges, gaps = shortest_edges(pairs_of(points, roots=True), progress, cores)
    # A sparse matrix would take a distance of 0 for no edge.
    ends = tuple(edges.T.astype(np.int32))
    tree = sparse.csr_array((np.maximum(gaps, 1e-100), ends), shape=(len(points),) * 2)
    return tree + tree.T
