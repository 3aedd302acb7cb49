"""DBSCAN (Ester and others, 1996), in memory that does not depend on the radius."""

import math
import threading
from dataclasses import dataclass

import numpy as np

from app.core.cluster import density
from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.density import DensityClustering
from app.core.cluster.predictor import NOISE
from app.core.cluster.reachability import Reachability
from app.core.kernels import radius as within
from app.core.kernels.tiles import padded
from app.core.metrics import METRICS
from app.core.neighbors.graph import graph_memory, kneighbors_graph, resolve
from app.core.neighbors.tree import Tree, new_tile
from app.core.parallel import n_threads, parallel_map
from app.core.parameters import (
    Count,
    Neighbors,
    Positive,
)
from app.core.points import Points
from app.core.types import Floats, Ints, Progress, part_of

# Two rows that are exactly `eps` apart are neighbors, whichever way their distance was rounded.
_SLACK = 1 + 1e-9
# The most by which the default radius exceeds the typical row's, as a factor.
_WIDEST = 3


@dataclass(frozen=True)
class Dbscan(Clusterer):
    metrics = tuple(METRICS.values())

    eps: Positive | None = None
    min_samples: Count | None = None
    neighbors: Neighbors = "exact"

    def _min_samples(self, points: Points) -> int:
        # Within a radius that the caller chose, many rows in one place are a dense spot.
        return self.min_samples or density.default_count(points, counts_copies=bool(self.eps))

    def memory(self, points: Points) -> int:
        count = self._min_samples(points)
        if resolve(self.neighbors, points, count) == "approximate":
            return Reachability.memory(points, 2 * count, "approximate")
        searching = graph_memory("exact", points, 0 if self.eps else 2 * count)
        return searching + points.values.nbytes + len(points) * (100 + 10 * n_threads())

    def _check(self, points: Points) -> None:
        density.require_rows_for(points, min_samples=self.min_samples)

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        min_samples = self._min_samples(points)
        neighbors = resolve(self.neighbors, points, min_samples)
        searching, joining = part_of(progress, 0, 0.3), part_of(progress, 0.3, 1)
        eps = self.eps or _default_radius(points, min_samples, neighbors, searching) * points.unit
        # Between these bounds lies every distance that the points can have.
        radius = min(max(eps / points.unit * _SLACK, 1e-150), 1e100)
        label = _in_a_tree if neighbors == "exact" else _on_the_graph
        labels = label(points, points.metric.unfinish(radius), min_samples, joining)
        labels, n_noise, notices = density.numbered(labels, "Raise `eps`, or lower `min_samples`.")
        method = Dbscan(eps, min_samples, neighbors)
        return DensityClustering(method, points, labels, n_noise, radius, notices=notices)


def _in_a_tree(points: Points, limit: float, min_samples: int, progress: Progress) -> Ints:
    """A cluster's label is its first core row. A border row takes the least, as in scikit-learn."""
    tree, n, size = Tree.of(points), len(points), padded(len(points))

    def scan(keys: Floats, wanted: Floats, stage: Progress) -> Floats:
        least = np.full(size, np.inf)
        parallel_map(
            lambda leaves: within.scan(tree.kd, leaves, limit, new_tile(), keys, wanted, least),
            tree.pieces,
            tree.cost,
            stage,
            "finding neighbours",
        )
        return least

    wanted = np.where(np.arange(size) < n, float(min_samples), 0)
    scan(np.zeros(n), wanted, part_of(progress, 0, 0.3))
    is_core = wanted[:n] <= 0
    sets = _join(tree, np.pad(is_core * limit, (0, size - n)), part_of(progress, 0.3, 0.8))
    firsts = np.full(n, np.inf)
    np.minimum.at(firsts, sets[is_core], tree.order[is_core].astype(np.float64))
    keys, wanted[:n] = firsts[sets], np.where(is_core, 0, np.inf)
    keys = np.minimum(keys, scan(keys, wanted, part_of(progress, 0.8, 1))[:n])
    return tree.by_row(np.where(np.isinf(keys), NOISE, keys).astype(np.int64))


def _join(tree: Tree, limits: Floats, progress: Progress) -> Ints:
    """Return the least slot that each is joined to. Until the end, each thread has its own sets."""
    every, by_thread = np.arange(len(limits)), {}

    def join(leaves: Ints) -> None:
        if (thread := threading.get_ident()) not in by_thread:
            by_thread[thread] = every.copy(), np.full(len(tree.kd.boxes), within.NOT_JOINED)
        within.join(tree.kd, leaves, limits, new_tile(), *by_thread[thread])

    parallel_map(join, tree.pieces, tree.cost, progress, "joining neighbours")
    sets = every.copy()
    for parents, _ in by_thread.values():
        within.join_pairs(every, parents, sets)
    return sets[: len(tree.order)]


def _on_the_graph(points: Points, limit: float, min_samples: int, progress: Progress) -> Ints:
    reach = Reachability.of(points.as_euclidean(), min_samples, "approximate", progress)
    radius, sets = math.sqrt(limit), np.arange(len(points))
    lefts, rights = np.ascontiguousarray(reach.ends[reach.lengths <= radius].T)
    within.join_pairs(lefts, rights, sets)
    keys = np.where(reach.cores <= radius, sets, len(points))
    near = np.where(reach.graph.distances <= radius, keys[reach.graph.indices], len(points))
    labels = np.where(keys < len(points), keys, near.min(axis=1))
    firsts = points.distinct.index[points.distinct.inverse]
    return np.where(labels < len(points), labels, NOISE)[firsts]


def _default_radius(
    points: Points, min_samples: int, neighbors: Neighbors, progress: Progress
) -> float:
    """Return the knee of the sorted core distances, where they turn from a slope into a cliff.

    They are taken for twice `min_samples`: a radius that only just makes rows core leaves a thin
    cluster in pieces.
    """
    count = max(min_samples, min(2 * min_samples, len(points) // 10), min(2, len(points)))
    radii = np.sort(kneighbors_graph(points, count - 1, progress, neighbors).radii)
    if radii[-1] == 0:
        return 1e-9
    # A few far outliers would flatten the rest of the curve.
    radii = np.minimum(radii, _WIDEST * np.quantile(radii[radii > 0], 0.75))
    below_the_chord = np.linspace(radii[0], radii[-1], len(radii)) - radii
    knee = len(radii) - 1 - int(below_the_chord[::-1].argmax())
    return float(max(radii[knee], np.quantile(radii, 0.75)) or radii[radii > 0][0] / 2)
