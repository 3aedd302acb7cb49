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
from app.core.errors import ParameterError
from app.core.points import Points
from app.core.statistics import group_means
from app.core.types import Floats, Ints, Progress, part_of

# A flow takes far longer than a pass of k-means, so on many rows most passes are over a sample.
_SAMPLE, _SAMPLE_PER_CLUSTER = 4_000, 40
_PASSES_AFTER_A_SAMPLE = 2
# As a share of the inertia, a pass that gains less is the last.
_WORTHWHILE = 1e-4
# The solver takes whole numbers: these are the greatest cost, and the mean uneven weight.
_COST_STEPS, _WEIGHT_STEPS = 1e7, 1e4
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
            message = f"`min_size` is {least:,.10g}, above `max_size` of {most:,.10g}. Lower it."
            raise ParameterError(message, "min_size")
        whole = self._in_whole_numbers(weights)
        even = weights.sum() / k
        if k * whole.least > weights.sum() * (1 + _ROUNDING):
            raise ParameterError(
                f"{k:,} clusters of at least {whole.least:,.10g} need {k * whole.least:,.10g}, but "
                f"the data has {total}. Lower `min_size` to "
                f"{math.floor(even) if _are_whole(weights) else even:,.10g}, or `n_clusters`.",
                "min_size",
            )
        if k * whole.most < weights.sum() * (1 - _ROUNDING):
            raise ParameterError(
                f"{k:,} clusters of at most {whole.most:,.10g} hold {k * whole.most:,.10g}, but "
                f"the data has {total}. Raise `max_size` to "
                f"{math.ceil(even) if _are_whole(weights) else even:,.10g}, or `n_clusters`.",
                "max_size",
            )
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
        sample = points.sample(max(_SAMPLE, _SAMPLE_PER_CLUSTER * k), np.random.default_rng(seed))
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
            if converged := inertia >= before * (1 - _WORTHWHILE):
                break
            before = inertia
        return Partition(centers, labels, inertia, n_iter, converged)

    def _by_flow(self, costs: Floats, weights: Floats) -> Ints:
        """A row of some weight may be split, and then goes where most of it does."""
        # It is slow to import, and few requests need it.
        from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

        n, k = costs.shape
        step = 1 if (weights == 1).all() else weights.mean() / _WEIGHT_STEPS
        supplies = np.maximum(np.rint(weights / step), 1).astype(np.int64)
        total = int(supplies.sum())
        least = min(max(math.ceil(self.least / step), int(supplies.min())), total // k)
        most = max(math.floor(min(self.most / step, total)), -(-total // k))
        extra = costs - costs.min(axis=1, keepdims=True)
        prices = np.rint(extra * (_COST_STEPS / (extra.max() or 1))).astype(np.int64)

        flow, (rows, clusters) = SimpleMinCostFlow(), np.divmod(np.arange(n * k), k)
        add_arcs = flow.add_arcs_with_capacity_and_unit_cost
        arcs = add_arcs(rows, n + clusters, supplies[rows], prices.ravel())
        add_arcs(n + np.arange(k), np.full(k, n + k), np.full(k, most - least), np.zeros(k, int))
        demands = np.append(np.full(k, least), total - k * least)
        flow.set_nodes_supplies(np.arange(n + k + 1), np.append(supplies, -demands))
        status = flow.solve()
        assert status == flow.OPTIMAL, status
        labels: Ints = flow.flows(arcs).reshape(n, k).argmax(axis=1)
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
            prices = (costs[free] * weights[free, None]).ravel()
            found = scipy.optimize.milp(
                prices / (prices.max() or 1),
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


def _are_whole(weights: Floats) -> bool:
    return bool((weights % 1 == 0).all())
