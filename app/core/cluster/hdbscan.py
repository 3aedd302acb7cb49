"""HDBSCAN (Campello, Moulavi and Sander, 2013). Its exact form gives scikit-learn's labels."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.core.cluster import density
from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.density import DensityClustering
from app.core.cluster.predictor import NOISE
from app.core.cluster.reachability import Reachability
from app.core.estimator import require_rows
from app.core.kernels import condensed_tree
from app.core.kernels.condensed_tree import NONE, Condensed
from app.core.metrics import METRICS
from app.core.neighbors.graph import resolve
from app.core.parameters import (
    Count,
    Neighbors,
    Several,
)
from app.core.points import Points
from app.core.types import Floats, Ints, Progress, part_of


@dataclass(frozen=True)
class HdbscanClustering(DensityClustering):
    memberships: Floats
    """How strongly each row belongs to its cluster: 1 at its heart, and 0 for noise."""


@dataclass(frozen=True)
class Hdbscan(Clusterer):
    metrics = tuple(METRICS.values())

    min_cluster_size: Several | None = None
    min_samples: Count | None = None
    cluster_selection_method: Literal["eom", "leaf"] = "eom"
    allow_single_cluster: bool = False
    neighbors: Neighbors = "exact"

    def memory(self, points: Points) -> int:
        count = self.min_samples or self.min_cluster_size or density.default_count(points)
        return Reachability.memory(points, count, resolve(self.neighbors, points, count))

    def _check(self, points: Points) -> None:
        require_rows(points, 2, "HDBSCAN")
        density.require_rows_for(
            points, min_cluster_size=self.min_cluster_size, min_samples=self.min_samples
        )

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        min_cluster_size = self.min_cluster_size or density.default_count(points)
        min_samples = self.min_samples or min_cluster_size
        neighbors = resolve(self.neighbors, points, min_samples)
        # Between directions or places, the distance is the straight one.
        straight = points.as_euclidean() if points.metric.has_mean else points
        reach = Reachability.of(straight, min_samples, neighbors, part_of(progress, 0, 0.9))
        progress(0.9, "choosing clusters")
        labels, memberships = self._select(reach.merges(), min_cluster_size)
        # Copies count towards a cluster's size, so all are fitted. But tied edges can part them.
        firsts = points.distinct.index[points.distinct.inverse]
        labels, memberships = labels[firsts], memberships[firsts]
        cores = np.maximum(reach.cores, reach.graph.distances[:, 0])
        radius = np.max(cores, where=labels != NOISE, initial=0)
        radius = points.metric.finish(np.square(radius)) if points.metric.has_mean else radius
        method = replace(
            self, min_cluster_size=min_cluster_size, min_samples=min_samples, neighbors=neighbors
        )
        hint = "Lower `min_cluster_size`, or set `allow_single_cluster` if the rows may be one."
        labels, n_noise, notices = density.numbered(labels, hint)
        return HdbscanClustering(
            method, points, labels, n_noise, float(radius), memberships, notices=notices
        )

    def _select(self, merges: Floats, min_cluster_size: int) -> tuple[Ints, Floats]:
        """Return each row's cluster in the condensed tree, and its strength of membership."""
        n = len(merges) + 1
        size = 2 * n // min_cluster_size + 1
        of_rows = np.zeros(2 * n - 1, np.int64), np.zeros(2 * n - 1)
        tree = Condensed(*of_rows, np.zeros(size, np.int64), *np.zeros((3, size)))
        chosen = np.empty(condensed_tree.condense(merges, min_cluster_size, tree), np.int64)
        only_leaves = self.cluster_selection_method == "leaf"
        takes_root = self.allow_single_cluster and not only_leaves
        condensed_tree.select(tree, only_leaves, takes_root, np.full(len(chosen), -1.0), chosen)
        labels, exits = chosen[tree.clusters[:n]], tree.exits[:n]
        deaths = tree.deaths[labels]
        # Every row is in the root at first, so only those that stay to its end are its members.
        is_noise = (labels == NONE) | ((labels == 0) & (exits < deaths))
        shares = np.divide(exits, deaths, out=np.ones(n), where=exits < deaths)
        return np.where(is_noise, NOISE, labels), np.where(is_noise, 0, shares)
