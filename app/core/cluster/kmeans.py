"""k-means (Lloyd, 1982): several starts, of which the best is refined."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import scipy
from scipy.spatial.distance import cdist

from app.core.cluster import large_kmeans
from app.core.cluster.base import (
    CenterClustering,
    Clusterer,
    Clustering,
    Previous,
    SizedClusterer,
    unless_converged,
)
from app.core.cluster.lloyd import (
    Partition,
    assign,
    for_all_rows,
    kmeans_plusplus,
    lloyd,
    onto_sphere,
)
from app.core.cluster.predictor import Predictor
from app.core.cluster.refinement import better_centers
from app.core.cluster.size_limits import SizeLimits
from app.core.errors import Message, ParameterError, counted
from app.core.kernels.lloyd import CLEARLY_LESS
from app.core.neighbors.outliers import trimmed
from app.core.parallel import n_threads
from app.core.parameters import (
    ClusterSize,
    Count,
    NonNegative,
    Seed,
    Starts,
    Trim,
)
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.scores.agreement import Contingency
from app.core.statistics import count_distinct, group_means, renumber
from app.core.types import Floats, Progress, part_of, silent

_DEFAULT_STARTS = 10
# Where a pass takes more multiplications than this, refining does more for its time than starts.
_COSTLY_PASS = 2_000_000
_COSTLY_STARTS = 2
# Past the true k, a start on many rows creeps on for hundreds of passes and gains almost nothing.
_SAMPLE_FOR_A_SWEEP = 10_000
_PASSES_AFTER_A_SAMPLE = 10
# In units of the data's extent. Further out, the rows all look alike from there.
_FARTHEST_CENTER = 1e15
_WORDS_FOR_AN_ARC = 20
# A refit keeps the earlier clusters if their inertia is within this factor of a fresh fit's.
_NEARLY_AS_GOOD = 1.05


@dataclass(frozen=True)
class KMeansClustering(CenterClustering):
    inertia: float
    n_iter: int
    converged: bool

    @classmethod
    def of(cls, method: Clusterer, points: Points, found: Partition, max_iter: int) -> Self:
        labels, old = renumber(found.labels)
        outcome = found.inertia * points.unit**2, found.n_iter, found.converged
        notices = unless_converged(found.converged, max_iter)
        return cls(method, points, labels, found.centers[old], *outcome, notices=notices)

    def continued(self, previous: Previous) -> Clustering:
        method, points, is_known = self.method, self.points, previous.labels >= 0
        is_free = isinstance(method, KMeans) and isinstance(method.init, str) and method.is_plain
        k, has_new = len(self.centers), previous.are_new(np.arange(len(points)), self.labels).any()
        if (
            not is_free
            or has_new
            or not np.array_equal(np.unique(previous.labels[is_known]), range(k))
        ):
            return self
        assert isinstance(method, KMeans)
        start = onto_sphere(group_means(points.values[is_known], previous.labels[is_known]), points)
        found = lloyd(
            points.with_weight(), start[None], method.max_iter, method.tol * points.mean_variance
        )
        kept = self.of(method, points, for_all_rows(points, found), method.max_iter)
        return (
            kept
            if kept.inertia <= _NEARLY_AS_GOOD * self.inertia and previous.n_clusters == k
            else self
        )


@dataclass(frozen=True)
class LimitedClustering(KMeansClustering):
    def predictor(self) -> Predictor:
        """New rows have no limits. Copies that were parted take the label that most of them got."""
        copies = self.points.distinct
        table, usual = Contingency.of(copies.inverse, self.labels), np.empty(len(copies), np.int64)
        rising = np.argsort(table.counts, kind="stable")
        usual[table.classes[rising]] = table.clusters[rising]
        return Predictor.of_centers(self.points, usual[copies.inverse], self.centers)


@dataclass(frozen=True)
class KMeans(SizedClusterer):
    takes_weights = True

    n_clusters: Count
    init: Literal["k-means++", "random"] | Floats = "k-means++"
    n_init: Starts | None = None
    restarts: Literal["best", "average"] = "best"
    refine: bool | None = None
    max_iter: Count = 300
    tol: NonNegative = 1e-4
    random_state: Seed = 0
    min_size: ClusterSize | None = None
    max_size: ClusterSize | None = None
    trim: Trim = "none"

    @property
    def _limits(self) -> SizeLimits | None:
        is_free = self.min_size is None and self.max_size is None
        return None if is_free else SizeLimits(self.min_size or 0, self.max_size or math.inf)

    def _n_starts(self, points: Points) -> int:
        if not isinstance(self.init, str):
            return self.n_init or 1
        if self._is_large(points):
            return 1
        is_costly = points.values.size * self.n_clusters >= _COSTLY_PASS
        return self.n_init or (_COSTLY_STARTS if self._refines and is_costly else _DEFAULT_STARTS)

    def _is_large(self, points: Points) -> bool:
        """With `tol` 0, or with starts of the caller's own, every pass is Lloyd's exactly."""
        is_free = (
            isinstance(self.init, str) and self.init == "k-means++" and self.n_init in (None, 1)
        )
        return is_free and self.tol > 0 and large_kmeans.suits(points, self.n_clusters)

    @property
    def _refines(self) -> bool:
        by_default = isinstance(self.init, str) and self.restarts == "best"
        return by_default if self.refine is None else self.refine

    def memory(self, points: Points) -> int:
        k = min(self.n_clusters, len(points))
        matching = k**2 if self.restarts == "average" else 0
        per_row = 16 * min(self._n_starts(points), n_threads()) + 12
        per_row += _WORDS_FOR_AN_ARC * k if self._limits else 0
        centers = (self._n_starts(points) + 16) * k * points.n_columns
        return points.values.nbytes + 8 * (per_row * len(points) + centers + matching)

    def for_features(self, features: Features) -> Self:
        if isinstance(self.init, str):
            return self
        width = len(features.names)
        for number, center in enumerate(self.init):
            if len(center) != width:
                message = (
                    f"Centre {number} has {counted(len(center), 'value')}, but the data has "
                    f"{counted(width, 'feature')}. Give a value for each."
                )
                raise ParameterError(message, "init", number)
        centers = np.array(self.init, np.float64).reshape(-1, width)
        return replace(self, init=features.preprocessor.transform_features(centers))

    def _check(self, points: Points) -> None:
        super()._check(points)
        if not isinstance(self.init, str):
            self._check_centers(points, self.init)
        if self._limits:
            if self.trim != "none":
                message = Message(
                    "Size limits count every row.",
                    "Remove `trim`, or the limits.",
                    remedy={"trim": "none"},
                )
                raise ParameterError(message, "trim")
            self._limits.check(points, self.n_clusters)

    @property
    def is_plain(self) -> bool:
        """Whether it ends where Lloyd's iterations do."""
        return self.trim == "none" and self.restarts == "best" and self._limits is None

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        method = replace(self, n_init=self._n_starts(points), refine=self._refines)
        if self._limits is None:
            found = self.partition(trimmed(points, self.trim, self.n_clusters), progress)
            return KMeansClustering.of(method, points, found, self.max_iter)
        weighed, limiting = points.with_weight(), part_of(progress, 0.1, 1)
        found = self.partition(weighed, part_of(progress, 0, 0.1))
        found = self._limits.fit(weighed, found, self.max_iter, self.random_state, limiting)
        return LimitedClustering.of(method, points, for_all_rows(points, found), self.max_iter)

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        rng = np.random.default_rng(self.random_state)
        is_large = len(points) > 2 * _SAMPLE_FOR_A_SWEEP
        sample = points.sample(_SAMPLE_FOR_A_SWEEP, rng) if is_large else None

        def partition_at(k: int) -> Partition:
            method = replace(self, n_clusters=k)
            if sample is None or count_distinct(sample.values, k) < k:
                return method.partition(points)
            start, tolerance = method.partition(sample).centers, self.tol * points.mean_variance
            return lloyd(points, start[None], _PASSES_AFTER_A_SAMPLE, tolerance)

        return falling_inertia(partition_at, points, first_k)

    def partition(self, points: Points, progress: Progress = silent) -> Partition:
        return for_all_rows(points, self._partition(points.with_weight(), progress))

    def _partition(self, points: Points, progress: Progress) -> Partition:
        progress(0, "seeding")
        rng = np.random.default_rng(self.random_state)
        if self._is_large(points):
            seeds = large_kmeans.seeds(points, self.n_clusters, rng, part_of(progress, 0, 0.2))
            if seeds is not None:
                stop = self.max_iter, self.tol, part_of(progress, 0.2, 1)
                return large_kmeans.iterate(points, seeds, *stop, refines=self._refines)
        starts = self._starts(points, rng)
        tolerance = self.tol * points.mean_variance if self.tol else 0
        started = 0.5 if self._refines else 1
        best = lloyd(points, starts, self.max_iter, tolerance, part_of(progress, 0.1, started))
        if self.restarts == "average":
            average = np.mean([_matched(centers, best.centers) for centers in starts], axis=0)
            averaged = assign(points, onto_sphere(average, points))
            best = replace(averaged, n_iter=best.n_iter, converged=best.converged)
        # A run that `max_iter` cut short has not reached a local minimum to be moved out of.
        if self._refines and best.converged:
            centers = better_centers(points, best, rng, part_of(progress, started, 1))
            if centers is not None:
                refined = lloyd(points, centers[None], self.max_iter, tolerance)
                if refined.inertia < best.inertia * CLEARLY_LESS:
                    return refined
        return best

    def _starts(self, points: Points, rng: np.random.Generator) -> Floats:
        if not isinstance(self.init, str):
            return points.transform(self.init)[None]
        k = self.n_clusters
        if self.init == "random":
            rows = [
                rng.choice(len(points), k, replace=False) for _ in range(self._n_starts(points))
            ]
            return points.values[np.array(rows)]
        return kmeans_plusplus(points, k, self._n_starts(points), rng)

    def _check_centers(self, points: Points, centers: Floats) -> None:
        if len(centers) != self.n_clusters:
            message = Message(
                f"`init` has {counted(len(centers), 'centre')}, but `n_clusters` is "
                f"{self.n_clusters}.",
                "Give one centre for each cluster.",
            )
            raise ParameterError(message, "init")
        if self._n_starts(points) > 1:
            message = Message(
                "Every start from given centres ends the same.",
                "Remove `n_init`.",
                remedy={"n_init": None},
            )
            raise ParameterError(message, "n_init")
        usable = (np.abs(points.transform(centers)) <= _FARTHEST_CENTER).all(axis=1)
        if not usable.all():
            number = int(np.argmin(usable))
            fault = "has no direction" if points.metric.is_spherical else "is too far from the data"
            raise ParameterError(
                f"Centre {number} {fault}. Give one that is like the rows.", "init", number
            )


def falling_inertia(
    partition_at: Callable[[int], Partition], points: Points, first_k: int
) -> Iterator[Clustering]:
    """Yield a clustering for each k, such that the inertia never rises.

    Unlucky starts can end above the previous k. Then that k's centers and one more on the
    farthest row, which can only do better, are iterated instead.
    """
    previous = None
    for k in itertools.count(first_k):
        current = partition_at(k)
        if previous is not None and current.inertia >= previous.inertia:
            # The repeated center wins no row, so it is moved to the farthest.
            one_more = assign(points, np.vstack([previous.centers, previous.centers[-1]]))
            current = lloyd(points, one_more.centers[None], KMeans.max_iter, tolerance=0)
        yield replace(KMeansClustering.of(KMeans(k), points, current, KMeans.max_iter), notices=())
        previous = current


def _matched(centers: Floats, reference: Floats) -> Floats:
    """Return the centers in the order that puts them nearest to the reference, one to one."""
    _, order = scipy.optimize.linear_sum_assignment(cdist(reference, centers, "sqeuclidean"))
    matched: Floats = centers[order]
    return matched
