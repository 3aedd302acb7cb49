"""The clustering method that a request names, and its centroids in the caller's units."""

from collections.abc import Mapping

import numpy as np

from app.core.arrays import Floats
from app.core.cluster.affinity_propagation import AffinityPropagation
from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.base import NOISE, Clustering, Method
from app.core.cluster.dbscan import Dbscan
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.hdbscan import Hdbscan
from app.core.cluster.kmeans import KMeans
from app.core.cluster.minibatch_kmeans import MiniBatchKMeans
from app.core.cluster.spectral import Spectral
from app.core.cluster.valleys import Valleys
from app.core.groups import group_means
from app.core.points import Points
from app.core.selection.auto import Auto
from app.limits import Limits
from app.service import room
from app.service.features import Features
from app.service.schemas.cluster import BaseClusterRequest

_METHODS: Mapping[str, type[Method]] = {
    "kmeans": KMeans,
    "minibatch_kmeans": MiniBatchKMeans,
    "affinity_propagation": AffinityPropagation,
    "spectral": Spectral,
    "agglomerative": Agglomerative,
    "gaussian_mixture": GaussianMixture,
    "dbscan": Dbscan,
    "hdbscan": Hdbscan,
    "valleys": Valleys,
    "auto": Auto,
}
_LIGHTER_METHODS = (
    "Send fewer rows, or use a method whose memory grows only with the rows: kmeans, "
    "minibatch_kmeans, spectral with its default graph, hdbscan, or agglomerative with ward, "
    "centroid or single linkage."
)


def named_by(request: BaseClusterRequest) -> Method:
    return _METHODS[request.method].of(request)


def check(name: str, method: Method, points: Points, chosen: Features, limits: Limits) -> None:
    others_fit = not points.is_matrix and room.is_left(chosen.values.nbytes, limits, chosen)
    hint = _LIGHTER_METHODS if others_fit else "Send fewer rows."
    room.require(method.memory(points), limits, chosen, work=f"Method {name}", hint=hint)
    method.check(points)


def centroids(clustering: Clustering, points: Points, chosen: Features) -> Floats | None:
    if points.is_matrix:
        return None
    # A projection has lost part of each row, which the mean of the rows themselves still has.
    if clustering.centers is None or chosen.projection:
        clustered = clustering.labels != NOISE
        rows = chosen.raw if clustered.all() else chosen.raw[clustered]
        return group_means(rows, clustering.labels[clustered])
    if points.metric != "cosine":
        return chosen.undo(points.inverse_transform(clustering.centers))
    # A direction has no length of its own, so it takes the mean length of its rows.
    lengths = np.linalg.norm(chosen.values, axis=1, keepdims=True)
    return chosen.undo(clustering.centers * group_means(lengths, clustering.labels))
