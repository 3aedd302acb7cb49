"""The graphs that spectral clustering and Leiden cut. Identical rows are one node."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from app.core.errors import Message, ParameterError
from app.core.neighbors.graph import NeighborGraph
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Floats, Ints

# A far outlier would otherwise lose all its edges and claim a cluster to itself.
_LEAST_ADAPTIVE_WEIGHT = 1e-6
# Zelnik-Manor and Perona (2004) take the distance to the seventh neighbor as a row's scale.
_SCALE_NEIGHBOR = 7
# An edge that only one end wants tends to bridge a gap, but it keeps sparse rows attached.
_ONE_WAY_SHARE = 0.1

_DEFAULTS = {"metric": "euclidean", "neighbors": "auto"}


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


def refuse_unused(affinity: str, **is_unused: bool) -> None:
    for name in filter(is_unused.get, is_unused):
        message = Message(
            f"`{name}` has no effect with affinity {affinity}.",
            "Remove it, or change `affinity`.",
            remedy={name: _DEFAULTS.get(name)},
        )
        raise ParameterError(message, name)


def default_neighbors(n_nodes: int) -> int:
    return min(10, max(2, n_nodes // 3))


def adaptive(near: NeighborGraph) -> Graph:
    """Join neighbors, with weights scaled by how far apart rows lie in that region."""
    distances = near.distances.astype(np.float64, copy=False)
    scales = distances[:, :_SCALE_NEIGHBOR].max(axis=1, initial=1e-150)
    with np.errstate(over="ignore"):
        weights = np.exp(-(distances**2) / (scales[:, None] * scales[near.indices]))
    directed = near.to_sparse(np.maximum(weights, _LEAST_ADAPTIVE_WEIGHT))
    mutual, either = directed.minimum(directed.T), directed.maximum(directed.T)
    return Graph.of(mutual + _ONE_WAY_SHARE * either)


def connectivity(near: NeighborGraph) -> Graph:
    """scikit-learn's graph, in which a one-way edge weighs half."""
    directed = near.to_sparse(np.ones(near.indices.shape))
    return Graph.of((directed + directed.T) / 2)


def default_gamma(near: NeighborGraph) -> float:
    """Return the gamma at which a typical row's last neighbor has a weight of 1/e."""
    return 1 / (float(np.mean(near.radii**2)) or 1)


def rbf(nodes: Points, copies: Ints, gamma: float) -> Graph:
    with np.errstate(over="ignore"):
        weights = np.exp(-gamma * cdist(nodes.values, nodes.values, "sqeuclidean"))
    return of_matrix(weights, copies)


def of_matrix(weights: Floats, copies: Ints) -> Graph:
    """Return the graph of a matrix between nodes. A row's edge to itself is not counted."""
    return Graph.of(weights * (np.outer(copies, copies) - np.diag(copies)))
