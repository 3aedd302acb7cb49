"""Lloyd's iteration, skipping the rows whose nearest center cannot have changed.

When a row is measured, its slack is how much further its second center is than its first. An
iteration can use up at most the move of the row's own center plus the largest move of another
(Hamerly, 2010). That amount is summed for each cluster as its `drift`, and a row is measured
again only when the drift passes the row's `expiry`. So a skipped row costs one comparison.

Rows are cut into blocks that can be assigned at the same time. Each block collects the changes
to the clusters' sums, and `advance` adds them in order.
"""

import math
from typing import NamedTuple

import numpy as np

from app.core.kernels import simd
from app.core.kernels.columns import squared_errors
from app.core.kernels.compiler import kernel, stage
from app.core.kernels.simd import LANES, Vector
from app.core.kernels.tiles import SQUARED, four_to_panel, one_to_one, put_in_panel
from app.core.types import Floats, Floats2D, Floats3D, Ints, Ints2D

# The entries of `Lloyd.status`.
N_ITER, N_CHANGED, CONVERGED, LAST_PASS = range(4)
# Starts that reach one optimum differ by rounding, which should not decide between them.
CLEARLY_LESS = 1 - 1e-10
# Drift is overstated by this much, so that rounding never skips a row that should move.
_CAUTION = 1 + 1e-9


class Lloyd(NamedTuple):
    """The state of one run. Cluster k, one past the last, holds the rows not yet assigned."""

    rows: Floats2D
    weights: Floats
    """Each is above 0."""
    centers: Floats2D
    spherical: bool
    max_iter: int
    tolerance: float
    status: Ints
    labels: Ints
    expiry: Floats
    drift: Floats
    moves: Floats
    sums: Floats3D
    """A cluster's weighted sum, weight and count: each block's changes, and last the totals."""
    queues: Ints2D
    """For each block, the rows waiting to be measured, and last how many changed their label."""
    panels: Floats3D


Ranking = tuple[Vector, Vector, Vector]


@stage
def _copy(source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]


@stage
def _rank(ranking: Ranking, squared: Vector, center: int) -> Ranking:
    nearest, first, second = ranking
    second = min(second, max(first, squared))
    return simd.where(squared < first, center, nearest), min(squared, first), second


@stage
def two_nearest(centers: Floats, panels: Floats, panel: int) -> Ranking:
    """Return each row's nearest center, the first on a tie, and the two least squared distances."""
    k = len(centers)
    ranking = simd.splat(0.0), simd.splat(np.inf), simd.splat(np.inf)
    for first in range(0, k, 4):
        squared = four_to_panel(SQUARED, centers, first, k, panels, panel)
        for offset in range(4):
            if first + offset < k:
                ranking = _rank(ranking, squared[offset], first + offset)
    return ranking


@stage
def _transfer(run: Lloyd, block: int, row: int, old: int, new: np.int64) -> None:
    rows, sums, n_columns, weight = run.rows, run.sums, run.rows.shape[1], run.weights[row]
    for column in range(n_columns):
        sums[block, old, column] -= weight * rows[row, column]
    for column in range(n_columns):
        sums[block, new, column] += weight * rows[row, column]
    sums[block, old, n_columns] -= weight
    sums[block, new, n_columns] += weight
    sums[block, old, n_columns + 1] -= 1
    sums[block, new, n_columns + 1] += 1
    run.labels[row] = new
    run.queues[block, -1] += 1


@stage
def _measure(run: Lloyd, block: int, start: int, count: int) -> None:
    """Find the nearest centers of up to a panel of the rows in the block's queue."""
    for lane in range(count):
        put_in_panel(run.panels, block * LANES + lane, run.rows, run.queues[block, start + lane])
    nearest, first, second = two_nearest(run.centers, run.panels, block)
    slack = simd.sqrt(second) - simd.sqrt(first)
    for lane in range(count):
        row, label = run.queues[block, start + lane], np.uint64(simd.lane_of(nearest, lane))
        run.expiry[np.uint64(row)] = run.drift[label] + simd.lane_of(slack, lane)
        if np.int64(label) != run.labels[np.uint64(row)]:
            _transfer(run, block, row, run.labels[row], np.int64(label))


@kernel
def begin(run: Lloyd, centers: Floats2D) -> None:
    _copy(centers, run.centers)
    run.labels.fill(len(centers))
    run.expiry.fill(0)
    run.drift.fill(0)
    run.sums.fill(0)
    run.status.fill(0)
    run.status[LAST_PASS] = run.max_iter == 0


@kernel
def assign_block(run: Lloyd, block: int) -> None:
    n_rows, n_blocks, queue = len(run.rows), len(run.queues), run.queues[block]
    stop, capacity = (block + 1) * n_rows // n_blocks, len(queue) - 1
    for first in range(block * n_rows // n_blocks, stop, capacity):
        waiting = 0
        for row in range(np.uint64(first), np.uint64(min(first + capacity, stop))):
            # Written first and kept by the count, as a branch here could not be predicted.
            queue[np.uint64(waiting)] = row
            waiting += run.expiry[row] <= run.drift[np.uint64(run.labels[row])]
        for start in range(0, waiting, LANES):
            for ahead in range(start + LANES, min(start + 2 * LANES, waiting)):
                simd.prefetch(run.rows, (queue[ahead], 0))
                simd.prefetch(run.rows, (queue[ahead], run.rows.shape[1] - 1))
            _measure(run, block, start, min(LANES, waiting - start))


@stage
def _collect_changes(run: Lloyd) -> None:
    sums, totals = run.sums, len(run.queues)
    run.status[N_CHANGED] = 0
    for block in range(totals):
        if run.queues[block, -1] == 0:
            continue
        run.status[N_CHANGED] += run.queues[block, -1]
        run.queues[block, -1] = 0
        for cluster in range(len(run.centers)):
            for column in range(sums.shape[2]):
                sums[totals, cluster, column] += sums[block, cluster, column]
                sums[block, cluster, column] = 0


@stage
def _rescue_empty_clusters(run: Lloyd) -> bool:
    """Move each center that has no row onto the farthest row, and say if there was any."""
    errors, rescued = run.expiry, False
    for cluster in range(len(run.centers)):
        if run.sums[len(run.queues), cluster, run.rows.shape[1] + 1] > 0:
            continue
        farthest = 0
        for row in range(len(errors)):
            if not rescued:
                errors[row] = one_to_one(run.rows, row, run.centers, run.labels[row])
            farthest = row if errors[row] > errors[farthest] else farthest
        for column in range(run.rows.shape[1]):
            run.centers[cluster, column] = run.rows[farthest, column]
        for row in range(len(errors)):
            errors[row] = min(errors[row], one_to_one(run.rows, row, run.centers, cluster))
        rescued = True
    if rescued:
        run.expiry.fill(0)
    return rescued


@stage
def _move_centers(run: Lloyd) -> float:
    """Move each center to its rows' mean or mean direction. Return the sum of squared moves."""
    totals, n_columns, all_moves = run.sums[len(run.queues)], run.rows.shape[1], 0.0
    for cluster in range(len(run.centers)):
        divisor, squared_move = totals[cluster, n_columns], 0.0
        if run.spherical:
            divisor = 0.0
            for column in range(n_columns):
                divisor += totals[cluster, column] ** 2
            divisor = math.sqrt(divisor)
        # Opposite directions have no mean, and their center stays.
        for column in range(n_columns if divisor > 1e-9 * run.spherical else 0):
            mean = totals[cluster, column] / divisor
            squared_move += (mean - run.centers[cluster, column]) ** 2
            run.centers[cluster, column] = mean
        run.moves[cluster] = math.sqrt(squared_move)
        all_moves += squared_move
    return all_moves


@stage
def _add_drift(run: Lloyd) -> None:
    largest = next_largest = 0.0
    for move in run.moves:
        largest, next_largest = max(largest, move), max(next_largest, min(largest, move))
    for cluster, move in enumerate(run.moves):
        others = next_largest if move == largest else largest
        run.drift[cluster] = (run.drift[cluster] + move + others) * _CAUTION


@kernel
def advance(run: Lloyd) -> bool:
    """Follow an assignment of all blocks. Say if the run is over, by scikit-learn's rules."""
    status = run.status
    _collect_changes(run)
    if _rescue_empty_clusters(run):
        return False
    status[N_ITER] += not status[LAST_PASS]
    if status[LAST_PASS] or status[N_CHANGED] == 0:
        status[CONVERGED] |= status[N_CHANGED] == 0
        return True
    status[CONVERGED] = _move_centers(run) <= run.tolerance
    status[LAST_PASS] = status[CONVERGED] or status[N_ITER] >= run.max_iter
    _add_drift(run)
    return False


@kernel
def finish(run: Lloyd) -> float:
    """Return the inertia. Settled means first lose the rounding that the running sums gathered."""
    if run.status[N_CHANGED] == 0 and not run.spherical:
        offsets, totals, n_columns = run.sums[0], run.sums[len(run.queues)], run.rows.shape[1]
        for row in range(len(run.rows)):
            label, weight = run.labels[row], run.weights[row]
            for column in range(n_columns):
                offset = run.rows[row, column] - run.centers[label, column]
                offsets[label, column] += weight * offset
        for cluster in range(len(run.centers)):
            for column in range(n_columns):
                run.centers[cluster, column] += (
                    offsets[cluster, column] / totals[cluster, n_columns]
                )
    squared_errors(run.rows, run.labels, run.centers, run.expiry)
    inertia = 0.0
    for row in range(len(run.rows)):
        inertia += run.weights[row] * run.expiry[row]
    return inertia


@kernel
def run_starts(run: Lloyd, starts: Floats3D, labels: Ints) -> tuple[int, float, int, int]:
    """Run each start to its end on this thread, and overwrite it with where it ended.

    Writes the best one's labels, and returns its number, inertia, iterations and convergence.
    """
    best = 0, np.inf, 0, 0
    for number in range(len(starts)):
        begin(run, starts[number])
        over = False
        while not over:
            for block in range(len(run.queues)):
                assign_block(run, block)
            over = advance(run)
        inertia = finish(run)
        _copy(run.centers, starts[number])
        if inertia < best[1] * CLEARLY_LESS:
            best = number, inertia, run.status[N_ITER], run.status[CONVERGED]
            for row in range(len(labels)):
                labels[row] = run.labels[row]
    return best


@kernel
def nearest_centers(centers: Floats2D, panels: Floats3D, labels: Ints, errors: Floats) -> None:
    """Write the nearest center of every lane of the panels, and the squared distance to it."""
    for panel in range(len(panels)):
        nearest, first, _ = two_nearest(centers, panels, panel)
        simd.store(errors, panel * LANES, first)
        for lane in range(LANES):
            labels[panel * LANES + lane] = int(simd.lane_of(nearest, lane))
