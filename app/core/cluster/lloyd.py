"""The steps that the k-means methods share: seeding, assigning and Lloyd's iteration."""

import math
from dataclasses import dataclass, replace

import numpy as np

from app.core.kernels import lloyd as kernels
from app.core.kernels.seeding import seed_starts
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import aligned_zeros, padded
from app.core.metrics import COSINE
from app.core.parallel import parallel_map, spans, would_spread
from app.core.points import Points
from app.core.types import Floats, Ints, Progress, part_of, silent

_FEWEST_ROWS_IN_A_BLOCK = 4_096
_MOST_BLOCKS = 32
_STARTS_AT_ONCE = 10
# Below this, calling a kernel for each start would take longer than the start.
_COST_WORTH_A_CALL = 200_000
_ROWS_IN_A_QUEUE = 2_048


@dataclass(frozen=True)
class Partition:
    """Centers, none without a row, and each row's nearest."""

    centers: Floats
    labels: Ints
    inertia: float
    n_iter: int
    converged: bool


def kmeans_plusplus(
    points: Points, n_clusters: int, n_starts: int, rng: np.random.Generator
) -> Floats:
    """Return each start's centers, from as many candidates for each as scikit-learn tries."""
    n_candidates = 2 + int(math.log(n_clusters))
    draws = rng.random((n_starts, n_clusters, n_candidates))
    starts, panels = np.empty((n_starts, n_clusters, points.n_columns)), points.panels
    weights = np.zeros(padded(len(points)))
    weights[: len(points)] = points.row_weights

    def seed(group: slice) -> None:
        candidates = np.empty((n_candidates, points.n_columns))
        errors = np.zeros((1 + -(-n_candidates // 4) * 4, padded(len(points))))
        seed_starts(points.values, panels, weights, draws[group], candidates, errors, starts[group])

    groups, cost = _groups_of_starts(points, starts)
    parallel_map(seed, groups, cost)
    return starts


def assign(points: Points, centers: Floats) -> Partition:
    """Give each row its nearest center. A center with no row moves to the farthest row."""
    return lloyd(points, centers[None].copy(), max_iter=0, tolerance=0)


def nearest_centers(points: Points, centers: Floats) -> tuple[Ints, Floats]:
    """Return each row's nearest center, and its squared distance from that."""
    labels, errors = np.empty(padded(len(points)), np.int64), np.empty(padded(len(points)))
    kernels.nearest_centers(centers, points.panels, labels, errors)
    return labels[: len(points)], errors[: len(points)]


def for_all_rows(points: Points, found: Partition) -> Partition:
    """Take a partition of the points that have weight, and label the others too."""
    if len(found.labels) == len(points):
        return found
    labels, has_weight = np.empty(len(points), np.int64), points.row_weights > 0
    labels[has_weight] = found.labels
    labels[~has_weight] = nearest_centers(points.subset(~has_weight), found.centers)[0]
    return replace(found, labels=labels)


def lloyd(
    points: Points, starts: Floats, max_iter: int, tolerance: float, progress: Progress = silent
) -> Partition:
    """Iterate from each start, overwrite it with where it ended, and return the best.

    A start ends when no label changes, or the centers' squared moves sum to `tolerance` or less.
    Several starts take a thread each, and a lone one spreads its rows over the threads. There
    must be as many distinct rows as centers, and no weight of 0.
    """

    def best_of(group: slice) -> Partition:
        run = _new_run(points, starts.shape[1], max_iter, tolerance)
        labels = np.empty_like(run.labels)
        number, inertia, n_iter, converged = kernels.run_starts(run, starts[group], labels)
        return Partition(starts[group][number], labels, inertia, n_iter, bool(converged))

    groups, cost = _groups_of_starts(points, starts)
    if len(starts) == 1 and would_spread(cost):
        run = _new_run(points, starts.shape[1], max_iter, tolerance)
        return _in_blocks(run, starts[0], cost, progress)
    best = None
    # A few at a time, since each holds a label for every row.
    for first, stop in spans(len(groups), _STARTS_AT_ONCE):
        part = part_of(progress, first / len(groups), stop / len(groups))
        for found in parallel_map(best_of, groups[first:stop], cost, part, "k-means"):
            if best is None or found.inertia < best.inertia * kernels.CLEARLY_LESS:
                best = found
    assert best is not None
    return best


def _groups_of_starts(points: Points, starts: Floats) -> tuple[list[slice], int]:
    """Return the starts for each call of a kernel, and the cost of one pass for them all."""
    cost = len(starts) * len(points) * (points.n_columns + 8) * (starts.shape[1] + 8)
    size = 1 if cost >= _COST_WORTH_A_CALL * len(starts) else len(starts)
    return [slice(*span) for span in spans(len(starts), size)], cost


def _in_blocks(run: kernels.Lloyd, centers: Floats, cost: int, progress: Progress) -> Partition:
    kernels.begin(run, centers)
    over = False
    while not over:
        progress(run.status[kernels.N_ITER] / max(run.max_iter, 1), "k-means")
        parallel_map(lambda block: kernels.assign_block(run, block), range(len(run.queues)), cost)
        over = kernels.advance(run)
    inertia = kernels.finish(run)
    centers[:] = run.centers
    n_iter, _, converged, _ = run.status.tolist()
    return Partition(centers, run.labels, inertia, n_iter, bool(converged))


def _new_run(points: Points, k: int, max_iter: int, tolerance: float) -> kernels.Lloyd:
    n, n_columns = points.values.shape
    # Each block has sums for every cluster, so with many clusters the blocks are larger.
    n_blocks = min(n // max(_FEWEST_ROWS_IN_A_BLOCK, 8 * k), _MOST_BLOCKS) or 1
    return kernels.Lloyd(
        rows=points.values,
        weights=points.row_weights,
        centers=np.empty((k, n_columns)),
        spherical=points.metric.is_spherical,
        max_iter=max_iter,
        tolerance=float(tolerance),
        status=np.empty(4, np.int64),
        labels=np.empty(n, np.int64),
        expiry=np.empty(n),
        drift=np.empty(k + 1),
        moves=np.empty(k),
        sums=np.empty((n_blocks + 1, k + 1, n_columns + 2)),
        queues=np.zeros((n_blocks, min(n, _ROWS_IN_A_QUEUE) + 1), np.int64),
        panels=aligned_zeros(n_blocks, n_columns, LANES),
    )


def onto_sphere(centers: Floats, points: Points) -> Floats:
    """On a sphere, return centers at unit length. One with no direction takes the first row's."""
    if not points.metric.is_spherical:
        return centers
    return COSINE.normalize(np.where(centers.any(axis=1, keepdims=True), centers, points.values[0]))
