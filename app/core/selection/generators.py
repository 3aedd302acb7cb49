"""The methods that propose candidates. Each is fitted to some rows, and labels them all."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from app.core.cluster.kmeans import KMeans
from app.core.cluster.lloyd import nearest_centers
from app.core.cluster.modularity import Modularity
from app.core.neighbors.graph import kneighbors, kneighbors_graph
from app.core.neighbors.network import Network
from app.core.points import Points
from app.core.types import Flags, Ints

# Every k that a person might compare, and then steps of a like ratio.
_KS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 26, 40)
# From two communities in most graphs, to a few hundred.
_RESOLUTIONS = 1.7 ** np.arange(-5, 7)

Generator = Callable[[Points, Flags, int, int], Iterator[Ints]]
"""It takes the points, which of them to fit, the most clusters to make, and a seed."""


def graph_of(points: Points) -> tuple[Network, Modularity]:
    """Return the graph of neighbors that Leiden would make."""
    count = min(max(round(math.sqrt(len(points)) / 2), 5), 15, len(points) - 1)
    network = Network.fuzzy(kneighbors_graph(points, count))
    return network, Modularity(network.edges, network.to_sparse().sum(axis=1).astype(np.float64))


def _kmeans(points: Points, fitted: Flags, most: int, seed: int) -> Iterator[Ints]:
    points = points.as_euclidean()
    part = points.subset(fitted)
    for k in _KS:
        if k <= min(most, len(part.distinct)):
            method = KMeans(k, n_init=2, refine=False, max_iter=50, random_state=seed)
            yield nearest_centers(points, method.partition(part).centers)[0]


def _leiden(points: Points, fitted: Flags, most: int, seed: int) -> Iterator[Ints]:
    # Copies of a row would be each other's only neighbors.
    rows = np.flatnonzero(fitted)[points.subset(fitted).distinct.index]
    if len(part := points.subset(rows)) < 3:
        return
    network, modularity = graph_of(part)
    queries = (
        np.ascontiguousarray(points.values[:, rows]) if points.metric.is_matrix else points.values
    )
    nodes = network.nodes[kneighbors(part, queries, 1).indices[:, 0]]
    for resolution in _RESOLUTIONS:
        communities = modularity.maximise(resolution, seed, most_starts=2)
        if communities.max() >= most:
            return
        yield communities[nodes]


GENERATORS: Mapping[str, Generator] = {"kmeans": _kmeans, "leiden": _leiden}
