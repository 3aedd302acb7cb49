"""One iteration of affinity propagation, in one pass over its three matrices.

A row's availabilities need only that row's responsibilities and each column's total. So the pass
finishes the last iteration's availabilities for a row and, while the row is in the cache, goes
on to its new responsibilities. Rows are padded to whole vectors, and the padding is very unlike.
"""

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.simd import LANES
from app.core.types import Floats, Floats2D


@stage
def _update_availability(
    responsibility: Floats, availability: Floats, support: Floats, row: int, damping: float
) -> None:
    own = damping * availability[row] + (1 - damping) * (support[row] - responsibility[row])
    for start in range(0, len(support), LANES):
        from_others = simd.load(support, start) - max(simd.load(responsibility, start), 0.0)
        update = min(from_others, 0.0)
        simd.store(
            availability, start, damping * simd.load(availability, start) + (1 - damping) * update
        )
    availability[row] = own


@stage
def _two_best_offers(similarity: Floats, availability: Floats) -> tuple[int, float, float]:
    """Return the best candidate, its offer, and the next best offer."""
    first = second = simd.splat(-np.inf)
    starts = simd.splat(0.0)
    for start in range(0, len(similarity), LANES):
        offers = simd.load(similarity, start) + simd.load(availability, start)
        starts = simd.where(first < offers, start, starts)
        first, second = (
            max(first, offers),
            max(second, min(first, offers)),
        )
    best, runner_up = 0, -np.inf
    for lane in range(1, LANES):
        best = lane if simd.lane_of(first, lane) > simd.lane_of(first, best) else best
    for lane in range(LANES):
        runner_up = max(runner_up, simd.lane_of(second if lane == best else first, lane))
    return int(simd.lane_of(starts, best)) + best, simd.lane_of(first, best), runner_up


@kernel
def pass_messages(
    similarity: Floats2D,
    responsibility: Floats2D,
    availability: Floats2D,
    support: Floats,
    damping: float,
    top: int,
    bottom: int,
    new_support: Floats,
) -> None:
    """Update rows `top:bottom`, and add their part of each candidate's support to `new_support`.

    A candidate's support is its own responsibility, and the positive ones of the other rows.
    """
    for row in range(top, bottom):
        likeness, sent = similarity[row], responsibility[row]
        _update_availability(sent, availability[row], support, row, damping)
        best, first, second = _two_best_offers(likeness, availability[row])
        # The best candidate competes with the second, and all the others with the best.
        to_best = damping * sent[best] + (1 - damping) * (likeness[best] - second)
        for start in range(0, len(support), LANES):
            update = simd.load(likeness, start) - first
            simd.store(sent, start, damping * simd.load(sent, start) + (1 - damping) * update)
        sent[best] = to_best
        for start in range(0, len(support), LANES):
            positive = max(simd.load(sent, start), 0.0)
            simd.store(new_support, start, simd.load(new_support, start) + positive)
        new_support[row] += min(sent[row], 0.0)
