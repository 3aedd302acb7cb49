"""Mini-batch k-means (Sculley, 2010)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.core.cluster.base import Clustering, SizedClusterer
from app.core.cluster.kmeans import KMeansClustering, falling_inertia
from app.core.cluster.lloyd import (
    Partition,
    assign,
    for_all_rows,
    kmeans_plusplus,
    nearest_centers,
    onto_sphere,
)
from app.core.kernels.columns import add_offsets
from app.core.parameters import (
    BatchSize,
    Count,
    Seed,
    Starts,
)
from app.core.points import Points
from app.core.types import Floats, Ints, Progress, silent

_BATCHES_WITHOUT_GAIN = 10
_BATCHES_IN_THE_SEEDING_SAMPLE = 3


@dataclass(frozen=True)
class MiniBatchKMeans(SizedClusterer):
    takes_weights = True

    n_clusters: Count
    batch_size: BatchSize = 1_024
    n_init: Starts = 3
    max_iter: Count = 100
    random_state: Seed = 0

    def memory(self, points: Points) -> int:
        sample = self._sample_size(points)
        return 8 * (8 * len(points) + 2 * sample * (points.n_columns + 8))

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        return KMeansClustering.of(self, points, self._partition(points, progress), self.max_iter)

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        def partition_at(k: int) -> Partition:
            return replace(self, n_clusters=k)._partition(points, silent)

        return falling_inertia(partition_at, points, first_k)

    def _partition(self, everything: Points, progress: Progress) -> Partition:
        points = everything.with_weight()
        rng = np.random.default_rng(self.random_state)
        centers, counts = self._best_start(points, rng), np.zeros(self.n_clusters)
        most_steps = math.ceil(self.max_iter * len(points) / min(self.batch_size, len(points)))
        # The error is smoothed over about half a pass, as in scikit-learn.
        weight = min(1, 2 * self.batch_size / len(points))
        smoothed = least = math.inf
        step = last_gain = 0
        while step < most_steps and step - last_gain < _BATCHES_WITHOUT_GAIN:
            progress(step / most_steps, "k-means")
            batch = _sample(points, self.batch_size, rng)
            labels, error = _nearest(batch, centers)
            centers = _follow(batch, labels, centers, counts)
            step += 1
            smoothed = error if step <= 2 else smoothed + weight * (error - smoothed)
            if smoothed < least * (1 - 1e-10):
                least, last_gain = smoothed, step
        return replace(
            for_all_rows(everything, assign(points, centers)),
            n_iter=math.ceil(step / most_steps * self.max_iter),
            converged=step - last_gain >= _BATCHES_WITHOUT_GAIN,
        )

    def _sample_size(self, points: Points) -> int:
        wanted = _BATCHES_IN_THE_SEEDING_SAMPLE * max(self.batch_size, self.n_clusters, 1_024)
        return min(wanted, len(points))

    def _best_start(self, points: Points, rng: np.random.Generator) -> Floats:
        sample = _sample(points, self._sample_size(points), rng)
        starts: list[Floats] = list(kmeans_plusplus(sample, self.n_clusters, self.n_init, rng))
        # Single precision, so that rounding does not choose between starts that tie.
        unit = _nearest(sample, sample.values[:1])[1] or 1
        return min(starts, key=lambda centers: np.float32(_nearest(sample, centers)[1] / unit))


def _sample(points: Points, size: int, rng: np.random.Generator) -> Points:
    return points if size >= len(points) else points.subset(rng.integers(len(points), size=size))


def _nearest(batch: Points, centers: Floats) -> tuple[Ints, float]:
    """Return each row's nearest center, and the sum of the squared distances."""
    labels, errors = nearest_centers(batch, centers)
    return labels, float((errors * batch.row_weights).sum())


def _follow(batch: Points, labels: Ints, centers: Floats, counts: Floats) -> Floats:
    """Return each center as the mean of all the rows it has won so far, and count these in."""
    offsets, weights = np.zeros_like(centers), batch.row_weights
    moves = (batch.values - centers[labels]) * weights[:, None]
    add_offsets(moves, labels, np.zeros_like(centers), offsets)
    counts += np.bincount(labels, weights, len(counts))
    return onto_sphere(centers + offsets / np.where(counts, counts, 1)[:, None], batch)
