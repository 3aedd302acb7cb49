"""What k-medoids would gain by each swap of a medoid for another row."""

from app.core.kernels import simd
from app.core.kernels.compiler import kernel
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import TILE_ROWS, Pairs, fill_tile
from app.core.types import Floats, Floats2D, Ints2D


@kernel
def add_swap_costs(
    pairs: Pairs,
    top: int,
    bottom: int,
    left: int,
    right: int,
    medoids: Ints2D,
    distances: Floats2D,
    weights: Floats,
    tile: Floats2D,
    changes: Floats2D,
) -> None:
    """Add what rows `top:bottom` would pay if one of the rows `left:right` became a medoid.

    `medoids` and `distances` are each row's nearest two. The last row of `changes` gets the change
    from adding each candidate, and row m the further change from taking medoid m away.
    """
    added = len(changes) - 1
    for first in range(top, bottom, TILE_ROWS):
        stop = min(first + TILE_ROWS, bottom)
        fill_tile(pairs, first, stop, left, right, tile)
        for row in range(first, stop):
            own, weight = medoids[row, 0], weights[row]
            nearest, second = distances[row, 0], distances[row, 1]
            for column in range(0, right - left, LANES):
                distance = simd.load(tile, (row - first, column))
                kept = min(distance, nearest)
                gain, loss = (kept - nearest) * weight, (min(distance, second) - kept) * weight
                simd.store(changes, (added, column), simd.load(changes, (added, column)) + gain)
                simd.store(changes, (own, column), simd.load(changes, (own, column)) + loss)
