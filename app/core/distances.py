"""The distances among points, in the form that the kernels take."""

import pkgutil

import numpy as np

from app.core.kernels import tiles
from app.core.kernels.compiler import address_of
from app.core.kernels.tiles import Pairs
from app.core.metrics import METRICS, PRECOMPUTED
from app.core.parallel import parallel_map, spans
from app.core.points import Points
from app.core.types import Floats

_TILE_FUNCTIONS = {
    metric: pkgutil.resolve_name(f"app.core.kernels.{metric.tile}")
    if metric.tile
    else tiles.tile_function(metric.accumulate)
    for metric in METRICS.values()
}


def pairs_of(points: Points, *, roots: bool) -> Pairs:
    """Where only their order matters, Euclidean distances can do without `roots`."""
    metric = points.metric
    panels = np.empty((0, 0, 0)) if metric.is_matrix else points.panels
    address = address_of(_TILE_FUNCTIONS[metric])
    return Pairs(address, roots and metric.needs_root, points.values, panels)


def true_distances(found: Floats, pairs: Pairs, points: Points) -> Floats:
    """Return what a kernel found as distances in the points' metric and unit."""
    return found if pairs.roots else points.metric.finish(found)


def cost_per_pair(pairs: Pairs) -> int:
    return int(pairs.panels.shape[1]) + 10


def as_matrix(points: Points) -> Points:
    """Return the distances among a few points, as points of their own."""
    distances = points.metric.finish(squared_distances(points)[:, : len(points)])
    return Points.of(distances, PRECOMPUTED)


def squared_distances(points: Points) -> Floats:
    """Return the distances with no root taken, in rows padded to whole vectors."""
    n, width = len(points), tiles.padded(len(points))
    pairs = pairs_of(points, roots=False)
    matrix = tiles.aligned_zeros(width, width)
    parallel_map(
        lambda span: tiles.fill_tile(pairs, *span, 0, n, matrix[span[0] :]),
        spans(n, tiles.TILE_ROWS),
        n * n * cost_per_pair(pairs),
    )
    return matrix[:n]


def distances_to(points: Points, row: int) -> Floats:
    """Return every point's distance from one of them."""
    pairs, tile = pairs_of(points, roots=False), tiles.aligned_zeros(1, tiles.padded(len(points)))
    tiles.fill_tile(pairs, row, row + 1, 0, len(points), tile)
    return true_distances(tile[0, : len(points)], pairs, points)
