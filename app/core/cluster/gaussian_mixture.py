"""Gaussian mixtures, by expectation-maximisation (Dempster, Laird and Rubin, 1977).

The steps are scikit-learn's. Its variances are differences of large sums, which cancel to noise in
a tight cluster far from the rest, so these are summed from each component's own mean.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from app.core.cluster import mixture_tree
from app.core.cluster.base import Clustering, SizedClusterer, unless_converged
from app.core.cluster.gaussians import Gaussians
from app.core.cluster.kmeans import KMeans
from app.core.cluster.mixture import MixtureClustering, expect, likeliest
from app.core.cluster.mixture_tree import MixtureTree
from app.core.estimator import require_rows
from app.core.neighbors.outliers import trimmed
from app.core.parallel import blas_threads
from app.core.parameters import (
    Count,
    CovarianceType,
    NonNegative,
    Regularization,
    Seed,
    Starts,
    Trim,
)
from app.core.points import Points, replicas
from app.core.statistics import products, renumber
from app.core.types import Floats, Ints, Progress

# Starts that reach one optimum differ by rounding, which should not decide between them.
_CLEARLY_BETTER = 1e-6
# As a share of the largest of its kind, a gap or a variance below this is rounding.
_ROUNDING = 1e-14
_ROWS_FOR_A_TREE = 2_500
_ROWS_PER_PARAMETER = 2


@dataclass(frozen=True)
class Run:
    gaussians: Gaussians
    log_likelihood: float
    """The mean over the rows."""
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class GaussianMixture(SizedClusterer):
    takes_weights = True

    n_clusters: Count
    covariance_type: CovarianceType = "full"
    n_init: Starts = 1
    max_iter: Count = 100
    tol: NonNegative = 1e-3
    reg_covar: Regularization = 1e-6
    random_state: Seed = 0
    trim: Trim = "none"

    def memory(self, points: Points) -> int:
        k, width = min(self.n_clusters, len(points)), points.n_columns
        shapes = k * width**2 if self.has_shapes else k * width
        fitting = 5 * points.values.nbytes + 8 * (6 * k * len(points) + 8 * shapes)
        return fitting + KMeans(k).memory(points)

    def _check(self, points: Points) -> None:
        super()._check(points)
        require_rows(points, 2, "A mixture")

    def _fit(self, everything: Points, progress: Progress) -> Clustering:
        points = trimmed(everything, self.trim, self.n_clusters).with_weight()
        units, best = self.units(points), None
        for number in range(self.n_init):
            progress(number / self.n_init, "fitting the mixture")
            with blas_threads(points.values.size * points.n_columns):
                fitted = self.iterate(points, self._start(points, number), units)
            if best is None or fitted.log_likelihood > best.log_likelihood + _CLEARLY_BETTER:
                best = fitted
        assert best is not None
        return self.clustering(
            everything, points, self._unless_a_tree_is_better(points, best, units)
        )

    def clustering(self, everything: Points, points: Points, best: Run) -> MixtureClustering:
        """Label everything by a run on `points`."""
        labels, order = renumber(likeliest(everything, best.gaussians))
        gaussians = best.gaussians.reordered(order)
        outcome = self.bic(points, best.log_likelihood), best.n_iter, best.converged
        notices = unless_converged(best.converged, self.max_iter)
        return MixtureClustering(
            self, everything, labels, gaussians.means, gaussians, *outcome, notices=notices
        )

    def _unless_a_tree_is_better(self, points: Points, best: Run, units: Floats) -> Run:
        """It must gain more than one more component would cost, which chance seldom does."""
        k, width = self.n_clusters, points.n_columns
        plain = (
            points if points.weights is None else points.repeated(replicas(points.weights, width))
        )
        sample = plain.sample(_ROWS_FOR_A_TREE, np.random.default_rng(self.random_state))
        suits = self.has_shapes and width <= mixture_tree.MOST_COLUMNS
        if not suits or k == 1 or len(sample) < _ROWS_PER_PARAMETER * self.n_parameters(width):
            return best
        tree = MixtureTree.of(sample, self.random_state)
        if len(tree.groups) < k:
            return best
        found = self.iterate(sample, tree.cut(k), units)
        if sample is not points:
            odds = found.gaussians.log_joint(points.values)
            found = self.iterate(points, odds.argmax(axis=1), units)
        gain = self.bic(points, best.log_likelihood) - self.bic(points, found.log_likelihood)
        return found if gain > self.n_parameters(width) / k * math.log(len(plain)) else best

    def units(self, points: Points) -> Floats:
        """Measured in each column's own spread, `reg_covar` means the same in any unit."""
        spreads = np.array([_spread(column, points.weights) for column in points.values.T])
        has_own = (spreads > 0) & (self.covariance_type != "spherical")
        return np.where(has_own, spreads, spreads.max() or 1.0)

    def _start(self, points: Points, number: int) -> Ints:
        """The first start is the best that k-means can do, and the others are left to chance."""
        kmeans = KMeans(self.n_clusters, random_state=self.random_state + number)
        if number:
            kmeans = replace(kmeans, init="random", n_init=1, refine=False, max_iter=1)
        return kmeans.partition(points).labels

    def iterate(self, points: Points, labels: Ints, units: Floats) -> Run:
        """Run expectation-maximisation from a partition."""
        rows, weights = points.values, points.row_weights
        shares = (labels == np.arange(self.n_clusters)[:, None]) * weights
        likelihood, n_iter, converged = -math.inf, -1, False
        before = likelihood
        while n_iter < self.max_iter and not converged:
            converged = n_iter > 0 and abs(likelihood - before) < self.tol
            before = likelihood
            n_iter += 1
            gaussians = self._maximise(rows, shares, units)
            shares, likelihood = expect(np.ascontiguousarray(gaussians.log_joint(rows).T), weights)
        return Run(gaussians, likelihood, n_iter, converged)

    def _maximise(self, rows: Floats, shares: Floats, units: Floats) -> Gaussians:
        """Return the likeliest Gaussians, given each component's share of each row."""
        sizes = shares.sum(axis=1) + _ROUNDING**2
        means = shares @ rows / sizes[:, None]
        offsets = (
            (rows - mean) / units * np.sqrt(share / size)[:, None]
            for mean, share, size in zip(means, shares, sizes, strict=True)
        )
        covariances = np.array([products(each, self.has_shapes) for each in offsets])
        return self.gaussians(sizes, means, covariances, units)

    @property
    def has_shapes(self) -> bool:
        return self.covariance_type in ("full", "tied")

    def gaussians(
        self, sizes: Floats, means: Floats, covariances: Floats, units: Floats
    ) -> Gaussians:
        """`covariances` are in `units`: a matrix for each component, or else only its diagonal."""
        weights = sizes / sizes.sum()
        if self.has_shapes:
            if self.covariance_type == "tied":
                covariances = np.tensordot(weights, covariances, 1)[None]
            variances, axes = np.linalg.eigh(covariances)
            variances = np.maximum(variances, _ROUNDING * variances[:, -1:])
            factors = (variances + self.reg_covar) ** -0.5
            whiteners = axes * factors[:, None] / units[:, None]
        else:
            variances = covariances
            if self.covariance_type == "spherical":
                variances[:] = variances.mean(axis=1, keepdims=True)
            factors = (variances + self.reg_covar) ** -0.5
            whiteners = factors / units
        log_weights = np.log(weights) + np.log(factors / units).sum(axis=1)
        for_each = np.broadcast_to(whiteners, (len(means), *whiteners.shape[1:]))
        return Gaussians(means, for_each, log_weights)

    def n_parameters(self, width: int) -> int:
        k, triangle = self.n_clusters, width * (width + 1) // 2
        in_shapes = {"full": k * triangle, "tied": triangle, "diag": k * width, "spherical": k}
        return in_shapes[self.covariance_type] + k * width + k - 1

    def bic(self, points: Points, log_likelihood: float) -> float:
        n, width = points.row_weights.sum(), points.n_columns
        log_volume = width * (math.log(2 * math.pi) / 2 + math.log(points.unit))
        return float(self.n_parameters(width) * math.log(n) - 2 * n * (log_likelihood - log_volume))


def _spread(column: Floats, weights: Floats | None) -> float:
    """Return the deviation, unless an outlier or a wide gap has blown it up.

    Then it is the width that the values would take at their usual spacing.
    """
    gaps = np.diff(np.sort(column))
    gaps = np.sort(gaps[gaps > _ROUNDING * gaps.max(initial=0)])
    if not len(gaps):
        return 0.0
    deviation = column.std() if weights is None else np.cov(column, aweights=weights, ddof=0) ** 0.5
    return float(min(deviation, (len(gaps) + 1) * gaps[(len(gaps) - 1) // 2]))
