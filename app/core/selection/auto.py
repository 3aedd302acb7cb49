"""`auto`, and `ensemble`, which is the same once the number of clusters is known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from app.core.cluster.base import Clusterer, Clustering, Previous, require_distinct_rows
from app.core.cluster.kmeans import KMeans
from app.core.cluster.predictor import Predictor
from app.core.errors import Message, Notice, ParameterError
from app.core.metrics import DTW, WITH_MEAN
from app.core.neighbors.graph import resolve
from app.core.parameters import Count, Neighbors, Seed
from app.core.points import Points
from app.core.selection import refit
from app.core.selection.extension import extended
from app.core.selection.judgement import Judgement, Partition, Structure, verdict_notices
from app.core.selection.separation import MOST_GROUPS
from app.core.selection.tendency import FEWEST_ROWS_TO_TELL
from app.core.statistics import renumber
from app.core.types import Flags, Floats, Ints, Progress, part_of, silent

_MOST_LISTED = 5
# The tests try no more groups than their limit, and are coarse near it.
_NEAR_THE_LIMIT = MOST_GROUPS * 3 // 4


class Choice(NamedTuple):
    n_clusters: int
    support: float


@dataclass(frozen=True)
class AutoClustering(Clustering):
    best: Clustering
    """It has the rule for new rows."""
    structure: Structure
    confidence: float | None
    firmness: Floats | None
    choices: Sequence[Choice]
    """The numbers of clusters with most support. The first is the answer's."""
    other_levels: Callable[[], list[Clustering]]
    """Finds the other good clusterings, from coarse to fine."""
    continuing: Callable[[Previous], "AutoClustering | None"]

    def predictor(self) -> Predictor:
        return self.best.predictor()

    def continued(self, previous: Previous) -> Clustering:
        return self.continuing(previous) or self

    def reordered(self, order: Ints) -> Self:
        firmness = None if self.firmness is None else self.firmness[order]
        return replace(super().reordered(order), firmness=firmness)


@dataclass(frozen=True)
class _Judged(Clusterer):
    metrics = *WITH_MEAN, DTW

    n_clusters: Count | None = None
    random_state: Seed = 0
    neighbors: Neighbors = "auto"

    def memory(self, points: Points) -> int:
        by_kmeans = KMeans(self._range(points).start).memory(points)
        return Judgement.memory(points) + points.values.nbytes + by_kmeans

    def _range(self, points: Points) -> range:
        return range(self.n_clusters or 1, (self.n_clusters or len(points)) + 1)

    def _check(self, points: Points) -> None:
        require_distinct_rows(points, self.n_clusters or 1)

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        method, ks = (
            replace(self, neighbors=resolve(self.neighbors, points, 1)),
            self._range(points),
        )
        blank = np.zeros(len(points), bool) if points.blank is None else points.blank
        fewer = range(max(ks[0] - 1, 1), ks[-1])
        if not blank.any() or not fewer or (~blank).sum() < max(ks[0], FEWEST_ROWS_TO_TELL):
            return method._judged(points, ks, progress)
        others = replace(
            points.subset(~blank), raw=None if points.raw is None else points.raw[~blank]
        )
        return _with_blank_rows(method._judged(others, fewer, progress), points, blank)

    def _judged(self, points: Points, ks: range, progress: Progress) -> AutoClustering:
        judgement = Judgement(points, self.random_state, part_of(progress, 0, 0.6))
        partition = judgement.partition(judgement.best_count(ks), part_of(progress, 0.6, 0.7))
        asked_by = "n_clusters" if self.n_clusters else "k_min"
        return self._answer(points, ks, judgement, partition, asked_by, part_of(progress, 0.7, 1))

    def _answer(
        self,
        points: Points,
        ks: range,
        judgement: Judgement,
        partition: Partition,
        asked_by: str,
        progress: Progress = silent,
    ) -> AutoClustering:
        def extend(partition: Partition, progress: Progress = silent) -> Clustering:
            return extended(self, points, judgement.shuffled, partition, self.neighbors, progress)

        def continuing(previous: Previous) -> AutoClustering | None:
            kept = refit.continued(judgement, partition, previous, ks)
            name = asked_by if ks[0] > 1 else "refit"
            return self._answer(points, ks, judgement, kept, name) if kept else None

        k, best = int(partition.labels.max()) + 1, extend(partition, part_of(progress, 0, 0.7))
        progress(0.7, "measuring the confidence")
        verdict = judgement.verdict(partition, ks, part_of(progress, 0.7, 1))
        levels = ks if len(ks) > 1 else range(2, len(points) + 1)
        # Most of a cluster's rows keep their label when it is extended.
        now = best.labels[judgement.shuffled.order[partition.places]]
        was = np.bincount(now * k + partition.labels, minlength=k * k).reshape(k, k).argmax(axis=1)
        notices = verdict_notices(verdict.structure, len(points), k, asked_by)
        return AutoClustering(
            self,
            points,
            best.labels,
            best,
            verdict.structure,
            verdict.confidence,
            None if verdict.firmness is None else verdict.firmness[was],
            _choices(judgement, partition, ks),
            lambda: [extend(judgement.partition(n)) for n in judgement.levels(levels, k)],
            continuing,
            notices=[*notices, *self._at_edge(judgement)],
        )

    def _at_edge(self, judgement: Judgement) -> list[Notice]:
        return []


@dataclass(frozen=True)
class Ensemble(_Judged):
    n_clusters: Count = field()


@dataclass(frozen=True)
class Auto(_Judged):
    k_min: Count | None = None
    k_max: Count | None = None

    def _range(self, points: Points) -> range:
        least = self.n_clusters or self.k_min or 1
        return range(least, (self.n_clusters or self.k_max or len(points)) + 1)

    def _check(self, points: Points) -> None:
        if self.n_clusters and (self.k_min or self.k_max):
            cause = "Give `n_clusters`, or a range in `k_min` and `k_max`, not both."
            message = Message(cause, remedy={"k_min": None, "k_max": None})
            raise ParameterError(message, "k_min" if self.k_min else "k_max")
        require_range(self.k_min or 1, self.k_max)
        require_distinct_rows(points, self.n_clusters or 1)
        require_distinct_rows(points, self.k_min or 1, "k_min")

    def _at_edge(self, judgement: Judgement) -> list[Notice]:
        n_proven = judgement.evidence.n_proven if judgement.evidence.is_complete else 1
        if self.k_max and n_proven > self.k_max:
            cause = f"The data shows {n_proven} clusters, more than `k_max`. Raise it for them."
            return [Notice("more_than_k_max", cause, remedy={"k_max": n_proven})]
        if not self.n_clusters and n_proven > _NEAR_THE_LIMIT:
            cause = (
                f"There is evidence for {n_proven} clusters, and a sample cannot show many more."
            )
            advice = "If you expect more, give `n_clusters`, or use method `hdbscan` or `leiden`."
            return [Notice("many_clusters", cause, advice)]
        return []


def _with_blank_rows(found: AutoClustering, points: Points, blank: Flags) -> AutoClustering:
    """They get a cluster of their own. In the vote, they and the rest would be the two clusters."""

    def whole(part: Clustering) -> tuple[Clustering, Ints]:
        labels = np.full(len(points), part.labels.max() + 1)
        labels[~blank] = part.labels
        labels, old = renumber(labels)
        return Clustering(found.method, points, labels), old

    def continuing(previous: Previous) -> AutoClustering | None:
        labels, outliers = previous.labels[~blank], previous.outliers[~blank]
        own = previous.labels[blank][0]
        is_apart = own >= 0 and own not in labels
        rest = Previous(
            previous.n_clusters - is_apart, labels - (is_apart & (labels > own)), outliers
        )
        kept = found.continuing(rest)
        return kept and _with_blank_rows(kept, points, blank)

    best, old = whole(found)
    return replace(
        found,
        points=points,
        labels=best.labels,
        best=best,
        confidence=found.confidence or 0,
        firmness=np.append(np.zeros(len(old) - 1) if found.firmness is None else found.firmness, 1)[
            old
        ],
        choices=[Choice(k + 1, support) for k, support in found.choices],
        other_levels=lambda: [whole(each)[0] for each in found.other_levels()],
        continuing=continuing,
    )


def _choices(judgement: Judgement, answer: Partition, ks: range) -> list[Choice]:
    k, [support] = int(answer.labels.max()) + 1, judgement.support([answer]).tolist()
    evidence = judgement.evidence
    if evidence.is_complete or not evidence.has_structure or judgement.vote is None:
        return [Choice(k, support)]
    by_count = judgement.vote.by_count
    others = [Choice(*each) for each in by_count.items() if each[0] in ks and each[0] != k]
    return [Choice(k, by_count.get(k, support)), *others][:_MOST_LISTED]


def require_range(k_min: int, k_max: int | None) -> None:
    if k_max is not None and k_max < k_min:
        cause = f"`k_max` is {k_max}, below `k_min`. Raise it to {k_min} or more."
        raise ParameterError(Message(cause, remedy={"k_max": k_min}), "k_max")
