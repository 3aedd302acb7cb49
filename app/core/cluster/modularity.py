"""Partitions of a graph with high modularity (Traag, Waltman and van Eck, 2019)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from app.core.kernels import leiden
from app.core.kernels.edges import Edges
from app.core.kernels.leiden import Links
from app.core.statistics import group_sizes, renumber
from app.core.types import Floats, Ints, Progress, part_of, silent

_ITERATIONS = 2
# A small graph gets several starts, as many as take the time of one on this many edges.
_MOST_STARTS, _EDGES_FOR_STARTS = 10, 20_000
# Nodes are visited at random, but block by block, so that their neighbors stay in the cache.
_NODES_IN_A_BLOCK = 256


@dataclass(frozen=True)
class Modularity:
    edges: Edges
    volumes: Floats
    """The weight of each node's edges, with its loops, which `edges` leaves out."""

    def maximise(
        self,
        resolution: float,
        seed: int,
        most_starts: int = _MOST_STARTS,
        progress: Progress = silent,
    ) -> Ints:
        """Return each node's community. A higher resolution gives more of them."""
        rng, found = np.random.default_rng(seed), []
        n_starts = int(np.clip(_EDGES_FOR_STARTS // self._n_edges, 1, most_starts))
        for start in range(n_starts):
            communities, share = np.arange(len(self.volumes)), 1 / (n_starts * _ITERATIONS)
            for done in range(start * _ITERATIONS, (start + 1) * _ITERATIONS):
                own = part_of(progress, done * share, (done + 1) * share)
                communities = self._improve(communities, resolution / self._total, rng, own)
            found.append(communities)
        return (
            found[0] if len(found) == 1 else max(found, key=lambda each: self.of(each, resolution))
        )

    def of(self, communities: Ints, resolution: float = 1) -> float:
        between = self._aggregate(communities)
        crossing = between.edges.weights[: between.edges.starts[-1]].sum(dtype=np.float64)
        by_chance = np.square(between.volumes / self._total).sum()
        return float((self.volumes.sum() - crossing) / self._total - resolution * by_chance)

    def merged(self, communities: Ints, count: int) -> Ints:
        """Merge the linked pair that has most weight for its size, until `count` are left."""
        between, groups = self._aggregate(communities), np.arange(communities.max() + 1)
        starts, others, weights = between.edges
        firsts, seconds = np.repeat(groups, np.diff(starts)), others[: starts[-1]]
        for _ in range(len(groups) - count):
            ends = groups[firsts], groups[seconds]
            links = sparse.coo_array((weights[: len(firsts)] * (ends[0] < ends[1]), ends))
            links.sum_duplicates()
            volumes = group_sizes(groups, between.volumes)
            best = np.argmax(links.data / volumes[links.row] / volumes[links.col])
            groups[groups == links.col[best]] = links.row[best]
        return renumber(groups[communities])[0]

    @property
    def _n_edges(self) -> int:
        return int(self.edges.starts[-1]) + 1

    @property
    def _total(self) -> float:
        return float(self.volumes.sum()) or 1

    def _improve(
        self, communities: Ints, cost: float, rng: np.random.Generator, progress: Progress
    ) -> Ints:
        """Move nodes, refine the communities into parts, and go on with the parts as nodes."""
        graph, nodes = self, np.arange(len(communities))
        while True:
            (edges, volumes), n = (graph.edges, graph.volumes), len(graph.volumes)
            totals = np.bincount(communities, volumes, n).astype(np.float64, copy=False)
            sizes = np.bincount(communities, minlength=n)
            order, links = _shuffled(n, rng), _new_links(n)
            tallies = totals, sizes, np.empty(n, np.int64), order.copy(), np.ones(n, bool)
            leiden.move_nodes(edges, volumes, cost, communities, *tallies, links)
            progress(1 - n / len(nodes) / 2, "finding communities")
            if np.count_nonzero(sizes) == n:
                return renumber(communities[nodes])[0]
            parts, scratch = np.arange(n), (volumes.copy(), np.empty(n))
            leiden.refine(edges, volumes, cost, communities, totals, order, parts, *scratch, links)
            parts, founders = renumber(parts)
            if len(founders) == n:
                return renumber(communities[nodes])[0]
            communities = renumber(communities[founders])[0]
            graph, nodes = graph._aggregate(parts), parts[nodes]

    def _aggregate(self, parts: Ints) -> "Modularity":
        n_parts = int(parts.max()) + 1
        size = min(self._n_edges, n_parts**2 + 1)
        edges = Edges(
            np.empty(n_parts + 1, np.int64), np.empty(size, np.uint32), np.empty(size, np.float32)
        )
        chains = np.full(n_parts, -1), np.empty(len(parts), np.int64)
        leiden.aggregate(self.edges, parts, *chains, _new_links(n_parts), edges)
        return Modularity(edges, group_sizes(parts, self.volumes))


def _new_links(n_groups: int) -> Links:
    return Links(np.zeros(n_groups), np.empty(n_groups + 1, np.int64))


def _shuffled(n: int, rng: np.random.Generator) -> Ints:
    blocks = rng.permutation(-(-n // _NODES_IN_A_BLOCK)) * _NODES_IN_A_BLOCK
    order = (blocks[:, None] + rng.permutation(_NODES_IN_A_BLOCK)).ravel()
    return np.asarray(order[order < n], np.int64)
