"""The clusterings that `auto` chooses among."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from app.core.cluster.agglomerative import Agglomerative
from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.kmeans import KMeans
from app.core.cluster.latent_class import LatentClass
from app.core.cluster.spectral import Spectral
from app.core.cluster.valleys import Valleys
from app.core.metrics import EUCLIDEAN
from app.core.neighbors.density_estimate import FEWEST_ROWS
from app.core.neighbors.outliers import outliers
from app.core.neighbors.sample import MOST_COLUMNS
from app.core.points import Points
from app.core.selection.evidence import Evidence
from app.core.selection.guess import is_usable
from app.core.selection.separation import fewest_rows
from app.core.statistics import count_distinct
from app.core.types import Ints, Progress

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


class CandidateSearch:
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
        nearest = min(max(evidence.n_proven, ks[0]), ks[-1])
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
