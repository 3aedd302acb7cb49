"""Trying several families of method, and keeping the one that the evidence favours."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.base import Clusterer, Clustering, require_distinct_rows
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.kmeans import KMeans
from app.core.cluster.latent_class import LatentClass
from app.core.cluster.predictor import Predictor
from app.core.cluster.spectral import Spectral
from app.core.cluster.valleys import Valleys
from app.core.errors import Notice, ParameterError
from app.core.metrics import EUCLIDEAN
from app.core.neighbors.density_estimate import FEWEST_ROWS
from app.core.neighbors.outliers import outliers
from app.core.neighbors.sample import MOST_COLUMNS
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.selection.evidence import Evidence, Structure, verdict_notices
from app.core.selection.guess import is_usable
from app.core.selection.separation import MOST_GROUPS, fewest_rows
from app.core.statistics import count_distinct
from app.core.types import Floats, Ints, Progress, part_of

# A shape that all the clusters share takes this many rows for each column to measure.
_ROWS_PER_COLUMN = 5
_MOST_LEVELS = 3


@dataclass(frozen=True)
class Candidate:
    method: Clusterer
    parameters: Mapping[str, int | str]
    """What was chosen for the method."""
    labels: Ints
    """Of the rows that the evidence is from."""
    finish: Callable[[Progress], Clustering]
    """Gives its clustering of all the rows."""

    @property
    def n_clusters(self) -> int:
        return len(np.unique(self.labels))


@dataclass(frozen=True)
class AutoClustering(Clustering):
    best: Clustering
    structure: Structure
    ranked: Sequence[tuple[Candidate, float]]
    """The best candidate of each family with its score, best first."""
    other_levels: Callable[[], list[Candidate]]
    """Finds the other good clusterings, from coarse to fine."""

    def predictor(self) -> Predictor:
        return self.best.predictor()

    def centroids(self, features: Features) -> Floats:
        return self.best.centroids(features)


@dataclass(frozen=True)
class Auto(Clusterer):
    n_clusters: int | None = None
    random_state: int = 0
    k_min: int | None = None
    k_max: int | None = None

    def memory(self, points: Points) -> int:
        k = self.n_clusters or self.k_min or 20
        final: list[Clusterer] = [KMeans(k), Valleys()]
        if points.n_columns <= MOST_COLUMNS:
            final.append(GaussianMixture(k))
        if points.categories is not None or points.gaps is not None:
            final.append(LatentClass(k))
        return Evidence.memory(points, k) + max(method.memory(points) for method in final)

    def _check(self, points: Points) -> None:
        if self.n_clusters and (self.k_min or self.k_max):
            message = "Give `n_clusters`, or a range in `k_min` and `k_max`, not both."
            raise ParameterError(message, "k_min" if self.k_min else "k_max")
        require_range(self.k_min or 1, self.k_max)
        require_distinct_rows(points, self.n_clusters or 1)
        require_distinct_rows(points, self.k_min or 1, "k_min")

    def _fit(self, points: Points, progress: Progress) -> Clustering:
        least = self.n_clusters or self.k_min or 1
        ks = range(least, (self.n_clusters or self.k_max or len(points)) + 1)
        evidence = Evidence(points, self.random_state, part_of(progress, 0, 0.35))
        search = _CandidateSearch(evidence, points, self.random_state)
        progress(0.35, "trying methods")
        candidates, guesses = search.within(ks), {}
        if not candidates or evidence.needs_a_guess([each.labels for each in candidates]):
            progress(0.45, "guessing the number of clusters")
            k = evidence.likeliest(ks)
            likely = search.likeliest_first(k)
            candidates, guesses = [*likely, *candidates], {k: likely[0].labels}
        progress(0.6, "weighing the evidence")
        ranking = evidence.rank([each.labels for each in candidates], guesses, ks)
        # The sort is stable, so a tie goes to the simpler method, which comes first.
        ranked = sorted(zip(candidates, ranking.scores, strict=True), key=lambda pair: -pair[1])
        best_of_family: dict[object, tuple[Candidate, float]] = {}
        for candidate, score in ranked:
            family = type(candidate.method), candidate.parameters.get("covariance_type")
            best_of_family.setdefault(family, (candidate, score))

        best = ranked[0][0].finish(part_of(progress, 0.85, 1))
        k, name = int(best.labels.max()) + 1, "n_clusters" if self.n_clusters else "k_min"
        notices = [*best.notices, *verdict_notices(ranking.structure, len(points), k, name)]
        notices += self._at_edge(int(evidence.proven.max()) + 1)
        levels = functools.partial(search.levels, ks, k)
        shown = list(best_of_family.values())
        return AutoClustering(
            self, points, best.labels, best, ranking.structure, shown, levels, notices=notices
        )

    def _at_edge(self, n_proven: int) -> list[Notice]:
        if self.k_max and n_proven > self.k_max:
            message = f"The data shows {n_proven} clusters, more than `k_max`. Raise it for them."
        elif not self.n_clusters and n_proven > MOST_GROUPS / 2:
            message = (
                f"There is evidence for {n_proven} clusters, and a sample cannot show many more. "
                "If you expect more, give `n_clusters`, or use method hdbscan."
            )
        else:
            return []
        return [Notice("best_k_at_edge", message)]


def require_range(k_min: int, k_max: int | None) -> None:
    if k_max is not None and k_max < k_min:
        message = f"`k_max` is {k_max}, below `k_min`. Raise it to {k_min} or more."
        raise ParameterError(message, "k_max")


class _CandidateSearch:
    """Makes the candidates, each fitted to the rows that were drawn for the evidence."""

    def __init__(self, evidence: Evidence, points: Points, seed: int) -> None:
        self._evidence, self._all, self._seed = evidence, points, seed
        drawn = evidence.sample.drawn
        self._drawn = points if len(drawn) == len(points) else points.subset(drawn)
        self._made: dict[Clusterer, Candidate] = {}

    def within(self, ks: range) -> list[Candidate]:
        """Return the methods that might give what the evidence shows."""
        evidence, mixture = self._evidence, self._evidence.mixture
        if not evidence.proven.any() and not (evidence.modes and evidence.has_structure):
            return []
        counts = {int(labels.max()) + 1 for labels in evidence.references} - {1}
        nearest = min(max(int(evidence.proven.max()) + 1, ks[0]), ks[-1])
        candidates = [self._kmeans(k) for k in sorted({nearest, *counts}) if k in ks]
        others = self.likeliest_first(nearest)
        if mixture and int(mixture.labels.max()) + 1 in ks:
            others.append(self._gaussians(int(mixture.labels.max()) + 1, mixture.covariance_type))
        others += [found for found in self._modes() if found.n_clusters in ks]
        is_matched = any(evidence.matches(each.labels) for each in candidates + others)
        # On more rows than the sample, these would be slow or give another count.
        if (
            not is_matched
            and self._drawn is self._all
            and nearest > 1
            and not evidence.sample.is_discrete
        ):
            others.append(self._fit(Spectral, n_clusters=nearest, random_state=self._seed))
            others.append(self._fit(Agglomerative, n_clusters=nearest, linkage="single"))
        least = fewest_rows(len(evidence.sample.rows))
        return candidates + [each for each in others if _smallest(each) >= least]

    def likeliest_first(self, k: int) -> list[Candidate]:
        """Real columns are correlated or of mixed types, which a mixture allows for."""
        kmeans, points, mixture = self._kmeans(k), self._drawn, self._evidence.mixture
        if k == 1 or not is_usable(kmeans.labels) or not self._evidence.has_structure:
            return [kmeans]
        others = []
        if self._evidence.sample.is_discrete or points.categories is not None:
            if points.metric is EUCLIDEAN and self._evidence.guess.classes_suffice(k):
                others = [self._fit(LatentClass, **self._sized(k))]
        elif points.n_columns <= min(MOST_COLUMNS, (len(points) - k) / _ROWS_PER_COLUMN):
            is_full = mixture and mixture.covariance_type == "full" and not self._evidence.is_sparse
            others = [self._gaussians(k, "full" if is_full else "tied")]
        if not self._evidence.is_sparse:
            others = [found for found in self._modes() if found.n_clusters == k] + others
        return [each for each in others if is_usable(each.labels)] + [kmeans]

    def levels(self, ks: range, chosen: int) -> list[Candidate]:
        """Return the next best guesses, or where nothing was guessed, the other proven levels."""
        evidence = self._evidence
        if not evidence.has_structure:
            return []
        ks = ks if len(ks) > 1 else range(2, len(self._all) + 1)
        merits = evidence.guess.merits(ks)
        found = {each.n_clusters: each for each in self._modes() if evidence.is_proven(each.labels)}
        for k in sorted(merits, key=lambda k: -merits[k]):
            is_peak = merits[k] >= max(merits.get(k - 1, 0), merits.get(k + 1, 0))
            if len(found.keys() - {chosen}) >= _MOST_LEVELS or k == chosen:
                continue
            if not evidence.is_complete or (is_peak and evidence.is_proven(self._kmeans(k).labels)):
                found.setdefault(k, self.likeliest_first(k)[0 if not evidence.is_complete else -1])
        return [found[k] for k in sorted(found) if k != chosen and k in ks]

    def _sized(self, k: int) -> dict[str, int | str]:
        trim = {"trim": "outliers"} if k > 1 and self._has_outliers else {}
        return {"n_clusters": k, "random_state": self._seed, **trim}

    @functools.cached_property
    def _has_outliers(self) -> bool:
        return bool(outliers(self._all).any())

    def _kmeans(self, k: int) -> Candidate:
        if count_distinct(self._drawn.values, k) == k:
            return self._fit(KMeans, **self._sized(k))
        # The sample has too few rows to say anything about so many clusters.
        method = KMeans(count_distinct(self._all.values, k), random_state=self._seed)
        labels = np.zeros(len(self._evidence.sample.rows), np.int64)
        finish = functools.partial(method.fit, self._all)
        return Candidate(method, {"n_clusters": method.n_clusters}, labels, finish)

    def _gaussians(self, k: int, shape: str) -> Candidate:
        return self._fit(GaussianMixture, **self._sized(k), covariance_type=shape)

    def _fit(self, kind: Callable[..., Clusterer], **parameters: int | str) -> Candidate:
        method = kind(**parameters)
        if method not in self._made:
            fit = method.fit(self._drawn)
            is_whole = self._drawn is self._all
            finish = (lambda _: fit) if is_whole else functools.partial(method.fit, self._all)
            parameters.pop("random_state", None)
            labels = fit.labels[self._evidence.sample.kept]
            self._made[method] = Candidate(method, parameters, labels, finish)
        return self._made[method]

    def _modes(self) -> Iterator[Candidate]:
        sample = self._evidence.sample
        is_offered = count_distinct(self._all.values, FEWEST_ROWS) == FEWEST_ROWS
        for scale, modes in self._evidence.modes.items() if is_offered else ():
            method = Valleys(scale, self._seed)
            finish = functools.partial(method.extend, self._all, sample, modes)
            yield Candidate(method, {"n_neighbors": scale}, modes, finish)


def _smallest(candidate: Candidate) -> int:
    return int(
        np.bincount(
            candidate.labels, minlength=int(candidate.parameters.get("n_clusters", 1))
        ).min()
    )
