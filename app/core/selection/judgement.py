"""The stages that `auto` and /select-k's `consensus` share, from the rows to a verdict."""

import functools
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.core.cluster.kmeans import KMeans
from app.core.cluster.lloyd import nearest_centers
from app.core.distances import as_matrix
from app.core.errors import Notice
from app.core.neighbors.density_estimate import FEWEST_ROWS
from app.core.neighbors.graph import kneighbors
from app.core.neighbors.outliers import outliers
from app.core.neighbors.sample import MOST_COLUMNS, MOST_ROWS_OF_DISTANCES, Sample, sample_size
from app.core.parameters import CovarianceType
from app.core.points import Points
from app.core.reduction.axes import classical_mds
from app.core.scores.agreement import adjusted_rand_index, adjusted_rand_matrix
from app.core.scores.stability import SHARE_KEPT, best_overlaps
from app.core.selection.association import are_unrelated
from app.core.selection.candidates import SPLITS, Pool
from app.core.selection.evidence import Evidence, typical_evidence
from app.core.selection.graph_tendency import is_wide
from app.core.selection.shuffle import Shuffled
from app.core.selection.tendency import FEWEST_ROWS_TO_TELL
from app.core.selection.vote import Vote
from app.core.statistics import count_distinct, renumber
from app.core.types import Floats, Ints, Progress, part_of, silent

Structure = Literal["clear", "weak", "none"]

# More would change the vote little. Wide rows get more, since they often hold hundreds of topics.
_VOTING_ROWS, _WIDE_VOTING_ROWS = 3_000, 8_000
# With this adjusted Rand index, a second look has found the same boundaries.
_THE_SAME = 0.9
# The second answers share rows, scales and scores with the first, so they agree too well. This
# power of their agreement matches that of models fitted apart (see docs/quality.md).
_OPTIMISM = 1.6
# Of two levels, one has at least this many times the clusters of the other.
_STEP_BETWEEN_LEVELS = 1.5
_MOST_LEVELS = 4
# So many rows place a center well.
_ROWS_OF_A_CLUSTER = 50


@dataclass(frozen=True)
class Partition:
    """Clusters of some of the shuffled rows."""

    places: Ints
    labels: Ints
    basis: Literal["vote", "proof", "earlier fit"] = "vote"
    covariance_type: CovarianceType | None = None
    """Given if the clusters were found to be Gaussians."""


@dataclass(frozen=True)
class Verdict:
    structure: Structure
    confidence: float | None = None
    """The adjusted Rand index to expect with the answer on another sample."""
    firmness: Floats | None = None
    """For each cluster, its Jaccard index with its best match in answers on other rows."""


class Judgement:
    """Each stage is run when it is first needed, so proven boundaries need no vote."""

    def __init__(self, points: Points, seed: int, progress: Progress) -> None:
        self.shuffled = Shuffled.of(points, seed)
        self._is_warped = points.metric.is_series
        if self._is_warped:
            self.sample = as_matrix(self.shuffled.points(slice(MOST_ROWS_OF_DISTANCES)))
            n_tested = self._n_voting = len(self.sample)
        else:
            first, is_matrix = self.shuffled.points(slice(_VOTING_ROWS)), points.metric.is_matrix
            has_many = not is_matrix and is_wide(first.as_euclidean())
            self._n_voting = _WIDE_VOTING_ROWS if has_many else _VOTING_ROWS
            n_tested = sample_size(points)
            n_rows = n_tested if is_matrix else max(n_tested, self._n_voting)
            self.sample = self.shuffled.points(slice(n_rows))
        tested = self.sample.first(n_tested)
        if points.counts is not None and are_unrelated(points.counts, self.shuffled.order, seed):
            self.evidence = Evidence(tested, seed, is_ruled_out=True)
        else:
            self.evidence = typical_evidence(tested, seed, part_of(progress, 0, 0.4))
        self._seed, self._progress = seed, part_of(progress, 0.4, 1)

    @staticmethod
    def memory(points: Points) -> int:
        n_voting = min(len(points), _WIDE_VOTING_ROWS)
        return Sample.memory(points) + n_voting * (8_000 + 24 * points.n_columns) + 64 * len(points)

    @functools.cached_property
    def vote(self) -> Vote | None:
        """There is none among rows that are all the same."""
        sample = self.sample.first(self._n_voting).subset(self._voting)
        if sample.metric.is_matrix:
            sample = replace(
                sample, coordinates=Points.of(classical_mds(sample.values, MOST_COLUMNS))
            )
        else:
            sample = sample.as_euclidean()
        if count_distinct(sample.values, 2) < 2:
            return None
        keys = self.shuffled.keys[self._voting]
        pool = Pool.of(sample, keys, self._seed, self._progress)
        pool = replace(pool, is_warped=self._is_warped)
        return Vote(pool, np.arange(len(pool.labels)))

    @functools.cached_property
    def _voting(self) -> Ints:
        """A few wild rows get a label, but have no say."""
        return np.flatnonzero(~outliers(self.sample.first(self._n_voting)))

    def best_count(self, ks: range) -> int:
        if len(ks) == 1 or not self.evidence.has_structure:
            return ks[0]
        if self.evidence.is_complete:
            wanted = [self.evidence.n_proven]
        else:
            wanted = list(self.vote.by_count) if self.vote else [1]
        return next((k for k in wanted if k in ks), min(max(wanted[0], ks[0]), ks[-1]))

    def partition(self, k: int, progress: Progress = silent) -> Partition:
        """Proven boundaries decide if nothing is left beside them, and otherwise the vote."""
        evidence = self.evidence
        if k == 1:
            return Partition(np.arange(len(self.sample)), np.zeros(len(self.sample), np.int64))
        if evidence.is_complete and (labels := evidence.reference_with(k)) is not None:
            mixture = evidence.mixture
            are_gaussians = (
                mixture and mixture.is_gaussian and np.array_equal(mixture.labels, labels)
            )
            shape = mixture.covariance_type if mixture and are_gaussians else None
            return Partition(evidence.sample.rows, labels, "proof", shape)
        if self.vote and (labels := self.vote.cut(k)) is not None:
            return Partition(self._voting, labels)
        # No candidate has so many, and the sample may not have as many rows.
        points = self.shuffled.points(slice(len(self.sample))).as_euclidean()
        if count_distinct(points.first(len(points) // 4).values, k) < k:
            points = self.shuffled.points(slice(None)).as_euclidean()
        labels = KMeans(k, random_state=self._seed, trim="outliers").fit(points, progress).labels
        return Partition(np.arange(len(points)), labels)

    def support(self, labellings: list[Partition]) -> Floats:
        """Return each one's adjusted Rand index with the proof, or its mean with the voters."""
        evidence = self.evidence
        if evidence.is_complete or not evidence.has_structure or self.vote is None:
            own = [self.at(evidence.sample.rows, each) for each in labellings]
            return adjusted_rand_matrix(np.array([evidence.proven, *own]))[0, 1:]
        return self.vote.support_for(np.array([self.at(self._voting, p) for p in labellings]))

    def standing(self, partition: Partition) -> float:
        """Return the voters' support, as a share of that for their own answer."""
        if self.vote is None:
            return 0
        [support] = self.vote.support_for(self.at(self._voting, partition)[None])
        return float(support / self.vote.support.max())

    def levels(self, ks: range, chosen: int) -> list[int]:
        """Return the other good numbers of clusters, rising."""
        if not self.evidence.has_structure or self.vote is None:
            return []
        pool, counts = self.vote.pool, list(self.vote.by_count)
        if self.evidence.is_complete:
            # Proven clusters can only be joined, and best where the silhouette is greatest.
            n_proven, silhouettes = self.evidence.n_proven, pool.terms["silhouette"]
            fewer = np.where(pool.counts < n_proven, silhouettes, -np.inf)
            votes = Counter(int(labels.max()) + 1 for labels in self.evidence.references)
            counts = [n_proven, *sorted(k for k, n_votes in votes.items() if min(k, n_votes) > 1)]
            counts += [pool.counts.item(fewer.argmax())] if fewer.max() > 0 else []
        found = [chosen]
        for k in filter(ks.__contains__, counts):
            if all(max(k / each, each / k) >= _STEP_BETWEEN_LEVELS for each in found):
                found.append(k)
        return sorted(found[1 : _MOST_LEVELS + 1])

    def verdict(self, answer: Partition, ks: range, progress: Progress = silent) -> Verdict:
        structure: Structure = "weak" if self.evidence.has_structure else "none"
        if (k := int(answer.labels.max()) + 1) == 1:
            return Verdict(structure)
        if answer.basis == "proof":
            n_rows, told = len(self.evidence.sample.rows), k if len(ks) == 1 else None
            looks = [
                self.at(answer.places, self._look_at(slice(-int(SHARE_KEPT * n_rows), None), told))
            ]
            if adjusted_rand_index(answer.labels, looks[0]) < _THE_SAME:
                halves = slice(0, None, 2), slice(1, None, 2)
                looks += [self.at(answer.places, self._look_at(half, told)) for half in halves]
            elif self.evidence.is_proven(answer.labels):
                structure = "clear"
            agreement = np.mean([adjusted_rand_index(answer.labels, each) for each in looks])
        elif pairs := self._halves(ks):
            looks = [self.at(answer.places, each) for pair in pairs for each in pair]
            agreement = np.mean([adjusted_rand_index(a.labels, b.labels) for a, b in pairs])
        elif looks := self._by_kmeans(answer, progress):
            agreement = np.float64(adjusted_rand_index(*looks))
        else:
            return Verdict(structure, 0, np.zeros(k))
        labels = answer.labels[: len(looks[0])]
        firmness = np.mean([best_overlaps(labels, each, k) for each in looks], axis=0)
        return Verdict(structure, max(float(agreement), 0) ** _OPTIMISM, firmness)

    def _look_at(self, part: slice, k: int | None) -> Partition:
        """Test the boundaries again, with another seed and on some of the rows."""
        rows = self.evidence.sample.rows
        if len(rows) < FEWEST_ROWS:
            return Partition(rows, self.evidence.proven)
        again = Evidence(self.sample.subset(rows := rows[part]), self._seed + 1)
        sized = None if k is None else again.reference_with(k)
        if sized is None and again.has_structure and not again.is_complete and self.vote:
            voted = self.vote.cut(k or next(iter(self.vote.by_count)))
            if voted is not None:
                return Partition(self._voting, voted)
        return Partition(rows[again.sample.rows], again.proven if sized is None else sized)

    def _halves(self, ks: range) -> list[tuple[Partition, Partition]]:
        """Return what the two halves of each split would answer by themselves."""
        answers = {}
        for part in np.ravel(SPLITS) if self.vote else ():
            assert self.vote is not None
            if len(members := np.flatnonzero(self.vote.pool.parts == part)):
                vote = Vote(self.vote.pool, members)
                if (
                    labels := vote.cut(next((k for k in vote.by_count if k in ks), max(ks[0], 2)))
                ) is not None:
                    answers[part] = Partition(self._voting, labels)
        return [(answers[a], answers[b]) for a, b in SPLITS if a in answers and b in answers]

    def _by_kmeans(self, answer: Partition, progress: Progress) -> list[Ints]:
        """For more clusters than a vote can make, label the first rows as each half would."""
        k = int(answer.labels.max()) + 1
        places = answer.places[: 2 * _ROWS_OF_A_CLUSTER * k]
        points = self.shuffled.points(slice(places.max() + 1)).subset(places).as_euclidean()
        looks = []
        for side in 0, 1:
            half = points.subset(np.arange(side, len(points), 2))
            if count_distinct(half.values, k) < k:
                return []
            stage = part_of(progress, side / 2, (side + 1) / 2)
            centers = KMeans(k, random_state=self._seed).partition(half, stage).centers
            looks.append(renumber(nearest_centers(points, centers)[0])[0])
        return looks

    def at(self, places: Ints, partition: Partition) -> Ints:
        """Return labels for other places of the sample, where a row takes that of the nearest."""
        is_sampled = partition.places < len(self.sample)
        own, labels = partition.places[is_sampled], np.full(len(self.sample), -1)
        labels[own] = partition.labels[is_sampled]
        if len(unknown := np.flatnonzero(labels < 0)):
            queries = self.sample.values[unknown]
            queries = (
                np.ascontiguousarray(queries[:, own]) if self.sample.metric.is_matrix else queries
            )
            labels[unknown] = labels[own][
                kneighbors(self.sample.subset(own), queries, 1).indices[:, 0]
            ]
        return renumber(labels[places[places < len(labels)]])[0]


def verdict_notices(structure: Structure, n_rows: int, n_clusters: int, name: str) -> list[Notice]:
    """`name` is the parameter that may have asked for more than one cluster."""
    if structure == "none" and n_rows < FEWEST_ROWS_TO_TELL:
        cause = f"There are too few rows to tell whether there are clusters: {n_rows}."
        return [Notice("too_few_rows", cause, "Send more.")]
    if structure != "none" or n_clusters == 1:
        return []
    message = (
        f"The data shows no clusters, so these {n_clusters} only cut one cloud into pieces. "
        f"Do not read them as real groups, or {'change' if name == 'refit' else 'remove'} `{name}`."
    )
    return [
        Notice("no_structure", message, remedy={name: {"k_min": 1, "refit": "fresh"}.get(name)})
    ]
