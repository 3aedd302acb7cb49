"""Trying several families of method, and keeping the one that the evidence favours."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.base import Clusterer, Clustering, require_distinct_rows
from app.core.cluster.gaussian_mixture import CovarianceType, GaussianMixture
from app.core.cluster.kmeans import KMeans
from app.core.cluster.predictor import Predictor
from app.core.cluster.spectral import Spectral
from app.core.cluster.valleys import Valleys
from app.core.neighbors.sample import MOST_COLUMNS
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.selection import criteria, mixtures
from app.core.selection.evidence import Ranking, Scorer, Separation, Structure, no_structure
from app.core.selection.sweep import FIRST_RANGE, WIDEST_RANGE, widening, widest_k
from app.core.statistics import count_distinct
from app.core.types import Floats, Ints, Progress, part_of, silent

_ROWS_FOR_SILHOUETTES = 3_000
_ROWS_PER_COLUMN_FOR_A_SHAPE = 5
_ROWS_FOR_A_SHAPE = 10


@dataclass(frozen=True)
class Candidate:
    method: Clusterer
    parameters: Mapping[str, int | str]
    """What was chosen for the method."""
    separation: Separation
    """Its clustering of the sample."""
    finish: Callable[[], Clustering] | None = None
    """Gives its clustering of all the rows, where that needs no new fit."""

    @property
    def n_clusters(self) -> int:
        return len(self.separation.separated)


@dataclass(frozen=True)
class AutoClustering(Clustering):
    best: Clustering
    structure: Structure
    ranked: Sequence[tuple[Candidate, float]]
    """The best candidate of each family with its score, best first."""

    def predictor(self) -> Predictor:
        return self.best.predictor()

    def centroids(self, features: Features) -> Floats:
        return self.best.centroids(features)


@dataclass(frozen=True)
class Auto(Clusterer):
    n_clusters: int | None = None
    random_state: int = 0

    def memory(self, points: Points) -> int:
        k = self.n_clusters or FIRST_RANGE
        final: list[Clusterer] = [KMeans(k), Valleys()]
        if points.n_columns <= MOST_COLUMNS:
            final.append(GaussianMixture(k))
        return Scorer.memory(points, k) + max(method.memory(points) for method in final)

    def _check(self, points: Points) -> None:
        require_distinct_rows(points, self.n_clusters or 1)

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        scorer = Scorer(points, self.random_state, part_of(progress, 0, 0.4))
        search = _CandidateSearch(scorer, points, self.random_state)
        trying = part_of(progress, 0.4, 0.85)
        candidates, ranking = (
            search.at(self.n_clusters, trying) if self.n_clusters else search.at_any_k(trying)
        )
        # The sort is stable, so a tie goes to the simpler method, which comes first.
        ranked = sorted(zip(candidates, ranking.scores, strict=True), key=lambda pair: -pair[1])
        best_of_family: dict[object, tuple[Candidate, float]] = {}
        for candidate, score in ranked:
            family = type(candidate.method), candidate.parameters.get("covariance_type")
            best_of_family.setdefault(family, (candidate, score))

        winner, fitting = ranked[0][0], part_of(progress, 0.85, 1)
        best = winner.finish() if winner.finish else winner.method.fit(points, fitting)
        notices, shown = list(best.notices), list(best_of_family.values())
        if ranking.structure == "none" and (k := int(best.labels.max()) + 1) > 1:
            notices.append(no_structure(k, "n_clusters"))
        return AutoClustering(
            self, points, best.labels, best, ranking.structure, shown, notices=notices
        )


class _CandidateSearch:
    """Makes the candidates, each fitted to the scorer's sample."""

    def __init__(self, scorer: Scorer, points: Points, seed: int) -> None:
        self._scorer, self._all, self._sample = scorer, points, scorer.sample.points
        self._seed = seed
        self._silhouettes: dict[int, float] = {}

    def at_any_k(self, progress: Progress) -> tuple[list[Candidate], Ranking]:
        widest = widest_k(len(self._sample))
        for rows in self._all.values[self._scorer.sample.rows], self._sample.values:
            widest = count_distinct(rows, widest)
        sweep = KMeans(1, n_init=2, random_state=self._seed).sweep(self._sample, 1)
        by_bic = self._by_bic(widest)
        others = [*filter(None, [by_bic]), *self._modes()]
        compact: list[Candidate] = []
        for k_max in widening(FIRST_RANGE, widest):
            for k in range(len(compact) + 1, k_max + 1):
                progress((k - 1) / widest, "trying k-means")
                compact.append(self._kmeans(k, next(sweep).labels))
            # The best guess where no test can tell.
            trusts_bic = by_bic and not self._scorer.is_sparse
            fallback = by_bic if trusts_bic else self._by_silhouette(compact)
            candidates = [compact[0], *filter(None, [fallback]), *compact[1:], *others]
            ranking = self._rank(candidates, fallback)
            if not self._scorer.wants_more(candidates[ranking.best].n_clusters, k_max):
                break
        return candidates, ranking

    def at(self, k: int, progress: Progress) -> tuple[list[Candidate], Ranking]:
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
                candidates += [found for found in self._modes() if found.n_clusters == k]
                spectral = Spectral(k, random_state=self._seed)
                single = Agglomerative(k, linkage="single")
                candidates.append(self._on_all_rows(spectral, n_clusters=k))
                candidates.append(self._on_all_rows(single, n_clusters=k, linkage="single"))
        return candidates, self._rank(candidates, fallback)

    def _rank(self, candidates: list[Candidate], fallback: Candidate | None) -> Ranking:
        separations = [candidate.separation for candidate in candidates]
        return self._scorer.rank(separations, fallback.separation if fallback else None)

    def _by_bic(self, widest: int) -> Candidate | None:
        mixture = self._scorer.mixture
        if mixture is None or not 1 < mixture.n_components <= widest:
            return None
        return self._mixture(mixture.n_components, "full", mixture.labels)

    def _by_silhouette(self, compact: list[Candidate]) -> Candidate | None:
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

    def _with_one_shape(self, kmeans: Candidate) -> Candidate:
        """In a real table the columns are correlated, which a shared shape allows for."""
        k = kmeans.n_clusters
        is_worthwhile = k > 1 and self._scorer.is_sparse
        is_affordable = self._all.n_columns <= min(
            MOST_COLUMNS, (len(self._sample) - k) / _ROWS_PER_COLUMN_FOR_A_SHAPE
        )
        return self._mixture(k, "tied") if is_worthwhile and is_affordable else kmeans

    def _kmeans(self, k: int, labels: Ints) -> Candidate:
        method = KMeans(k, random_state=self._seed)
        return Candidate(method, {"n_clusters": k}, self._scorer.separation(labels))

    def _mixture(self, k: int, shape: CovarianceType, labels: Ints | None = None) -> Candidate:
        method = GaussianMixture(k, shape, random_state=self._seed)
        found = self._scorer.separation(
            method.fit(self._sample).labels if labels is None else labels
        )
        return Candidate(method, {"n_clusters": k, "covariance_type": shape}, found)

    def _modes(self) -> Iterator[Candidate]:
        for scale, modes in self._scorer.modes.items():
            method = Valleys(scale, self._seed)
            untested = Separation(modes, np.zeros((modes.max() + 1,) * 2, bool))
            finish = functools.partial(method.extend, self._all, self._scorer.sample, modes)
            yield Candidate(method, {"n_neighbors": scale}, untested, finish)

    def _on_all_rows(self, method: Clusterer, **parameters: int | str) -> Candidate:
        fit = method.fit(self._all)
        return Candidate(method, parameters, self._scorer.separation(fit.labels), lambda: fit)
