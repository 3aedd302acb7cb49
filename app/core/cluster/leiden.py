"""Leiden: the communities of the graph of nearest neighbors, or of a graph that is given."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from app.core.cluster import graphs
from app.core.cluster.base import Clusterer, Clustering, require_distinct_rows
from app.core.cluster.communities import Communities
from app.core.cluster.components import disconnected, join_components
from app.core.errors import Message, ParameterError
from app.core.metrics import ADJACENCY, METRICS
from app.core.neighbors.graph import (
    graph_memory,
    kneighbors_graph,
    require_neighbors,
    resolve,
)
from app.core.neighbors.network import Network, network_memory
from app.core.parameters import (
    Count,
    Neighbors,
    Resolution,
    Seed,
)
from app.core.points import Points
from app.core.reduction.axes import leading_coordinates
from app.core.types import Progress, part_of

_FEWEST_NEIGHBORS, _MOST_NEIGHBORS = 5, 15
# In wider rows, the lesser principal axes are mostly noise, and blur the neighbors.
_MOST_COLUMNS, _AXES_KEPT = 128, 100


@dataclass(frozen=True)
class LeidenClustering(Clustering):
    modularity: float


@dataclass(frozen=True)
class Leiden(Clusterer):
    metrics = *METRICS.values(), ADJACENCY

    resolution: Resolution | None = None
    n_clusters: Count | None = None
    n_neighbors: Count | None = None
    affinity: Literal["nearest_neighbors", "precomputed"] = "nearest_neighbors"
    neighbors: Neighbors = "auto"
    random_state: Seed = 0

    def memory(self, points: Points) -> int:
        if points.metric is ADJACENCY:
            return 8 * points.values.nbytes
        count = self.n_neighbors or _MOST_NEIGHBORS
        searching = graph_memory(self.neighbors, points, count)
        return searching + 2 * network_memory(len(points), count) + 100_000_000

    def _check(self, points: Points) -> None:
        if self.resolution is not None and self.n_clusters is not None:
            message = Message(
                "Give `resolution` or `n_clusters`, not both.", remedy={"resolution": None}
            )
            raise ParameterError(message, "resolution")
        is_given = self.affinity == "precomputed"
        graphs.refuse_unused(
            self.affinity,
            n_neighbors=is_given and self.n_neighbors is not None,
            metric=is_given != (points.metric is ADJACENCY),
        )
        require_distinct_rows(points, self.n_clusters or 1)
        require_neighbors(points, self.n_neighbors, others=True)

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        method, communities = self.search(points, part_of(progress, 0, 0.4))
        return method.partition(points, communities, part_of(progress, 0.4, 1))

    def search(self, points: Points, progress: Progress) -> tuple[Self, Communities]:
        """Return the method with its graph's defaults resolved, and that graph's communities."""
        nodes, seed = points.unique(), self.random_state
        if points.metric is ADJACENCY:
            graph = graphs.of_matrix(nodes.values, points.distinct.counts)
            network = Network.of_matrix(graph.weights)
            return replace(self, neighbors="exact"), Communities(
                nodes, network, graph.degrees, seed
            )
        if nodes.metric.has_mean and nodes.n_columns > _MOST_COLUMNS:
            progress(0, "finding the principal axes")
            nodes = Points.of(leading_coordinates(nodes, _AXES_KEPT))
        usual = min(max(round(math.sqrt(len(nodes)) / 2), _FEWEST_NEIGHBORS), _MOST_NEIGHBORS)
        count = self.n_neighbors or max(min(usual, len(nodes) // 3), 1)
        neighbors = resolve(self.neighbors, nodes, count)
        network = Network.fuzzy(kneighbors_graph(nodes, count, progress, neighbors))
        # Copies of a row add no edges, so as volume they would only raise the resolution.
        volumes = network.to_sparse().sum(axis=1).astype(np.float64)
        method = replace(self, n_neighbors=count if len(nodes) > 1 else None, neighbors=neighbors)
        return method, Communities(nodes, network, volumes, seed)

    def partition(self, points: Points, communities: Communities, progress: Progress) -> Clustering:
        method, notices = self, []
        if self.n_clusters is None:
            resolution = self.resolution or communities.best_resolution(progress)
            method, labels = (
                replace(self, resolution=resolution),
                communities.at(resolution, progress),
            )
        elif self.n_clusters > (n_parts := int(communities.components.max()) + 1):
            labels = communities.sized(self.n_clusters, progress)
        else:
            labels = join_components(communities.components, points.unique(), self.n_clusters)
            notices = [disconnected(n_parts, points)] if 1 < self.n_clusters < n_parts else []
        of_rows, modularity = labels[points.distinct.inverse], communities.modularity(labels)
        return LeidenClustering(
            method, points, of_rows, modularity, network=communities.network, notices=notices
        )
