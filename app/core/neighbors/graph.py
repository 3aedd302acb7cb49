"""Each row's nearest rows, as a value that is searched once and handed on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from app.core.distances import cost_per_pair, pairs_of, true_distances
from app.core.errors import Message, ParameterError, counted
from app.core.kernels import tiles
from app.core.kernels.neighbors import find_nearest
from app.core.metrics import EUCLIDEAN
from app.core.neighbors import approximate, nearest
from app.core.neighbors.approximate import Cells
from app.core.neighbors.series import nearest_series
from app.core.neighbors.tree import Tree, suits_a_tree
from app.core.parallel import n_threads, parallel_map, spans
from app.core.parameters import (
    Neighbors,
)
from app.core.points import ROUNDING, Points
from app.core.statistics import count_distinct, squared_errors
from app.core.types import Flags, Floats, Ints, Progress, part_of, silent

# An exact search is quick up to this many rows, or this many products, or in a tree this narrow.
_FEW_ROWS, _LITTLE_WORK, _FEW_COLUMNS = 3_000, 1e10, 6
# With fewer rows than this for each neighbor, an approximate search would meet most of them anyway.
_ROWS_PER_NEIGHBOR = 100
# Other rows are quicker to find in SciPy's tree with this many rows for each corner of the space.
_ROWS_PER_CORNER = 1_000
# Fewer rows would make one cell, in which every pair is compared.
_FEWEST_ROWS = 64
_CELLS_FOR_A_QUERY = 16
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class NeighborGraph:
    """A row of each array for each point, nearest first. An approximate one has 32-bit arrays."""

    indices: Ints
    distances: Floats
    """In the points' metric and unit."""

    @property
    def radii(self) -> Floats:
        """Each row's distance from its last neighbor, or 0 if it has none."""
        radii: Floats = self.distances.max(axis=1, initial=0).astype(np.float64)
        return radii

    def first(self, count: int) -> "NeighborGraph":
        return NeighborGraph(self.indices[:, :count], self.distances[:, :count])

    def to_sparse(self, weights: NDArray[Any]) -> sparse.csr_array:
        """Return the directed graph, given a weight for each of `indices`."""
        n, count = self.indices.shape
        starts = (
            np.arange(n + 1, dtype=self.indices.dtype if n * count < 2**31 else np.int64) * count
        )
        return sparse.csr_array((weights.ravel(), self.indices.ravel(), starts), shape=(n, n))


def resolve(neighbors: Neighbors, points: Points, count: int) -> Neighbors:
    """Return the search to use. Only the metrics that rank as Euclid's does have a choice."""
    n = len(points)
    is_quick = n <= _FEW_ROWS or n * n * (points.n_columns + 10) <= _LITTLE_WORK
    is_quick = is_quick or points.n_columns <= _FEW_COLUMNS or n < _ROWS_PER_NEIGHBOR * count
    if not points.metric.has_mean or n < _FEWEST_ROWS or (neighbors == "auto" and is_quick):
        return "exact"
    return "approximate" if neighbors == "auto" else neighbors


def require_neighbors(points: Points, count: int | None, *, others: bool) -> None:
    """With `others`, a row is not one of its own neighbors."""
    if (
        count is not None
        and (distinct := count_distinct(points.values, count + others)) < count + others
    ):
        message = Message(
            f"Cannot find {count} neighbours among {counted(distinct, 'distinct row')}.",
            "Lower `n_neighbors`, or leave it out.",
            remedy={"n_neighbors": None},
        )
        raise ParameterError(message, "n_neighbors")


def graph_memory(neighbors: Neighbors, points: Points, count: int) -> int:
    """Estimate the bytes that a search needs at its peak."""
    count = min(count, len(points))
    if resolve(neighbors, points, count) == "exact":
        return 2 * points.values.nbytes + len(points) * (32 * count + 50)
    return points.values.nbytes // 2 + len(points) * (16 * count + 500)


def kneighbors_graph(
    points: Points, count: int, progress: Progress = silent, neighbors: Neighbors = "exact"
) -> NeighborGraph:
    """Return each point's nearest others: `count` of them, or all if there are fewer."""
    count = min(count, len(points) - 1)
    if count == 0:
        return NeighborGraph(np.empty((len(points), 0), np.int64), np.empty((len(points), 0)))
    if resolve(neighbors, points, count) == "approximate":
        return _approximately(points, count, progress)
    if points.metric.is_series:
        return NeighborGraph(*nearest_series(points, None, count, progress))
    if suits_a_tree(points):
        tree = Tree.of(points)
        slots, totals = tree.nearest(count, progress)
        found = tree.by_row(tree.order[slots])
        return NeighborGraph(found, points.metric.finish(tree.by_row(totals)))
    return _by_every_pair(points, None, count, progress)


def kneighbors(
    points: Points, queries: Floats, count: int, cells: Cells | None = None
) -> NeighborGraph:
    """Return the points that are nearest to other rows, given in the points' coordinates.

    With the points' `cells`, only the nearest of those are searched. A copy still finds itself.
    """
    if cells is not None:
        return _in_cells(points, queries, count, cells)
    if points.metric.is_series:
        return NeighborGraph(*nearest_series(points, queries, count, silent))
    is_narrow = points.metric is EUCLIDEAN and len(points) >= _ROWS_PER_CORNER * 2**points.n_columns
    if is_narrow and len(queries) >= len(points):
        tree = KDTree(points.values)
        distances, rows = tree.query(queries, np.arange(count) + 1, workers=n_threads())
        return NeighborGraph(rows, distances)
    is_one_of_many = count == 1 and nearest.is_worth_it(len(queries), points.values)
    if is_one_of_many and points.metric.has_mean and nearest.is_in_range(queries):
        return _one_nearest(points, queries)
    return _by_every_pair(points, queries, count, silent)


def _one_nearest(points: Points, queries: Floats) -> NeighborGraph:
    ranks, is_close = nearest.among_all(queries, points.values)
    found = ranks.nearest
    if is_close.any():
        found[is_close] = _by_every_pair(points, queries[is_close], 1, silent).indices[:, 0]
    distances = points.metric.finish(squared_errors(queries, found, points.values))
    return NeighborGraph(found[:, None], distances[:, None])


def find_copies(points: Points, queries: Floats) -> tuple[Flags, Ints]:
    """Say which queries are copies of a point, and give each the number of its nearest."""
    exact = points if points.metric.is_definite else replace(points, metric=EUCLIDEAN)
    found = kneighbors(exact, queries, 1)
    return found.radii <= ROUNDING, found.indices[:, 0]


def _by_every_pair(
    points: Points, queries: Floats | None, count: int, progress: Progress
) -> NeighborGraph:
    pairs = pairs_of(points, roots=False)
    if queries is not None:
        pairs = pairs._replace(rows=queries)
    shape, same_rows = (len(pairs.rows), count), queries is None
    distances, rows = np.full(shape, np.inf), np.zeros(shape, np.int64)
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


def _approximately(points: Points, count: int, progress: Progress) -> NeighborGraph:
    searching = part_of(progress, 0, 0.95)
    (found, squares), unit, failed = approximate.search(
        points.values, points.distinct, count, searching
    )
    for start, stop in spans(len(points), _ROWS_AT_ONCE):
        part = slice(start, stop)
        squares[part] = points.metric.finish(squares[part].astype(np.float64) * unit)
        if len(rows := start + np.flatnonzero(failed[part])):
            exact = _by_every_pair(points, points.values[rows], count + 1, silent)
            # Among identical rows, a row may find itself anywhere, or not at all.
            others = exact.indices != rows[:, None]
            others[others.all(axis=1), -1] = False
            found[rows] = exact.indices[others].reshape(-1, count)
            squares[rows] = exact.distances[others].reshape(-1, count)
    return NeighborGraph(found, squares)  # type: ignore[arg-type]


def _in_cells(points: Points, queries: Floats, count: int, cells: Cells) -> NeighborGraph:
    centers, sizes = points.with_values(cells.centers), np.bincount(cells.labels)
    if len(centers) <= _CELLS_FOR_A_QUERY or np.sort(sizes)[:_CELLS_FOR_A_QUERY].sum() < count:
        return kneighbors(points, queries, count)
    starts = np.append(0, np.cumsum(sizes))

    def search(span: tuple[int, int]) -> tuple[Ints, Floats]:
        rows = queries[slice(*span)]
        visits = kneighbors(centers, rows, _CELLS_FOR_A_QUERY).indices.ravel()
        order, shape = np.argsort(visits, kind="stable"), (len(visits), count)
        found, distances = np.zeros(shape, np.int64), np.full(shape, np.inf)
        for visitors in np.split(order, np.flatnonzero(np.diff(visits[order])) + 1):
            cell = visits[visitors[0]]
            members = cells.members[starts[cell] : starts[cell + 1]]
            inside, size = points.with_values(points.values[members]), min(count, len(members))
            near = _by_every_pair(inside, rows[visitors // _CELLS_FOR_A_QUERY], size, silent)
            found[visitors, :size], distances[visitors, :size] = (
                members[near.indices],
                near.distances,
            )
        found, distances = found.reshape(len(rows), -1), distances.reshape(len(rows), -1)
        best = np.argsort(distances, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(found, best, 1), np.take_along_axis(distances, best, 1)

    parts = parallel_map(search, spans(len(queries), _ROWS_AT_ONCE), queries.size * len(centers))
    found, distances = zip(*parts, strict=True)
    return NeighborGraph(np.vstack(found), np.vstack(distances))
