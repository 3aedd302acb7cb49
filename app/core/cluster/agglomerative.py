"""Agglomerative clustering: merge the two nearest clusters until one is left, then cut."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.core.cluster import linkage
from app.core.cluster.base import Clustering, SizedClusterer
from app.core.cluster.linkage import build_tree, cut
from app.core.errors import Message, ParameterError
from app.core.metrics import EUCLIDEAN, METRICS
from app.core.parameters import (
    Count,
    Linkage,
    NonNegative,
)
from app.core.points import Points
from app.core.types import Floats, Progress, silent


@dataclass(frozen=True)
class AgglomerativeClustering(Clustering):
    linkage_matrix: Floats


@dataclass(frozen=True)
class Agglomerative(SizedClusterer):
    metrics = tuple(METRICS.values())

    n_clusters: Count | None = None
    distance_threshold: NonNegative | None = None
    linkage: Linkage = "ward"

    def memory(self, points: Points) -> int:
        return linkage.memory(points, self.linkage)

    def _check(self, points: Points) -> None:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ParameterError(
                "Say where to cut the tree with one of `n_clusters` and `distance_threshold`.",
                "n_clusters",
            )
        if self.linkage in ("ward", "centroid") and points.metric is not EUCLIDEAN:
            message = Message(
                f"{self.linkage.title()} linkage measures between centroids, so it needs Euclidean "
                "rows.",
                f"For metric {points.metric.name}, set `linkage` to average, complete or single.",
                remedy={"linkage": "average"},
            )
            raise ParameterError(message, "linkage")
        super()._check(points)

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        tree = build_tree(points, self.linkage, progress)
        tree[:, 2] *= points.unit
        n_clusters = self.n_clusters or self._clusters_at_threshold(tree)
        return AgglomerativeClustering(self, points, cut(tree, n_clusters), tree)

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        tree = build_tree(points, self.linkage, silent)
        return (Clustering(self, points, cut(tree, k)) for k in itertools.count(first_k))

    def _clusters_at_threshold(self, tree: Floats) -> int:
        # A lower merge after a higher one builds on it, so it is not made either.
        highest_so_far = np.maximum.accumulate(tree[:, 2])
        # Even a threshold of 0 leaves identical rows together.
        is_cut = (highest_so_far >= self.distance_threshold) & (highest_so_far > 0)
        return 1 + int(np.count_nonzero(is_cut))
