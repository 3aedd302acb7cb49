"""Distances between rows, a tile at a time. Every kernel that needs distances gets them here.

They are sums of direct differences. The usual |x|² + |y|² - 2xy loses the distances within a
tight cluster far from the origin; and with the sums held in registers, this is as fast.

One side is laid out in panels: `panels[p, c]` is column `c` of the `LANES` rows of panel `p`.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import call, kernel, stage, stage_argument
from app.core.kernels.simd import LANES, Vector
from app.core.metrics.base import Metric
from app.core.types import Floats, Floats2D, Floats3D

Accumulate = Callable[[Vector, Vector], Vector]
SQUARED = stage_argument(Metric.accumulate)

# A tile and the panels behind it stay in the level-2 cache.
TILE_ROWS = 64
TILE_COLUMNS = 256


class Pairs(NamedTuple):
    """The distances among some rows."""

    function: int
    """The address of the metric's tile function."""
    roots: bool
    """Whether to take the square root of what the metric adds up."""
    rows: Floats2D
    panels: Floats3D


@stage
def whole_panels(count: int) -> int:
    return (count + LANES - 1) // LANES


@stage
def put_in_panel(panels: Floats, slot: int, rows: Floats, row: int) -> None:
    # Unsigned, or Numba checks every index for counting from the end.
    panel, lane, source = np.uint64(slot // LANES), np.uint64(slot % LANES), np.uint64(row)
    for column in range(rows.shape[1]):
        panels[panel, column, lane] = rows[source, column]


@stage
def first_least(values: Floats, count: int) -> int:
    """Return where the least of the first `count` values is. They run on to a whole vector."""
    least = simd.splat(np.inf)
    for start in range(0, count, LANES):
        used = simd.where(simd.first_lanes(count - start), simd.load(values, start), np.inf)
        least = min(least, used)
    target = simd.least(least)
    for start in range(0, count, LANES):
        lane: int = simd.first_lane(simd.load(values, start) == target)
        if lane < LANES:
            return start + lane
    return 0


@stage
def one_to_one(rows: Floats, row: int, others: Floats, other: int) -> float:
    """Return the squared distance from a row to one of the others."""
    total = 0.0
    for column in range(rows.shape[1]):
        total += (rows[row, column] - others[other, column]) ** 2
    return total


@stage
def one_to_panel(add: Accumulate, rows: Floats, row: int, panels: Floats, panel: int) -> Vector:
    """Return the distances from a row to those of a panel, with no root taken."""
    sums = simd.splat(0.0)
    for column in range(rows.shape[1]):
        sums = add(sums, simd.load(panels, (panel, column, 0)) - rows[row, column])
    return sums


@stage
def four_to_panel(
    add: Accumulate, rows: Floats, first: int, stop: int, panels: Floats, panel: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """As `one_to_panel` for four rows, which share each load. From `stop` on, the last repeats."""
    last = stop - 1
    second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    a = b = c = d = simd.splat(0.0)
    for column in range(rows.shape[1]):
        values = simd.load(panels, (panel, column, 0))
        a = add(a, values - rows[first, column])
        b = add(b, values - rows[second, column])
        c = add(c, values - rows[third, column])
        d = add(d, values - rows[fourth, column])
    return a, b, c, d


@kernel
def fill_tile(pairs: Pairs, top: int, bottom: int, left: int, right: int, tile: Floats2D) -> None:
    """Write the distances from rows `top:bottom` to rows `left:right` into the tile's corner.

    `left` is a multiple of `LANES`. What follows, up to a multiple of `LANES` columns and, unless
    there is one row, of 4 rows, is overwritten with finite numbers of no meaning.
    """
    call(pairs.function, (pairs, top, bottom, left, right, tile))


@kernel
def look_up(pairs: Pairs, top: int, bottom: int, left: int, right: int, tile: Floats2D) -> None:
    """The tile function of rows that are themselves the distances."""
    for row in range(top, bottom):
        for column in range(left, right):
            tile[row - top, column - left] = pairs.rows[row, column]


@kernel
def great_circles(
    pairs: Pairs, top: int, bottom: int, left: int, right: int, tile: Floats2D
) -> None:
    """The tile function of rows on the unit sphere: squared chords, or with `roots` the angles."""
    for row in range(top, bottom):
        for panel in range(left // LANES, whole_panels(right)):
            squared = one_to_panel(SQUARED, pairs.rows, row, pairs.panels, panel)
            simd.store(tile, (row - top, panel * LANES - left), squared)
        for column in range(right - left if pairs.roots else 0):
            tile[row - top, column] = 2 * math.asin(min(math.sqrt(tile[row - top, column]) / 2, 1))


@kernel
def gower(pairs: Pairs, top: int, bottom: int, left: int, right: int, tile: Floats2D) -> None:
    """The tile function of rows in which each value is followed by the root of its weight."""
    _, _, rows, panels = pairs
    for panel in range(left // LANES, whole_panels(right)):
        for row in range(top, bottom):
            total = weights = simd.splat(0.0)
            for column in range(0, rows.shape[1], 2):
                weight = simd.load(panels, (panel, column + 1, 0)) * rows[row, column + 1]
                difference = abs(simd.load(panels, (panel, column, 0)) - rows[row, column])
                total += weight * min(difference, 1.0)
                weights += weight
            distances = simd.where(weights == 0, 1.0, total / weights)
            simd.store(tile, (row - top, panel * LANES - left), distances)


@functools.cache
def tile_function(accumulate: Accumulate) -> Callable[..., None]:
    """Compile the tile function of a metric."""
    add = stage_argument(accumulate)

    def fill(pairs: Pairs, top: int, bottom: int, left: int, right: int, tile: Floats2D) -> None:
        _, roots, rows, panels = pairs
        for panel in range(left // LANES, whole_panels(right)):
            column = panel * LANES - left
            if bottom - top == 1:
                a = one_to_panel(add, rows, top, panels, panel)
                simd.store(tile, (0, column), simd.sqrt(a) if roots else a)
                continue
            for row in range(top, bottom, 4):
                a, b, c, d = four_to_panel(add, rows, row, bottom, panels, panel)
                if roots:
                    a, b, c, d = simd.sqrt(a), simd.sqrt(b), simd.sqrt(c), simd.sqrt(d)
                simd.store(tile, (row - top, column), a)
                simd.store(tile, (row - top + 1, column), b)
                simd.store(tile, (row - top + 2, column), c)
                simd.store(tile, (row - top + 3, column), d)

    # Numba names the machine code and its cache file after the function.
    fill.__qualname__ = accumulate.__qualname__
    return kernel(fill)


@kernel
def _fill_panels(rows: Floats2D, panels: Floats3D) -> None:
    for row in range(len(rows)):
        put_in_panel(panels, row, rows, row)


@kernel
def _first_on_a_line(values: Floats) -> int:
    """Python takes longer to tell an array's address than to make the array."""
    return -int(values.ctypes.data) % 64 // 8


def aligned_zeros(*shape: int) -> Floats:
    """Return zeros that start on a cache line, so that no vector's load straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + 8)
    start = _first_on_a_line(spare)
    return spare[start : start + size].reshape(shape)


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def to_panels(rows: Floats) -> Floats:
    """Return the rows in panels. Unused lanes are zero."""
    panels = aligned_zeros(padded(len(rows)) // LANES, rows.shape[1], LANES)
    _fill_panels(rows, panels)
    return panels


def new_tile() -> Floats:
    # The extra lanes let a vector be read from any column.
    return aligned_zeros(TILE_ROWS, TILE_COLUMNS + LANES)
