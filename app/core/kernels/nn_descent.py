"""The steps of an approximate search for neighbors, in single precision.

Each row has a list of the nearest that it has met, in order. One that it has not yet looked beyond
is new, and is written as `~other`. A row writes only its own list, so threads cannot change it.
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.simd import LANES
from app.core.types import Floats, Floats2D, Indices2D, Ints, Singles, Singles2D

_ZERO = np.float32(0)
# Its square, summed over any number of columns, is still a single.
_FARTHEST = 1e15


class Lists(NamedTuple):
    found: Indices2D
    squares: Singles2D


@kernel
def narrow(values: Floats2D, chosen: Ints, origin: Floats, factor: float, rows: Singles2D) -> None:
    """Write the chosen values, shifted and scaled, as rows that run on to a whole vector."""
    for row in range(len(chosen)):
        source = values[chosen[row]]
        for column in range(len(source)):
            value = (source[column] - origin[column]) * factor
            rows[row, column] = min(max(value, -_FARTHEST), _FARTHEST)


@kernel
def offsets_from(
    rows: Singles2D, chosen: Ints, center: Singles, offsets: Singles2D, squares: Singles
) -> None:
    for line in range(len(chosen)):
        sums = simd.splat(_ZERO)
        for column in range(0, rows.shape[1], LANES):
            offset = simd.load(rows, (chosen[line], column)) - simd.load(center, column)
            simd.store(offsets, (line, column), offset)
            sums += offset * offset
        squares[line] = simd.total(sums)


@stage
def _insert(lists: Lists, row: int, square: float, other: int) -> None:
    found, squares = lists.found[row], lists.squares[row]
    at = np.uint64(len(found) - 1)
    while at > 0 and squares[at - np.uint64(1)] > square:
        before = at - np.uint64(1)
        found[at], squares[at], at = found[before], squares[before], before
    found[at], squares[at] = ~other, square


@kernel
def offer(
    products: Singles2D, rows: Ints, own: Singles, theirs: Singles, first: int, lists: Lists
) -> None:
    """Offer each of the rows the others from `first` on, given their squared lengths and products.

    Each line runs on to a whole vector, with `theirs` infinite there.
    """
    last = lists.found.shape[1] - 1
    for line in range(len(rows)):
        row = rows[line]
        limit = lists.squares[row, last]
        for start in range(0, len(theirs), LANES):
            squares = (
                simd.load(theirs, start) - simd.load(products, (line, start)) * 2.0 + own[line]
            )
            while simd.first_lane(squares < limit) < LANES:
                lane = simd.first_lane(squares < limit)
                _insert(lists, row, simd.lane_of(squares, lane), first + start + lane)
                limit = lists.squares[row, last]
                squares = simd.where(simd.first_lanes(lane + 1), np.inf, squares)


@kernel
def find_hops(lists: Lists, hops: Indices2D, counts: Ints) -> None:
    """List each row's nearest, and then rows that have it among theirs, the closest in rank first.

    A list's first entry is the row itself.
    """
    half = hops.shape[1] // 2
    for row in range(len(hops)):
        counts[row] = half
        for rank in range(half):
            hops[row, rank], hops[row, half + rank] = lists.found[row, rank + 1], row
    for rank in range(half):
        for row in range(len(hops)):
            entry = hops[row, rank]
            other = max(entry, ~entry)
            if counts[other] < 2 * half:
                hops[other, counts[other]] = ~row if entry < 0 else row
                counts[other] += 1


@stage
def _square(rows: Singles, row: int, other: int) -> float:
    sums = simd.splat(_ZERO)
    for column in range(0, rows.shape[1], LANES):
        difference = simd.load(rows, (row, column)) - simd.load(rows, (other, column))
        sums += difference * difference
    return simd.total(sums)  # type: ignore[no-any-return]


@stage
def _squares(rows: Singles, row: int, others: Ints, at: int) -> tuple[float, float, float, float]:
    """As `_square` for four others, whose sums do not wait for each other."""
    a = b = c = d = simd.splat(_ZERO)
    for column in range(0, rows.shape[1], LANES):
        own = simd.load(rows, (row, column))
        p = simd.load(rows, (others[at], column)) - own
        q = simd.load(rows, (others[at + 1], column)) - own
        r = simd.load(rows, (others[at + 2], column)) - own
        s = simd.load(rows, (others[at + 3], column)) - own
        a, b, c, d = a + p * p, b + q * q, c + r * r, d + s * s
    return simd.total(a), simd.total(b), simd.total(c), simd.total(d)


@kernel
def look_beyond(
    rows: Singles2D, lists: Lists, hops: Indices2D, first: int, stop: int, scratch: Indices2D
) -> int:
    """Offer each row the neighbors of its neighbors, and return how many it took.

    `scratch` has two lines of zeros, each a vector longer than the rows.
    """
    count, half, taken = lists.found.shape[1], hops.shape[1] // 2, 0
    seen, others = scratch[0], scratch[1]
    for row in range(first, stop):
        found, size, mark = lists.found[row], 0, row + 1
        for rank in range(count):
            seen[np.uint32(max(found[rank], ~found[rank]))] = mark
        for rank in range(1, count + half):
            entry = found[rank] if rank < count else hops[row, half + rank - count]
            via = max(entry, ~entry)
            if rank < count:
                found[rank] = via
            elif entry < 0 and seen[via] != mark:
                seen[via], others[size], size = mark, via, size + 1
            for hop in hops[via]:
                other = np.uint32(max(hop, ~hop))
                is_wanted = ((hop | entry) < 0) & (seen[other] != mark)
                others[np.uint64(size)] = other
                seen[other] = mark if is_wanted else seen[other]
                size += is_wanted
        for at in range(0, size, 4):
            for ahead in range(at + 4, at + 8):
                for column in range(0, min(rows.shape[1], 4 * LANES), LANES):
                    simd.prefetch(rows, (others[ahead], column))
            for step, square in enumerate(_squares(rows, row, others, at)):
                if at + step < size and square < lists.squares[row, count - 1]:
                    _insert(lists, row, square, others[at + step])
                    taken += 1
    return taken


@kernel
def measure_again(rows: Singles2D, lists: Lists, first: int, stop: int) -> None:
    """Replace the squares that came from products, which lose digits, and put them in order."""
    for row in range(first, stop):
        found, squares = lists.found[row], lists.squares[row]
        for rank in range(len(found)):
            other, at = max(found[rank], ~found[rank]), rank
            square = _square(rows, row, other) if squares[rank] < np.inf else np.inf
            while at > 0 and squares[at - 1] > square:
                found[at], squares[at], at = found[at - 1], squares[at - 1], at - 1
            found[at], squares[at] = other, square


@kernel
def spread_to_copies(lists: Lists, nodes: Ints, starts: Ints, copies: Ints, result: Lists) -> None:
    """Give each row the neighbors of its node, each of which stands for `copies[starts[node]:]`."""
    count = result.found.shape[1]
    for row in range(len(nodes)):
        size = rank = 0
        while size < count and rank < lists.found.shape[1]:
            node = lists.found[nodes[row], rank]
            for at in range(starts[node], min(starts[node + 1], starts[node] + count + 1)):
                if copies[at] != row and size < count:
                    result.found[row, size] = copies[at]
                    result.squares[row, size] = lists.squares[nodes[row], rank]
                    size += 1
            rank += 1
