"""Each row's nearest other rows, exactly."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from app.core.arrays import Floats, Ints
from app.core.distances import cost_per_pair, pairs_of, true_distances
from app.core.kernels import tiles
from app.core.kernels.neighbors import find_nearest
from app.core.parallel import n_threads, parallel_map, spans
from app.core.points import Points
from app.core.progress import Progress, silent

# A tree beats looking at every pair only with this many rows for each corner of the space.
_ROWS_PER_CORNER = 1_000


@dataclass(frozen=True)
class Neighbors:
    """A row of each array for each point, nearest first."""

    rows: Ints
    distances: Floats


def nearest(points: Points, count: int, progress: Progress = silent) -> Neighbors:
    if _suits_a_tree(points):
        return _by_tree(points.values, count)
    return _by_every_pair(points, None, count, progress)


def nearest_among(points: Points, queries: Floats, count: int) -> Neighbors:
    """Return the points that are nearest to other rows, given in the points' coordinates."""
    if _suits_a_tree(points) and len(queries) >= len(points):
        tree = KDTree(points.values)
        distances, rows = tree.query(queries, np.arange(count) + 1, workers=n_threads())
        return Neighbors(rows, distances)
    return _by_every_pair(points, queries, count, silent)


def _suits_a_tree(points: Points) -> bool:
    return points.metric == "euclidean" and len(points) >= _ROWS_PER_CORNER * 2**points.n_columns


def _by_every_pair(
    points: Points, queries: Floats | None, count: int, progress: Progress
) -> Neighbors:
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
    return Neighbors(rows, true_distances(distances, pairs, points))


def _by_tree(values: Floats, count: int) -> Neighbors:
    distances, rows = KDTree(values).query(values, count + 1, workers=n_threads())
    # Among identical rows, a row may find itself at any place, or not at all.
    others = rows != np.arange(len(rows))[:, None]
    others[others.all(axis=1), -1] = False
    return Neighbors(rows[others].reshape(-1, count), distances[others].reshape(-1, count))
