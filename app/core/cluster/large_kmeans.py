"""k-means where a pass over every row and center is costly.

Most passes compare a row only with the centers near its own (Agustsson, Timofte and Van Gool,
2017). The last compares it with all, so each label is still the nearest center.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from app.core.cluster.lloyd import Partition, assign, nearest_centers, onto_sphere
from app.core.kernels.ranking import CENTERS_AT_ONCE, Ranks
from app.core.neighbors import nearest
from app.core.neighbors.graph import kneighbors_graph
from app.core.parallel import parallel_map, spans
from app.core.points import Points
from app.core.statistics import count_distinct, squared_errors
from app.core.types import Floats, Ints, Progress, part_of

# In multiplications for one pass.
_COSTLY = 3e8
_FEWEST_CENTERS = 16
_FEWEST_ROWS_TO_SEED, _ROWS_TO_SEED_EACH = 4_000, 8
# Seeds are added in so many rounds, each the best of a few rows.
_ROUNDS, _TRIALS = 100, 4
_ROWS_AT_ONCE = 2_048
# The nearby centers are found again after so many passes, and centers are then swapped.
_PASSES_IN_A_ROUND = 3
_SHARE_SWAPPED, _ROUNDS_OF_SWAPS = 0.15, 2
# Passes go on after one over all centers, if that gained this many times the tolerance.
_FULL_GAIN = 2


def suits(points: Points, k: int) -> bool:
    return points.values.size * k >= _COSTLY and k >= _FEWEST_CENTERS


def seeds(points: Points, k: int, rng: np.random.Generator, progress: Progress) -> Floats | None:
    """Greedy k-means++ on a sample, several centers at a time. None if it has too few rows."""
    sample = points.sample(max(_FEWEST_ROWS_TO_SEED, _ROWS_TO_SEED_EACH * k), rng)
    if count_distinct(sample.values, 2 * k) < 2 * k:
        return None
    rows = (sample.values - sample.values.mean(axis=0)).astype(np.float32)
    lengths, weights = np.einsum("ij,ij->i", rows, rows), sample.row_weights.astype(np.float32)
    blocks = [slice(*span) for span in spans(len(rows), _ROWS_AT_ONCE)]
    chosen = [int(rng.choice(len(rows), p=sample.row_weights / sample.row_weights.sum()))]
    errors = np.square(rows - rows[chosen[0]]).sum(axis=1)
    while len(chosen) < k:
        progress(len(chosen) / k, "seeding")
        count = min(math.ceil(k / _ROUNDS), k - len(chosen), len(chosen))
        errors[chosen] = 0
        odds = np.cumsum(errors * weights, dtype=np.float64)
        if not odds[-1]:
            return None
        trials = odds.searchsorted(rng.random(count * _TRIALS) * odds[-1], "right")

        def errors_with(block: slice, trials: Ints = trials) -> Floats:
            squares: Floats = (-2 * rows[trials]) @ rows[block].T
            squares += lengths[block]
            squares += lengths[trials, None]
            return squares.clip(0, errors[block], out=squares)

        parts = parallel_map(errors_with, blocks, len(trials) * rows.size)
        left = sum(part @ weights[block] for part, block in zip(parts, blocks, strict=True))
        best = np.reshape(left, (count, _TRIALS)).argmin(axis=1) + _TRIALS * np.arange(count)
        errors[:] = np.concatenate([part[best].min(axis=0) for part in parts])
        chosen += dict.fromkeys(trials[best].tolist())
    return sample.values[chosen]


@dataclass
class _Clusters:
    """Each cluster's sums, which change by the rows that move."""

    points: Points
    centers: Floats
    labels: Ints
    sums: Floats

    @classmethod
    def of(cls, points: Points, centers: Floats, labels: Ints) -> "_Clusters":
        n, shape = len(points), (len(centers), len(points))
        members = sparse.csc_array((points.row_weights, labels, np.arange(n + 1)), shape)
        return cls(points, centers, labels, members @ points.values)

    def relabel(self, labels: Ints) -> None:
        moved = np.flatnonzero(labels != self.labels)
        ends, weights = np.append(labels[moved], self.labels[moved]), self.points.row_weights[moved]
        shape = len(self.centers), len(labels)
        changes = sparse.csc_array((np.append(weights, -weights), (ends, np.tile(moved, 2))), shape)
        self.sums += changes @ self.points.values
        self.labels = labels

    def move_centers(self) -> None:
        sizes = np.bincount(self.labels, self.points.row_weights, len(self.centers))[:, None]
        np.divide(self.sums, sizes, out=self.centers, where=sizes > 0)
        self.centers = onto_sphere(self.centers, self.points)

    def nearby(self) -> Ints:
        others = kneighbors_graph(self.points.with_values(self.centers), CENTERS_AT_ONCE - 1)
        return np.column_stack([np.arange(len(self.centers)), others.indices])


def iterate(
    points: Points, centers: Floats, max_iter: int, tol: float, progress: Progress, *, refines: bool
) -> Partition:
    """Stop when a pass lowers the inertia by no more than `tol` of it."""
    rows, weights, n_iter = points.values, points.row_weights, 0
    n_swaps = _ROUNDS_OF_SWAPS * refines
    ranks = nearest.among_all(rows, centers, part_of(progress, 0, 0.1))[0]
    clusters, inertia = _Clusters.of(points, centers, ranks.nearest), float(ranks.first @ weights)
    while True:
        gain = math.inf
        for step in range(max_iter - n_iter):
            progress(_done(n_iter), "k-means")
            clusters.move_centers()
            if step % _PASSES_IN_A_ROUND == 0:
                nearby = clusters.nearby()
                if n_swaps and step:
                    n_swaps = n_swaps - 1 if _swap(clusters, ranks, nearby) else 0
                    nearby = clusters.nearby()
            ranks = nearest.among_nearby(rows, clusters.labels, clusters.centers, nearby)
            clusters.relabel(ranks.nearest)
            before, inertia, n_iter = inertia, float(ranks.first @ weights), n_iter + 1
            if (gain := before - inertia) <= tol * inertia and not n_swaps:
                break
        clusters.move_centers()
        last_pass = part_of(progress, _done(n_iter - 1), _done(n_iter))
        found = _assigned(points, clusters.centers, last_pass)
        if n_iter >= max_iter or inertia - found.inertia <= _FULL_GAIN * tol * inertia:
            converged = bool(gain <= tol * inertia)
            return Partition(found.centers, found.labels, found.inertia, n_iter, converged)
        clusters.relabel(found.labels)
        inertia = found.inertia


def _done(n_iter: int) -> float:
    """The number of passes is not known ahead, so each gets a smaller share than the last."""
    return 0.1 + 0.8 * n_iter / (n_iter + 10)


def _assigned(points: Points, centers: Floats, progress: Progress) -> Partition:
    """Give each row its nearest center exactly. A center with no row moves to a far one."""
    for _ in range(2):
        ranks, is_close = nearest.among_all(points.values, centers, progress)
        labels = ranks.nearest
        if is_close.any():
            labels[is_close] = nearest_centers(points.subset(is_close), centers)[0]
        errors = squared_errors(points.values, labels, centers)
        if not len(empty := np.flatnonzero(np.bincount(labels, minlength=len(centers)) == 0)):
            return Partition(centers, labels, float(errors @ points.row_weights), 0, True)
        centers[empty] = points.values[np.argsort(-errors, kind="stable")[: len(empty)]]
    return assign(points, centers)


def _swap(clusters: _Clusters, ranks: Ranks, nearby: Ints) -> bool:
    """Move centers that add little to clusters that gain more by a split, and say if any moved."""
    points, labels, k = clusters.points, clusters.labels.copy(), len(clusters.centers)
    count, weights = math.ceil(_SHARE_SWAPPED * k), points.row_weights
    losses = np.bincount(labels, weights * (ranks.second - ranks.first), k)
    worst = np.argsort(-np.bincount(labels, weights * ranks.first, k), kind="stable")[:count]
    order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
    members = np.split(order, np.bincount(labels, minlength=k).cumsum()[:-1])
    splits = parallel_map(lambda n: _split(points, members[n]), worst.tolist(), points.values.size)
    spare, is_kept, has_swapped = iter(np.argsort(losses, kind="stable")), np.zeros(k, bool), False
    is_kept[worst] = True
    for gain, leaving in sorted(splits, key=lambda split: -split[0]):
        removed = next((each for each in spare if not is_kept[each]), None)
        if removed is None or gain <= losses[removed]:
            break
        # Its rows go to its nearest neighbor for now, which must therefore stay.
        heir = next((n for n in nearby[removed, 1:] if losses[n] < np.inf), None)
        if heir is not None:
            labels[members[removed]], labels[leaving] = heir, removed
            is_kept[heir], losses[removed], has_swapped = True, np.inf, True
    clusters.relabel(labels)
    clusters.move_centers()
    return has_swapped


def _split(points: Points, members: Ints) -> tuple[float, Ints]:
    """Return what a cut across a cluster's longest axis gains, and the rows on one side."""
    if len(members) < 2:
        return 0, members
    weights, offsets = points.row_weights[members], points.values[members]
    offsets -= weights @ offsets / weights.sum()
    along = offsets @ offsets[np.einsum("ij,ij->i", offsets, offsets).argmax()]
    for _ in range(_PASSES_IN_A_ROUND):
        along = offsets @ ((weights * (along > 0)) @ offsets)
    leaves = along > 0
    total, share = (weights * leaves) @ offsets, weights[leaves].sum() / weights.sum()
    gain = total @ total / (weights.sum() * share * (1 - share)) if 0 < share < 1 else 0
    return float(gain), members[leaves]
