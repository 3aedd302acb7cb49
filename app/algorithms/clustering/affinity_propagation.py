"""Affinity propagation (Frey and Dueck, 2007)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from app.algorithms.arrays import Floats, Ints
from app.algorithms.clustering.base import Clustering, Method, unless_converged
from app.algorithms.groups import DistinctRows, renumber
from app.algorithms.points import Metric, Points
from app.algorithms.progress import Progress, part_of
from app.errors import InvalidRequestError, Notice, counted

_DAMPINGS = (0.5, 0.7, 0.9)
# Far more than rounding, so that it outlives the sums, and far less than any real difference.
_JITTER = 1e-12
# Similarities lie within a few times the number of columns. Beyond this nothing changes.
_EXTREME_PREFERENCE = 1e30


@dataclass(frozen=True)
class _Election:
    exemplars: Ints
    n_iter: int
    converged: bool


@dataclass(frozen=True)
class AffinityPropagation(Method):
    damping: float | None
    preference: float | Sequence[float] | None
    max_iter: int
    convergence_iter: int
    affinity: Literal["euclidean", "precomputed"]
    random_state: int

    @property
    def space(self) -> Metric:
        return "similarity" if self.affinity == "precomputed" else "euclidean"

    def memory(self, points: Points) -> int:
        return 8 * 5 * len(points) ** 2

    def check(self, points: Points) -> None:
        if isinstance(self.preference, Sequence) and len(self.preference) != len(points):
            raise InvalidRequestError(
                f"`preference` has {counted(len(self.preference), 'value')}, but the data has "
                f"{counted(len(points), 'row')}. Give one for each row, or one for all.",
                at=["preference"],
            )

    def fit(self, points: Points, progress: Progress) -> Clustering:
        unit = points.unit if points.is_matrix else points.unit**2
        similarity = _similarities(points)
        preference = np.median(similarity) * unit if self.preference is None else self.preference
        with np.errstate(over="ignore"):
            preferences = np.broadcast_to(np.divide(preference, unit), len(points))
        preferences = preferences.clip(-_EXTREME_PREFERENCE, _EXTREME_PREFERENCE)

        distinct = DistinctRows.of(points.values)
        candidates = _keenest_of_each_kind(distinct, preferences)
        similarity = _merge_identical(similarity, distinct, candidates)
        np.fill_diagonal(similarity, preferences[candidates])
        _break_ties(similarity, np.random.default_rng(self.random_state))

        dampings = _DAMPINGS if self.damping is None else (self.damping,)
        for attempt, damping in enumerate(dampings):
            # Each attempt takes half of what is left, as there may be another.
            span = part_of(progress, 1 - 0.5**attempt, 1 - 0.5 ** (attempt + 1))
            election = self._elect(similarity, damping, span)
            if election.converged:
                break

        exemplars = _most_central_members(similarity, election.exemplars)
        labels, old = renumber(_follow(similarity, exemplars)[distinct.kind])
        outputs = {
            "exemplars": candidates[exemplars[old]],
            "n_iter": election.n_iter,
            "converged": election.converged,
        }
        notices = unless_converged(election.converged, self.max_iter)
        if election.converged and attempt > 0:
            message = (
                f"The messages oscillated, so damping was raised. Pass {damping} to save time."
            )
            notices.append(Notice("damping_raised", message))
        resolved = {"damping": damping, "preference": preference}
        return Clustering(labels, outputs=outputs, resolved=resolved, notices=notices)

    def _elect(self, similarity: Floats, damping: float, progress: Progress) -> _Election:
        """Pass messages until the same rows have been exemplars for long enough."""
        rows = np.arange(len(similarity))
        if len(rows) == 1:
            return _Election(rows, 0, converged=True)
        responsibility, availability = np.zeros_like(similarity), np.zeros_like(similarity)
        elected, unchanged_for = np.zeros(len(rows), np.bool_), 0
        for iteration in range(self.max_iter):
            progress(iteration / self.max_iter, "passing messages")
            offers = availability + similarity
            best = offers.argmax(axis=1)
            first = offers[rows, best]
            offers[rows, best] = -np.inf
            update = similarity - first[:, None]
            update[rows, best] = similarity[rows, best] - offers.max(axis=1)
            responsibility = damping * responsibility + (1 - damping) * update

            support = np.maximum(responsibility, 0)
            support[rows, rows] = responsibility[rows, rows]
            update = support.sum(axis=0) - support
            own = update[rows, rows]
            update = np.minimum(update, 0)
            update[rows, rows] = own
            availability = damping * availability + (1 - damping) * update

            evidence = availability[rows, rows] + responsibility[rows, rows]
            unchanged_for = unchanged_for + 1 if np.array_equal(elected, evidence > 0) else 1
            elected = evidence > 0
            if elected.any() and min(unchanged_for, iteration) >= self.convergence_iter:
                return _Election(np.flatnonzero(elected), iteration + 1, converged=True)
        exemplars = np.flatnonzero(elected) if elected.any() else np.array([evidence.argmax()])
        return _Election(exemplars, self.max_iter, converged=False)


def _similarities(points: Points) -> Floats:
    if points.is_matrix:
        return points.values.copy()
    similarity: Floats = -cdist(points.values, points.values, "sqeuclidean")
    return similarity


def _keenest_of_each_kind(distinct: DistinctRows, preferences: Floats) -> Ints:
    by_kind = np.lexsort((-preferences, distinct.kind))
    return by_kind[np.searchsorted(distinct.kind[by_kind], np.arange(len(distinct)))]


def _merge_identical(similarity: Floats, distinct: DistinctRows, candidates: Ints) -> Floats:
    """Let one row speak for all its copies, which would otherwise tie and split."""
    if len(distinct) == len(similarity):
        return similarity
    merged = similarity[np.ix_(candidates, candidates)]
    copies = np.bincount(distinct.kind)[:, None]
    # An exemplar's copies join it at its likeness to itself, so that is the zero for them.
    merged += (copies - 1) * (merged - merged.diagonal()[:, None])
    return merged


def _break_ties(similarity: Floats, rng: np.random.Generator) -> None:
    """Equal candidates make the messages oscillate for ever."""
    similarity *= 1 + _JITTER * rng.random(len(similarity))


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
