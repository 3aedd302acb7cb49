"""Scoring any clustering of the rows by the evidence for the pairs that it parts.

A witness is a partition that a test has found real. Two rows are shown to differ when two
witnesses part them, or the clustering's own borders do. The score is the share of all pairs that
the clustering parts with such evidence, less twice the share that it parts without.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.arrays import Flags, Floats, Ints
from app.core.groups import DistinctRows, renumber
from app.core.neighbors.density_estimate import Relief
from app.core.points import Points
from app.core.progress import Progress, part_of
from app.core.sample import Sample, sample_size
from app.core.selection import mixtures, separation
from app.core.selection.tendency import is_bunched, is_even
from app.errors import Notice

Structure = Literal["clear", "weak", "none"]

_WITNESSES_NEEDED = 2
# At less, cutting across shapes can pay, by the many pairs that it happens to part rightly.
_COST_OF_A_GUESS = 2
_SHARE_SHOWN_WHEN_CLEAR = 0.95
# As a share of what the clustering would score if all its borders were shown.
_LEAST_SCORE_TO_TRUST = 0.5
# With this many columns, or too few rows to fill them, real groups seldom leave a gap that shows.
_MANY_COLUMNS = 4
_ROWS_ALONG_A_COLUMN = 8
_CLUSTERS_TESTED = 3


@dataclass(frozen=True)
class Case:
    """A clustering of the sample, and what its own borders show."""

    labels: Ints
    apart: Flags


@dataclass(frozen=True)
class Verdict:
    structure: Structure
    scores: list[float]
    best: int
    """The position of the best case. It is the first on a tie, and with no structure."""


class Judge:
    def __init__(self, points: Points, seed: int, progress: Progress) -> None:
        progress(0, "measuring density")
        self._seed = seed
        self.sample = Sample.of(points, seed)
        self._relief = relief = Relief.of(self.sample.points)
        terrains = relief.terrains if relief else []
        found = {terrain.scale: terrain.islands() for terrain in terrains}
        self.islands = {scale: labels for scale, labels in found.items() if labels.any()}
        self.n_valleys = int(np.median([terrain.count_valleys() for terrain in terrains] or [0]))

        self.mixture = None
        if relief and self.sample.points.n_columns <= mixtures.MOST_COLUMNS:
            self.mixture = mixtures.best_mixture(
                self.sample.points, relief, seed, part_of(progress, 0.4, 1)
            )
        self._witnesses = list(self.islands.values())
        # Neither one scale nor a mixture proves that there are clusters: skewed noise fools both.
        self._proof = _Panel(self._witnesses, len(self.sample.rows))
        if len(self._witnesses) == 1:
            # No other scale says otherwise.
            self._witnesses *= _WITNESSES_NEEDED
        if self.mixture and self.mixture.groups is not None and self.mixture.groups.any():
            self._witnesses += [self.mixture.groups] * _WITNESSES_NEEDED

    @staticmethod
    def memory(points: Points, k: int) -> int:
        """Estimate the bytes that judging clusterings of up to k clusters needs."""
        return Sample.memory(points) + 6 * 8 * k * (k + sample_size(points))

    @property
    def is_sparse(self) -> bool:
        n_rows, n_columns = self.sample.points.values.shape
        return bool(n_columns >= _MANY_COLUMNS or n_rows < _ROWS_ALONG_A_COLUMN**n_columns)

    def case(self, labels: Ints) -> Case:
        """Take a label for each row of the sample."""
        labels = renumber(labels)[0]
        return Case(labels, separation.apart(self.sample.points.values, labels, self._relief))

    def weigh(self, cases: Sequence[Case], favourite: Case | None) -> Verdict:
        """Where evidence is hard to come by, the favourite has the benefit of the doubt."""
        proven = [self._proof.score(case) for case in cases]
        if not (max(proven) > 0 or self._proof.parts_any or self._is_bunched):
            return Verdict("none", proven, 0)
        strict = self._strict
        scores = [strict.score(case) for case in cases]
        leader = cases[int(np.argmax(scores))]
        is_doubtful = max(scores) <= _LEAST_SCORE_TO_TRUST * strict.shares(leader)[1]
        if favourite and (is_doubtful or (self.is_sparse and self._may_replace(leader, favourite))):
            witnesses = [*self._witnesses, *[favourite.labels] * _WITNESSES_NEEDED]
            lenient = _Panel(witnesses, len(self.sample.rows))
            scores = [lenient.score(case) for case in cases]
        best = int(np.argmax(scores))
        shown, parted = strict.shares(cases[best])
        is_clear = shown > _SHARE_SHOWN_WHEN_CLEAR * parted
        return Verdict("clear" if is_clear else "weak", scores, best)

    def _may_replace(self, leader: Case, favourite: Case) -> bool:
        """A guess may not cut up proven clusters, if each of them is a single cloud."""
        sizes = np.bincount(leader.labels)
        if len(favourite.apart) <= len(sizes):
            return True
        largest = np.argsort(-sizes, kind="stable")[:_CLUSTERS_TESTED]
        parts = (self.sample.points.subset(leader.labels == cluster) for cluster in largest)
        return any(is_bunched(part, self._seed) for part in parts)

    def wants_more(self, best_k: int, k_max: int) -> bool:
        """Scores rise unevenly towards the true k, so a best near the edge may not be the last."""
        return max(best_k, self.n_valleys + 1) > 0.75 * k_max

    @functools.cached_property
    def _strict(self) -> "_Panel":
        return _Panel(self._witnesses, len(self.sample.rows))

    @functools.cached_property
    def _is_bunched(self) -> bool:
        if self.n_valleys > 1:
            return True
        points, seed = self.sample.points, self._seed
        may_be_a_box = not self._witnesses and points.n_columns < _MANY_COLUMNS
        return is_bunched(points, seed) and not (may_be_a_box and is_even(points, seed))


class _Panel:
    """Witnesses. Rows on which they all agree are one cell."""

    def __init__(self, witnesses: Sequence[Ints], n_rows: int) -> None:
        testimony = np.column_stack([np.zeros(n_rows), *witnesses])
        self._cells = DistinctRows.of(testimony)
        votes = sum(said != said[:, None] for said in testimony[self._cells.first].T)
        self._differ: Floats = np.asarray(votes >= _WITNESSES_NEEDED, np.float64)
        self.parts_any = bool(self._differ.any())

    def score(self, case: Case) -> float:
        shown, parted = self.shares(case)
        # Two clusterings that are one but for their numbering must tie.
        return round(shown - _COST_OF_A_GUESS * (parted - shown), 12)

    def shares(self, case: Case) -> tuple[float, float]:
        """Return the shares of all pairs of rows that it parts with evidence, and at all."""
        k, n_cells = len(case.apart), len(self._cells)
        counts = np.bincount(case.labels * n_cells + self._cells.kind, minlength=k * n_cells)
        matters = separation.has_enough_rows(np.bincount(case.labels))
        table = counts.reshape(k, n_cells) * matters[:, None] / len(case.labels)
        pairs = np.outer(table.sum(axis=1), table.sum(axis=1))
        shown = np.where(case.apart, pairs, table @ self._differ @ table.T)
        between = ~np.eye(k, dtype=bool)
        return float(shown[between].sum()), float(pairs[between].sum())


def no_structure(n_clusters: int, name: str) -> Notice:
    message = (
        f"The data shows no clusters, so these {n_clusters} only cut one cloud into pieces. "
        f"Do not read them as real groups, or remove `{name}`."
    )
    return Notice("no_structure", message)
