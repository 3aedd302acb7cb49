"""Spectral clustering (Ng, Jordan and Weiss, 2002)."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from app.core.cluster import graphs
from app.core.cluster.base import Clustering, SizedClusterer
from app.core.cluster.components import disconnected, join_components
from app.core.cluster.eigenmap import eigenmap, is_dense_work
from app.core.cluster.graphs import Graph
from app.core.cluster.kmeans import KMeans
from app.core.metrics import ADJACENCY, COSINE, WITH_MEAN
from app.core.neighbors.graph import kneighbors_graph, require_neighbors, resolve
from app.core.parameters import (
    Affinity,
    Count,
    Neighbors,
    Positive,
    Seed,
    Several,
)
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Progress, part_of, silent

_NEIGHBOR_GRAPHS = ("adaptive", "nearest_neighbors")


@dataclass(frozen=True)
class SpectralClustering(Clustering):
    normalized_cut: float


@dataclass(frozen=True)
class Spectral(SizedClusterer):
    metrics = *WITH_MEAN, ADJACENCY

    n_clusters: Count
    affinity: Affinity = "adaptive"
    n_neighbors: Several | None = None
    gamma: Positive | None = None
    neighbors: Neighbors = "auto"
    random_state: Seed = 0

    def memory(self, points: Points) -> int:
        n_rows = len(points)
        k = min(self.n_clusters, n_rows)
        if self.affinity not in _NEIGHBOR_GRAPHS or is_dense_work(n_rows, k):
            return 8 * 8 * n_rows**2
        edges = 2 * n_rows * min(self.n_neighbors or 10, n_rows)
        return 3 * points.values.nbytes + 200 * edges + 8 * n_rows * (6 * k + 40)

    def _check(self, points: Points) -> None:
        graphs.refuse_unused(
            self.affinity,
            n_neighbors=self.n_neighbors is not None and self.affinity not in _NEIGHBOR_GRAPHS,
            gamma=self.gamma is not None and self.affinity != "rbf",
            metric=points.metric.is_matrix != (self.affinity == "precomputed"),
        )
        super()._check(points)
        require_neighbors(points, self.n_neighbors, others=self.affinity == "adaptive")

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        progress(0, "building the graph")
        method, graph = self._graph(points, part_of(progress, 0, 0.4))
        return method._cut(points, graph, self.n_clusters, part_of(progress, 0.4, 1))

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        method, graph = self._graph(points, silent)
        return (method._cut(points, graph, k, silent) for k in itertools.count(first_k))

    def _graph(self, points: Points, progress: Progress) -> tuple[Self, Graph]:
        """Return the method with its defaults resolved, and the graph of the distinct rows."""
        copies = points.distinct.counts
        if self.affinity == "precomputed":
            return replace(self, neighbors="exact"), graphs.of_matrix(
                points.unique().values, copies
            )
        # Between unit rows, Euclidean distance ranks as cosine does.
        nodes, unit = points.unique().as_euclidean(), points.unit**2
        count = self.n_neighbors or graphs.default_neighbors(len(nodes))
        if self.affinity == "rbf":
            gamma = self.gamma or graphs.default_gamma(kneighbors_graph(nodes, count)) / unit
            method = replace(self, gamma=gamma, neighbors="exact")
            return method, graphs.rbf(nodes, copies, min(gamma * unit, 1e300))
        method = replace(self, n_neighbors=count, neighbors=resolve(self.neighbors, nodes, count))
        near = kneighbors_graph(nodes, count, progress, method.neighbors)
        if self.affinity == "adaptive":
            return method, graphs.adaptive(near)
        # scikit-learn counts a row as its own first neighbor.
        return method, graphs.connectivity(near.first(count - 1))

    def _cut(self, points: Points, graph: Graph, k: int, progress: Progress) -> Clustering:
        notices = []
        if graph.n_components > k:
            labels = join_components(graph.components, points.unique(), k)
            notices.append(disconnected(graph.n_components, points))
        elif graph.n_components == k:
            labels = graph.components
        else:
            progress(0, "finding eigenvectors")
            # The rows are at unit length, but the centers are free to lie inside the sphere.
            embedding = Points.of(eigenmap(graph, k, self.random_state), COSINE).as_euclidean()
            kmeans = KMeans(k, random_state=self.random_state)
            labels = kmeans.partition(embedding, part_of(progress, 0.7, 1)).labels
        of_rows, ncut = renumber(labels[points.distinct.inverse])[0], graph.normalized_cut(labels)
        return SpectralClustering(self, points, of_rows, ncut, notices=notices)
