"""Mini-batch k-means (Sculley, 2010)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sklearn import cluster

from app.algorithms.clustering.base import Clustering, SizedMethod, require_distinct_rows
from app.algorithms.clustering.centres import Partition, assign
from app.algorithms.clustering.kmeans import as_clustering, falling_inertia
from app.algorithms.points import Metric, Points
from app.algorithms.progress import Progress, silent


@dataclass(frozen=True)
class MiniBatchKMeans(SizedMethod):
    n_clusters: int
    batch_size: int
    n_init: int
    max_iter: int
    metric: Metric
    random_state: int

    @property
    def space(self) -> Metric:
        return self.metric

    def memory(self, points: Points) -> int:
        return 8 * (8 * len(points) + 4 * self.batch_size * (points.n_columns + 4))

    def check(self, points: Points) -> None:
        require_distinct_rows(points, self.n_clusters)

    def fit(self, points: Points, progress: Progress) -> Clustering:
        return as_clustering(self._partition(points, progress), points, self.max_iter)

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        def partition_at(k: int) -> Partition:
            return replace(self, n_clusters=k)._partition(points, silent)

        return falling_inertia(partition_at, points, first_k)

    def _partition(self, points: Points, progress: Progress) -> Partition:
        fit = cluster.MiniBatchKMeans(
            self.n_clusters,
            batch_size=self.batch_size,
            n_init=self.n_init,
            max_iter=self.max_iter,
            random_state=self.random_state,
            compute_labels=False,
        ).fit(points.values)
        end = assign(points, fit.cluster_centers_)
        return replace(end, n_iter=fit.n_iter_, converged=fit.n_iter_ < self.max_iter)
