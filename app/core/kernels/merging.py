"""Merging the nearest two clusters again and again, without looking at every pair each time.

Each cluster sits in a slot, and knows its nearest `partner` in an earlier slot. When the partner
is merged away, the old distance stays as a lower `bound`, and the cluster looks again only if
that bound becomes the least of all (Müllner, 2011). This holds for centroid linkage too, whose
merges may get lower.

Distances between clusters come from their centroids, in linear memory, or from a stored matrix.
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import (
    SQUARED,
    TILE_COLUMNS,
    Pairs,
    fill_tile,
    first_least,
    one_to_panel,
    put_in_panel,
    whole_panels,
)
from app.core.types import Floats, Floats2D, Ints

SINGLE, COMPLETE, AVERAGE = range(3)
_LOOKAHEAD = 32


class Slots(NamedTuple):
    """The arrays run on to a whole vector. An empty slot has size 0 and an infinite bound."""

    nodes: Ints
    """The cluster's number in the tree."""
    sizes: Floats
    bounds: Floats
    partners: Ints
    """Negative where the partner is known to be gone."""
    scratch: Floats


@stage
def _cell(first: int, second: int) -> int:
    """Return the place of a pair in the lower triangle, stored row by row."""
    row = max(first, second)
    return (row * (row - 1) >> 1) + min(first, second)


@kernel
def find_partners(
    pairs: Pairs, slots: Slots, top: int, bottom: int, tile: Floats2D, matrix: Floats
) -> None:
    """Find the first partners of rows `top:bottom`. Fill their part of the matrix, if any."""
    for left in range(0, bottom, TILE_COLUMNS):
        fill_tile(pairs, top, bottom, left, min(left + TILE_COLUMNS, bottom), tile)
        for row in range(max(top, left + 1), bottom):
            distances, width = tile[row - top], min(TILE_COLUMNS, row - left)
            nearest = first_least(distances, width)
            if distances[nearest] < slots.bounds[row]:
                slots.bounds[row], slots.partners[row] = distances[nearest], left + nearest
            start = _cell(row, left)
            for column in range(width if len(matrix) else 0):
                matrix[start + column] = distances[column]


@stage
def _take_nearest(slots: Slots, slot: int) -> None:
    """Make the slot's partner the nearest of the earlier slots, whose distances are in scratch."""
    nearest = first_least(slots.scratch, slot)
    slots.partners[slot], slots.bounds[slot] = nearest, slots.scratch[nearest] if slot else np.inf


@stage
def _record_merge(
    slots: Slots, first: int, second: int, into: int, tree: Floats, merge: int
) -> None:
    size = slots.sizes[first] + slots.sizes[second]
    tree[merge, 0] = min(slots.nodes[first], slots.nodes[second])
    tree[merge, 1] = max(slots.nodes[first], slots.nodes[second])
    tree[merge, 2], tree[merge, 3] = slots.bounds[second], size
    for slot in (first, second):
        slots.sizes[slot], slots.bounds[slot] = 0, np.inf
    slots.sizes[into], slots.nodes[into] = size, len(tree) + 1 + merge


@stage
def _look_among_centroids(centroids: Pairs, slots: Slots, slot: int, ward: bool) -> None:
    own = slots.sizes[slot]
    for panel in range(whole_panels(slot)):
        squared = one_to_panel(SQUARED, centroids.rows, slot, centroids.panels, panel)
        sizes = simd.load(slots.sizes, panel * LANES)
        if ward:
            squared = squared * (2 * own * sizes / (own + sizes))
        simd.store(slots.scratch, panel * LANES, simd.where(sizes == 0.0, np.inf, squared))
    _take_nearest(slots, slot)


@kernel
def merge_centroids(
    centroids: Pairs, slots: Slots, ward: bool, n_used: int, tree: Floats2D, start: int, stop: int
) -> None:
    """Make merges `start:stop`, with squared heights. Each new cluster takes a new, last slot."""
    rows, merge = centroids.rows, start
    while merge < stop:
        later = first_least(slots.bounds, n_used)
        earlier = slots.partners[later]
        if earlier >= 0 and slots.sizes[earlier] > 0:
            share = slots.sizes[later] / (slots.sizes[later] + slots.sizes[earlier])
            for column in range(rows.shape[1]):
                # In this form, the centroid of identical rows is exactly that row.
                step = (rows[later, column] - rows[earlier, column]) * share
                rows[n_used, column] = rows[earlier, column] + step
            put_in_panel(centroids.panels, n_used, rows, n_used)
            _record_merge(slots, earlier, later, n_used, tree, merge)
            later, n_used, merge = n_used, n_used + 1, merge + 1
        _look_among_centroids(centroids, slots, later, ward)


@stage
def _look_along_row(matrix: Floats, slots: Slots, slot: int) -> None:
    row = _cell(slot, 0)
    for start in range(0, slot, LANES):
        empty = simd.load(slots.sizes, start) == 0.0
        simd.store(slots.scratch, start, simd.where(empty, np.inf, simd.load(matrix, row + start)))
    _take_nearest(slots, slot)


@stage
def _update_distances(
    matrix: Floats, slots: Slots, rule: int, living: Ints, earlier: int, later: int
) -> None:
    """Give the later slot the merged cluster's distances, and drop the earlier from `living`.

    By these rules no distance falls below both of the old two, so every bound still holds.
    """
    share, kept = slots.sizes[later] / (slots.sizes[later] + slots.sizes[earlier]), 0
    for position, other in enumerate(living):
        # Down a column of the triangle, every cell is on another page.
        ahead = living[min(position + _LOOKAHEAD, len(living) - 1)]
        simd.prefetch(matrix, _cell(earlier, ahead))
        simd.prefetch(matrix, _cell(later, ahead))
        living[kept] = other
        kept += other != earlier
        if other == earlier or other == later:  # noqa: SIM109 (Numba loops over a tuple)
            continue
        cell = _cell(later, other)
        one, two = matrix[_cell(earlier, other)], matrix[cell]
        if rule == AVERAGE:
            matrix[cell] = one + (two - one) * share
        else:
            matrix[cell] = max(one, two) if rule == COMPLETE else min(one, two)


@kernel
def merge_by_matrix(
    matrix: Floats, slots: Slots, rule: int, living: Ints, tree: Floats2D, start: int, stop: int
) -> None:
    """Make merges `start:stop`. `living` starts with the slots in use, in order."""
    n_rows, merge = len(tree) + 1, start
    while merge < stop:
        later = first_least(slots.bounds, n_rows)
        earlier = slots.partners[later]
        # The partner's slot may since have been emptied, or passed to a cluster further away.
        if slots.sizes[earlier] > 0 and matrix[_cell(later, earlier)] <= slots.bounds[later]:
            _update_distances(matrix, slots, rule, living[: n_rows - merge], earlier, later)
            _record_merge(slots, earlier, later, later, tree, merge)
            merge += 1
        _look_along_row(matrix, slots, later)
