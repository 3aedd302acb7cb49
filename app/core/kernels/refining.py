"""Loops that take k-means out of a local minimum."""

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, reordering_kernel, stage
from app.core.kernels.lloyd import CLEARLY_LESS, two_nearest
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import one_to_one
from app.core.types import Flags, Floats, Floats2D, Floats3D, Ints, Ints2D


@stage
def _add_utilities(centers: Floats, panels: Floats, weights: Floats, utilities: Floats) -> None:
    """Add to each center how much the inertia would rise were it taken away."""
    for panel in range(len(panels)):
        nearest, first, second = two_nearest(centers, panels, panel)
        for lane in range(min(LANES, len(weights) - panel * LANES)):
            loss = weights[panel * LANES + lane] * simd.lane_of(second - first, lane)
            utilities[int(simd.lane_of(nearest, lane))] += loss


@stage
def _nearest_kept(centers: Floats, kept: Flags, center: int) -> int:
    nearest, least = 0, np.inf
    for other in range(len(centers)):
        gap = one_to_one(centers, center, centers, other)
        if kept[other] and gap < least:
            nearest, least = other, gap
    return nearest


@kernel
def drop_least_useful(
    centers: Floats2D, panels: Floats3D, weights: Floats, count: int, utilities: Floats, kept: Flags
) -> None:
    """Write which centers are kept. `utilities` starts as zeros.

    Two close centers each look useless, so dropping one protects its nearest neighbor.
    """
    _add_utilities(centers, panels, weights, utilities)
    kept.fill(True)
    for _ in range(count):
        dropped = 0
        for center in range(len(centers)):
            dropped = center if utilities[center] < utilities[dropped] else dropped
        kept[dropped] = False
        utilities[dropped] = utilities[_nearest_kept(centers, kept, dropped)] = np.inf


@kernel
def draw_rows(errors: Floats, labels: Ints, targets: Floats, drawn: Ints) -> None:
    """For each cluster, write the row at which the running sum of its errors passes its target."""
    for row in range(len(labels)):
        if targets[labels[row]] >= 0 and errors[row] > 0:
            drawn[labels[row]] = row
        targets[labels[row]] -= errors[row]


@reordering_kernel
def move_single_rows(
    rows: Floats2D, weights: Floats, labels: Ints, means: Floats2D, sizes: Floats
) -> int:
    """Make one pass of Hartigan's method, and return how many rows moved.

    A row pulls its own mean towards itself, so it may gain by leaving for a center further off.
    Lloyd's iteration cannot see that, and in small clusters it matters.
    """
    n_moved = 0
    for row in range(len(rows)):
        old = new = labels[row]
        weight = weights[row]
        if sizes[old] * CLEARLY_LESS <= weight:
            continue
        saved = one_to_one(rows, row, means, old) * sizes[old] / (sizes[old] - weight)
        least = saved * CLEARLY_LESS
        for other in range(len(means)):
            cost = one_to_one(rows, row, means, other) * sizes[other] / (sizes[other] + weight)
            if other != old and cost < least:
                new, least = other, cost * CLEARLY_LESS
        if new != old:
            sizes[old] -= weight
            sizes[new] += weight
            for column in range(rows.shape[1]):
                value = rows[row, column]
                means[old, column] -= weight * (value - means[old, column]) / sizes[old]
                means[new, column] += weight * (value - means[new, column]) / sizes[new]
            labels[row] = new
            n_moved += 1
    return n_moved


@kernel
def best_partitions(least: Floats2D, firsts: Ints2D) -> None:
    """Find the least cost of cutting each set of rows, a bit mask, into 2, 3, … clusters.

    `least[0]` holds each set's cost as one cluster. `firsts[j, s]` gets the cluster that holds the
    lowest row, in the best cut of set s into j + 1. Each cluster so taken removes a lowest row,
    so only sets without the lowest few are needed.
    """
    k, n_sets = least.shape
    for level in range(1, k):
        step = 1 << (k - 1 - level)
        for whole in range(n_sets - 1 if level == k - 1 else step, n_sets, step):
            others = whole & (whole - 1)
            best, rest = np.inf, others
            while rest:
                cost = least[0, whole ^ rest] + least[level - 1, rest]
                if cost < best * CLEARLY_LESS:
                    best, firsts[level, whole] = cost, whole ^ rest
                rest = (rest - 1) & others
            least[level, whole] = best
