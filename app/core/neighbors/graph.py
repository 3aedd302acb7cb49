"""Each row's nearest rows, as a value that is searched once and handed on. The search is exact."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from app.core.distances import cost_per_pair, pairs_of, true_distances
from app.core.kernels import tiles
from app.core.kernels.neighbors import find_nearest
from app.core.metrics import EUCLIDEAN, GOWER
from app.core.parallel import n_threads, parallel_map, spans
from app.core.points import ROUNDING, Points
from app.core.types import Flags, Floats, Ints, Progress, silent

# A tree beats looking at every pair only with this many rows for each corner of the space.
_ROWS_PER_CORNER = 1_000
_ROWS_IN_A_STRIP = 16


@dataclass(frozen=True)
class NeighborGraph:
    """A row of each array for each point, nearest first."""

    indices: Ints
    distances: Floats
    """In the points' metric and unit."""

    @property
    def radii(self) -> Floats:
        """Each row's distance from its last neighbor, or 0 if it has none."""
        radii: Floats = self.distances.max(axis=1, initial=0)
        return radii

    def to_sparse(self, weights: NDArray[Any]) -> sparse.csr_array:
        """Return the directed graph, given a weight for each of `indices`."""
        n, count = self.indices.shape
        starts = np.arange(n + 1) * count
        return sparse.csr_array((weights.ravel(), self.indices.ravel(), starts), shape=(n, n))


def kneighbors_graph(points: Points, count: int, progress: Progress = silent) -> NeighborGraph:
    """Return each point's nearest others: `count` of them, or all if there are fewer."""
    count = min(count, len(points) - 1)
    if count == 0:
        return NeighborGraph(np.empty((len(points), 0), np.int64), np.empty((len(points), 0)))
    if _suits_a_tree(points):
        return _by_tree(points.values, count)
    return _by_every_pair(points, None, count, progress)


def kneighbors(points: Points, queries: Floats, count: int) -> NeighborGraph:
    """Return the points that are nearest to other rows, given in the points' coordinates."""
    if _suits_a_tree(points) and len(queries) >= len(points):
        tree = KDTree(points.values)
        distances, rows = tree.query(queries, np.arange(count) + 1, workers=n_threads())
        return NeighborGraph(rows, distances)
    return _by_every_pair(points, queries, count, silent)


def find_copies(points: Points, queries: Floats) -> tuple[Flags, Ints]:
    """Say which queries are copies of a point, and give each the number of its nearest."""
    # Under Gower, a row with a gap is 0 from rows that it is no copy of.
    exact = replace(points, metric=EUCLIDEAN) if points.metric is GOWER else points
    nearest = kneighbors(exact, queries, 1)
    return nearest.radii <= ROUNDING, nearest.indices[:, 0]


def _suits_a_tree(points: Points) -> bool:
    return points.metric is EUCLIDEAN and len(points) >= _ROWS_PER_CORNER * 2**points.n_columns


def _by_every_pair(
    points: Points, queries: Floats | None, count: int, progress: Progress
) -> NeighborGraph:
    pairs = pairs_of(points, roots=False)
    if queries is not None:
        pairs = pairs._replace(rows=queries)
    shape, same_rows = (len(pairs.rows), count), queries is None
    distances, rows = np.full(shape, np.inf), np.empty(shape, np.int64)
    parallel_map(
        lambda span: find_nearest(
            pairs, len(points), same_rows, *span, tiles.new_tile(), distances, rows
        ),
        spans(len(rows), tiles.TILE_ROWS),
        len(rows) * len(points) * cost_per_pair(pairs),
        progress,
        "finding neighbours",
    )
    return NeighborGraph(rows, true_distances(distances, pairs, points))


def _by_tree(values: Floats, count: int) -> NeighborGraph:
    distances, rows = KDTree(values).query(values, count + 1, workers=n_threads())
    # Among identical rows, a row may find itself anywhere, or not at all.
    others = rows != np.arange(len(rows))[:, None]
    others[others.all(axis=1), -1] = False
    return NeighborGraph(rows[others].reshape(-1, count), distances[others].reshape(-1, count))


def radius_graph(points: Points, radius: float) -> sparse.csr_array:
    """Return the graph with a 1 for each pair of points within the radius, a strip at a time."""
    pairs, n = pairs_of(points, roots=False), len(points)

    def strip(span: tuple[int, int]) -> sparse.csr_array:
        found = tiles.aligned_zeros(_ROWS_IN_A_STRIP, tiles.padded(n))
        tiles.fill_tile(pairs, *span, 0, n, found)
        distances = true_distances(found[: span[1] - span[0], :n], pairs, points)
        return sparse.csr_array(distances <= radius, dtype=np.float32)

    strips = parallel_map(strip, spans(n, _ROWS_IN_A_STRIP), n * n * cost_per_pair(pairs))
    return sparse.vstack(strips, format="csr")
