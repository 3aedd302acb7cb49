"""Edges among which lies the minimum spanning tree of the mutual reachability distances.

A row's core distance is that of its `min_samples`th nearest row, itself included. The mutual
reachability of two rows is the greatest of their distance and their core distances.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from app.core.kernels import boruvka, spanning_tree
from app.core.kernels.tiles import padded
from app.core.neighbors.graph import NeighborGraph, graph_memory, kneighbors_graph
from app.core.neighbors.tree import Tree, new_tile
from app.core.parallel import parallel_map
from app.core.parameters import (
    Neighbors,
)
from app.core.points import Points, draw
from app.core.types import Flags, Floats, Ints, Progress, part_of

# With this many neighbors known, few rows need a search for their shortest edge.
_FEWEST_FOR_A_TREE = 4
_FEWEST_FOR_A_GRAPH = 15
_ROWS_TO_CONNECT = 2_000


@dataclass(frozen=True)
class Reachability:
    graph: NeighborGraph
    cores: Floats
    ends: Ints
    """A pair of rows for each edge. Between them, the edges connect all."""
    lengths: Floats

    @classmethod
    def of(
        cls, points: Points, min_samples: int, neighbors: Neighbors, progress: Progress
    ) -> "Reachability":
        if neighbors == "approximate":
            return _on_the_graph(points, min_samples, progress)
        tree, finish = Tree.of(points), points.metric.finish
        count = min(max(min_samples - 1, _FEWEST_FOR_A_TREE), len(points) - 1)
        slots, totals = tree.nearest(count, part_of(progress, 0, 0.5))
        cores = _cores(totals, min_samples)
        ends, lengths = _boruvka(tree, cores, slots, totals, part_of(progress, 0.5, 1))
        graph = NeighborGraph(tree.by_row(tree.order[slots]), finish(tree.by_row(totals)))
        cores = finish(tree.by_row(cores))
        # These tie with edges of the tree, and scikit-learn's labels depend on which is taken.
        ties = (graph.distances <= cores[:, None]) & (cores[graph.indices] <= cores[:, None])
        return _with_neighbors(graph, cores, tree.order[ends], finish(lengths), ties)

    @staticmethod
    def memory(points: Points, min_samples: int, neighbors: Neighbors) -> int:
        count = min(max(min_samples, _FEWEST_FOR_A_GRAPH * (neighbors != "exact")), len(points))
        return graph_memory(neighbors, points, count) + len(points) * (40 * count + 400)

    def merges(self) -> Floats:
        """Return the single linkage matrix, with ties in the order that scikit-learn gives them."""
        n = len(self.cores)
        tree, later = np.zeros((n, 4)), np.empty(self.ends.size, np.int64)
        ends, scratch = self.ends.ravel(), np.full((4, n), -1)
        spanning_tree.grow_along_edges(ends, self.lengths, scratch, later, tree)
        tree = tree[np.argsort(tree[:-1, 2])]
        spanning_tree.edges_to_merges(tree, np.arange(2 * n - 1))
        return tree


def spanning_edges(points: Points, progress: Progress) -> tuple[Ints, Floats]:
    """Return the minimum spanning tree's pairs of rows, and what their metric adds up for each."""
    tree = Tree.of(points)
    slots, totals = tree.nearest(
        min(_FEWEST_FOR_A_TREE, len(points) - 1), part_of(progress, 0, 0.5)
    )
    ends, lengths = _boruvka(tree, np.zeros(len(points)), slots, totals, part_of(progress, 0.5, 1))
    return tree.order[ends], lengths


def _cores(distances: Floats, min_samples: int) -> Floats:
    if min_samples == 1:
        return np.zeros(len(distances))
    return distances[:, min_samples - 2].astype(np.float64)


def _with_neighbors(
    graph: NeighborGraph, cores: Floats, ends: Ints, lengths: Floats, taken: Flags
) -> Reachability:
    near = np.column_stack([np.nonzero(taken)[0], graph.indices[taken]])
    reach = np.maximum(np.maximum(cores[near[:, 0]], cores[near[:, 1]]), graph.distances[taken])
    return Reachability(graph, cores, np.vstack([ends, near]), np.append(lengths, reach))


def _on_the_graph(points: Points, min_samples: int, progress: Progress) -> Reachability:
    """The graph may be in parts, so the exact tree of a sample from all of them is added."""
    count = max(min_samples - 1, _FEWEST_FOR_A_GRAPH)
    graph = kneighbors_graph(points, count, part_of(progress, 0, 0.8), "approximate")
    cores, every = _cores(graph.distances, min_samples), np.ones(graph.indices.shape, bool)
    parts = connected_components(graph.to_sparse(every), directed=False)[1]
    drawn = draw(len(points), _ROWS_TO_CONNECT, np.random.default_rng(0))
    rows = np.union1d(drawn, np.unique(parts, return_index=True)[1])
    tree, joining = Tree.of(points.subset(rows)), part_of(progress, 0.8, 1)
    slots, totals = tree.nearest(min(_FEWEST_FOR_A_TREE, len(rows) - 1), part_of(joining, 0, 0.5))
    rows = rows[tree.order]
    ends, lengths = _boruvka(tree, np.square(cores[rows]), slots, totals, part_of(joining, 0.5, 1))
    return _with_neighbors(graph, cores, rows[ends], np.sqrt(lengths), every)


def _boruvka(
    tree: Tree, cores: Floats, slots: Ints, totals: Floats, progress: Progress
) -> tuple[Ints, Floats]:
    """Return the tree's pairs of slots and their lengths, given each slot's nearest others."""
    n, size, n_nodes = len(cores), padded(len(cores)), len(tree.kd.boxes)
    forest = boruvka.Forest(
        cores=np.pad(cores, (0, size - n)),
        components=np.arange(size, dtype=np.float64),
        lengths=np.full(size, np.inf),
        partners=np.arange(size, dtype=np.float64),
        floors=np.pad(np.maximum(totals[:, -1], cores), (0, size - n)),
        node_components=np.empty(n_nodes),
        node_cores=np.empty(n_nodes),
    )
    parents, ends, lengths = np.arange(n), np.empty((n - 1, 2), np.int64), np.empty(n - 1)
    best, count, done = np.empty(n), 0, 0.0

    def search(leaves: Ints) -> None:
        boruvka.search(tree.kd, forest, leaves, best.copy(), new_tile())

    while count < n - 1:
        best[:] = np.inf
        boruvka.start_round(tree.kd, forest, slots, totals, best)
        stage, done = part_of(progress, done, 0.25 + 0.75 * done), 0.25 + 0.75 * done
        parallel_map(search, tree.pieces, tree.cost, stage, "building the tree")
        count = boruvka.end_round(forest, np.full(n, -1), parents, ends, lengths, count)
    return ends, lengths
