"""The methods that propose candidates. Each is fitted to some rows, and labels them all."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from scipy.spatial.distance import cdist

from app.core.cluster.lloyd import lloyd, nearest_centers
from app.core.cluster.modularity import Modularity
from app.core.neighbors.graph import kneighbors, kneighbors_graph
from app.core.neighbors.network import Network
from app.core.points import Points
from app.core.types import Flags, Floats, Ints

# Every k that a person might compare, and then steps of a like ratio.
_KS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 26, 40)
# Each of two starts has so many rows to choose its centers from, to suit so many of the rows.
_CHOICES, _ROWS_SERVED = 100, 1_000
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
    rows = part.values[part.distinct.index[:_ROWS_SERVED]]
    ks = [k for k in _KS if k <= min(most, len(rows))]
    choices = rows[:_CHOICES], rows[: 2 * _CHOICES][-_CHOICES:]
    starts = np.array([_greedy_centers(rows, each, max(ks, default=1)) for each in choices])
    # The first center lies in the middle of all rows, maybe between groups, so one start skips it.
    starts[1] = np.roll(starts[1], -1, axis=0)
    for k in ks:
        found = lloyd(part, starts[:, :k].copy(), 50, 1e-4 * part.mean_variance)
        yield nearest_centers(points, found.centers)[0]


def _greedy_centers(rows: Floats, choices: Floats, count: int) -> Floats:
    """Choose each center to lower the rows' inertia most, as PAM's BUILD does.

    k-means++ would draw wholly other centers as soon as one row came or went.
    """
    errors, chosen = cdist(choices, rows, "sqeuclidean"), np.empty(count, np.int64)
    for number in range(count):
        inertias = errors.sum(axis=1)
        inertias[chosen[:number]] = np.inf
        chosen[number] = inertias.argmin()
        errors = np.minimum(errors, errors[chosen[number]])
    return choices[chosen]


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
