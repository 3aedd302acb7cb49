"""Spectral clustering (Ng, Jordan and Weiss, 2002)."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from app.core.arrays import Ints
from app.core.cluster import graphs
from app.core.cluster.base import Clustering, SizedMethod, require_distinct_rows
from app.core.cluster.eigenmap import eigenmap, is_dense_work
from app.core.cluster.graphs import Affinity, Graph
from app.core.cluster.kmeans import KMeans
from app.core.cluster.linkage import build_tree, cut
from app.core.groups import DistinctRows, count_distinct, renumber
from app.core.points import Metric, Points
from app.core.progress import Progress, part_of, silent
from app.errors import InvalidRequestError, Notice, counted

_NEIGHBOR_GRAPHS = ("adaptive", "nearest_neighbors")
_NODES_FOR_JOINING = 3_000


@dataclass(frozen=True)
class _Network:
    """A graph, and the rows behind its nodes."""

    graph: Graph
    nodes: Points
    distinct: DistinctRows
    resolved: dict[str, object]


@dataclass(frozen=True)
class Spectral(SizedMethod):
    n_clusters: int
    affinity: Affinity
    n_neighbors: int | None
    gamma: float | None
    metric: Metric
    random_state: int

    @property
    def space(self) -> Metric:
        return "adjacency" if self.affinity == "precomputed" else self.metric

    def memory(self, points: Points) -> int:
        n_rows = len(points)
        k = min(self.n_clusters, n_rows)
        if self.affinity not in _NEIGHBOR_GRAPHS or is_dense_work(n_rows, k):
            return 8 * 8 * n_rows**2
        edges = 2 * n_rows * min(self.n_neighbors or 10, n_rows)
        return 3 * points.values.nbytes + 200 * edges + 8 * n_rows * (6 * k + 40)

    def check(self, points: Points) -> None:
        unused = {
            "n_neighbors": self.n_neighbors is not None and self.affinity not in _NEIGHBOR_GRAPHS,
            "gamma": self.gamma is not None and self.affinity != "rbf",
            "metric": self.metric != "euclidean" and self.affinity == "precomputed",
        }
        for name in filter(unused.get, unused):
            raise InvalidRequestError(
                f"`{name}` has no effect with affinity {self.affinity}. "
                "Remove it, or change `affinity`.",
                at=[name],
            )
        require_distinct_rows(points, self.n_clusters)
        if self.n_neighbors is not None:
            self._check_neighbors(points, self.n_neighbors)

    def fit(self, points: Points, progress: Progress) -> Clustering:
        progress(0, "building the graph")
        return self._cut(self._network(points), self.n_clusters, part_of(progress, 0.4, 1))

    def sweep(self, points: Points, first_k: int) -> Iterator[Clustering]:
        network = self._network(points)
        return (self._cut(network, k, silent) for k in itertools.count(first_k))

    def _check_neighbors(self, points: Points, n_neighbors: int) -> None:
        itself = int(self.affinity == "adaptive")
        distinct = count_distinct(points.values, n_neighbors + itself)
        if distinct < n_neighbors + itself:
            raise InvalidRequestError(
                f"Cannot find {n_neighbors} neighbours among {counted(distinct, 'distinct row')}. "
                "Lower n_neighbors, or leave it out.",
                at=["n_neighbors"],
            )

    def _network(self, points: Points) -> _Network:
        distinct = DistinctRows.of(points.values)
        nodes = points.subset(distinct.index)
        if self.affinity == "precomputed":
            return _Network(graphs.of_matrix(nodes.values, distinct), nodes, distinct, {})
        if self.affinity == "rbf":
            gamma = self.gamma or graphs.default_gamma(nodes) / points.unit**2
            graph = graphs.rbf(nodes, distinct, min(gamma * points.unit**2, 1e300))
            return _Network(graph, nodes, distinct, {"gamma": gamma})
        n_neighbors = self.n_neighbors or graphs.default_neighbors(len(nodes))
        build = graphs.adaptive if self.affinity == "adaptive" else graphs.nearest_neighbors
        return _Network(build(nodes, n_neighbors), nodes, distinct, {"n_neighbors": n_neighbors})

    def _cut(self, network: _Network, k: int, progress: Progress) -> Clustering:
        graph, notices = network.graph, []
        if graph.n_components > k:
            labels = _join_components(network, k)
            notices.append(_disconnected(graph, network.nodes))
        elif graph.n_components == k:
            labels = graph.components
        else:
            progress(0, "finding eigenvectors")
            embedding = Points.of(eigenmap(graph, k, self.random_state), "cosine")
            # The rows are at unit length, but the centers are free to lie inside the sphere.
            embedding = replace(embedding, metric="euclidean")
            kmeans = KMeans(k, random_state=self.random_state)
            labels = kmeans.partition(embedding, part_of(progress, 0.7, 1)).labels
        return Clustering(
            renumber(labels[network.distinct.inverse])[0],
            outputs={"normalized_cut": graph.normalized_cut(labels)},
            resolved=network.resolved,
            notices=notices,
        )


def _join_components(network: _Network, k: int) -> Ints:
    """Group more than k components into k. Every such grouping cuts no edge.

    So the graph cannot choose, and the rows do: the components with the narrowest gaps are
    joined. With no rows, the largest stay apart and the rest share the last cluster.
    """
    components = network.graph.components
    sizes = np.bincount(components)
    if network.nodes.is_matrix:
        rank = np.argsort(np.argsort(-sizes, kind="stable"))
        return np.minimum(rank, k - 1)[components]

    by_component = np.argsort(components, kind="stable")
    position = np.arange(len(components)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    sample = by_component[position % (len(components) // _NODES_FOR_JOINING + 1) == 0]
    starts = np.searchsorted(components[sample], np.arange(len(sizes)))
    rows = network.nodes.values[sample]
    if len(sizes) > _NODES_FOR_JOINING:
        stand_ins = Points.of(rows[starts], "euclidean")
    else:
        gaps = np.minimum.reduceat(np.minimum.reduceat(cdist(rows, rows), starts), starts, axis=1)
        stand_ins = Points.of(gaps, "precomputed")
    return cut(build_tree(stand_ins, "single", silent), k)[components]


def _disconnected(graph: Graph, nodes: Points) -> Notice:
    joined = "the smallest share a cluster" if nodes.is_matrix else "the nearest were joined"
    return Notice(
        "graph_disconnected",
        f"The graph falls into {graph.n_components:,} unconnected parts, more than the clusters "
        f"asked for, so {joined}. Ask for more clusters, or build a denser graph.",
    )
