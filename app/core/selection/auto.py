"""Trying several families of method, and keeping the one that the evidence favours."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from app.core.cluster.base import Clusterer, Clustering, require_distinct_rows
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.kmeans import KMeans
from app.core.cluster.latent_class import LatentClass
from app.core.cluster.leiden import Leiden
from app.core.cluster.predictor import Predictor
from app.core.cluster.valleys import Valleys
from app.core.errors import Notice, ParameterError
from app.core.neighbors.graph import Neighbors
from app.core.neighbors.sample import MOST_COLUMNS, sample_size
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.selection.candidates import Candidate, CandidateSearch
from app.core.selection.evidence import Evidence, Ranking, Structure, verdict_notices
from app.core.selection.graph_guess import GraphGuess, is_wide
from app.core.selection.separation import MOST_GROUPS
from app.core.types import Floats, Progress, part_of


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
    neighbors: Neighbors = "auto"

    def memory(self, points: Points) -> int:
        k = self.n_clusters or self.k_min or 20
        final: list[Clusterer] = [KMeans(k), Valleys(), Leiden(neighbors=self.neighbors)]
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
        # The evidence is from a sample, so it is the lesser part of the work on many rows.
        weighed = 0.35 * sample_size(points) / len(points)
        evidence = Evidence(points, self.random_state, part_of(progress, 0, weighed))
        search, progress = (
            CandidateSearch(evidence, points, self.random_state),
            part_of(progress, weighed, 1),
        )
        progress(0, "trying methods")
        if self._needs_the_graph(points, evidence, search, ks):
            return self._by_the_graph(points, evidence, search, ks, progress)
        candidates, guesses = search.within(ks), {}
        if not candidates or evidence.needs_a_guess([each.labels for each in candidates]):
            progress(0.15, "guessing the number of clusters")
            k = evidence.likeliest(ks)
            likely = search.likeliest_first(k)
            candidates, guesses = [*likely, *candidates], {k: likely[0].labels}
        progress(0.4, "weighing the evidence")
        ranking = evidence.rank([each.labels for each in candidates], guesses, ks)
        levels, notices = functools.partial(search.levels, ks), self._at_edge(evidence.n_proven)
        method = replace(self, neighbors="exact")
        return method._choose(
            points, candidates, ranking, levels, notices, part_of(progress, 0.75, 1)
        )

    def _needs_the_graph(
        self, points: Points, evidence: Evidence, search: CandidateSearch, ks: range
    ) -> bool:
        if ks[-1] == 1 or not evidence.has_structure:
            return False
        if evidence.n_proven > MOST_GROUPS / 2 and len(ks) > 1 and not self.k_max:
            # A sample cannot show many more.
            return evidence.is_sparse
        if not is_wide(points):
            return evidence.has_only_communities
        candidates = search.within(ks) if evidence.is_complete else []
        return not candidates or evidence.needs_a_guess([each.labels for each in candidates])

    def _by_the_graph(
        self,
        points: Points,
        evidence: Evidence,
        search: CandidateSearch,
        ks: range,
        progress: Progress,
    ) -> Clustering:
        leiden = Leiden(neighbors=self.neighbors, random_state=self.random_state)
        graph = GraphGuess(leiden, points, part_of(progress, 0, 0.35))

        def candidate(fit: Clustering) -> Candidate:
            k, labels = int(fit.labels.max()) + 1, fit.labels[evidence.sample.rows]
            parameters: dict[str, int | str] = {
                "n_clusters": k,
                "neighbors": graph.method.neighbors,
            }
            return Candidate(replace(leiden, n_clusters=k), parameters, labels, lambda _: fit)

        def levels(chosen: int) -> list[Candidate]:
            allowed = ks if len(ks) > 1 else range(2, len(points) + 1)
            return [candidate(graph.sized(k)) for k in graph.levels(allowed, chosen)]

        best = candidate(graph.best(ks, part_of(progress, 0.35, 0.95)))
        candidates = [best, *(search.within(ks) if evidence.is_complete else [])]
        ranking = evidence.rank_by_guess([each.labels for each in candidates])
        method = replace(self, neighbors=graph.method.neighbors)
        notices = self._at_edge(evidence.n_proven) if self.k_max else []
        return method._choose(
            points, candidates, ranking, levels, notices, part_of(progress, 0.95, 1)
        )

    def _choose(
        self,
        points: Points,
        candidates: Sequence[Candidate],
        ranking: Ranking,
        levels: Callable[[int], list[Candidate]],
        notices: Sequence[Notice],
        progress: Progress,
    ) -> AutoClustering:
        # The sort is stable, so a tie goes to the simpler method, which comes first.
        ranked = sorted(zip(candidates, ranking.scores, strict=True), key=lambda pair: -pair[1])
        best_of_family: dict[object, tuple[Candidate, float]] = {}
        for candidate, score in ranked:
            family = type(candidate.method), candidate.parameters.get("covariance_type")
            best_of_family.setdefault(family, (candidate, score))

        best = ranked[0][0].finish(progress)
        k, name = int(best.labels.max()) + 1, "n_clusters" if self.n_clusters else "k_min"
        verdict = verdict_notices(ranking.structure, len(points), k, name)
        return AutoClustering(
            self,
            points,
            best.labels,
            best,
            ranking.structure,
            list(best_of_family.values()),
            functools.partial(levels, k),
            network=best.network,
            notices=[*best.notices, *verdict, *notices],
        )

    def _at_edge(self, n_proven: int) -> list[Notice]:
        if self.k_max and n_proven > self.k_max:
            message = f"The data shows {n_proven} clusters, more than `k_max`. Raise it for them."
        elif not self.n_clusters and n_proven > MOST_GROUPS / 2:
            message = (
                f"There is evidence for {n_proven} clusters, and a sample cannot show many more. "
                "If you expect more, give `n_clusters`, or use method hdbscan or leiden."
            )
        else:
            return []
        return [Notice("best_k_at_edge", message)]


def require_range(k_min: int, k_max: int | None) -> None:
    if k_max is not None and k_max < k_min:
        message = f"`k_max` is {k_max}, below `k_min`. Raise it to {k_min} or more."
        raise ParameterError(message, "k_max")
