"""The distances among points, in the form that the kernels take."""

import numpy as np

from app.core.arrays import Floats
from app.core.kernels import tiles
from app.core.kernels.tiles import Pairs
from app.core.parallel import parallel_map, spans
from app.core.points import Points


def pairs_of(points: Points, *, roots: bool) -> Pairs:
    """Where only their order matters, Euclidean distances can do without `roots`."""
    if points.is_matrix:
        return Pairs(tiles.LOOKUP, points.values, np.empty((0, 0, 0)))
    kind = tiles.MANHATTAN if points.metric == "manhattan" else tiles.SQUARED
    if points.metric == "euclidean" and roots:
        kind = tiles.EUCLIDEAN
    return Pairs(kind, points.values, points.panels)


def true_distances(raw: Floats, pairs: Pairs, points: Points) -> Floats:
    """Return what a kernel found as distances in the points' metric and unit."""
    if points.metric == "cosine":
        # Between unit rows, the squared distance is twice the cosine distance.
        return raw / 2
    return np.sqrt(raw) if pairs.kind == tiles.SQUARED else raw


def cost_per_pair(pairs: Pairs) -> int:
    return int(pairs.panels.shape[1]) + 10


def squared_distances(points: Points) -> Floats:
    """Return the squared Euclidean distances, in rows padded to whole vectors."""
    n, width = len(points), tiles.padded(len(points))
    pairs = Pairs(tiles.SQUARED, points.values, points.panels)
    matrix = tiles.aligned_zeros(width, width)
    parallel_map(
        lambda span: tiles.fill_tile(pairs, *span, 0, n, matrix[span[0] :]),
        spans(n, tiles.TILE_ROWS),
        n * n * cost_per_pair(pairs),
    )
    return matrix[:n]
