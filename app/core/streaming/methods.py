"""k-means, the Gaussian mixture and PCA on all the rows.

`over` gives blocks of points in the coordinates of the sample's.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.core.cluster.base import Clustering, unless_converged
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.gaussians import Gaussians
from app.core.cluster.kmeans import KMeans, KMeansClustering
from app.core.cluster.lloyd import nearest_centers, onto_sphere
from app.core.cluster.minibatch_kmeans import MiniBatchKMeans
from app.core.cluster.mixture import MixtureClustering, expect
from app.core.estimator import Estimator
from app.core.points import ROUNDING, Points
from app.core.streaming.sums import Additive, Moments, Pass, Scatter
from app.core.types import Floats

# As a share of the largest, an eigenvalue of the correlations that is smaller is rounding.
_NO_VARIANCE = 1e-13


def streams(method: Estimator[Clustering]) -> bool:
    """Whether more iterations on all the rows refine it. They would undo trimming or averaging."""
    is_plain = getattr(method, "trim", "none") == "none"
    is_plain &= getattr(method, "restarts", "best") == "best"
    return is_plain and isinstance(method, KMeans | MiniBatchKMeans | GaussianMixture)


def refined(fit: Clustering, over: Pass[Points]) -> Clustering:
    """Go on from a sample's fit, by a method that `streams`. The labels are of the sample."""
    if isinstance(fit, KMeansClustering):
        return _lloyd(fit, over)
    assert isinstance(fit, MixtureClustering)
    return _expectation_maximisation(fit, over)


def _assigned(centers: Floats, points: Points) -> Moments:
    return Moments.of(points.values, centers, points.weights, nearest_centers(points, centers)[0])


def _lloyd(fit: KMeansClustering, over: Pass[Points]) -> KMeansClustering:
    """The inertia stays the sample's, since only labelling all the rows can tell theirs."""
    method, sample, centers = fit.method, fit.points, fit.centers
    assert isinstance(method, KMeans | MiniBatchKMeans)
    if isinstance(method, KMeans) and not isinstance(method.init, str):
        centers = sample.transform(method.init)
    n_iter, converged = 0, False
    while n_iter < method.max_iter and not converged:
        n_iter += 1
        sums = over(partial(_assigned, centers), f"k-means, pass {n_iter}")
        before, centers = centers, onto_sphere(sums.means, sample)
        for empty in np.flatnonzero(sums.weights[:, 0] == 0):
            centers[empty] = sample.values[nearest_centers(sample, centers)[1].argmax()]
        tolerance = getattr(method, "tol", KMeans.tol) * sums.pooled().variances.mean()
        converged = bool(np.square(centers - before).sum() <= max(tolerance, ROUNDING**2))
    return replace(
        fit,
        labels=nearest_centers(sample, centers)[0],
        centers=centers,
        n_iter=n_iter,
        converged=converged,
        notices=unless_converged(converged, method.max_iter),
    )


@dataclass(frozen=True)
class _Expectation(Additive):
    scatter: Scatter
    log_likelihood: float


def _expected(gaussians: Gaussians, full_covariance: bool, points: Points) -> _Expectation:
    weights, odds = points.row_weights, gaussians.log_joint(points.values)
    # A block may have no weight at all, and so no mean.
    shares, mean = expect(np.ascontiguousarray(odds.T), weights + (not weights.any()))
    scatter = Scatter.of(points.values, gaussians.means, shares * weights.any(), full_covariance)
    return _Expectation(scatter, mean * float(weights.sum()))


def _expectation_maximisation(fit: MixtureClustering, over: Pass[Points]) -> MixtureClustering:
    method, sample, gaussians = fit.method, fit.points, fit.mixture
    assert isinstance(method, GaussianMixture)
    assert isinstance(gaussians, Gaussians)
    units, likelihood, n_iter = method.units(sample.with_weight()), -math.inf, 0
    while True:
        found = over(
            partial(_expected, gaussians, method.has_shapes), f"mixture, pass {n_iter + 1}"
        )
        scatter = replace(found.scatter, weights=found.scatter.weights + ROUNDING**2)
        before, likelihood = likelihood, found.log_likelihood / scatter.weights.sum()
        if (converged := bool(abs(likelihood - before) < method.tol)) or n_iter == method.max_iter:
            break
        n_iter += 1
        covariances = scatter.covariances / (
            np.outer(units, units) if method.has_shapes else units**2
        )
        covariances = covariances if method.has_shapes else np.maximum(covariances, 0)
        gaussians = method.gaussians(scatter.weights, scatter.means, covariances, units)
    everything = replace(sample, weights=scatter.weights)
    return replace(
        fit,
        labels=gaussians.log_joint(sample.values).argmax(axis=1),
        centers=gaussians.means,
        mixture=gaussians,
        bic=method.bic(everything, likelihood),
        n_iter=n_iter,
        converged=converged,
        notices=unless_converged(converged, method.max_iter),
    )


@dataclass(frozen=True)
class _CountedScatter(Additive):
    scatter: Scatter
    n_rows: int
    """Those with any weight."""


def _scattered(anchor: Floats, points: Points) -> _CountedScatter:
    scatter = Scatter.of(points.values, anchor, points.row_weights[None], True)
    return _CountedScatter(scatter, int(np.count_nonzero(points.row_weights)))


def same_scatter(sample: Points, over: Pass[Points]) -> Points:
    """Return a few weighted points with the weight, the mean and the covariance of all the rows.

    Their principal components are therefore those of all the rows.
    """
    anchor = np.average(sample.values, axis=0, weights=sample.weights)[None]
    found = over(partial(_scattered, anchor), "finding the components")
    [mean], [covariance] = found.scatter.means, found.scatter.covariances
    # Weights that are too small to count rows are relative, and the rows give the freedom.
    weight = max(float(found.scatter.weights[0]), found.n_rows)
    # Factored as correlations, a narrow column is not lost in the rounding of a wide one.
    deviations = np.sqrt(np.maximum(np.diag(covariance), 0))
    units = np.where(deviations > 0, deviations, 1)
    variances, axes = np.linalg.eigh(covariance / np.outer(units, units))
    variances[variances < _NO_VARIANCE * variances[-1]] = 0
    arms = (axes * np.sqrt(len(mean) * variances)).T * deviations
    rows = np.vstack([mean + arms, mean - arms])
    return replace(sample.with_values(rows), weights=np.full(len(rows), weight / len(rows)))
