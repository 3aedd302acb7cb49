"""UMAP's weights, and an epoch of its stochastic gradient descent.

Each lane moves one point against the places that the others had when the epoch began. So no two
threads write one place, and the map does not depend on their number.
"""

import math
from typing import NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.edges import Edges
from app.core.kernels.simd import LANES, Vector
from app.core.types import Floats2D, Indices, Singles, Singles2D

_NEGATIVE_SAMPLES = 5
_LONGEST_STEP = 4.0
_ZERO = np.float32(0)


class Epoch(NamedTuple):
    """Places have a line for each axis, which runs on to a whole vector."""

    before: Singles2D
    shuffled: Singles2D
    """The same in a random order, and then its first vector again. Negative samples are runs."""
    after: Singles2D
    rate: float
    a: float
    b: float


@kernel
def weigh(distances: Floats2D, weights: Floats2D) -> None:
    """Weigh rising distances so that the nearest has 1, and all have log2 of their count plus 1."""
    count = distances.shape[1]
    for row in range(len(distances)):
        nearest, mean, precision = distances[row, 0], 0.0, 0.0
        for rank in range(count):
            mean += distances[row, rank] / count
        # The sum is convex in the precision, so Newton's method comes up to it from below.
        for _ in range(100):
            total = slope = 0.0
            for rank in range(count):
                excess = distances[row, rank] - nearest
                weight = weights[row, rank] = math.exp(-precision * excess)
                total, slope = total + weight, slope + weight * excess
            surplus = total - math.log2(count + 1)
            if surplus < 1e-4 or slope == 0 or precision * mean >= 999:
                break
            precision = min(precision + surplus / slope, 1_000 / mean)


@stage
def _next(state: np.uint64) -> np.uint64:
    """Knuth's linear congruential generator, of which only the high bits are used."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@stage
def _squared(places: Singles, first: int, others: Singles, start: int) -> Vector:
    total = simd.splat(np.float32(1e-15))
    for axis in range(len(places)):
        difference = simd.load(places, (axis, first)) - simd.load(others, (axis, start))
        total += difference * difference
    return total


@stage
def _move(
    epoch: Epoch, first: int, others: Singles, start: int, force: Vector, rate: Vector
) -> None:
    for axis in range(len(others)):
        own = simd.load(epoch.after, (axis, first))
        step = force * (own - simd.load(others, (axis, start)))
        step = max(min(step, _LONGEST_STEP), -_LONGEST_STEP)
        simd.store(epoch.after, (axis, first), own + step * rate)


@kernel
def run_epoch(
    edges: Edges, epoch: Epoch, first: int, stop: int, seed: int, picks: Indices, near: Singles2D
) -> None:
    """Move the points from `first`, each by edges that it samples in proportion to their weights.

    `picks` has a vector for each edge of the point that has most, and two more.
    `near` has a vector for each axis, and one more.
    """
    n, state, counts = len(edges.starts) - 1, np.uint64(seed), near[len(near) - 1]
    a, b, neighbors = np.float32(epoch.a), np.float32(epoch.b), near[: len(near) - 1]
    for panel in range(first, stop, LANES):
        most = 0
        simd.store(counts, 0, simd.splat(_ZERO))
        for lane in range(min(LANES, n - panel)):
            state = _next(state)
            due = np.float32(state >> np.uint64(41)) * np.float32(2.0**-23)
            for edge in range(edges.starts[panel + lane], edges.starts[panel + lane + 1]):
                picks[np.uint32(due) * LANES + lane] = edges.others[np.uint64(edge)]
                due += edges.weights[np.uint64(edge)]
            counts[lane], most = int(due), max(most, int(due))
        for pick in range(most):
            rate = simd.where(
                simd.splat(np.float32(pick)) < simd.load(counts, 0),
                simd.splat(np.float32(epoch.rate)),
                0.0,
            )
            for axis in range(len(neighbors)):
                simd.store(near, (axis, 0), simd.gather(epoch.before[axis], picks, pick * LANES))
            # An edge is listed at both ends, and each listing pulls both.
            for turn in range(_NEGATIVE_SAMPLES + 2):
                if turn == 0 or turn == _NEGATIVE_SAMPLES // 2 + 1:
                    squared = _squared(epoch.after, panel, neighbors, 0)
                    power = a * simd.rough_power(squared, b)
                    force = power * (-2 * b) / (squared * (power + 1.0))
                    _move(epoch, panel, neighbors, 0, force, rate)
                else:
                    state = _next(state)
                    start = int((state >> np.uint64(32)) * np.uint64(n) >> np.uint64(32))
                    squared = _squared(epoch.after, panel, epoch.shuffled, start)
                    power = a * simd.rough_power(squared, b)
                    force = (2 * b) / ((squared + 0.001) * (power + 1.0))
                    _move(epoch, panel, epoch.shuffled, start, force, rate)
