"""The undirected, weighted graph that t-SNE, UMAP and Leiden work on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from app.core.kernels import edges as kernels
from app.core.kernels import umap
from app.core.kernels.edges import Edges
from app.core.kernels.simd import LANES
from app.core.neighbors.graph import NeighborGraph
from app.core.parallel import parallel_map, spans
from app.core.types import Array, Floats, Ints, Progress, part_of, silent

_NEIGHBORS_FOR_THE_ORDER = 8
_NODES_IN_A_BLOCK = 512
_COST_OF_A_WEIGHT = 500
_STAGE = "linking neighbours"


@dataclass(frozen=True)
class Network:
    """Nodes are numbered so that neighbors are close in memory, and so come from the cache."""

    edges: Edges
    nodes: Ints
    """The node of each row."""

    @classmethod
    def of(
        cls,
        graph: NeighborGraph,
        weigh: Callable[[Floats, Floats], None],
        overlap: float = 0,
        progress: Progress = silent,
    ) -> "Network":
        """`weigh` fills in weights for distances. See `merge_repeats` for `overlap`."""
        n, count = graph.indices.shape
        weights = np.empty((n, count), np.float32)

        def fill(span: tuple[int, int]) -> None:
            block = np.empty((span[1] - span[0], count))
            weigh(np.ascontiguousarray(graph.distances[slice(*span)], np.float64), block)
            weights[slice(*span)] = block

        parallel_map(
            fill,
            spans(n, _NODES_IN_A_BLOCK),
            weights.size * _COST_OF_A_WEIGHT,
            part_of(progress, 0, 0.5),
            _STAGE,
        )
        found, degrees = np.ascontiguousarray(graph.indices, np.int32), np.full(n, count)
        for start, stop in spans(n, n // 8 + 1):
            degrees += np.bincount(found[start:stop].ravel(), minlength=n)
        progress(0.6, _STAGE)
        rows = _order(graph.first(_NEIGHBORS_FOR_THE_ORDER), degrees)
        nodes, starts, size = (
            np.argsort(rows),
            np.append(0, np.cumsum(degrees[rows])),
            2 * n * count,
        )
        edges = Edges(starts, np.zeros(size + LANES, np.uint32), np.zeros(size + LANES, np.float32))
        progress(0.7, _STAGE)
        kernels.list_both_ways(found, weights, rows, nodes, starts.copy(), edges)
        progress(0.9, _STAGE)
        kernels.merge_repeats(edges, overlap, np.full(n, -1))
        return cls(edges, nodes)

    @classmethod
    def fuzzy(cls, graph: NeighborGraph) -> "Network":
        """With UMAP's weights, an edge is as likely as that either of its ends wants it."""
        return cls.of(graph, umap.weigh, overlap=1)

    @classmethod
    def of_matrix(cls, weights: sparse.csr_array) -> "Network":
        """Take symmetric weights of at most about 1, and leave out the loops."""
        kept = (weights - sparse.diags_array(weights.diagonal())).astype(np.float32).tocsr()
        kept.eliminate_zeros()
        others, data = (
            np.pad(kept.indices.astype(np.uint32), (0, LANES)),
            np.pad(kept.data, (0, LANES)),
        )
        return cls(Edges(kept.indptr.astype(np.int64), others, data), np.arange(kept.shape[0]))

    def __len__(self) -> int:
        return len(self.nodes)

    def to_sparse(self) -> sparse.csr_array:
        """Return the weights between the nodes."""
        starts, others, weights = self.edges
        size, kind = starts[-1], np.int32 if starts[-1] < 2**31 else np.int64
        parts = weights[:size], others[:size].view(np.int32), starts.astype(kind)
        return sparse.csr_array(parts, shape=(len(self), len(self)))

    def by_node(self, by_row: Array) -> Array:
        values: Array = np.empty_like(by_row)
        values[self.nodes] = by_row
        return values


def network_memory(n_rows: int, count: int) -> int:
    """Estimate the bytes that one needs while it is made, beyond its graph."""
    return n_rows * (20 * min(count, n_rows) + 300)


def _order(graph: NeighborGraph, degrees: Ints) -> Ints:
    """Within a block, nodes of like degree are side by side, as the lanes of a vector need."""
    order = reverse_cuthill_mckee(graph.to_sparse(np.ones(graph.indices.shape, np.int8)))
    blocks = np.arange(len(order)) // _NODES_IN_A_BLOCK
    return np.asarray(order[np.lexsort([degrees[order], blocks])], np.int64)
