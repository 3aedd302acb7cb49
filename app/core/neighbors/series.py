"""Exact nearest neighbors under time warping, where a lower bound spares most pairs."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from app.core.distances import pairs_of
from app.core.kernels import tiles, warping
from app.core.kernels.simd import LANES
from app.core.parallel import parallel_map, spans
from app.core.points import Points
from app.core.types import Floats, Ints, Progress

_ROWS_AT_ONCE = 16


def nearest_series(
    points: Points, queries: Floats | None, count: int, progress: Progress
) -> tuple[Ints, Floats]:
    """With no queries, return each point's nearest others."""
    n, pairs = len(points), pairs_of(points, roots=False)
    pairs = pairs if queries is None else pairs._replace(rows=queries)
    shape, width = (len(pairs.rows), count), 2 * int(points.values[0, -1]) + 1
    squares, found = np.full(shape, np.inf), np.zeros(shape, np.int64)

    def search(span: tuple[int, int]) -> None:
        series = pairs.rows[slice(*span), :-1]
        lows = minimum_filter1d(series, width, mode="nearest")
        highs = maximum_filter1d(series, width, mode="nearest")
        bounds, batch = np.empty(tiles.padded(n)), tiles.aligned_zeros(1, points.n_columns, LANES)
        for row, low, high in zip(range(*span), lows, highs, strict=True):
            warping.lower_bounds(pairs, low, high, bounds)
            order = np.argsort(bounds[:n])
            order = order[order != row] if queries is None else order
            warping.find_nearest(pairs, row, points.values, order, bounds, batch, squares, found)

    cost = len(found) * points.values.size
    parallel_map(search, spans(len(found), _ROWS_AT_ONCE), cost, progress, "finding neighbours")
    return found, np.sqrt(squares)
