"""k-means, from several starts."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from app.algorithms.arrays import Floats
from app.algorithms.clustering.base import (
    Clustering,
    SizedMethod,
    require_distinct_rows,
    unless_converged,
)
from app.algorithms.clustering.centres import (
    Partition,
    assign,
    cost_of_a_pass,
    lloyd,
    onto_sphere,
    plus_plus,
    plus_plus_draws,
)
from app.algorithms.groups import renumber
from app.algorithms.parallel import n_threads, parallel_map, spans
from app.algorithms.points import Metric, Points
from app.algorithms.progress import Progress, part_of, silent
from app.errors import InvalidRequestError, counted

_DEFAULT_STARTS = 10
_STARTS_AT_ONCE = 10
# In units of the data's extent. Further out, the rows all look alike from there.
_FARTHEST_CENTRE = 1e15
# Starts that reach one optimum differ by rounding, which should not decide between them.
_SAME_INERTIA = 1e-10


@dataclass(frozen=True)
class KMeans(SizedMethod):
    n_clusters: int
    init: Literal["k-means++", "random"] | Floats = "k-means++"
    n_init: int | None = None
    restarts: Literal["best", "average"] = "best"
    max_iter: int = 300
    tol: float = 1e-4
    metric: Metric = "euclidean"
    random_state: int = 0

    @property
    def space(self) -> Metric:
        return self.metric

    @property
    def _n_starts(self) -> int:
        return self.n_init or (_DEFAULT_STARTS if isinstance(self.init, str) else 1)

    def memory(self, points: Points) -> int:
        k = min(self.n_clusters, len(points))
        matching = k**2 if self.restarts == "average" else 0
        per_row = 16 * min(self._n_starts, n_threads()) + min(self._n_starts, _STARTS_AT_ONCE)
        centres = (self._n_starts + 16) * k * points.n_columns
        return points.values.nbytes + 8 * (per_row * len(points) + centres + matching)

    def check(self, points: Points) -> None:
        require_distinct_rows(points, self.n_clusters)
        if not isinstance(self.init, str):
            self._check_centres(points, self.init)

    def fit(self, points: Points, progress: Progress) -> Clustering:
        partition = self.partition(points, progress)
        return as_clustering(partition, points, self.max_iter, n_init=self._n_starts)

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        def partition_at(k: int) -> Partition:
            return replace(self, n_clusters=k).partition(points)

        return falling_inertia(partition_at, points, first_k)

    def partition(self, points: Points, progress: Progress = silent) -> Partition:
        runs = self._runs(points, progress)
        best = next(runs)
        all_centres = [best.centres]
        for run in runs:
            all_centres.append(run.centres)
            if run.inertia < best.inertia * (1 - _SAME_INERTIA):
                best = run
        if self.restarts == "best":
            return best
        average = np.mean([_matched(centres, best.centres) for centres in all_centres], axis=0)
        return replace(
            assign(points, onto_sphere(average, points)),
            n_iter=best.n_iter,
            converged=best.converged,
        )

    def _runs(self, points: Points, progress: Progress) -> Iterator[Partition]:
        """Several starts take a thread each; a lone one spreads its rows over the threads."""
        rng = np.random.default_rng(self.random_state)
        tolerance = self.tol * points.mean_variance if self.tol else 0

        def run(start: Callable[[], Floats], report: Progress = silent) -> Partition:
            return lloyd(points, start(), self.max_iter, tolerance, report)

        if self._n_starts == 1:
            yield run(self._start(points, rng), progress)
            return
        for first, stop in spans(self._n_starts, _STARTS_AT_ONCE):
            starts = [self._start(points, rng) for _ in range(first, stop)]
            cost = len(starts) * cost_of_a_pass(points, self.n_clusters)
            part = part_of(progress, first / self._n_starts, stop / self._n_starts)
            yield from parallel_map(run, starts, cost, part, "k-means")

    def _start(self, points: Points, rng: np.random.Generator) -> Callable[[], Floats]:
        """Draw a start's random numbers now, in order, and leave the work for its thread."""
        if not isinstance(self.init, str):
            return partial(points.place, self.init)
        if self.init == "random":
            rows = rng.choice(len(points), self.n_clusters, replace=False)
            return lambda: points.values[rows]
        return partial(plus_plus, points, plus_plus_draws(self.n_clusters, rng))

    def _check_centres(self, points: Points, centres: Floats) -> None:
        if len(centres) != self.n_clusters:
            raise InvalidRequestError(
                f"`init` has {counted(len(centres), 'centre')}, but `n_clusters` is "
                f"{self.n_clusters}. Give one centre for each cluster.",
                at=["init"],
            )
        if self._n_starts > 1:
            raise InvalidRequestError(
                "Every start from given centres ends the same. Remove `n_init`.", at=["n_init"]
            )
        with np.errstate(all="ignore"):
            usable = (np.abs(points.place(centres)) <= _FARTHEST_CENTRE).all(axis=1)
        if not usable.all():
            number = int(np.argmin(usable))
            fault = "has no direction" if self.metric == "cosine" else "is too far from the data"
            raise InvalidRequestError(
                f"Centre {number} {fault}. Give one that is like the rows.", at=["init", number]
            )


def as_clustering(
    partition: Partition, points: Points, max_iter: int, **resolved: object
) -> Clustering:
    labels, old = renumber(partition.labels)
    outputs = {
        "inertia": partition.inertia * points.unit**2,
        "n_iter": partition.n_iter,
        "converged": partition.converged,
    }
    notices = unless_converged(partition.converged, max_iter)
    return Clustering(labels, partition.centres[old], outputs, resolved, notices)


def falling_inertia(
    partition_at: Callable[[int], Partition], points: Points, first_k: int
) -> Iterator[Clustering]:
    """Yield a clustering for each k, such that the inertia never rises.

    Unlucky starts can end above the previous k. Then that k's centres and one more on the
    farthest row, which can only do better, are iterated instead.
    """
    previous = None
    for k in itertools.count(first_k):
        current = partition_at(k)
        if previous is not None and current.inertia >= previous.inertia:
            # The repeated centre wins no row, so it is moved to the farthest.
            one_more = assign(points, np.vstack([previous.centres, previous.centres[-1]]))
            current = lloyd(points, one_more.centres, KMeans.max_iter, tolerance=0)
        yield replace(as_clustering(current, points, KMeans.max_iter), notices=())
        previous = current


def _matched(centres: Floats, reference: Floats) -> Floats:
    """Return the centres in the order that puts them nearest to the reference, one to one."""
    _, order = linear_sum_assignment(cdist(reference, centres, "sqeuclidean"))
    matched: Floats = centres[order]
    return matched
