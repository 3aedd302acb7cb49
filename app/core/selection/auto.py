"""Trying several families of method, and keeping the one that the evidence favours."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Ints
from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.base import Clustering, Method, require_distinct_rows
from app.core.cluster.gaussian_mixture import CovarianceType, GaussianMixture
from app.core.cluster.kmeans import KMeans
from app.core.cluster.spectral import Spectral
from app.core.cluster.valleys import Valleys
from app.core.groups import count_distinct
from app.core.points import Metric, Points
from app.core.progress import Progress, part_of, silent
from app.core.sample import MOST_COLUMNS
from app.core.selection import criteria, mixtures
from app.core.selection.evidence import Ranking, Scorer, Separation, no_structure
from app.core.selection.ranges import FIRST_RANGE, WIDEST_RANGE, widening, widest_k

_ROWS_FOR_SILHOUETTES = 3_000
_ROWS_PER_COLUMN_FOR_A_SHAPE = 5
_ROWS_FOR_A_SHAPE = 10


@dataclass(frozen=True)
class _Candidate:
    name: str
    parameters: dict[str, object]
    """With the name, the request that gives this clustering."""
    method: Method
    separation: Separation

    @property
    def family(self) -> tuple[str, object]:
        return self.name, self.parameters.get("covariance_type")


@dataclass(frozen=True)
class Auto(Method):
    n_clusters: int | None
    metric: Metric
    random_state: int

    def memory(self, points: Points) -> int:
        k = self.n_clusters or FIRST_RANGE
        final: list[Method] = [KMeans(k), Valleys(None, self.metric, 0)]
        if points.n_columns <= MOST_COLUMNS:
            final.append(GaussianMixture(k))
        return Scorer.memory(points, k) + max(method.memory(points) for method in final)

    def check(self, points: Points) -> None:
        require_distinct_rows(points, self.n_clusters or 1)

    def fit(self, points: Points, progress: Progress) -> Clustering:
        scorer = Scorer(points, self.random_state, part_of(progress, 0, 0.4))
        search = _CandidateSearch(self, scorer, points)
        trying = part_of(progress, 0.4, 0.85)
        candidates, ranking = (
            search.at(self.n_clusters, trying) if self.n_clusters else search.at_any_k(trying)
        )
        # The sort is stable, so a tie goes to the simpler method, which comes first.
        ranked = sorted(zip(candidates, ranking.scores, strict=True), key=lambda pair: -pair[1])
        best_of_family: dict[object, tuple[_Candidate, float]] = {}
        for candidate, score in ranked:
            best_of_family.setdefault(candidate.family, (candidate, score))

        winner = ranked[0][0].method
        clustering = winner.fit(points, part_of(progress, 0.85, 1))
        shown = [_shown(*pair) for pair in best_of_family.values()]
        shown[0]["n_clusters"] = k = int(clustering.labels.max()) + 1
        notices = list(clustering.notices)
        if ranking.structure == "none" and k > 1:
            notices.append(no_structure(k, "n_clusters"))
        outputs = {"structure": ranking.structure, "candidates": shown}
        return replace(clustering, outputs=outputs, resolved={}, notices=notices, found_by=winner)


def _shown(candidate: _Candidate, score: float) -> dict[str, object]:
    return {
        "method": candidate.name,
        "parameters": candidate.parameters,
        "n_clusters": len(candidate.separation.separated),
        "score": score,
    }


class _CandidateSearch:
    """Makes the candidates, each fitted to the scorer's sample."""

    def __init__(self, auto: Auto, scorer: Scorer, points: Points) -> None:
        self._scorer, self._all, self._sample = scorer, points, scorer.sample.points
        self._metric, self._seed = auto.metric, auto.random_state
        self._silhouettes: dict[int, float] = {}

    def at_any_k(self, progress: Progress) -> tuple[list[_Candidate], Ranking]:
        widest = widest_k(len(self._sample))
        for rows in self._all.values[self._scorer.sample.rows], self._sample.values:
            widest = count_distinct(rows, widest)
        sweep = KMeans(1, n_init=2, random_state=self._seed).sweep(self._sample, 1)
        by_bic = self._by_bic(widest)
        others = [*filter(None, [by_bic]), *self._modes()]
        compact: list[_Candidate] = []
        for k_max in widening(FIRST_RANGE, widest):
            for k in range(len(compact) + 1, k_max + 1):
                progress((k - 1) / widest, "trying k-means")
                compact.append(self._kmeans(k, next(sweep).labels))
            # The best guess where no test can tell.
            trusts_bic = by_bic and not self._scorer.is_sparse
            fallback = by_bic if trusts_bic else self._by_silhouette(compact)
            candidates = [compact[0], *filter(None, [fallback]), *compact[1:], *others]
            ranking = self._rank(candidates, fallback)
            if not self._scorer.wants_more(
                len(candidates[ranking.best].separation.separated), k_max
            ):
                break
        return candidates, ranking

    def at(self, k: int, progress: Progress) -> tuple[list[_Candidate], Ranking]:
        progress(0, "trying k-means")
        if count_distinct(self._sample.values, k) < k:
            # The sample has too few rows to say anything about so many clusters.
            only = self._kmeans(k, np.zeros(len(self._sample), np.int64))
            return [only], self._rank([only], None)
        kmeans = self._kmeans(k, KMeans(k, random_state=self._seed).partition(self._sample).labels)
        fallback = self._with_one_shape(kmeans)
        candidates = [fallback, kmeans]
        progress(0.3, "trying other shapes")
        if 1 < k <= min(len(self._sample) / _ROWS_FOR_A_SHAPE, WIDEST_RANGE):
            if self._sample.n_columns <= mixtures.MOST_COLUMNS:
                candidates.append(self._mixture(k, "full"))
            # On more rows than the sample, these would be slow or give another count.
            if len(self._sample) == len(self._all):
                candidates += [
                    found for found in self._modes() if len(found.separation.separated) == k
                ]
                candidates += self._by_neighbors(k)
        return candidates, self._rank(candidates, fallback)

    def _rank(self, candidates: list[_Candidate], fallback: _Candidate | None) -> Ranking:
        separations = [candidate.separation for candidate in candidates]
        return self._scorer.rank(separations, fallback.separation if fallback else None)

    def _by_bic(self, widest: int) -> _Candidate | None:
        mixture = self._scorer.mixture
        if mixture is None or not 1 < mixture.n_components <= widest:
            return None
        return self._mixture(mixture.n_components, "full", mixture.labels)

    def _by_silhouette(self, compact: list[_Candidate]) -> _Candidate | None:
        """Take k-means at each k from 1."""
        known = self._silhouettes
        labels = {
            k: found.separation.labels for k, found in enumerate(compact, 1) if k not in known
        }
        known |= criteria.silhouettes(
            self._sample, labels, _ROWS_FOR_SILHOUETTES, self._seed, silent
        )
        best_k = criteria.best_k("silhouette", known)
        return self._with_one_shape(compact[best_k - 1]) if best_k else None

    def _with_one_shape(self, kmeans: _Candidate) -> _Candidate:
        """In a real table the columns are correlated, which a shared shape allows for."""
        k = len(kmeans.separation.separated)
        is_worthwhile = k > 1 and self._scorer.is_sparse
        is_affordable = self._all.n_columns <= min(
            MOST_COLUMNS, (len(self._sample) - k) / _ROWS_PER_COLUMN_FOR_A_SHAPE
        )
        return self._mixture(k, "tied") if is_worthwhile and is_affordable else kmeans

    def _kmeans(self, k: int, labels: Ints) -> _Candidate:
        method = KMeans(k, metric=self._metric, random_state=self._seed)
        return _Candidate("kmeans", {"n_clusters": k}, method, self._scorer.separation(labels))

    def _mixture(self, k: int, shape: CovarianceType, labels: Ints | None = None) -> _Candidate:
        method = GaussianMixture(k, shape, metric=self._metric, random_state=self._seed)
        if labels is None:
            labels = method.fit(self._sample, silent).labels
        parameters: dict[str, object] = {"n_clusters": k, "covariance_type": shape}
        return _Candidate("gaussian_mixture", parameters, method, self._scorer.separation(labels))

    def _modes(self) -> list[_Candidate]:
        return [
            _Candidate(
                "valleys",
                {"n_neighbors": scale},
                Valleys(scale, self._metric, self._seed),
                Separation(labels, np.zeros((labels.max() + 1,) * 2, bool)),
            )
            for scale, labels in self._scorer.modes.items()
        ]

    def _by_neighbors(self, k: int) -> list[_Candidate]:
        spectral = Spectral(k, "adaptive", None, None, self._metric, self._seed)
        single = Agglomerative(k, None, "single", self._metric)
        requests: list[tuple[str, dict[str, object], Method]] = [
            ("spectral", {"n_clusters": k}, spectral),
            ("agglomerative", {"n_clusters": k, "linkage": "single"}, single),
        ]
        return [
            _Candidate(*request, self._scorer.separation(request[2].fit(self._all, silent).labels))
            for request in requests
        ]
