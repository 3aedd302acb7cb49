"""Clustering at each k in a range, and choosing among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.core.cluster.base import Clustering, SizedClusterer, require_distinct_rows
from app.core.errors import Notice
from app.core.points import Points, replicas
from app.core.selection import criteria
from app.core.selection.auto import require_range
from app.core.selection.criteria import COSTLY, CriterionScores
from app.core.selection.judgement import Judgement, Partition, Structure, verdict_notices
from app.core.selection.sweep import FIRST_RANGE, Sweep, widening, widest_k
from app.core.statistics import count_distinct
from app.core.types import Progress, part_of, silent

_FIRST_RANGE_OF_ONE_CRITERION = 10
_UNBOUNDED = ("calinski_harabasz", "gap", "bic")

Curve = dict[int, dict[str, float | None]]
"""For each k, rising: the inertia and each criterion."""


@dataclass(frozen=True)
class Selection:
    best_k: int
    clustering: Clustering
    votes: Mapping[str, int | None]
    curve: Curve
    structure: Structure | None
    notices: Sequence[Notice]


@dataclass(frozen=True)
class Search:
    method: SizedClusterer
    k_min: int = 1
    k_max: int | None = None
    criterion: str = "consensus"
    sample_size: int | None = 10_000
    random_state: int = 0

    def memory(self, points: Points) -> int:
        k_max = self._widest(points)
        n_fits = k_max - self.k_min + 3
        labels = np.min_scalar_type(k_max + 1).itemsize * len(points)
        scored = min(len(points), max(self.sample_size or len(points), 2 * k_max))
        kept = n_fits * (labels + 8 * (4 * scored + k_max * points.n_columns))
        largest = replace(self.method, n_clusters=k_max + 1)
        deciding = 0 if self.criterion in criteria.ALWAYS else Judgement.memory(points)
        return largest.memory(points) + kept + deciding

    def check(self, points: Points) -> None:
        require_range(self.k_min, self.k_max)
        require_distinct_rows(points, self.k_min, "k_min")
        require_distinct_rows(points, self.k_max or 1, "k_max")

    def run(self, points: Points, progress: Progress = silent) -> Selection:
        if points.weights is None:
            return self._run(points, progress)
        # The criteria have no weighted forms, so they are measured on repeated rows.
        rows = replicas(points.weights, points.n_columns)
        rows = (
            rows
            if count_distinct(points.values[rows], self.k_min) == self.k_min
            else np.flatnonzero(points.weights)
        )
        found = self._run(points.repeated(rows), part_of(progress, 0, 0.9))
        for point in found.curve.values():
            point["inertia"] = (point["inertia"] or 0) * float(points.weights.sum()) / len(rows)
        best = replace(self.method, n_clusters=found.best_k).fit(points, part_of(progress, 0.9, 1))
        return replace(found, clustering=best)

    def _run(self, points: Points, progress: Progress) -> Selection:
        # The elbow ratio at each end of the range needs the inertia one step beyond it.
        distinct = count_distinct(points.values, self._widest(points) + 1)
        sweep = Sweep(self.method, points, max(1, self.k_min - 1), distinct)
        judgement, first_range = None, _FIRST_RANGE_OF_ONE_CRITERION
        if self.criterion == "consensus":
            judgement = Judgement(points, self.random_state, part_of(progress, 0, 0.2))
            likeliest = judgement.best_count(range(1, self._widest(points) + 1))
            first_range, progress = FIRST_RANGE, part_of(progress, 0.2, 1)
            while self.k_min + first_range - 1 <= likeliest:
                first_range *= 2
        widest = min(self._widest(points), distinct)

        curve: Curve = {}
        for k_max in widening(self.k_max or self.k_min + first_range - 1, widest):
            # Each round but the widest takes half of what is left, as there may be another.
            stage = progress if k_max == widest else part_of(progress, 0, 0.5)
            measured = 0.1 if self.criterion in ("gap", "stability") else 1
            new_ks = range(self.k_min + len(curve), k_max + 1)
            curve |= self._measure(sweep, new_ks, part_of(stage, 0, measured))
            votes, structure = self._decide(sweep, curve, judgement, part_of(stage, measured, 1))
            best_k = votes[self.criterion] or self.k_min
            if best_k < k_max:
                break
            progress = part_of(progress, 0.5, 1)

        notices = _undefined(curve)
        if self.k_min < best_k == k_max < distinct:
            message = f"The best k, {best_k}, is the last one tried. Raise `k_max` to see more."
            notices.append(Notice("best_k_at_edge", message))
        if structure:
            notices += verdict_notices(structure, len(points), best_k, "k_min")
        best = replace(sweep.clusterings[best_k], labels=sweep.labels(best_k))
        return Selection(best_k, best, votes, curve, structure, notices)

    def _widest(self, points: Points) -> int:
        return self.k_max or widest_k(len(points), self.k_min)

    def _measure(self, sweep: Sweep, ks: range, progress: Progress) -> Curve:
        sweep.extend_to(ks[-1] + 1, part_of(progress, 0, 0.7))
        labels = {k: sweep.clusterings[k].labels for k in ks}
        silhouettes = criteria.silhouettes(
            sweep.points, labels, self.sample_size, self.random_state, part_of(progress, 0.7, 1)
        )
        return {
            k: {
                "inertia": sweep.inertia[k],
                "elbow_ratio": criteria.elbow_ratio(sweep.inertia, k),
                "silhouette": silhouettes.get(k),
                "calinski_harabasz": sweep.spreads[k].calinski_harabasz,
                "davies_bouldin": sweep.spreads[k].davies_bouldin,
            }
            for k in ks
        }

    def _decide(
        self, sweep: Sweep, curve: Curve, judgement: Judgement | None, progress: Progress
    ) -> tuple[dict[str, int | None], Structure | None]:
        """Return each criterion's k. One that is not always computed is added to the curve."""
        votes = {
            name: criteria.best_k(name, {k: point[name] for k, point in curve.items()})
            for name in criteria.ALWAYS
        }
        ks, scored, structure = range(self.k_min, self.k_min + len(curve)), None, None
        if judgement:
            scored, structure = _consensus(judgement, sweep, ks)
        elif self.criterion in COSTLY:
            scored = COSTLY[self.criterion](sweep, ks, self.random_state, progress)
        if scored:
            votes[self.criterion] = scored.best_k
            for k in ks:
                curve[k][self.criterion] = scored.values[k]
        # Where each cluster is copies of one row, these are infinitely good, and so have no value.
        for k, point in curve.items():
            if point["silhouette"] == 1:
                votes |= {name: k for name in votes if name in _UNBOUNDED and point[name] is None}
        return votes, structure


def _consensus(judgement: Judgement, sweep: Sweep, ks: range) -> tuple[CriterionScores, Structure]:
    places = np.arange(len(judgement.sample))
    fits = [Partition(places, sweep.labels(k, judgement.shuffled.order[places])) for k in ks]
    support = judgement.support(fits)
    best, evidence = int(support.argmax()), judgement.evidence
    structure: Structure = "weak" if evidence.has_structure else "none"
    if evidence.is_complete and evidence.is_proven(fits[best].labels[evidence.sample.rows]):
        proven = judgement.partition(evidence.n_proven)
        structure = (
            judgement.verdict(proven, ks).structure if ks[best] == evidence.n_proven else structure
        )
    return CriterionScores(dict(zip(ks, support.tolist(), strict=True)), ks[best]), structure


def _undefined(curve: Curve) -> list[Notice]:
    ks = [k for k, point in curve.items() if None in point.values()]
    if not ks:
        return []
    if ks == [1]:
        message = "Some criteria compare clusters, so they are null at k = 1. Nothing is wrong."
    else:
        message = (
            f"Some criteria are null at {len(ks)} of the values of k. They need two clusters or "
            "more, rows that differ within a cluster, and centroids. Rely on the others."
        )
    return [Notice("undefined_score", message)]
