"""Each row's two nearest centers, from products in single precision.

Rows and centers are first measured from an origin near them, so that little cancels.
"""

from typing import NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, reordering_kernel, stage
from app.core.kernels.simd import LANES, Vector
from app.core.types import Floats, Floats2D, Ints, Ints2D, Singles, Singles2D, Singles3D

# A batch of rows stays in the cache while it meets every two panels of centers.
BATCH, CENTERS_AT_ONCE = 48, 2 * LANES
_ROWS_AT_ONCE = 6


class Centers(NamedTuple):
    panels: Singles3D
    halves: Singles
    """Half of each one's squared length. It is infinite in the unused lanes."""
    numbers: Ints


class Ranks(NamedTuple):
    """For each row: its nearest center, the two least squared distances, and its squared length."""

    nearest: Ints
    first: Floats
    second: Floats
    lengths: Floats


@kernel
def pack(centers: Floats2D, origin: Floats, packed: Centers) -> None:
    """Lay out those that `packed.numbers` names."""
    packed.halves.fill(np.inf)
    for slot, center in enumerate(packed.numbers):
        total, panel, lane = 0.0, np.uint64(slot // LANES), np.uint64(slot % LANES)
        for column in range(len(origin)):
            offset = centers[np.uint64(center), column] - origin[column]
            packed.panels[panel, column, lane] = offset
            total += offset * offset
        packed.halves[slot] = total / 2


@reordering_kernel
def _narrow(row: Floats, origin: Floats, into: Singles) -> float:
    total = 0.0
    for column in range(len(origin)):
        offset = row[column] - origin[column]
        into[column] = offset
        total += offset * offset
    return total


@stage
def _note(best: Singles3D, line: int, scores: Vector, panel: int) -> None:
    """Each lane keeps its two least scores, and the panel of the least."""
    first, second = simd.load(best, (line, 0, 0)), simd.load(best, (line, 1, 0))
    simd.store(best, (line, 2, 0), simd.where(scores < first, panel, simd.load(best, (line, 2, 0))))
    simd.store(best, (line, 1, 0), min(second, max(first, scores)))
    simd.store(best, (line, 0, 0), min(first, scores))


@stage
def _six_to_two_panels(
    rows: Singles2D, top: int, centers: Centers, panel: int, best: Singles3D
) -> None:
    """The twelve sums stay in registers."""
    a0 = a1 = a2 = a3 = a4 = a5 = b0 = b1 = b2 = b3 = b4 = b5 = simd.splat(np.float32(0))
    r0, r1, r2 = rows[top], rows[top + 1], rows[top + 2]
    r3, r4, r5 = rows[top + 3], rows[top + 4], rows[top + 5]
    for column in range(rows.shape[1]):
        a = simd.load(centers.panels, (panel, column, 0))
        b = simd.load(centers.panels, (panel + 1, column, 0))
        a0, b0, a1, b1 = (
            a0 + a * r0[column],
            b0 + b * r0[column],
            a1 + a * r1[column],
            b1 + b * r1[column],
        )
        a2, b2, a3, b3 = (
            a2 + a * r2[column],
            b2 + b * r2[column],
            a3 + a * r3[column],
            b3 + b * r3[column],
        )
        a4, b4, a5, b5 = (
            a4 + a * r4[column],
            b4 + b * r4[column],
            a5 + a * r5[column],
            b5 + b * r5[column],
        )
    of_a, of_b = (a0, a1, a2, a3, a4, a5), (b0, b1, b2, b3, b4, b5)
    for offset in range(_ROWS_AT_ONCE):
        _note(best, top + offset, simd.load(centers.halves, panel * LANES) - of_a[offset], panel)
        halves = simd.load(centers.halves, (panel + 1) * LANES)
        _note(best, top + offset, halves - of_b[offset], panel + 1)


@kernel
def rank(
    rows: Floats2D,
    members: Ints,
    origin: Floats,
    centers: Centers,
    batch: Singles2D,
    best: Singles3D,
    ranks: Ranks,
) -> None:
    """Write the ranks of the rows that `members` names."""
    for start in range(0, len(members), BATCH):
        count = min(BATCH, len(members) - start)
        for line in range(count):
            ahead = members[min(start + line + 2, len(members) - 1)]
            for column in range(0, rows.shape[1], 8):
                simd.prefetch(rows, (ahead, column))
            row = members[start + line]
            ranks.lengths[row] = _narrow(rows[row], origin, batch[line])
        best.fill(np.inf)
        for panel in range(0, len(centers.panels), 2):
            for top in range(0, count, _ROWS_AT_ONCE):
                _six_to_two_panels(batch, top, centers, panel, best)
        for line in range(count):
            row, firsts = members[start + line], simd.load(best, (line, 0, 0))
            first = simd.least(firsts)
            lane = simd.first_lane(firsts == first)
            best[line, 0, lane] = best[line, 1, lane]
            ranks.nearest[row] = centers.numbers[int(best[line, 2, lane]) * LANES + lane]
            ranks.first[row] = max(ranks.lengths[row] + 2.0 * first, 0.0)
            ranks.second[row] = ranks.lengths[row] + 2.0 * simd.least(simd.load(best, (line, 0, 0)))


@kernel
def rank_nearby(
    rows: Floats2D,
    order: Ints,
    starts: Ints,
    nearby: Ints2D,
    centers: Floats2D,
    packed: Centers,
    batch: Singles2D,
    best: Singles3D,
    ranks: Ranks,
) -> None:
    """Rank each cluster's rows among its `nearby` centers, of which the first is its own."""
    for cluster in range(len(nearby)):
        origin = centers[nearby[cluster, 0]]
        own = Centers(packed.panels, packed.halves, nearby[cluster])
        pack(centers, origin, own)
        rank(rows, order[starts[cluster] : starts[cluster + 1]], origin, own, batch, best, ranks)
