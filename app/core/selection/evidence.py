"""Scoring any clustering of the rows by the evidence for the pairs that it separates.

A reference partition is one that a test has found real: the modes of the density at one scale, or
the components of a mixture that fits. There is evidence that two rows differ if two references
separate them, as in consensus clustering (Fred and Jain, 2005), or if the border between their own
clusters passes a test. The score is the share of all pairs that the clustering separates with such
evidence, less twice the share that it separates without.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.errors import Notice
from app.core.neighbors.density_estimate import DensityEstimate
from app.core.neighbors.sample import Sample, sample_size
from app.core.points import Points
from app.core.selection import mixtures
from app.core.selection.separation import has_enough_rows, separated_pairs
from app.core.selection.tendency import has_tendency, is_uniform
from app.core.statistics import DistinctRows, renumber
from app.core.types import Flags, Floats, Ints, Progress, part_of

Structure = Literal["clear", "weak", "none"]

_VOTES_NEEDED = 2
# At less, cutting across shapes can pay, by the many pairs that it happens to separate.
_PENALTY = 2
_SUPPORT_WHEN_CLEAR = 0.95
# As a share of what the clustering would score if all its borders were shown.
_LEAST_SCORE_TO_TRUST = 0.5
# With this many columns, or too few rows to fill them, real groups seldom leave a gap that shows.
_MANY_COLUMNS = 4
_ROWS_ALONG_A_COLUMN = 8
_CLUSTERS_TESTED = 3


@dataclass(frozen=True)
class Separation:
    """A clustering of the sample, and which pairs of its clusters are truly separated."""

    labels: Ints
    separated: Flags


@dataclass(frozen=True)
class Ranking:
    structure: Structure
    scores: list[float]
    best: int
    """The position of the best. It is the first on a tie, and where there is no structure."""


class Scorer:
    def __init__(self, points: Points, seed: int, progress: Progress) -> None:
        progress(0, "measuring density")
        self._seed = seed
        self.sample = Sample.of(points, seed)
        self._density = density = DensityEstimate.of(self.sample.points)
        by_scale = density.by_scale if density else []
        found = {at_scale.scale: at_scale.modes() for at_scale in by_scale}
        self.modes = {scale: labels for scale, labels in found.items() if labels.any()}
        self.n_valleys = int(np.median([at_scale.count_valleys() for at_scale in by_scale] or [0]))

        self.mixture = None
        if density and self.sample.points.n_columns <= mixtures.MOST_COLUMNS:
            self.mixture = mixtures.best_mixture(
                self.sample.points, density, seed, part_of(progress, 0.4, 1)
            )
        self._references = list(self.modes.values())
        # Neither one scale nor a mixture proves that there are clusters: skewed noise fools both.
        self._of_modes = _Consensus(self._references, len(self.sample.rows))
        if len(self._references) == 1:
            # No other scale says otherwise.
            self._references *= _VOTES_NEEDED
        if self.mixture and self.mixture.groups is not None and self.mixture.groups.any():
            self._references += [self.mixture.groups] * _VOTES_NEEDED

    @staticmethod
    def memory(points: Points, k: int) -> int:
        """Estimate the bytes that scoring clusterings of up to k clusters needs."""
        return Sample.memory(points) + 6 * 8 * k * (k + sample_size(points))

    @property
    def is_sparse(self) -> bool:
        n_rows, n_columns = self.sample.points.values.shape
        return bool(n_columns >= _MANY_COLUMNS or n_rows < _ROWS_ALONG_A_COLUMN**n_columns)

    def separation(self, labels: Ints) -> Separation:
        """Take a label for each row of the sample."""
        labels = renumber(labels)[0]
        return Separation(labels, separated_pairs(self.sample.points.values, labels, self._density))

    def rank(self, separations: Sequence[Separation], fallback: Separation | None) -> Ranking:
        """Where evidence is hard to come by, the fallback counts as a reference itself."""
        proven = [self._of_modes.score(separation) for separation in separations]
        if not (max(proven) > 0 or self._of_modes.separates_any or self._has_tendency):
            return Ranking("none", proven, 0)
        strict = self._strict
        scores = [strict.score(separation) for separation in separations]
        leader = separations[int(np.argmax(scores))]
        is_doubtful = max(scores) <= _LEAST_SCORE_TO_TRUST * strict.shares(leader)[1]
        if fallback and (is_doubtful or (self.is_sparse and self._may_replace(leader, fallback))):
            references = [*self._references, *[fallback.labels] * _VOTES_NEEDED]
            lenient = _Consensus(references, len(self.sample.rows))
            scores = [lenient.score(separation) for separation in separations]
        best = int(np.argmax(scores))
        supported, separated = strict.shares(separations[best])
        is_clear = supported > _SUPPORT_WHEN_CLEAR * separated
        return Ranking("clear" if is_clear else "weak", scores, best)

    def _may_replace(self, leader: Separation, fallback: Separation) -> bool:
        """The fallback may not split proven clusters, if each of them is unimodal."""
        sizes = np.bincount(leader.labels)
        if len(fallback.separated) <= len(sizes):
            return True
        largest = np.argsort(-sizes, kind="stable")[:_CLUSTERS_TESTED]
        parts = (self.sample.points.subset(leader.labels == cluster) for cluster in largest)
        return any(has_tendency(part, self._seed) for part in parts)

    def wants_more(self, best_k: int, k_max: int) -> bool:
        """Scores rise unevenly towards the true k, so a best near the edge may not be the last."""
        return max(best_k, self.n_valleys + 1) > 0.75 * k_max

    @functools.cached_property
    def _strict(self) -> "_Consensus":
        return _Consensus(self._references, len(self.sample.rows))

    @functools.cached_property
    def _has_tendency(self) -> bool:
        if self.n_valleys > 1:
            return True
        points, seed = self.sample.points, self._seed
        may_be_a_box = not self._references and points.n_columns < _MANY_COLUMNS
        return has_tendency(points, seed) and not (may_be_a_box and is_uniform(points, seed))


class _Consensus:
    """The votes of the reference partitions. Rows on which they all agree are one cell."""

    def __init__(self, references: Sequence[Ints], n_rows: int) -> None:
        labellings = np.column_stack([np.zeros(n_rows), *references])
        self._cells = DistinctRows.of(labellings)
        votes = sum(labels != labels[:, None] for labels in labellings[self._cells.index].T)
        self._differ: Floats = np.asarray(votes >= _VOTES_NEEDED, np.float64)
        self.separates_any = bool(self._differ.any())

    def score(self, separation: Separation) -> float:
        supported, separated = self.shares(separation)
        # Two clusterings that are one but for their numbering must tie.
        return round(supported - _PENALTY * (separated - supported), 12)

    def shares(self, separation: Separation) -> tuple[float, float]:
        """Return the shares of all pairs of rows that it separates with evidence, and at all."""
        k, n_cells = len(separation.separated), len(self._cells)
        counts = np.bincount(
            separation.labels * n_cells + self._cells.inverse, minlength=k * n_cells
        )
        matters = has_enough_rows(np.bincount(separation.labels))
        table = counts.reshape(k, n_cells) * matters[:, None] / len(separation.labels)
        pairs = np.outer(table.sum(axis=1), table.sum(axis=1))
        supported = np.where(separation.separated, pairs, table @ self._differ @ table.T)
        between = ~np.eye(k, dtype=bool)
        return float(supported[between].sum()), float(pairs[between].sum())


def no_structure(n_clusters: int, name: str) -> Notice:
    message = (
        f"The data shows no clusters, so these {n_clusters} only cut one cloud into pieces. "
        f"Do not read them as real groups, or remove `{name}`."
    )
    return Notice("no_structure", message)
