"""Trustworthiness (Venna and Kaski, 2001): are a map's neighbors neighbors in the data?"""

import numpy as np

from app.core.distances import cost_per_pair, pairs_of
from app.core.kernels import tiles
from app.core.kernels.neighbors import count_nearer
from app.core.neighbors.graph import kneighbors_graph
from app.core.parallel import parallel_map
from app.core.points import Points
from app.core.types import Floats, Ints

_NEIGHBORS = 5
_FEWEST_ROWS, _MOST_ROWS = 250, 2_000
# Each row of the sample is compared with all, so the sample shrinks as the data grows.
_MOST_PRODUCTS = 10_000_000_000
_ROWS_AT_ONCE = 16


def trustworthiness(points: Points, embedding: Floats, seed: int) -> float:
    """Return the score for five neighbors, over a sample of the rows if they are many.

    A row tied with others takes the best of their ranks. There must be at least three rows.
    """
    n = len(points)
    k = min(_NEIGHBORS, (n - 1) // 2)
    in_map = kneighbors_graph(Points.of(embedding), k).indices
    pairs = pairs_of(points, roots=False)

    def excess_rank(rows: Ints) -> int:
        distances = np.empty((_ROWS_AT_ONCE, tiles.padded(n)))
        tiles.fill_tile(pairs._replace(rows=pairs.rows[rows]), 0, len(rows), 0, n, distances)
        distances[np.arange(len(rows)), rows] = np.inf
        limits = np.take_along_axis(distances[: len(rows)], in_map[rows], axis=1)
        nearer = np.empty(limits.shape, np.int64)
        count_nearer(distances, len(rows), n, limits, nearer)
        return int(np.maximum(nearer + 1 - k, 0).sum())

    size = min(max(_MOST_PRODUCTS // (n * cost_per_pair(pairs)), _FEWEST_ROWS), _MOST_ROWS)
    sample = np.random.default_rng(seed).permutation(n)[:size]
    chunks = np.split(sample, range(_ROWS_AT_ONCE, len(sample), _ROWS_AT_ONCE))
    excess = sum(parallel_map(excess_rank, chunks, len(sample) * n * cost_per_pair(pairs)))
    return 1 - 2 * excess / (len(sample) * k * (2 * n - 3 * k - 1))
