"""k-means in which each cluster's size has limits (Bradley, Bennett and Demiriz, 2000).

Giving the rows to the centers is then a minimum-cost flow.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from scipy import sparse
from scipy.spatial.distance import cdist

from app.core.cluster.lloyd import Partition, onto_sphere
from app.core.cluster.transport import cheapest_flows
from app.core.errors import Message, ParameterError
from app.core.points import Points, draw
from app.core.statistics import group_means
from app.core.types import Floats, Ints, Progress, part_of

# A flow takes far longer than a pass of k-means, so on many rows most passes are over a sample.
_SAMPLE, _SAMPLE_PER_CLUSTER = 4_000, 40
_PASSES_AFTER_A_SAMPLE = 2
# As a share of the inertia, a pass that gains less is the last. Far rows do not inflate it
# beyond so many times that of typical rows.
_WORTHWHILE, _MOST_INFLATION = 1e-4, 10
# As multiples of a typical row's cost: what is too little to matter, and what is out of reach.
_NEGLIGIBLE, _PROHIBITIVE = 1e-3, 1e9
# The flow is in whole numbers, of which this is the mean uneven weight.
_WEIGHT_STEPS = 1e4
# With weights, the exact search is over at most so many choices and branches.
_MOST_CHOICES, _MOST_BRANCHES = 5_000, 500
_ROUNDING = 1e-9


@dataclass(frozen=True)
class SizeLimits:
    least: float
    most: float

    def check(self, points: Points, k: int) -> None:
        weights, least, most = points.row_weights, self.least, self.most
        total = f"{weights.sum():,.10g} {'rows' if points.weights is None else 'in weight'}"
        if least > most:
            cause = f"`min_size` is {least:,.10g}, above `max_size` of {most:,.10g}."
            raise ParameterError(f"{cause} Lower it.", "min_size")
        whole = self._in_whole_numbers(weights)
        even = weights.sum() / k
        if k * whole.least > weights.sum() * (1 + _ROUNDING):
            allowed = math.floor(even) if _are_whole(weights) else float(even)
            message = Message(
                f"{k:,} clusters of at least {whole.least:,.10g} need {k * whole.least:,.10g}, but "
                f"the data has {total}.",
                f"Lower `min_size` to {allowed:,.10g}, or `n_clusters`.",
                remedy={"min_size": allowed} if points.weights is None else {"min_size": None},
            )
            raise ParameterError(message, "min_size")
        if k * whole.most < weights.sum() * (1 - _ROUNDING):
            allowed = math.ceil(even) if _are_whole(weights) else float(even)
            message = Message(
                f"{k:,} clusters of at most {whole.most:,.10g} hold {k * whole.most:,.10g}, but "
                f"the data has {total}.",
                f"Raise `max_size` to {allowed:,.10g}, or `n_clusters`.",
                remedy={"max_size": allowed} if points.weights is None else {"max_size": None},
            )
            raise ParameterError(message, "max_size")
        if weights.max() > most:
            raise ParameterError(
                f"One row alone weighs {weights.max():,.10g}, above `max_size` of {most:,.10g}. "
                "Raise `max_size`, or split the row.",
                "max_size",
            )

    def _in_whole_numbers(self, weights: Floats) -> "SizeLimits":
        if not _are_whole(weights):
            return self
        return SizeLimits(math.ceil(self.least), math.floor(min(self.most, weights.sum())))

    def are_met(self, labels: Ints, weights: Floats, k: int) -> bool:
        sizes, slack = np.bincount(labels, weights, k), _ROUNDING * weights.mean()
        return bool(
            sizes.min() >= max(self.least - slack, slack) and sizes.max() <= self.most + slack
        )

    def fit(
        self, points: Points, start: Partition, max_iter: int, seed: int, progress: Progress
    ) -> Partition:
        """Go on from a partition that has no limits. No weight is 0."""
        k, weights, centers = len(start.centers), points.row_weights, start.centers
        if self.are_met(start.labels, weights, k):
            return start
        whole = self._in_whole_numbers(weights)
        rows = draw(len(points), max(_SAMPLE, _SAMPLE_PER_CLUSTER * k), np.random.default_rng(seed))
        # The center of a few far rows would be lost if the sample had none of them.
        clusters, firsts = np.unique(start.labels, return_index=True)
        sample = points.subset(np.union1d(rows, firsts[~np.isin(clusters, start.labels[rows])]))
        share = sample.row_weights.sum() / weights.sum()
        rough = SizeLimits(whole.least * share, whole.most * share)
        found = rough._iterate(sample, centers, max_iter, part_of(progress, 0, 0.5), exact=False)
        passes = min(_PASSES_AFTER_A_SAMPLE, max_iter)
        last = whole._iterate(points, found.centers, passes, part_of(progress, 0.5, 1), exact=True)
        return Partition(last.centers, last.labels, last.inertia, found.n_iter, found.converged)

    def _iterate(
        self, points: Points, centers: Floats, max_iter: int, progress: Progress, *, exact: bool
    ) -> Partition:
        weights, before = points.row_weights, math.inf
        for n_iter in range(1, max_iter + 1):
            progress(1 - 0.9**n_iter, "meeting the size limits")
            costs = cdist(points.values, centers, "sqeuclidean")
            labels = self._by_flow(costs, weights)
            if exact and not self.are_met(labels, weights, len(centers)):
                labels = self._repaired(labels, costs, weights)
            if np.bincount(labels, minlength=len(centers)).all():
                centers = onto_sphere(group_means(points.values, labels, points.weights), points)
            inertia = float(np.square(points.values - centers[labels]).sum(axis=1) @ weights)
            usual = min(inertia, _MOST_INFLATION * _typical(costs) * float(weights.sum()))
            if converged := before - inertia <= _WORTHWHILE * usual:
                break
            before = inertia
        return Partition(centers, labels, inertia, n_iter, converged)

    def _by_flow(self, costs: Floats, weights: Floats) -> Ints:
        """A row of some weight may be split, and then goes where most of it does."""
        k = costs.shape[1]
        step = 1 if (weights == 1).all() else weights.mean() / _WEIGHT_STEPS
        supplies = np.maximum(np.rint(weights / step), 1).astype(np.int64)
        total = int(supplies.sum())
        least = min(max(math.ceil(self.least / step), int(supplies.min())), total // k)
        most = max(math.floor(min(self.most / step, total)), -(-total // k))
        flows = cheapest_flows(costs, supplies, least, most, _NEGLIGIBLE * _typical(costs))
        labels: Ints = flows.argmax(axis=1)
        return labels

    def _repaired(self, labels: Ints, costs: Floats, weights: Floats) -> Ints:
        """Place again, whole, the rows of each cluster that would lose least by leaving it."""
        n, k = costs.shape
        losses = costs - costs[np.arange(n), labels][:, None]
        order = np.lexsort(
            [np.where(labels[:, None] == np.arange(k), np.inf, losses).min(axis=1), labels]
        )
        ranks = np.empty(n, np.int64)
        ranks[order] = np.arange(n) - np.searchsorted(labels[order], labels[order])
        for count in 8, 32, 128:
            free = np.flatnonzero(ranks < count)
            if count > 8 and len(free) * k > _MOST_CHOICES:
                break
            fixed = np.bincount(labels, weights * (ranks >= count), k)
            one_each = sparse.kron(sparse.eye_array(len(free)), np.ones((1, k)))
            sizes = sparse.kron(weights[None, free] / weights.mean(), sparse.eye_array(k))
            bounds = (
                np.array([[max(self.least, weights.min())], [self.most]]) - fixed
            ) / weights.mean()
            relative = np.minimum(costs[free] / _typical(costs), _PROHIBITIVE)
            prices = (relative * weights[free, None] / weights.mean()).ravel()
            found = scipy.optimize.milp(
                prices,
                integrality=np.ones(len(prices)),
                bounds=(0, 1),
                constraints=[
                    scipy.optimize.LinearConstraint(one_each, 1, 1),
                    scipy.optimize.LinearConstraint(sizes, *bounds),
                ],
                options={"node_limit": _MOST_BRANCHES, "mip_rel_gap": 0.01},
            )
            if found.x is not None:
                repaired = labels.copy()
                repaired[free] = found.x.reshape(-1, k).argmax(axis=1)
                if self.are_met(repaired, weights, k):
                    return repaired
        raise ParameterError(
            f"Found no way to share whole rows, of {weights.sum():,.10g} in weight, among {k:,} "
            f"clusters of {self.least:,.10g} to {min(self.most, weights.sum()):,.10g} each. Widen "
            f"the limits by the heaviest row's weight, {weights.max():,.10g}.",
            "max_size" if self.most < weights.sum() else "min_size",
        )


def _typical(costs: Floats) -> float:
    """Return the median cost of a row at its nearest center, among those that are not on one."""
    nearest = costs.min(axis=1)
    positive = nearest[nearest > 0] if nearest.any() else costs[costs > 0]
    return float(np.quantile(positive, 0.5, method="lower")) if len(positive) else 1


def _are_whole(weights: Floats) -> bool:
    return bool((weights % 1 == 0).all())
