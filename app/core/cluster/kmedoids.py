"""k-medoids, by the eager swaps of FasterPAM (Schubert and Rousseeuw, 2021).

Distances are computed a tile at a time, as they are needed, so no matrix of all pairs is held.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from app.core.cluster.base import Clustering, SizedClusterer, unless_converged
from app.core.cluster.predictor import Predictor
from app.core.distances import cost_per_pair, distances_to, pairs_of, true_distances
from app.core.kernels import tiles
from app.core.kernels.lloyd import CLEARLY_LESS
from app.core.kernels.swaps import add_swap_costs
from app.core.metrics import METRICS
from app.core.neighbors.graph import NeighborGraph, kneighbors
from app.core.parallel import parallel_map, spans
from app.core.parameters import (
    Count,
    Seed,
    Starts,
)
from app.core.points import Points
from app.core.statistics import renumber
from app.core.types import Floats, Ints, Progress, part_of

# A pass takes time as the square of the rows, so on more than this the medoids are a sample's.
_MOST_ROWS = 20_000
_DEFAULT_STARTS = 10
# Beyond the first, starts are made only while they measure this many pairs in a pass.
_PAIRS_FOR_STARTS = 10_000_000
_ROWS_IN_A_BLOCK = 1_024


@dataclass(frozen=True)
class MedoidClustering(Clustering):
    medoids: Ints
    inertia: float
    """The sum of the distances to the medoids."""
    n_iter: int
    converged: bool

    def predictor(self) -> Predictor:
        return Predictor.of_centers(self.points, self.labels, self.points.values[self.medoids])


@dataclass(frozen=True)
class KMedoids(SizedClusterer):
    metrics = tuple(METRICS.values())
    takes_weights = True

    n_clusters: Count
    n_init: Starts | None = None
    max_iter: Count = 100
    random_state: Seed = 0

    def memory(self, points: Points) -> int:
        n_blocks = min(len(points), _MOST_ROWS) // _ROWS_IN_A_BLOCK + 1
        changes = 8 * tiles.TILE_COLUMNS * min(self.n_clusters, len(points)) * (n_blocks + 1)
        return 4 * points.values.nbytes + 100 * len(points) + changes

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        rng = np.random.default_rng(self.random_state)
        rows, weights = self._rows_to_fit(points, rng)
        part = points.subset(rows)
        n_init = self.n_init or min(_DEFAULT_STARTS, _PAIRS_FOR_STARTS // len(rows) ** 2 + 1)
        best = None
        for number in range(n_init):
            found = _Medoids(part, weights, _seed(part, weights, self.n_clusters, rng))
            found.improve(self.max_iter, part_of(progress, number / n_init, (number + 1) / n_init))
            best = found if best is None or found.cost < best.cost * CLEARLY_LESS else best
        assert best is not None

        medoids = rows[best.medoids]
        nearest = _nearest(points, medoids, slice(None), 1)
        found_labels = nearest.indices[:, 0]
        # Under Gower, rows that differ only by a gap are 0 apart, and a medoid could lose itself.
        for label, medoid in enumerate(medoids.tolist()):
            if found_labels[medoid] != label:
                found_labels[(points.values == points.values[medoid]).all(axis=1)] = label
        labels, order = renumber(found_labels)
        return MedoidClustering(
            KMedoids(self.n_clusters, n_init, self.max_iter, self.random_state),
            points,
            labels,
            medoids[order],
            float(nearest.radii @ points.row_weights) * points.unit,
            best.n_passes,
            best.converged,
            notices=unless_converged(best.converged, self.max_iter),
        )

    def _rows_to_fit(self, points: Points, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Return distinct rows in a random order, and the weight of each with its copies."""
        weights = np.bincount(points.distinct.inverse, points.row_weights)
        order = rng.permutation(np.flatnonzero(weights))
        most = max(_MOST_ROWS, 2 * self.n_clusters)
        if len(order) > most:
            # Priority sampling (Duffield, Lund and Thorup, 2007) keeps each sum's expectation.
            priorities = weights[order] / (1 - rng.random(len(order)))
            least = np.partition(priorities, -most - 1)[-most - 1]
            order, weights = order[priorities > least], np.maximum(weights, least)
        return points.distinct.index[order], weights[order]


class _Medoids:
    """Medoids, and each row's nearest two."""

    def __init__(self, points: Points, weights: Floats, medoids: Ints) -> None:
        self._points, self._weights, self.medoids = points, weights, medoids
        self._pairs = pairs_of(points, roots=True)
        self._two = _nearest(points, medoids, slice(None), 2)
        self.n_passes, self.converged = 0, False

    @property
    def cost(self) -> float:
        return float(self._two.distances[:, 0] @ self._weights)

    def improve(self, max_iter: int, progress: Progress) -> None:
        """Go round the rows until none of them is worth a swap."""
        batches, last_swap = spans(len(self._points), tiles.TILE_COLUMNS), -1
        for step, batch in zip(range(max_iter * len(batches)), itertools.cycle(batches)):
            self.n_passes = step // len(batches) + 1
            progress(1 - 0.5 ** (step / len(batches)), "swapping medoids")
            changes = self._swap_costs(*batch)
            least, enough = changes.min(axis=1), (CLEARLY_LESS - 1) * self.cost
            for medoid in np.argsort(least, kind="stable")[: np.count_nonzero(least < enough)]:
                if self._swap_if_better(medoid, batch[0] + int(changes[medoid].argmin())):
                    last_swap = step
            if step - last_swap == len(batches):
                self.converged = True
                return

    def _swap_costs(self, left: int, right: int) -> Floats:
        """Return the change in cost from putting each of these rows in each medoid's place."""

        # Under cosine, a tile holds a multiple of the distances.
        [factor] = true_distances(np.ones(1), self._pairs, self._points)
        distances, weights = self._two.distances / factor, self._weights * factor

        def of_block(block: tuple[int, int]) -> Floats:
            changes = tiles.aligned_zeros(len(self.medoids) + 1, tiles.TILE_COLUMNS)
            rows, tile = (self._pairs, *block, left, right), tiles.new_tile()
            add_swap_costs(*rows, self._two.indices, distances, weights, tile, changes)
            return changes[:, : right - left]

        n = len(self._points)
        cost = n * (right - left) * cost_per_pair(self._pairs)
        changes = np.sum(parallel_map(of_block, spans(n, _ROWS_IN_A_BLOCK), cost), axis=0)
        totals: Floats = changes[:-1] + changes[-1]
        return totals

    def _swap_if_better(self, medoid: int, row: int) -> bool:
        """An earlier swap in the same batch may have taken the gain."""
        indices, distances = self._two.indices, self._two.distances
        new = distances_to(self._points, row)
        rest = np.where(indices[:, 0] == medoid, distances[:, 1], distances[:, 0])
        if row in self.medoids or np.minimum(new, rest) @ self._weights >= self.cost * CLEARLY_LESS:
            return False
        self.medoids[medoid] = row
        changed = (indices[:, 0] == medoid) | (indices[:, 1] == medoid) | (new < distances[:, 1])
        two = _nearest(self._points, self.medoids, np.flatnonzero(changed), 2)
        indices[changed], distances[changed] = two.indices, two.distances
        return True


def _nearest(points: Points, medoids: Ints, rows: Ints | slice, count: int) -> NeighborGraph:
    """If there is only one medoid, the second is infinitely far."""
    values = points.values[rows][:, medoids] if points.metric.is_matrix else points.values[rows]
    found = kneighbors(
        points.subset(medoids), np.ascontiguousarray(values), min(count, len(medoids))
    )
    if len(medoids) >= count:
        return found
    distances = np.column_stack([found.radii, np.full(len(values), np.inf)])
    return NeighborGraph(np.zeros(distances.shape, np.int64), distances)


def _seed(points: Points, weights: Floats, k: int, rng: np.random.Generator) -> Ints:
    """Draw each medoid with odds in proportion to its distance from those so far."""
    medoids, gaps = np.empty(k, np.int64), np.full(len(points), np.inf)
    for number in range(k):
        odds = weights * (gaps + 1e-100) if number else weights.copy()
        odds[medoids[:number]] = 0
        medoids[number] = np.searchsorted(np.cumsum(odds), rng.random() * odds.sum(), "right")
        gaps = np.minimum(gaps, distances_to(points, int(medoids[number])))
    return medoids
