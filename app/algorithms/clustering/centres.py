"""The steps that the k-means methods share: seeding, assigning and Lloyd's iteration."""

import math
from dataclasses import dataclass

import numpy as np

from app.algorithms.arrays import Floats, Ints
from app.algorithms.groups import group_means, squared_errors
from app.algorithms.kernels import lloyd as kernels
from app.algorithms.kernels.seeding import seed_centres
from app.algorithms.kernels.simd import LANES
from app.algorithms.kernels.tiles import aligned_zeros, padded
from app.algorithms.parallel import parallel_map, would_spread
from app.algorithms.points import Points
from app.algorithms.progress import Progress, silent

_FEWEST_ROWS_IN_A_BLOCK = 4_096
_MOST_BLOCKS = 32


@dataclass(frozen=True)
class Partition:
    """Centres, none without a row, and each row's nearest."""

    centres: Floats
    labels: Ints
    inertia: float
    n_iter: int
    converged: bool


def plus_plus_draws(n_clusters: int, rng: np.random.Generator) -> Floats:
    """Return the random numbers for one seeding, with as many candidates as scikit-learn tries."""
    return rng.random((n_clusters, 2 + int(math.log(n_clusters))))


def plus_plus(points: Points, draws: Floats) -> Floats:
    n_clusters, n_candidates = draws.shape
    centres = np.empty((n_clusters, points.n_columns))
    candidates = np.empty((n_candidates, points.n_columns))
    errors = np.zeros((1 + -(-n_candidates // 4) * 4, padded(len(points))))
    seed_centres(points.values, points.panels, draws, candidates, errors, centres)
    return centres


def cost_of_a_pass(points: Points, n_clusters: int) -> int:
    return len(points) * (points.n_columns + 8) * (n_clusters + 8)


def assign(points: Points, centres: Floats) -> Partition:
    """Give each row its nearest centre. A centre with no row moves to the farthest row."""
    return lloyd(points, centres, max_iter=0, tolerance=0)


def lloyd(
    points: Points, centres: Floats, max_iter: int, tolerance: float, progress: Progress = silent
) -> Partition:
    """Iterate until no label changes, or the centres' squared moves sum to `tolerance` or less.

    There must be as many distinct rows as centres.
    """
    run = _new_run(points, centres, max_iter, tolerance)
    blocks, cost = range(len(run.queues)), cost_of_a_pass(points, len(centres))
    if len(blocks) > 1 and would_spread(cost):
        over = False
        while not over:
            progress(run.status[kernels.N_ITER] / max(max_iter, 1), "k-means")
            parallel_map(lambda block: kernels.assign_block(run, block), blocks, cost)
            over = kernels.advance(run)
    else:
        kernels.run_to_end(run)

    n_iter, n_changed, converged, _ = run.status.tolist()
    centres = run.centres
    if n_changed == 0 and not run.spherical:
        # The same means, without the rounding that the running sums have gathered.
        centres = group_means(points.values, run.labels, near=centres)
    inertia = float(squared_errors(points.values, run.labels, centres).sum())
    return Partition(centres, run.labels, inertia, n_iter, bool(converged))


def _new_run(points: Points, centres: Floats, max_iter: int, tolerance: float) -> kernels.Lloyd:
    n, (k, n_columns) = len(points), centres.shape
    # Each block has sums for every cluster, so with many clusters the blocks are larger.
    n_blocks = min(n // max(_FEWEST_ROWS_IN_A_BLOCK, 8 * k), _MOST_BLOCKS) or 1
    return kernels.Lloyd(
        rows=points.values,
        centres=centres.copy(),
        spherical=points.metric == "cosine",
        max_iter=max_iter,
        tolerance=float(tolerance),
        status=np.array([0, 0, False, max_iter == 0]),
        labels=np.full(n, k),
        expiry=np.zeros(n),
        drift=np.zeros(k + 1),
        moves=np.zeros(k),
        sums=np.zeros((n_blocks + 1, k + 1, n_columns + 1)),
        queues=np.zeros((n_blocks, 2 * LANES), np.int64),
        panels=aligned_zeros(n_blocks, n_columns, LANES),
    )


def onto_sphere(centres: Floats, points: Points) -> Floats:
    """Under cosine, return centres at unit length. One with no direction takes the first row's."""
    if points.metric != "cosine":
        return centres
    return points.place(np.where(centres.any(axis=1, keepdims=True), centres, points.values[0]))
