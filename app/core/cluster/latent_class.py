"""Latent class analysis (Lazarsfeld and Henry, 1968), with Gaussians for the numbers."""

import math
from dataclasses import dataclass

import numpy as np

from app.core.cluster.base import Clustering, SizedClusterer, unless_converged
from app.core.cluster.classes import Classes, blocks, statistics
from app.core.cluster.kmeans import KMeans
from app.core.cluster.mixture import MixtureClustering, expect, likeliest
from app.core.metrics import EUCLIDEAN
from app.core.neighbors.outliers import trimmed
from app.core.parallel import parallel_map, spans
from app.core.parameters import (
    Count,
    NonNegative,
    Seed,
    Starts,
    Trim,
)
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.statistics import count_distinct, group_means, renumber
from app.core.types import Floats, Ints, Progress, part_of, silent

# The starts are compared on a sample, and only the best goes on to all the rows.
_ROWS_FOR_STARTS = 5_000
_ROWS_IN_A_BLOCK = 4_096
# Each class has this many more rows that are like all the rows, so that it rules nothing out.
_PRIOR_ROWS = 0.1
_FEWEST_ROWS = 2.5
_TIE_BREAK = 1e-5


@dataclass(frozen=True)
class LatentClassClustering(MixtureClustering):
    follows_density = False

    def centroids(self, features: Features) -> Floats:
        return features.means(self.labels)


@dataclass(frozen=True)
class _Run:
    coefficients: Floats
    log_likelihood: float
    """The mean over the rows."""
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class LatentClass(SizedClusterer):
    metrics = (EUCLIDEAN,)
    takes_weights = True

    n_clusters: Count
    n_init: Starts = 5
    max_iter: Count = 500
    tol: NonNegative = 1e-5
    random_state: Seed = 0
    trim: Trim = "none"

    def memory(self, points: Points) -> int:
        k = min(self.n_clusters, len(points))
        return 6 * points.values.nbytes + 8 * 4 * k * len(points) + KMeans(k).memory(points)

    def _fit(self, everything: Points, progress: Progress) -> Clustering:
        points = trimmed(everything, self.trim, self.n_clusters).with_weight()
        model = _Model(points)
        sample = points.sample(_ROWS_FOR_STARTS, np.random.default_rng(self.random_state))
        if count_distinct(sample.values, self.n_clusters) < self.n_clusters:
            sample = points
        in_blocks = model.in_blocks(sample)
        all_statistics = np.hstack([rows for rows, _ in in_blocks])

        def start(number: int) -> _Run:
            shares = self._start(sample, number)[:, None] == np.arange(self.n_clusters)
            sums = all_statistics @ (shares * sample.row_weights[:, None])
            return self._iterate(model, in_blocks, model.maximise(sums), silent)

        cost, starting = 100 * sample.values.size * self.n_clusters, part_of(progress, 0, 0.5)
        runs = parallel_map(start, range(self.n_init), cost, starting, "trying starts")
        # A class that has collapsed onto a row or two is very likely, and means nothing.
        least = math.log(_FEWEST_ROWS / len(sample))
        runs = [run for run in runs if run.coefficients[:, 0].min() > least] or runs
        # Starts that reach one optimum differ by less than `tol`, which should not decide.
        enough = max(run.log_likelihood for run in runs) - 10 * self.tol
        best = next(run for run in runs if run.log_likelihood >= enough)
        if sample is not points:
            finishing = part_of(progress, 0.5, 1)
            best = self._iterate(model, model.in_blocks(points), best.coefficients, finishing)

        # Two classes can come out alike, and rounding must not then decide a row's.
        best.coefficients[:, 0] -= _TIE_BREAK * np.arange(self.n_clusters)
        classes = Classes(model.is_indicator, model.origins, np.empty(0), best.coefficients)
        labels, order = renumber(likeliest(everything, classes))
        means = group_means(everything.values, labels, everything.weights)
        classes = Classes(model.is_indicator, model.origins, means, best.coefficients[order])
        outcome = model.bic(self.n_clusters, best.log_likelihood), best.n_iter, best.converged
        notices = unless_converged(best.converged, self.max_iter)
        return LatentClassClustering(
            self, everything, labels, means, classes, *outcome, notices=notices
        )

    def _start(self, points: Points, number: int) -> Ints:
        """The first start is from k-means, and the others are left to chance."""
        k, seed = self.n_clusters, self.random_state + number
        rough = KMeans(k, "random", 1, refine=False, max_iter=1, random_state=seed)
        return (
            (rough if number else KMeans(k, n_init=2, random_state=seed)).partition(points).labels
        )

    def _iterate(
        self,
        model: "_Model",
        in_blocks: list[tuple[Floats, Floats]],
        coefficients: Floats,
        progress: Progress,
    ) -> _Run:
        def expected(block: tuple[Floats, Floats]) -> tuple[Floats, float]:
            shares, likelihood = expect(coefficients @ block[0], block[1])
            return block[0] @ shares.T, likelihood * block[1].sum()

        cost = len(in_blocks) * _ROWS_IN_A_BLOCK * coefficients.size
        total, before, n_iter = sum(weights.sum() for _, weights in in_blocks), -math.inf, 0
        while True:
            progress(n_iter / self.max_iter, "fitting the classes")
            sums, likelihoods = zip(*parallel_map(expected, in_blocks, cost), strict=True)
            likelihood = sum(likelihoods) / total
            converged = bool(abs(likelihood - before) < self.tol)
            if converged or n_iter == self.max_iter:
                return _Run(coefficients, likelihood, n_iter, converged)
            coefficients, before, n_iter = (
                model.maximise(np.sum(sums, axis=0)),
                likelihood,
                n_iter + 1,
            )


class _Model:
    """What is the same for every class: the columns' types, and how all the rows are spread."""

    def __init__(self, points: Points) -> None:
        values, weights = points.values, points.row_weights
        categories = (
            np.full(points.n_columns, -1) if points.categories is None else points.categories
        )
        self.is_indicator = categories >= 0
        self._categories = renumber(categories[self.is_indicator])[0]
        self._n_numbers = points.n_columns - len(self._categories)
        self._unit, self._total = points.unit, weights.sum()
        middles = (values.min(axis=0) + values.max(axis=0)) / 2
        self.origins = np.where(self.is_indicator, middles, weights @ values / self._total)
        self._points, self._blocks = points, self._cut(points)
        self._overall = sum(rows @ weights for rows, weights in self._blocks) / self._total

        _, present, numbers, squares, _ = blocks(self._overall, self._n_numbers)
        present = np.maximum(present, 1e-300)
        variances = squares / present - (numbers / present) ** 2
        self._varies = variances > 1e-200
        # Among ties the likelihood has no bound. A Gaussian this wide is about as likely at a
        # value as that value is common.
        ties = [self._largest_tie(column) for column in np.flatnonzero(~self.is_indicator).tolist()]
        self._least_variances = np.where(self._varies, variances * np.square(ties), 1)[:, None]

    def _largest_tie(self, column: int) -> float:
        points = self._points
        rows = slice(None) if points.gaps is None else ~points.gaps[:, column]
        inverse = np.unique(points.values[rows, column], return_inverse=True)[1]
        weights = np.bincount(inverse, points.row_weights[rows], 1)
        return float(weights.max() / (weights.sum() or 1))

    def in_blocks(self, points: Points) -> list[tuple[Floats, Floats]]:
        """Return the rows' statistics and weights, in blocks that stay in the cache."""
        return self._blocks if points is self._points else self._cut(points)

    def _cut(self, points: Points) -> list[tuple[Floats, Floats]]:
        def block(span: tuple[int, int]) -> tuple[Floats, Floats]:
            rows = slice(*span)
            gaps = None if points.gaps is None else points.gaps[rows]
            found = statistics(points.values[rows], gaps, self.is_indicator, self.origins)
            return found, points.row_weights[rows]

        return parallel_map(block, spans(len(points), _ROWS_IN_A_BLOCK), 20 * points.values.size)

    def maximise(self, sums: Floats) -> Floats:
        """Take each class's summed statistics as a column, and return its best coefficients."""
        prior = _PRIOR_ROWS * min(1, self._total / len(self._points)) * self._overall[:, None]
        sizes, present, numbers, squares, counts = blocks(sums + prior + 1e-300, self._n_numbers)
        means = numbers / present
        variances = np.maximum(squares / present - means**2, self._least_variances)
        precisions = self._varies[:, None] / variances
        in_category = np.zeros((self._categories.max(initial=-1) + 1, sums.shape[1]))
        np.add.at(in_category, self._categories, counts)
        log_volumes = np.log(2 * math.pi * variances) + 2 * math.log(self._unit)
        parts = [
            np.log(sizes / sizes.sum()),
            -(self._varies[:, None] * log_volumes + means**2 * precisions) / 2,
            means * precisions,
            -precisions / 2,
            np.log(counts / in_category[self._categories]),
        ]
        return np.ascontiguousarray(np.vstack(parts).T)

    def bic(self, k: int, log_likelihood: float) -> float:
        levels = len(self._categories) - (self._categories.max(initial=-1) + 1)
        n_parameters = k * (2 * self._varies.sum() + levels) + k - 1
        return float(n_parameters * math.log(self._total) - 2 * self._total * log_likelihood)
