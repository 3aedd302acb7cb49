"""Greedy k-means++ (Arthur and Vassilvitskii, 2007).

Each new center is the best of a few rows, drawn with odds in proportion to their weight times
their squared distance from the centers so far.
"""

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.lloyd import CLEARLY_LESS
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import SQUARED, four_to_panel
from app.core.types import Floats, Floats2D, Floats3D


@stage
def _total(values: Floats) -> float:
    sums = simd.splat(0.0)
    for start in range(0, len(values), LANES):
        sums += simd.load(values, start)
    total: float = simd.total(sums)
    return total


@stage
def _draw(odds: Floats, target: float) -> int:
    """Return the row at which the running sum of the odds passes the target."""
    chosen = 0
    for start in range(0, len(odds), LANES):
        in_panel = simd.total(simd.load(odds, start))
        if in_panel > target:
            for row in range(start, start + LANES):
                chosen = row if odds[row] > 0 and target >= 0 else chosen
                target -= odds[row]
            break
        target -= in_panel
    return chosen


@stage
def _try_candidates(
    candidates: Floats, count: int, panels: Floats, weights: Floats, errors: Floats
) -> None:
    """Write in `errors[1 + c]` what `errors[0]` would become with candidate c as a center."""
    for panel in range(len(panels)):
        so_far, weight = simd.load(errors, (0, panel * LANES)), simd.load(weights, panel * LANES)
        for first in range(0, count, 4):
            squared = four_to_panel(SQUARED, candidates, first, count, panels, panel)
            for offset in range(4):
                at = 1 + first + offset, panel * LANES
                simd.store(errors, at, min(so_far, squared[offset] * weight))


@stage
def _seed(
    rows: Floats,
    panels: Floats,
    weights: Floats,
    draws: Floats,
    candidates: Floats,
    errors: Floats,
    centers: Floats,
) -> None:
    for row in range(len(rows)):
        errors[0, row] = np.inf
    inertia, total = np.inf, _total(weights)
    for center in range(len(centers)):
        count = draws.shape[1] if center else 1
        for candidate in range(count):
            draw = draws[center, candidate]
            row = _draw(errors[0], draw * inertia) if center else _draw(weights, draw * total)
            for column in range(rows.shape[1]):
                candidates[candidate, column] = rows[row, column]
        _try_candidates(candidates, count, panels, weights, errors)

        best, inertia = 0, np.inf
        for candidate in range(count):
            left = _total(errors[1 + candidate])
            # Two rows that are each other's nearest gain exactly the same.
            if left < inertia * CLEARLY_LESS:
                best, inertia = candidate, left
        for column in range(rows.shape[1]):
            centers[center, column] = candidates[best, column]
        for start in range(0, errors.shape[1], LANES):
            simd.store(errors, (0, start), simd.load(errors, (1 + best, start)))


@kernel
def seed_starts(
    rows: Floats2D,
    panels: Floats3D,
    weights: Floats,
    draws: Floats3D,
    candidates: Floats2D,
    errors: Floats2D,
    starts: Floats3D,
) -> None:
    """Choose each start's centers. `draws[start, center, candidate]` are uniform in [0, 1).

    `errors` starts as zeros, with a row for each candidate (rounded up to four) and one more.
    `weights` run on with zeros to a whole vector.
    """
    for number in range(len(starts)):
        _seed(rows, panels, weights, draws[number], candidates, errors, starts[number])
