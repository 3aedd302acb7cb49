"""Dynamic time warping of one series against a panel of others. A row ends with the window."""

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, on_the_stack, stage
from app.core.kernels.neighbors import replace_farthest, sort_heap
from app.core.kernels.simd import LANES, Vector
from app.core.kernels.tiles import Pairs, put_in_panel, whole_panels
from app.core.types import Floats, Floats2D, Floats3D, Ints, Ints2D


@stage
def _warp(rows: Floats, row: int, panels: Floats, panel: int, band: Floats, limit: float) -> Vector:
    """Return the squared distances, or give up once they are all bound to reach the limit."""
    length, window = rows.shape[1] - 1, int(rows[row, rows.shape[1] - 1])
    far = simd.splat(np.inf)
    for slot in range(2 * window + 2):
        simd.store(band, slot * LANES, far)
    simd.store(band, window * LANES, simd.splat(0.0))
    cost = far
    for step in range(length):
        first, value = max(step - window, 0), rows[row, step]
        # A slot is a diagonal, so each row of the band can overwrite the one before.
        at = np.uint64((first - step + window) * LANES)
        cost, least, diagonal = far, far, simd.load(band, at)
        for other in range(np.uint64(first), np.uint64(min(step + window + 1, length))):
            above = simd.load(band, at + np.uint64(LANES))
            difference = simd.load(panels, (panel, np.int64(other), 0)) - value
            cost = difference * difference + min(cost, min(diagonal, above))
            simd.store(band, at, cost)
            least, diagonal, at = min(least, cost), above, at + np.uint64(LANES)
        if simd.first_lane(least < limit) == LANES:
            return far
    return cost


@stage
def _size_of_the_band(rows: Floats, row: int) -> int:
    return (2 * int(rows[row, rows.shape[1] - 1]) + 2) * LANES


@kernel
def warped(pairs: Pairs, top: int, bottom: int, left: int, right: int, tile: Floats2D) -> None:
    """The tile function."""
    band = on_the_stack(_size_of_the_band(pairs.rows, top))
    for panel in range(left // LANES, whole_panels(right)):
        for row in range(top, bottom):
            squares = _warp(pairs.rows, row, pairs.panels, panel, band, np.inf)
            distances = simd.sqrt(squares) if pairs.roots else squares
            simd.store(tile, (row - top, panel * LANES - left), distances)


@kernel
def lower_bounds(pairs: Pairs, low: Floats, high: Floats, bounds: Floats) -> None:
    """Add up how far each series lies outside another's envelope (Keogh, 2002)."""
    for panel in range(len(pairs.panels)):
        total = simd.splat(0.0)
        for step in range(len(low)):
            values = simd.load(pairs.panels, (panel, step, 0))
            outside = values - max(min(values, high[step]), low[step])
            total += outside * outside
        simd.store(bounds, panel * LANES, total)


@kernel
def find_nearest(
    pairs: Pairs,
    row: int,
    others: Floats2D,
    order: Ints,
    bounds: Floats,
    batch: Floats3D,
    squares: Floats2D,
    found: Ints2D,
) -> None:
    """Measure the others in the order of their bounds, until none can be a neighbor."""
    band, count = on_the_stack(_size_of_the_band(pairs.rows, row)), found.shape[1]
    for start in range(0, len(order), LANES):
        if bounds[order[start]] >= squares[row, 0]:
            break
        n_lanes = min(LANES, len(order) - start)
        for lane in range(n_lanes):
            put_in_panel(batch, lane, others, order[start + lane])
        simd.store(band, 0, _warp(pairs.rows, row, batch, 0, band, squares[row, 0]))
        for lane in range(n_lanes):
            if band[lane] < squares[row, 0]:
                replace_farthest(squares, found, row, count, band[lane], order[start + lane])
    sort_heap(squares, found, row)
