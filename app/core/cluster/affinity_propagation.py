"""Affinity propagation (Frey and Dueck, 2007)."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.core.cluster.base import Clusterer, Clustering, unless_converged
from app.core.cluster.predictor import Predictor
from app.core.distances import squared_distances
from app.core.errors import Notice, ParameterError, counted
from app.core.kernels.messages import pass_messages
from app.core.kernels.tiles import aligned_zeros, padded
from app.core.metrics import EUCLIDEAN, SIMILARITY
from app.core.parallel import parallel_map, spans
from app.core.parameters import (
    Count,
    Damping,
    Seed,
)
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.statistics import DistinctRows, renumber
from app.core.types import Floats, Ints, Progress, part_of

_DAMPINGS = (0.5, 0.7, 0.9)
# Far more than rounding, so that it outlives the sums, and far less than any real difference.
_JITTER = 1e-12
# Similarities lie within a few times the number of columns. Beyond this nothing changes.
_EXTREME_PREFERENCE = 1e30
_NEVER = -1e200
_ROWS_IN_A_BLOCK = 128
_COST_OF_A_PAIR = 20


@dataclass(frozen=True)
class _Run:
    exemplars: Ints
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class ExemplarClustering(Clustering):
    exemplars: Ints
    """The row that stands for each cluster."""
    n_iter: int
    converged: bool

    def predictor(self) -> Predictor:
        return Predictor.of_centers(self.points, self.labels, self.points.values[self.exemplars])


@dataclass(frozen=True)
class AffinityPropagation(Clusterer):
    metrics = EUCLIDEAN, SIMILARITY

    damping: Damping | None = None
    preference: float | Sequence[float] | None = None
    max_iter: Count = 200
    convergence_iter: Count = 15
    random_state: Seed = 0

    def memory(self, points: Points) -> int:
        return 8 * 3 * len(points) ** 2

    def for_features(self, features: Features) -> Self:
        n_rows = features.table.n_rows
        if isinstance(self.preference, Sequence) and len(self.preference) != n_rows:
            raise ParameterError(
                f"`preference` has {counted(len(self.preference), 'value')}, but the data has "
                f"{counted(n_rows, 'row')}. Give one for each row, or one for all.",
                "preference",
            )
        return self if features.kept is None else self.for_rows(features.kept)

    def for_rows(self, rows: Ints) -> Self:
        if not isinstance(self.preference, Sequence):
            return self
        return replace(self, preference=np.array(self.preference)[rows].tolist())

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        unit = points.unit if points.metric.is_matrix else points.unit**2
        similarity = _similarities(points)
        preference = (
            float(np.median(similarity)) * unit if self.preference is None else self.preference
        )
        with np.errstate(over="ignore"):
            preferences = np.broadcast_to(np.divide(preference, unit), len(points))
        preferences = preferences.clip(-_EXTREME_PREFERENCE, _EXTREME_PREFERENCE)

        distinct = points.distinct
        candidates = _most_preferred_copies(distinct, preferences)
        similarity = _padded(_merge_identical(similarity, distinct, candidates))
        np.fill_diagonal(similarity, preferences[candidates])
        _break_ties(similarity, np.random.default_rng(self.random_state))

        dampings = _DAMPINGS if self.damping is None else (self.damping,)
        for attempt, damping in enumerate(dampings):
            # Each attempt takes half of what is left, as there may be another.
            span = part_of(progress, 1 - 0.5**attempt, 1 - 0.5 ** (attempt + 1))
            run = self._run(similarity, damping, span)
            if run.converged:
                break

        exemplars = _most_central_members(similarity, run.exemplars)
        labels, old = renumber(_follow(similarity, exemplars)[distinct.inverse])
        notices = unless_converged(run.converged, self.max_iter)
        if run.converged and attempt > 0:
            cause = "The messages oscillated, so damping was raised."
            advice, remedy = f"Pass {damping} to save time.", {"damping": damping}
            notices.append(Notice("damping_raised", cause, advice, remedy=remedy))
        method = replace(self, damping=damping, preference=preference)
        rows = candidates[exemplars[old]]
        return ExemplarClustering(
            method, points, labels, rows, run.n_iter, run.converged, notices=notices
        )

    def _run(self, similarity: Floats, damping: float, progress: Progress) -> _Run:
        """Pass messages until the same rows have been exemplars for long enough."""
        n = len(similarity)
        if n == 1:
            return _Run(np.arange(1), 0, converged=True)
        is_exemplar, unchanged_for = np.zeros(n, np.bool_), 0
        rounds = itertools.islice(_evidence_by_round(similarity, damping), self.max_iter)
        for iteration, evidence in enumerate(rounds):
            progress(iteration / self.max_iter, "passing messages")
            unchanged_for = unchanged_for + 1 if np.array_equal(is_exemplar, evidence > 0) else 1
            is_exemplar = evidence > 0
            if is_exemplar.any() and min(unchanged_for, iteration) >= self.convergence_iter:
                return _Run(np.flatnonzero(is_exemplar), iteration + 1, converged=True)
        exemplars = (
            np.flatnonzero(is_exemplar) if is_exemplar.any() else np.array([evidence.argmax()])
        )
        return _Run(exemplars, self.max_iter, converged=False)


def _evidence_by_round(similarity: Floats, damping: float) -> Iterator[Floats]:
    """Yield, after each round of messages, how much each row deserves to be an exemplar."""
    n, width = similarity.shape
    responsibility, availability = aligned_zeros(n, width), aligned_zeros(n, width)
    support = np.zeros(width)

    def update(rows: tuple[int, int]) -> Floats:
        part = np.zeros(width)
        pass_messages(similarity, responsibility, availability, support, damping, *rows, part)
        return part

    while True:
        parts = parallel_map(
            update, spans(n, max(_ROWS_IN_A_BLOCK, n // 64)), n * n * _COST_OF_A_PAIR
        )
        support[:] = np.sum(parts, axis=0)
        # The next round will give the diagonal of the availabilities this value.
        own = responsibility.diagonal()
        yield own + damping * availability.diagonal() + (1 - damping) * (support[:n] - own)


def _similarities(points: Points) -> Floats:
    if points.metric.is_matrix:
        return points.values
    squared = squared_distances(points)
    return np.negative(squared, out=squared)[:, : len(points)]


def _padded(similarity: Floats) -> Floats:
    n = len(similarity)
    wider = aligned_zeros(n, padded(n))
    wider[:, :n], wider[:, n:] = similarity, _NEVER
    return wider


def _most_preferred_copies(distinct: DistinctRows, preferences: Floats) -> Ints:
    by_kind = np.lexsort((-preferences, distinct.inverse))
    return by_kind[np.searchsorted(distinct.inverse[by_kind], np.arange(len(distinct)))]


def _merge_identical(similarity: Floats, distinct: DistinctRows, candidates: Ints) -> Floats:
    """Let one row speak for all its copies, which would otherwise tie and split."""
    if len(distinct) == len(similarity):
        return similarity
    merged = similarity[np.ix_(candidates, candidates)]
    copies = distinct.counts[:, None]
    # An exemplar's copies join it at its likeness to itself, so that is the zero for them.
    merged += (copies - 1) * (merged - merged.diagonal()[:, None])
    return merged


def _break_ties(similarity: Floats, rng: np.random.Generator) -> None:
    """Equal candidates make the messages oscillate for ever."""
    similarity *= 1 + _JITTER * rng.random(similarity.shape[1])


def _follow(similarity: Floats, exemplars: Ints) -> Ints:
    choice: Ints = similarity[:, exemplars].argmax(axis=1)
    choice[exemplars] = np.arange(len(exemplars))
    return choice


def _most_central_members(similarity: Floats, exemplars: Ints) -> Ints:
    """Replace each exemplar with the member of its cluster that the others are most like."""
    choice = _follow(similarity, exemplars)
    clusters = (np.flatnonzero(choice == number) for number in range(len(exemplars)))
    return np.array(
        [rows[similarity[np.ix_(rows, rows)].sum(axis=0).argmax()] for rows in clusters]
    )
