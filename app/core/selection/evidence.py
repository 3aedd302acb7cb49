"""Scoring any clustering of the rows by the evidence for the pairs that it separates.

A reference partition is one that a test has found real: the modes of the density at one scale, the
groups of a mixture's components, or clusters with a gap between them. There is evidence that two
rows differ if references with two votes separate them, as in consensus clustering (Fred and Jain,
2005). The score is the share of all pairs that a clustering separates with such evidence, less
twice the share that it separates without.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.cluster import mixture_tree
from app.core.cluster.kmeans import KMeans
from app.core.dependence import binned, is_dependent
from app.core.errors import Notice
from app.core.neighbors.density_estimate import FEWEST_ROWS, DensityEstimate
from app.core.neighbors.sample import Sample, sample_size
from app.core.points import Points, draw
from app.core.scores.agreement import adjusted_rand_index
from app.core.scores.stability import SHARE_KEPT
from app.core.selection.graph_guess import is_wide
from app.core.selection.graph_tendency import has_communities, has_wide_tendency
from app.core.selection.guess import Guess
from app.core.selection.mixtures import MixtureEvidence, best_mixture
from app.core.selection.separation import fewest_rows, separated_groups
from app.core.selection.tendency import FEWEST_ROWS_TO_TELL, has_tendency, is_uniform
from app.core.statistics import DistinctRows
from app.core.types import Floats, Ints, Progress, silent

Structure = Literal["clear", "weak", "none"]

_VOTES_NEEDED = 2
# At less, cutting across shapes can pay, by the many pairs that it happens to separate.
_PENALTY = 2
_NEARLY_ALL = 0.95
# Rows that fill fewer dimensions than this show their gaps. In more, real groups seldom leave one.
_FEW_DIMENSIONS = 3.5
_COLUMNS_THAT_HIDE_GROUPS = 16
_CLUSTERS_TESTED = 3
_PIECES_IN_A_CHAIN = 5


@dataclass(frozen=True)
class Ranking:
    structure: Structure
    scores: list[float]
    best: int
    """The position of the best. It is the first on a tie."""


class Evidence:
    """What a sample of the points shows. Labels are given and taken for the sample's kept rows."""

    def __init__(self, points: Points, seed: int, progress: Progress = silent) -> None:
        progress(0, "measuring density")
        self._all, self._seed = points, seed
        self.sample = sample = Sample.of(points, seed)
        density = None if sample.is_discrete else DensityEstimate.of(sample.points)
        by_scale = density.by_scale if density else []
        self.modes = {each.scale: labels for each in by_scale if (labels := each.modes()).any()}
        self.mixture: MixtureEvidence | None = None
        if density and sample.points.n_columns <= mixture_tree.MOST_COLUMNS:
            progress(0.3, "fitting mixtures")
            self.mixture = best_mixture(sample.points, density, seed)

        self.is_sparse = density is None or sample.points.n_columns > _FEW_DIMENSIONS
        is_thin = bool(self.modes) and by_scale[:3][-1].dimension < _FEW_DIMENSIONS
        progress(0.6, "testing borders")
        apart = [separated_groups(sample.points, seed)] if self.is_sparse and not is_thin else []
        self.references = self._votes(apart, len(by_scale))
        unreduced = points.unreduced
        self._is_ruled_out = unreduced is not None and not Evidence(unreduced, seed).has_structure
        if self._is_ruled_out:
            self.references = []
        self._proven = _Consensus(self.references, len(sample.rows))
        self.guess = Guess(sample, seed)

    def _votes(self, apart: list[Ints], n_scales: int) -> list[Ints]:
        """Return each reference once for each of its votes."""
        modes, mixture = list(self.modes.values()), self.mixture
        found = [*apart, *([mixture.groups] if mixture else [])]
        if len(modes) < _VOTES_NEEDED and any(map(np.any, found)) and _is_a_product(self.sample):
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

    @staticmethod
    def memory(points: Points, k: int) -> int:
        """Estimate the bytes that scoring clusterings of up to k clusters needs."""
        return Sample.memory(points) + 6 * 8 * k * (k + sample_size(points))

    @functools.cached_property
    def proven(self) -> Ints:
        """The reference that agrees best with them all."""
        return max(
            [np.zeros(len(self.sample.rows), np.int64), *self.references], key=self._proven.score
        )

    @property
    def n_proven(self) -> int:
        return int(self.proven.max()) + 1

    @property
    def has_structure(self) -> bool:
        return self._has_large_groups or self.has_only_communities

    @functools.cached_property
    def has_only_communities(self) -> bool:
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
        points, seed = self.sample.points, self._seed
        may_be_a_box = not self.is_sparse and not self.modes
        return _has_tendency(self.sample, seed) and not (may_be_a_box and is_uniform(points, seed))

    @functools.cached_property
    def is_complete(self) -> bool:
        """Whether nothing is left to guess: each large proven cluster looks like one cloud."""
        if not self.proven.any() or not self.is_sparse:
            return bool(self.proven.any())
        largest = np.argsort(-np.bincount(self.proven), kind="stable")[:_CLUSTERS_TESTED]
        parts = (self.sample.plain.subset(self.proven == cluster) for cluster in largest)
        if any(_has_tendency(Sample.of(part, self._seed), self._seed) for part in parts):
            return False
        if not self.sample.is_discrete:
            return True
        # Ties can make a border look real, which classes that explain the rows fully overrule.
        k = self.guess.best(range(1, len(self.proven) + 1))
        return k == self.n_proven or not self.guess.classes_suffice(k)

    def likeliest(self, ks: range) -> int:
        """Return the likeliest of these k, without proof."""
        if not self.has_structure:
            return ks[0]
        seen = [*self.modes.values(), *([self.mixture.labels] if self.mixture else [])]
        if not self.is_sparse and seen[0].any() and (k := int(seen[0].max()) + 1) in ks:
            return k
        return self.guess.best(ks)

    def needs_a_guess(self, labellings: Sequence[Ints]) -> bool:
        return not self.is_complete or not self.is_proven(max(labellings, key=self._proven.score))

    def rank(self, labellings: Sequence[Ints], guesses: Mapping[int, Ints], ks: range) -> Ranking:
        """Where the evidence does not settle it, the guessed k's clustering is a reference too.

        `guesses` has the one to take at each k that the caller has any for.
        """
        consensus, _ = self._consensus(labellings, guesses, ks)
        scores = [consensus.score(labels) for labels in labellings]
        best = int(np.argmax(scores))
        if not self.has_structure:
            return Ranking("none", scores, best)
        is_proven = (len(ks) == 1 or self.is_complete) and self.is_proven(labellings[best])
        is_clear = is_proven and self._is_stable(labellings, best, ks)
        return Ranking("clear" if is_clear else "weak", scores, best)

    def rank_by_guess(self, labellings: Sequence[Ints]) -> Ranking:
        """The first is a guess from all the rows, and so a reference too."""
        references = [*self.references, *[labellings[0]] * _VOTES_NEEDED]
        consensus = _Consensus(references, len(self.sample.rows))
        scores = [consensus.score(labels) for labels in labellings]
        best = int(np.argmax(scores))
        is_clear = self.is_complete and self.is_proven(labellings[best])
        return Ranking("clear" if is_clear else "weak", scores, best)

    def _consensus(
        self, labellings: Sequence[Ints], guesses: Mapping[int, Ints], ks: range
    ) -> tuple["_Consensus", list[Ints]]:
        """Also return the references that it is of."""
        if not self.needs_a_guess(labellings):
            return self._proven, self.references
        k, plain = self.likeliest(ks), self.sample.plain
        labels = guesses.get(k)
        if labels is None:
            labels = (
                KMeans(min(k, len(plain.distinct)), random_state=self._seed).partition(plain).labels
            )
        # Among discrete columns, every common combination of values can pass for a group.
        kept = [] if self.sample.is_discrete and not self.is_complete else self.references
        references = [*kept, *[labels] * _VOTES_NEEDED]
        return _Consensus(references, len(labels)), references

    def is_proven(self, labels: Ints) -> bool:
        """Say if nearly all the pairs that it separates have evidence, and most at each border."""
        supported, separated = self._proven.shares(labels)
        return supported > _NEARLY_ALL * separated and self._proven.weakest_border(labels) > 0.5

    def matches(self, labels: Ints) -> bool:
        """Say if a clustering separates nearly all that is proven, and little else."""
        return self._proven.score(labels) > 0.99 * self._proven.total

    def _is_stable(self, labellings: Sequence[Ints], best: int, ks: range) -> bool:
        """Weigh the evidence again, with another seed and without some of the rows."""
        n_rows, seed = len(self.sample.rows), self._seed + 1
        if n_rows < FEWEST_ROWS:
            return True
        rows = draw(n_rows, int(SHARE_KEPT * n_rows), np.random.default_rng(seed))
        again = Evidence(self._all.subset(self.sample.rows[rows]), seed)
        labellings = [labels[rows][again.sample.rows] for labels in labellings]
        ours = labellings[best]
        if len(ks) == 1 or not again.is_proven(ours):
            return again.is_proven(ours)
        consensus, references = again._consensus(labellings, {}, ks)
        allowed = [labels for labels in references if labels.max() + 1 in ks]
        return (
            adjusted_rand_index(max([*labellings, *allowed], key=consensus.score), ours)
            > _NEARLY_ALL**2
        )


def _is_a_product(sample: Sample) -> bool:
    """Say if the columns are independent, and none has groups. Then there are none together."""
    columns = sample.points.values.T
    if len(sample.rows) < 4 * FEWEST_ROWS or is_dependent([binned(each) for each in columns]).any():
        return False
    for density in filter(None, (DensityEstimate.of(Points.of(each[:, None])) for each in columns)):
        if sum(at_scale.modes().any() for at_scale in density.by_scale) >= _VOTES_NEEDED:
            return False
    return True


def _has_tendency(sample: Sample, seed: int) -> bool:
    if sample.has_related_categories:
        return True
    if is_wide(sample.plain):
        return has_wide_tendency(sample.plain, seed)
    return has_tendency(sample.points, seed)


class _Consensus:
    """The votes of the reference partitions. Rows on which they all agree are one cell."""

    def __init__(self, references: Sequence[Ints], n_rows: int) -> None:
        labellings = np.column_stack([np.zeros(n_rows), *references])
        self._cells = DistinctRows.of(labellings)
        votes = sum(labels != labels[:, None] for labels in labellings[self._cells.index].T)
        self._differ: Floats = np.asarray(votes >= _VOTES_NEEDED, np.float64)
        shares = self._cells.counts / n_rows
        self.total = float(shares @ self._differ @ shares)
        """The share of all pairs of rows that there is evidence for."""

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


def verdict_notices(structure: Structure, n_rows: int, n_clusters: int, name: str) -> list[Notice]:
    """`name` is the parameter that may have asked for more than one cluster."""
    if structure != "none" or (n_clusters == 1 and n_rows >= FEWEST_ROWS_TO_TELL):
        return []
    message = (
        f"The data shows no clusters, so these {n_clusters} only cut one cloud into pieces. "
        f"Do not read them as real groups, or remove `{name}`."
    )
    if n_rows < FEWEST_ROWS_TO_TELL:
        message = f"There are too few rows to tell whether there are clusters: {n_rows}. Send more."
    return [Notice("no_structure", message)]
