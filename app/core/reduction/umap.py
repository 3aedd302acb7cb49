"""UMAP (McInnes, Healy and Melville, 2018)."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.errors import TooFewRowsError, counted
from app.core.metrics import METRICS
from app.core.neighbors.graph import (
    graph_memory,
    kneighbors_graph,
    require_neighbors,
    resolve,
)
from app.core.neighbors.network import Network, network_memory
from app.core.parameters import (
    MinDist,
    Neighbors,
    Seed,
    Several,
    UmapComponents,
)
from app.core.points import Points
from app.core.reduction.axes import leading_coordinates
from app.core.reduction.base import Embedding, Reducer
from app.core.reduction.umap_layout import lay_out
from app.core.scores.trustworthiness import trustworthiness
from app.core.statistics import count_distinct
from app.core.types import Floats, Progress, part_of

_DEFAULT_NEIGHBORS = 15
_FEWEST_ROWS_TO_MAP = 10


@dataclass(frozen=True)
class UmapEmbedding(Embedding):
    trustworthiness: float


@dataclass(frozen=True)
class Umap(Reducer):
    metrics = tuple(METRICS.values())

    n_components: UmapComponents = 2
    n_neighbors: Several | None = None
    min_dist: MinDist = 0.1
    neighbors: Neighbors = "auto"
    random_state: Seed = 0

    def memory(self, points: Points) -> int:
        count, maps = self.n_neighbors or _DEFAULT_NEIGHBORS, 60 * self.n_components + 300
        searching = graph_memory(self.neighbors, points, count) + points.values.nbytes
        return searching + network_memory(len(points), count) + len(points) * maps

    def _check(self, points: Points) -> None:
        least = self.n_components + 2
        distinct = count_distinct(points.values, least)
        if distinct < least:
            raise TooFewRowsError(
                f"UMAP into {counted(self.n_components, 'dimension')} needs {least} distinct rows, "
                f"but the data has {distinct}. Send more, or use PCA."
            )
        require_neighbors(points, self.n_neighbors, others=True)

    def _fit(self, points: Points, progress: Progress) -> Embedding:
        nodes = points.unique()
        n_neighbors = self.n_neighbors or _usual_neighbors(nodes)
        # A row counts as its own first neighbor.
        count, seed = n_neighbors - 1, self.random_state
        neighbors = resolve(self.neighbors, nodes, count)
        network = Network.fuzzy(
            kneighbors_graph(nodes, count, part_of(progress, 0, 0.4), neighbors)
        )
        moving = part_of(progress, 0.4, 0.98)
        coordinates = lay_out(network, nodes, self.n_components, self.min_dist, seed, moving)
        progress(0.98, "scoring the map")
        coordinates = coordinates[points.distinct.inverse]
        method = replace(self, n_neighbors=n_neighbors, neighbors=neighbors)
        return UmapEmbedding(
            method, points, coordinates, trustworthiness(points, coordinates, seed)
        )


def map_of(points: Points, network: Network | None, seed: int, progress: Progress) -> Floats:
    """Place any rows on a plane, by the network of the distinct ones if that is known."""
    nodes = points.unique()
    if len(nodes) < _FEWEST_ROWS_TO_MAP:
        scores = leading_coordinates(points, 2)
        return np.pad(scores, [(0, 0), (0, 2 - scores.shape[1])])
    if network is None:
        count = _usual_neighbors(nodes) - 1
        network = Network.fuzzy(kneighbors_graph(nodes, count, part_of(progress, 0, 0.4), "auto"))
    places = lay_out(network, nodes, 2, Umap.min_dist, seed, part_of(progress, 0.4, 1))
    return places[points.distinct.inverse]


def _usual_neighbors(nodes: Points) -> int:
    return min(_DEFAULT_NEIGHBORS, max(2, len(nodes) // 2))
