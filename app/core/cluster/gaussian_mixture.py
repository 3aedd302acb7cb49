"""Gaussian mixtures, by expectation-maximisation (Dempster, Laird and Rubin, 1977).

The steps are scikit-learn's. Its variances are differences of large sums, which cancel to noise in
a tight cluster far from the rest, so these are summed from each component's own mean.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.core.cluster.base import CenterClustering, Clustering, SizedClusterer, unless_converged
from app.core.cluster.gaussians import Gaussians
from app.core.cluster.kmeans import KMeans
from app.core.cluster.predictor import Predictor
from app.core.estimator import require_rows
from app.core.parallel import blas_threads
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Floats, Ints, Progress

CovarianceType = Literal["full", "tied", "diag", "spherical"]

# Starts that reach one optimum differ by rounding, which should not decide between them.
_CLEARLY_BETTER = 1e-6
# As a share of the largest of its kind, a gap or a variance below this is rounding.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class _Run:
    gaussians: Gaussians
    log_likelihood: float
    """The mean over the rows."""
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class MixtureClustering(CenterClustering):
    gaussians: Gaussians
    bic: float
    n_iter: int
    converged: bool

    def probabilities(self) -> Floats:
        return self.gaussians.probabilities(self.points.values)

    def predictor(self) -> Predictor:
        return Predictor.of_centers(self.points, self.labels, self.centers, self.gaussians)


@dataclass(frozen=True)
class GaussianMixture(SizedClusterer):
    n_clusters: int
    covariance_type: CovarianceType = "full"
    n_init: int = 1
    max_iter: int = 100
    tol: float = 1e-3
    reg_covar: float = 1e-6
    random_state: int = 0

    def memory(self, points: Points) -> int:
        k, width = min(self.n_clusters, len(points)), points.n_columns
        shapes = k * width**2 if self.covariance_type in ("full", "tied") else k * width
        fitting = 5 * points.values.nbytes + 8 * (6 * k * len(points) + 8 * shapes)
        return fitting + KMeans(k).memory(points)

    def _check(self, points: Points) -> None:
        super()._check(points)
        require_rows(points, 2, "A mixture")

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        units, best = self._units(points), None
        for number in range(self.n_init):
            progress(number / self.n_init, "fitting the mixture")
            start = self._start(points, number)
            with blas_threads(points.values.size * points.n_columns):
                fitted = self._iterate(points.values, start, units)
            if best is None or fitted.log_likelihood > best.log_likelihood + _CLEARLY_BETTER:
                best = fitted
        assert best is not None

        labels, order = renumber(_labels(points, best.gaussians))
        gaussians = best.gaussians.reordered(order)
        outcome = self._bic(points, best.log_likelihood), best.n_iter, best.converged
        notices = unless_converged(best.converged, self.max_iter)
        return MixtureClustering(
            self, points, labels, gaussians.means, gaussians, *outcome, notices=notices
        )

    def _units(self, points: Points) -> Floats:
        """Measured in each column's own spread, `reg_covar` means the same in any unit."""
        spreads = np.array([_spread(column) for column in points.values.T])
        has_own = (spreads > 0) & (self.covariance_type != "spherical")
        return np.where(has_own, spreads, spreads.max() or 1.0)

    def _start(self, points: Points, number: int) -> Ints:
        """The first start is the best that k-means can do, and the others are left to chance."""
        kmeans = KMeans(self.n_clusters, random_state=self.random_state + number)
        if number:
            kmeans = replace(kmeans, init="random", n_init=1, refine=False, max_iter=1)
        return kmeans.partition(points).labels

    def _iterate(self, rows: Floats, labels: Ints, units: Floats) -> _Run:
        shares = (labels == np.arange(self.n_clusters)[:, None]).astype(np.float64)
        gaussians = self._maximise(rows, shares, units)
        shares, likelihood = _expect(rows, gaussians)
        before, n_iter, converged = -math.inf, 0, False
        while n_iter < self.max_iter and not converged:
            converged = abs(likelihood - before) < self.tol
            before = likelihood
            n_iter += 1
            gaussians = self._maximise(rows, shares, units)
            shares, likelihood = _expect(rows, gaussians)
        return _Run(gaussians, likelihood, n_iter, converged)

    def _maximise(self, rows: Floats, shares: Floats, units: Floats) -> Gaussians:
        """Return the likeliest Gaussians, given each component's share of each row."""
        sizes = shares.sum(axis=1) + _ROUNDING**2
        weights, means = sizes / len(rows), shares @ rows / sizes[:, None]
        offsets = (
            (rows - mean) / units * np.sqrt(share / size)[:, None]
            for mean, share, size in zip(means, shares, sizes, strict=True)
        )
        if self.covariance_type in ("full", "tied"):
            covariances = np.array([each.T @ each for each in offsets])
            if self.covariance_type == "tied":
                covariances = np.tensordot(weights, covariances, 1)[None]
            variances, axes = np.linalg.eigh(covariances)
            variances = np.maximum(variances, _ROUNDING * variances[:, -1:])
            factors = (variances + self.reg_covar) ** -0.5
            whiteners = axes * factors[:, None] / units[:, None]
        else:
            variances = np.array([np.einsum("ij,ij->j", each, each) for each in offsets])
            if self.covariance_type == "spherical":
                variances[:] = variances.mean(axis=1, keepdims=True)
            factors = (variances + self.reg_covar) ** -0.5
            whiteners = factors / units
        log_weights = np.log(weights) + np.log(factors / units).sum(axis=1)
        for_each = np.broadcast_to(whiteners, (len(means), *whiteners.shape[1:]))
        return Gaussians(means, for_each, log_weights)

    def _bic(self, points: Points, log_likelihood: float) -> float:
        k, (n, width) = self.n_clusters, points.values.shape
        triangle = width * (width + 1) // 2
        in_shapes = {"full": k * triangle, "tied": triangle, "diag": k * width, "spherical": k}
        n_parameters = in_shapes[self.covariance_type] + k * width + k - 1
        log_volume = width * (math.log(2 * math.pi) / 2 + math.log(points.unit))
        return float(n_parameters * math.log(n) - 2 * n * (log_likelihood - log_volume))


def _spread(column: Floats) -> float:
    """Return the deviation, unless an outlier or a wide gap has blown it up.

    Then it is the width that the values would take at their usual spacing.
    """
    gaps = np.diff(np.sort(column))
    gaps = np.sort(gaps[gaps > _ROUNDING * gaps.max(initial=0)])
    if not len(gaps):
        return 0.0
    return float(min(column.std(), (len(gaps) + 1) * gaps[(len(gaps) - 1) // 2]))


def _expect(rows: Floats, gaussians: Gaussians) -> tuple[Floats, float]:
    """Return each component's share of each row, and the rows' mean log-likelihood."""
    odds = np.ascontiguousarray(gaussians.log_odds(rows).T)
    greatest = odds.max(axis=0)
    shares = np.exp(odds - greatest)
    totals = shares.sum(axis=0)
    return shares / totals, float(np.mean(greatest + np.log(totals)))


def _labels(points: Points, gaussians: Gaussians) -> Ints:
    """Return each row's most probable component. One that wins no row takes its likeliest."""
    odds = gaussians.log_odds(points.unique().values)
    labels, k = odds.argmax(axis=1), odds.shape[1]
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        can_leave = np.bincount(labels, minlength=k)[labels] > 1
        labels[np.where(can_leave, odds[:, empty] - odds.max(axis=1), -np.inf).argmax()] = empty
    labelled: Ints = labels[points.distinct.inverse]
    return labelled
