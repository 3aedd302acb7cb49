"""Whether the rows have any structure, and which boundaries a test has found real.

A reference partition is the modes of the density at one scale, the groups of a mixture's
components, or clusters with a gap between them. There is evidence that two rows differ if
references with two votes separate them, as in consensus clustering (Fred and Jain, 2005).
"""

import functools
from collections.abc import Sequence

import numpy as np

from app.core.cluster import mixture_tree
from app.core.dependence import MOST_COLUMNS, binned, is_dependent
from app.core.neighbors.density_estimate import FEWEST_ROWS, DensityEstimate
from app.core.neighbors.sample import Sample
from app.core.points import Points
from app.core.scores.agreement import adjusted_rand_index, adjusted_rand_matrix
from app.core.selection.classes import sufficient_classes
from app.core.selection.graph_tendency import has_communities, has_wide_tendency, is_wide
from app.core.selection.mixtures import MixtureEvidence, best_mixture
from app.core.selection.rings import nested_groups
from app.core.selection.separation import connected_pieces, fewest_rows, separated_groups
from app.core.selection.tendency import has_tendency, is_uniform
from app.core.statistics import DistinctRows
from app.core.types import Floats, Ints, Progress, silent

_VOTES_NEEDED = 2
# At less, cutting across shapes can pay, by the many pairs that it happens to separate.
_PENALTY = 2
_NEARLY_ALL = 0.95
# Rows that fill fewer dimensions than this show their gaps. In more, real groups seldom leave one.
_FEW_DIMENSIONS = 3.5
# Rows that fill fewer than this lie on curves, which chance breaks into pieces.
_CURVE = 1.5
_COLUMNS_THAT_HIDE_GROUPS = 16
_CLUSTERS_TESTED = 3
# So many runs on so few rows take about a second.
_RUNS, _FEW_ROWS = 9, 600
_PIECES_IN_A_CHAIN = 5


class Evidence:
    """What a sample of the points shows. Labels are given and taken for the sample's kept rows."""

    def __init__(
        self, points: Points, seed: int, progress: Progress = silent, *, is_ruled_out: bool = False
    ) -> None:
        progress(0, "measuring density")
        self._seed = seed
        self.sample = sample = Sample.of(points, seed)
        unreduced = points.unreduced
        self._is_ruled_out = is_ruled_out or (
            unreduced is not None and not Evidence(unreduced, seed).has_structure
        )
        self.modes: dict[int, Ints] = {}
        self.mixture: MixtureEvidence | None = None
        self.is_sparse, self._has_rings = True, False
        self.references: list[Ints] = []
        if not self._is_ruled_out:
            self._test(progress)
        self._proven = _Consensus(self.references, len(sample.rows))

    def _test(self, progress: Progress) -> None:
        if self._classes is not None:
            self.references = [self._classes] * _VOTES_NEEDED
            return
        sample, seed = self.sample, self._seed
        density = None if sample.is_discrete else DensityEstimate.of(sample.points)
        by_scale = density.by_scale if density else []
        self.modes = {each.scale: labels for each in by_scale if (labels := each.modes()).any()}
        if density and sample.points.n_columns <= mixture_tree.MOST_COLUMNS:
            progress(0.3, "fitting mixtures")
            self.mixture = best_mixture(sample.points, density, seed)

        self.is_sparse = density is None or sample.points.n_columns > _FEW_DIMENSIONS
        is_thin = density and self.modes and density.dimension < _FEW_DIMENSIONS
        progress(0.6, "testing borders")
        apart = [separated_groups(sample.points, seed)] if self.is_sparse and not is_thin else []
        self.references = self._votes(apart, len(by_scale))
        agreed = _Consensus(self.references, len(sample.rows)).best()
        if not agreed.any():
            if self.mixture and (rings := nested_groups(sample.points.values)).any():
                self._has_rings, self.references = True, [rings] * _VOTES_NEEDED
        elif density and min(each.dimension for each in by_scale) > _CURVE and self._may_be_shapes:
            pieces = connected_pieces(sample.points, density.graph, agreed)
            if agreed.max() < pieces.max():
                self.references += [pieces] * _VOTES_NEEDED

    @property
    def _n_pieces(self) -> int:
        return int(self.mixture.labels.max()) + 1 if self.mixture else 0

    @property
    def _may_be_shapes(self) -> bool:
        return not self.is_sparse and self.mixture is not None and not self.mixture.is_gaussian

    @functools.cached_property
    def _classes(self) -> Ints | None:
        applies = self.sample.has_related_categories and not is_wide(self.sample.plain)
        return sufficient_classes(self.sample.plain, self._seed) if applies else None

    def _votes(self, apart: list[Ints], n_scales: int) -> list[Ints]:
        """Return each reference once for each of its votes."""
        modes, mixture = list(self.modes.values()), self.mixture
        found = [*apart, *([mixture.groups] if mixture else [])]
        lacks_valleys = len(modes) < _VOTES_NEEDED and any(map(np.any, found))
        if lacks_valleys and (_has_independent_columns(self.sample) or self._is_a_box):
            return modes
        if mixture is None:
            return [*modes, *apart * _VOTES_NEEDED]
        agrees = any(adjusted_rand_index(each, mixture.groups) > _NEARLY_ALL for each in modes)
        is_one = mixture.is_gaussian and not mixture.groups.any() and len(modes) < n_scales
        if is_one or (agrees and (mixture.is_gaussian or mixture.is_curves)):
            # Where two such different tests agree, what other scales add is chance.
            return found * _VOTES_NEEDED
        # Short chains of pieces may be one that chance broke, so a valley must agree, if any shows.
        pieces = (mixture.labels.max() + 1) / (mixture.groups.max() + 1)
        are_clouds = mixture.is_gaussian or (mixture.covariance_type == "tied" and pieces == 1)
        votes = 1 if modes and pieces < _PIECES_IN_A_CHAIN and not are_clouds else _VOTES_NEEDED
        return [*modes, *apart * _VOTES_NEEDED, *[mixture.groups] * votes]

    @functools.cached_property
    def proven(self) -> Ints:
        return self._proven.best()

    def reference_with(self, k: int) -> Ints | None:
        sized = (labels for labels in self.references if labels.max() + 1 == k)
        return max(sized, key=self._proven.score, default=None)

    @property
    def n_proven(self) -> int:
        return int(self.proven.max()) + 1

    @property
    def has_structure(self) -> bool:
        return self._has_large_groups or self._has_only_communities

    @functools.cached_property
    def _has_only_communities(self) -> bool:
        """Whether there are groups, but too many for k-means to show any."""
        plain = self.sample.plain
        if self._has_large_groups or self._is_ruled_out or self.sample.is_discrete:
            return False
        may_have = plain.n_columns >= _COLUMNS_THAT_HIDE_GROUPS and not is_wide(plain)
        return may_have and has_communities(self.sample.points, self._seed)

    @functools.cached_property
    def _has_large_groups(self) -> bool:
        if self.proven.any() or self._is_ruled_out:
            return not self._is_ruled_out
        mixture = self.mixture
        # Round clouds that overlap leave no valley, and are still more than one.
        are_round = mixture and mixture.is_gaussian and mixture.covariance_type == "tied"
        has_clouds = mixture and are_round and mixture.groups.any()
        return (
            bool(has_clouds or _has_tendency(self.sample, self._seed, self._n_pieces))
            and not self._is_a_box
        )

    @functools.cached_property
    def _is_a_box(self) -> bool:
        return not (self.is_sparse or self.modes) and is_uniform(
            self.sample.points, self._seed, self._n_pieces
        )

    @functools.cached_property
    def is_complete(self) -> bool:
        """Whether nothing is left to guess: each large proven cluster looks like one cloud."""
        if (
            not self.proven.any()
            or not self.is_sparse
            or self._has_rings
            or self._classes is not None
        ):
            return bool(self.proven.any())
        largest = np.argsort(-np.bincount(self.proven), kind="stable")[:_CLUSTERS_TESTED]
        parts = (self.sample.plain.subset(self.proven == cluster) for cluster in largest)
        return not any(_has_tendency(Sample.of(part, self._seed), self._seed) for part in parts)

    def is_proven(self, labels: Ints) -> bool:
        """Say if nearly all the pairs that it separates have evidence, and most at each border."""
        supported, separated = self._proven.shares(labels)
        return supported > _NEARLY_ALL * separated and self._proven.weakest_border(labels) > 0.5


def typical_evidence(points: Points, seed: int, progress: Progress = silent) -> Evidence:
    """On few rows a test can turn on the seed, so it is run under several.

    The tests miss boundaries far more often than they invent them. So the finest answer counts if
    a third of the runs give it, and otherwise the one that agrees best with the others.
    """
    runs = [Evidence(points, seed, progress)]
    if len(points) > _FEW_ROWS or points.n_columns > MOST_COLUMNS + len(points):
        return runs[0]
    runs.append(Evidence(points, seed + 1))
    if adjusted_rand_index(runs[0].proven, runs[1].proven) > _NEARLY_ALL:
        return runs[0]
    runs += [Evidence(points, seed + number) for number in range(2, _RUNS)]
    agreements = adjusted_rand_matrix(np.array([run.proven for run in runs]))
    is_repeated = (agreements > _NEARLY_ALL).mean(axis=1) >= 1 / 3
    finest = is_repeated * [run.n_proven for run in runs]
    return runs[int(np.lexsort([-agreements.sum(axis=1).round(9), -finest])[0])]


def _has_independent_columns(sample: Sample) -> bool:
    """Say if the columns are independent, and none has groups. Then there are none together."""
    columns = sample.points.values.T
    if len(sample.rows) < 4 * FEWEST_ROWS or is_dependent([binned(each) for each in columns]).any():
        return False
    for density in filter(None, (DensityEstimate.of(Points.of(each[:, None])) for each in columns)):
        if sum(at_scale.modes().any() for at_scale in density.by_scale) >= _VOTES_NEEDED:
            return False
    return True


def _has_tendency(sample: Sample, seed: int, likely_k: int = 0) -> bool:
    if sample.has_related_categories:
        return True
    if is_wide(sample.plain):
        return has_wide_tendency(sample.plain, seed)
    return has_tendency(sample.points, seed, likely_k)


class _Consensus:
    """The votes of the reference partitions. Rows on which they all agree are one cell."""

    def __init__(self, references: Sequence[Ints], n_rows: int) -> None:
        self._references = [np.zeros(n_rows, np.int64), *references]
        labellings = np.column_stack(self._references).astype(np.float64)
        self._cells = DistinctRows.of(labellings)
        votes = sum(labels != labels[:, None] for labels in labellings[self._cells.index].T)
        self._differ: Floats = np.asarray(votes >= _VOTES_NEEDED, np.float64)
        shares = self._cells.counts / n_rows
        self.total = float(shares @ self._differ @ shares)
        """The share of all pairs of rows that there is evidence for."""

    def best(self) -> Ints:
        """Return the reference that agrees best with them all."""
        return max(self._references, key=self.score)

    def score(self, labels: Ints) -> float:
        supported, separated = self.shares(labels)
        # Two clusterings that are one but for their numbering must tie.
        return round(supported - _PENALTY * (separated - supported), 12)

    def shares(self, labels: Ints) -> tuple[float, float]:
        """Return the shares of all pairs of rows that it separates with evidence, and at all."""
        table = self._table(labels)
        within = float(np.sum(table @ self._differ * table))
        return self.total - within, 1 - float(np.square(table.sum(axis=1)).sum())

    def weakest_border(self, labels: Ints) -> float:
        """Return the least share, over each two clusters, of their pairs that has evidence."""
        table = self._table(labels)[np.bincount(labels) >= fewest_rows(len(labels))]
        table /= table.sum(axis=1, keepdims=True)
        return float((table @ self._differ @ table.T + np.eye(len(table))).min(initial=1))

    def _table(self, labels: Ints) -> Floats:
        """Return the share of the rows in each cluster and cell."""
        k, n_cells = int(labels.max()) + 1, len(self._cells)
        counts = np.bincount(labels * n_cells + self._cells.inverse, minlength=k * n_cells)
        return counts.reshape(k, n_cells) / len(labels)
