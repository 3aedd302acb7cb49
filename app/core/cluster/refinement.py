"""Taking a k-means partition out of its local minimum."""

import numpy as np
from scipy.spatial.distance import cdist

from app.core.cluster.lloyd import Partition, assign, lloyd, onto_sphere
from app.core.kernels import refining
from app.core.kernels.lloyd import CLEARLY_LESS
from app.core.points import Points
from app.core.statistics import count_distinct, group_means, group_sizes, squared_errors
from app.core.types import Floats, Ints, Progress

_EXACT_UP_TO = 16
_FIRST_BREATH = 5
# As shares of the inertia: a breath that gains less has failed, and an iteration has stalled.
_WORTHWHILE_BREATH = 1e-4
_WORTHWHILE_ITERATION = 2e-4
_MOST_ITERATIONS_IN_A_BREATH = 30
# In multiplications for a pass. On more rows, single ones hardly move a mean.
_COST_OF_SINGLE_MOVES = 2_000_000
_MOST_PASSES = 20
# A sample of many rows shows as well where a center is wasted.
_FEWEST_ROWS_IN_A_SAMPLE = 10_000
_SAMPLE_PER_CENTER = 200


def better_centers(
    points: Points, start: Partition, rng: np.random.Generator, progress: Progress
) -> Floats | None:
    """Return centers to iterate from that may beat the start's, if any are found."""
    k = len(start.centers)
    enough = max(_FEWEST_ROWS_IN_A_SAMPLE, _SAMPLE_PER_CENTER * k)
    if len(points) > 4 * enough:
        sample = points.sample(enough, rng)
        if count_distinct(sample.values, k) == k:
            return better_centers(sample, assign(sample, start.centers), rng, progress)
    depth = min(k // 2, max(_FIRST_BREATH, k // 10))
    distinct = count_distinct(points.values, max(k + depth, _EXACT_UP_TO + 1))
    if not 1 < k < distinct:
        return None
    if distinct <= _EXACT_UP_TO:
        return onto_sphere(group_means(points.values, _optimum(points, k), points.weights), points)

    best = _breathe(points, start, min(depth, distinct - k), rng, progress)
    if points.values.size * k <= _COST_OF_SINGLE_MOVES:
        labels, sizes = best.labels.copy(), group_sizes(best.labels, points.row_weights)
        means = group_means(points.values, labels, points.weights)
        for _ in range(_MOST_PASSES):
            if not refining.move_single_rows(
                points.values, points.row_weights, labels, means, sizes
            ):
                break
        if not np.array_equal(labels, best.labels):
            return onto_sphere(means, points)
    return None if best is start else best.centers


def _breathe(
    points: Points, best: Partition, depth: int, rng: np.random.Generator, progress: Progress
) -> Partition:
    """Add centers where the error is greatest, and remove as many of the least useful.

    This is breathing k-means (Fritzke, 2020). Each breath that fails makes the next shallower.
    """
    k, first_depth = len(best.centers), depth
    total = points.row_weights.sum()
    tolerance = _WORTHWHILE_ITERATION * k * best.inertia / total

    def settle(centers: Floats) -> Partition:
        return lloyd(points, centers[None], _MOST_ITERATIONS_IN_A_BREATH, tolerance)

    current = best
    while depth:
        progress(1 - depth / first_depth, "refining")
        crowded = settle(_with_more(points, current, depth, rng))
        current = settle(_with_fewer(points, crowded.centers, depth))
        if current.inertia >= best.inertia * (1 - _WORTHWHILE_BREATH):
            depth -= 1 + depth // _FIRST_BREATH // 2
        if current.inertia < best.inertia * CLEARLY_LESS:
            best = current
            tolerance = _WORTHWHILE_ITERATION * k * best.inertia / total
    return best


def _with_more(
    points: Points, partition: Partition, count: int, rng: np.random.Generator
) -> Floats:
    """Give each of the worst clusters a second center: a row, drawn by its squared distance."""
    errors = squared_errors(points.values, partition.labels, partition.centers) * points.row_weights
    totals = np.bincount(partition.labels, errors)
    drawn = np.zeros(len(totals), np.int64)
    refining.draw_rows(errors, partition.labels, totals * rng.random(len(totals)), drawn)
    worst = (-totals).argsort(kind="stable")[:count]
    return np.concatenate([partition.centers, points.values.take(drawn[worst], axis=0)])


def _with_fewer(points: Points, centers: Floats, count: int) -> Floats:
    utilities, kept = np.zeros(len(centers)), np.empty(len(centers), np.bool_)
    refining.drop_least_useful(centers, points.panels, points.row_weights, count, utilities, kept)
    return centers.compress(kept, axis=0)


def _optimum(points: Points, k: int) -> Ints:
    """Return the best of all partitions, by dynamic programming over sets of distinct rows."""
    distinct = points.distinct
    least = np.empty((k, 2 ** len(distinct)))
    least[0] = _inertia_of_every_set(
        points.unique(), group_sizes(distinct.inverse, points.row_weights)
    )
    firsts = np.zeros(least.shape, np.int64)
    refining.best_partitions(least, firsts)

    labels, left = np.zeros(len(distinct), np.int64), least.shape[1] - 1
    for level in range(k - 1, 0, -1):
        labels[firsts[level, left] >> np.arange(len(distinct)) & 1 == 1] = level
        left ^= firsts[level, left]
    return labels[distinct.inverse]


def _inertia_of_every_set(points: Points, copies: Floats) -> Floats:
    """From the distances between rows, which lose nothing in a tight cluster far from the rest."""
    weighted = cdist(points.values, points.values, "sqeuclidean") * np.outer(copies, copies)
    sizes, spreads, to_each_row = np.zeros(1), np.zeros(1), np.zeros((len(points), 1))
    for row in range(len(points)):
        sizes = np.concatenate([sizes, sizes + copies[row]])
        spreads = np.concatenate([spreads, spreads + to_each_row[0]])
        later = to_each_row[1:]
        to_each_row = np.hstack([later, later + weighted[row + 1 :, [row]]])
    sizes[0] = 1
    if points.metric.is_spherical:
        return 2 * spreads / (sizes + np.sqrt(np.maximum(sizes**2 - spreads, 0)))
    return spreads / sizes
