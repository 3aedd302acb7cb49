"""The graphs that spectral clustering cuts. Identical rows are one node."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from app.core.arrays import Floats, Ints
from app.core.groups import DistinctRows, renumber
from app.core.neighbors.search import Neighbors, nearest
from app.core.points import Points

Affinity = Literal["adaptive", "nearest_neighbors", "rbf", "precomputed"]

# A far outlier would otherwise lose all its edges and claim a cluster to itself.
_LEAST_ADAPTIVE_WEIGHT = 1e-6
# Zelnik-Manor and Perona (2004) take the distance to the seventh neighbor as a row's scale.
_SCALE_NEIGHBOR = 7
# An edge that only one end wants tends to bridge a gap, but it keeps sparse rows attached.
_ONE_WAY_SHARE = 0.1


@dataclass(frozen=True)
class Graph:
    weights: sparse.csr_array
    """Symmetric. The diagonal holds the edges among a node's identical rows."""
    degrees: Floats
    components: Ints
    """The connected part that each node is in."""

    @classmethod
    def of(cls, weights: sparse.sparray | Floats) -> "Graph":
        edges = sparse.csr_array(weights)
        edges.eliminate_zeros()
        components = connected_components(edges, directed=False)[1].astype(np.int64)
        return cls(edges, edges.sum(axis=1), renumber(components)[0])

    @property
    def n_components(self) -> int:
        return int(self.components.max()) + 1

    def normalized_cut(self, labels: Ints) -> float:
        """Return the sum over clusters of the share of their edges' weight that leaves them."""
        edges = self.weights.tocoo()
        crossing = labels[edges.row] != labels[edges.col]
        volumes = np.bincount(labels, self.degrees)
        cuts = np.bincount(labels[edges.row[crossing]], edges.data[crossing], len(volumes))
        return float(np.sum(cuts[volumes > 0] / volumes[volumes > 0]))


def default_neighbors(n_nodes: int) -> int:
    return min(10, max(2, n_nodes // 3))


def adaptive(nodes: Points, n_neighbors: int) -> Graph:
    """Join neighbors, with weights scaled by how far apart rows lie in that region."""
    near = _nearest(nodes, n_neighbors)
    scales = near.distances[:, :_SCALE_NEIGHBOR].max(axis=1, initial=1e-150)
    with np.errstate(over="ignore"):
        weights = np.exp(-(near.distances**2) / (scales[:, None] * scales[near.rows]))
    directed = _directed(near, np.maximum(weights, _LEAST_ADAPTIVE_WEIGHT))
    mutual, either = directed.minimum(directed.T), directed.maximum(directed.T)
    return Graph.of(mutual + _ONE_WAY_SHARE * either)


def nearest_neighbors(nodes: Points, n_neighbors: int) -> Graph:
    """scikit-learn's graph: a row is its own first neighbor, and a one-way edge weighs half."""
    near = _nearest(nodes, n_neighbors - 1)
    directed = _directed(near, np.ones(near.rows.shape))
    return Graph.of((directed + directed.T) / 2)


def default_gamma(nodes: Points) -> float:
    """Return the gamma at which a typical row's last neighbor has a weight of 1/e."""
    near = _nearest(nodes, default_neighbors(len(nodes)))
    squared_radius = np.mean(near.distances.max(axis=1, initial=0) ** 2)
    return 1 / float(squared_radius) if squared_radius > 0 else 1.0


def rbf(nodes: Points, distinct: DistinctRows, gamma: float) -> Graph:
    with np.errstate(over="ignore"):
        weights = np.exp(-gamma * cdist(nodes.values, nodes.values, "sqeuclidean"))
    return of_matrix(weights, distinct)


def of_matrix(weights: Floats, distinct: DistinctRows) -> Graph:
    """Return the graph of a matrix between nodes. A row's edge to itself is not counted."""
    copies = distinct.counts
    pairs = np.outer(copies, copies) - np.diag(copies)
    return Graph.of(weights * pairs)


def _nearest(nodes: Points, count: int) -> Neighbors:
    count = min(count, len(nodes) - 1)
    if count == 0:
        return Neighbors(np.empty((1, 0), np.int64), np.empty((1, 0)))
    # Between unit rows, Euclidean distance ranks as cosine does, and its square is twice it.
    return nearest(Points(nodes.values, "euclidean", nodes.origin, nodes.unit), count)


def _directed(near: Neighbors, weights: Floats) -> sparse.csr_array:
    n_nodes, count = near.rows.shape
    starts = np.arange(n_nodes + 1) * count
    return sparse.csr_array((weights.ravel(), near.rows.ravel(), starts), shape=(n_nodes, n_nodes))
