"""Gaussian mixtures, by scikit-learn's expectation-maximisation from our own starts."""

import itertools
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning

from app.algorithms.algorithm import require_rows
from app.algorithms.arrays import Floats, Ints
from app.algorithms.clustering.base import (
    Clustering,
    SizedMethod,
    require_distinct_rows,
    unless_converged,
)
from app.algorithms.clustering.gaussians import Gaussians
from app.algorithms.clustering.kmeans import KMeans
from app.algorithms.groups import DistinctRows, group_means, renumber
from app.algorithms.parallel import blas_threads
from app.algorithms.points import Metric, Points
from app.algorithms.progress import Progress, silent
from app.errors import InvalidRequestError

CovarianceType = Literal["full", "tied", "diag", "spherical"]

# Starts that reach one optimum differ by rounding, which should not decide between them.
_CLEARLY_BETTER = 1e-6


@dataclass(frozen=True)
class GaussianMixture(SizedMethod):
    n_clusters: int
    covariance_type: CovarianceType = "full"
    n_init: int = 1
    max_iter: int = 100
    tol: float = 1e-3
    reg_covar: float = 1e-6
    metric: Metric = "euclidean"
    random_state: int = 0

    def memory(self, points: Points) -> int:
        k, width = min(self.n_clusters, len(points)), points.n_columns
        shapes = k * width**2 if self.covariance_type in ("full", "tied") else k * width
        fitting = 5 * points.values.nbytes + 8 * (6 * k * len(points) + 8 * shapes)
        return fitting + KMeans(k).memory(points)

    def check(self, points: Points) -> None:
        require_distinct_rows(points, self.n_clusters)
        require_rows(points, 2, "A mixture")

    def fit(self, points: Points, progress: Progress) -> Clustering:
        # In each column's own deviations, `reg_covar` means the same in any unit.
        units = self._units(points)
        centre = points.values.mean(axis=0)
        rows = (points.values - centre) / units
        best = None
        for number in range(self.n_init):
            progress(number / self.n_init, "fitting the mixture")
            fitted = self._maximise(rows, self._start(points, number))
            if best is None or fitted.lower_bound_ > best.lower_bound_ + _CLEARLY_BETTER:
                best = fitted
        assert best is not None

        gaussians = _in_points(best, centre, units)
        labels, order = renumber(_labels(points, gaussians))
        gaussians = gaussians.reordered(order)
        log_volume = float(np.log(units).sum()) + len(units) * math.log(points.unit)
        outputs = {
            "bic": best.bic(rows) + 2 * len(rows) * log_volume,
            "n_iter": best.n_iter_,
            "converged": best.converged_,
        }
        notices = unless_converged(best.converged_, self.max_iter)
        return Clustering(
            labels, gaussians.means, outputs=outputs, notices=notices, gaussians=gaussians
        )

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        return (replace(self, n_clusters=k).fit(points, silent) for k in itertools.count(first_k))

    def _units(self, points: Points) -> Floats:
        deviations = points.values.std(axis=0)
        widest = deviations.max() or 1.0
        if self.covariance_type == "spherical":
            return np.full(points.n_columns, widest)
        return np.where(np.ptp(points.values, axis=0) > 0, deviations, widest)

    def _start(self, points: Points, number: int) -> Ints:
        """The first start is the best that k-means can do, and the others are left to chance."""
        kmeans = KMeans(self.n_clusters, random_state=self.random_state + number)
        if number:
            kmeans = replace(kmeans, init="random", n_init=1, refine=False, max_iter=1)
        return kmeans.partition(points).labels

    def _maximise(self, rows: Floats, labels: Ints) -> Any:
        means = group_means(rows, labels)
        model = mixture.GaussianMixture(
            self.n_clusters,
            covariance_type=self.covariance_type,
            tol=self.tol,
            reg_covar=self.reg_covar,
            max_iter=self.max_iter,
            weights_init=np.bincount(labels) / len(labels),
            means_init=means,
            precisions_init=self._precisions(rows - means[labels], labels),
        )
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            blas_threads(rows.size * rows.shape[1]),
        ):
            try:
                return model.fit(rows)
            except ValueError:
                raise InvalidRequestError(
                    "A cluster has no spread in some direction, so it has no Gaussian. "
                    "Raise reg_covar.",
                    at=["reg_covar"],
                ) from None

    def _precisions(self, offsets: Floats, labels: Ints) -> Floats:
        if self.covariance_type in ("diag", "spherical"):
            variances = group_means(np.square(offsets), labels) + self.reg_covar
            return 1 / (variances if self.covariance_type == "diag" else variances.mean(axis=1))

        def precision(part: Floats) -> Floats:
            spreads, axes = np.linalg.eigh(part.T @ part / len(part))
            whitener: Floats = axes / np.sqrt(np.maximum(spreads, 0) + self.reg_covar)
            return whitener @ whitener.T

        if self.covariance_type == "tied":
            return precision(offsets)
        return np.array([precision(offsets[labels == c]) for c in range(self.n_clusters)])


def _in_points(model: Any, centre: Floats, units: Floats) -> Gaussians:
    k, width = model.means_.shape
    roots = model.precisions_cholesky_
    if model.covariance_type in ("full", "tied"):
        whiteners = np.broadcast_to(roots, (k, width, width)) / units[:, None]
        diagonals = whiteners.diagonal(axis1=1, axis2=2)
    else:
        whiteners = diagonals = roots.reshape(k, -1) / units
    log_weights = np.log(model.weights_) + np.log(diagonals).sum(axis=1)
    return Gaussians(model.means_ * units + centre, whiteners, log_weights)


def _labels(points: Points, gaussians: Gaussians) -> Ints:
    """Return each row's most probable component. One that wins no row takes its likeliest."""
    distinct = DistinctRows.of(points.values)
    odds = gaussians.log_odds(points.values[distinct.first])
    labels, k = odds.argmax(axis=1), odds.shape[1]
    for empty in np.flatnonzero(np.bincount(labels, minlength=k) == 0):
        can_leave = np.bincount(labels, minlength=k)[labels] > 1
        labels[np.where(can_leave, odds[:, empty] - odds.max(axis=1), -np.inf).argmax()] = empty
    labelled: Ints = labels[distinct.kind]
    return labelled
