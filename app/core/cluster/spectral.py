"""Spectral clustering (Ng, Jordan and Weiss, 2002)."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from app.core.cluster import graphs
from app.core.cluster.base import Clustering, SizedClusterer
from app.core.cluster.eigenmap import eigenmap, is_dense_work
from app.core.cluster.graphs import Affinity, Graph
from app.core.cluster.kmeans import KMeans
from app.core.cluster.linkage import build_tree, cut
from app.core.errors import Notice, ParameterError, counted
from app.core.metrics import ADJACENCY, COSINE, PRECOMPUTED, WITH_MEAN
from app.core.neighbors.graph import kneighbors_graph
from app.core.points import Points
from app.core.statistics import count_distinct, renumber
from app.core.types import Ints, Progress, part_of, silent

_NEIGHBOR_GRAPHS = ("adaptive", "nearest_neighbors")
_NODES_FOR_JOINING = 3_000


@dataclass(frozen=True)
class SpectralClustering(Clustering):
    normalized_cut: float


@dataclass(frozen=True)
class Spectral(SizedClusterer):
    metrics = *WITH_MEAN, ADJACENCY

    n_clusters: int
    affinity: Affinity = "adaptive"
    n_neighbors: int | None = None
    gamma: float | None = None
    random_state: int = 0

    def memory(self, points: Points) -> int:
        n_rows = len(points)
        k = min(self.n_clusters, n_rows)
        if self.affinity not in _NEIGHBOR_GRAPHS or is_dense_work(n_rows, k):
            return 8 * 8 * n_rows**2
        edges = 2 * n_rows * min(self.n_neighbors or 10, n_rows)
        return 3 * points.values.nbytes + 200 * edges + 8 * n_rows * (6 * k + 40)

    def _check(self, points: Points) -> None:
        unused = {
            "n_neighbors": self.n_neighbors is not None and self.affinity not in _NEIGHBOR_GRAPHS,
            "gamma": self.gamma is not None and self.affinity != "rbf",
            "metric": points.metric.is_matrix != (self.affinity == "precomputed"),
        }
        for name in filter(unused.get, unused):
            raise ParameterError(
                f"`{name}` has no effect with affinity {self.affinity}. "
                "Remove it, or change `affinity`.",
                name,
            )
        super()._check(points)
        if self.n_neighbors is not None:
            self._check_neighbors(points, self.n_neighbors)

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        progress(0, "building the graph")
        method, graph = self._graph(points)
        return method._cut(points, graph, self.n_clusters, part_of(progress, 0.4, 1))

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        method, graph = self._graph(points)
        return (method._cut(points, graph, k, silent) for k in itertools.count(first_k))

    def _check_neighbors(self, points: Points, n_neighbors: int) -> None:
        itself = int(self.affinity == "adaptive")
        distinct = count_distinct(points.values, n_neighbors + itself)
        if distinct < n_neighbors + itself:
            raise ParameterError(
                f"Cannot find {n_neighbors} neighbours among {counted(distinct, 'distinct row')}. "
                "Lower n_neighbors, or leave it out.",
                "n_neighbors",
            )

    def _graph(self, points: Points) -> tuple[Self, Graph]:
        """Return the method with its defaults resolved, and the graph of the distinct rows."""
        copies = points.distinct.counts
        if self.affinity == "precomputed":
            return self, graphs.of_matrix(points.unique().values, copies)
        # Between unit rows, Euclidean distance ranks as cosine does.
        nodes, unit = points.unique().as_euclidean(), points.unit**2
        count = self.n_neighbors or graphs.default_neighbors(len(nodes))
        if self.affinity == "rbf":
            gamma = self.gamma or graphs.default_gamma(kneighbors_graph(nodes, count)) / unit
            return replace(self, gamma=gamma), graphs.rbf(nodes, copies, min(gamma * unit, 1e300))
        method = replace(self, n_neighbors=count)
        if self.affinity == "adaptive":
            return method, graphs.adaptive(kneighbors_graph(nodes, count))
        # scikit-learn counts a row as its own first neighbor.
        return method, graphs.connectivity(kneighbors_graph(nodes, count - 1))

    def _cut(self, points: Points, graph: Graph, k: int, progress: Progress) -> Clustering:
        notices = []
        if graph.n_components > k:
            labels = _join_components(graph.components, points.unique(), k)
            notices.append(_disconnected(graph, points))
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


def _join_components(components: Ints, nodes: Points, k: int) -> Ints:
    """Group more than k components into k. Every such grouping cuts no edge.

    So the graph cannot choose, and the rows do: the components with the narrowest gaps are
    joined. With no rows, the largest stay apart and the rest share the last cluster.
    """
    sizes = np.bincount(components)
    if nodes.metric.is_matrix:
        rank = np.argsort(np.argsort(-sizes, kind="stable"))
        return np.minimum(rank, k - 1)[components]

    by_component = np.argsort(components, kind="stable")
    position = np.arange(len(components)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    sample = by_component[position % (len(components) // _NODES_FOR_JOINING + 1) == 0]
    starts = np.searchsorted(components[sample], np.arange(len(sizes)))
    rows = nodes.values[sample]
    if len(sizes) > _NODES_FOR_JOINING:
        stand_ins = Points.of(rows[starts])
    else:
        gaps = np.minimum.reduceat(np.minimum.reduceat(cdist(rows, rows), starts), starts, axis=1)
        stand_ins = Points.of(gaps, PRECOMPUTED)
    return cut(build_tree(stand_ins, "single", silent), k)[components]


def _disconnected(graph: Graph, nodes: Points) -> Notice:
    joined = "the smallest share a cluster" if nodes.metric.is_matrix else "the nearest were joined"
    return Notice(
        "graph_disconnected",
        f"The graph falls into {graph.n_components:,} unconnected parts, more than the clusters "
        f"asked for, so {joined}. Ask for more clusters, or build a denser graph.",
    )
