"""The steps that the k-means methods share: seeding, assigning and Lloyd's iteration."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, kmeans_plusplus

from app.algorithms.arrays import Floats, Ints
from app.algorithms.points import Points


@dataclass(frozen=True)
class Partition:
    """Centres, none without a row, and each row's nearest."""

    centres: Floats
    labels: Ints
    inertia: float
    n_iter: int = 0
    converged: bool = True


def plus_plus(points: Points, n_clusters: int, rng: np.random.Generator) -> Floats:
    centres: Floats = kmeans_plusplus(
        points.values, n_clusters, random_state=int(rng.integers(2**32))
    )[0]
    return centres


def assign(points: Points, centres: Floats) -> Partition:
    """Give each row its nearest centre. A centre with no row moves to the farthest row."""
    centres = centres.copy()
    if points.metric == "cosine":
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-300)
    while True:
        squared = cdist(points.values, centres, "sqeuclidean")
        labels, errors = squared.argmin(axis=1), squared.min(axis=1)
        sizes = np.bincount(labels, minlength=len(centres))
        if sizes.all():
            return Partition(centres, labels, float(errors.sum()))
        centres[sizes.argmin()] = points.values[errors.argmax()]


def lloyd(points: Points, centres: Floats, max_iter: int, tol: float) -> Partition:
    with warnings.catch_warnings(action="ignore"):
        fit = KMeans(len(centres), init=centres, n_init=1, max_iter=max_iter, tol=tol)
        fit.fit(points.values)
    end = assign(points, fit.cluster_centers_)
    return Partition(end.centres, end.labels, end.inertia, fit.n_iter_, fit.n_iter_ < max_iter)
