"""POST /cluster."""

import numpy as np

from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.hdbscan import HdbscanClustering
from app.core.cluster.mixture import MixtureClustering
from app.core.cluster.predictor import NOISE
from app.core.neighbors.outliers import outliers
from app.core.reduction.umap import Umap, map_of
from app.core.scores.stability import stability
from app.core.selection import candidates
from app.core.selection.auto import AutoClustering
from app.core.selection.discrete import misled_by_ties, split_by_code
from app.core.types import Ints, Progress, part_of, silent
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service import labelling, profiles
from app.service.context import Context
from app.service.data import BYTES_PER_RESULT_NUMBER, Data
from app.service.models import saving
from app.service.plan import Plan, own_fields, resolved_by
from app.service.registry import CLUSTERERS, METHODS
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.clustering import Candidate, ClusterResult, Level
from app.service.schemas.models import if_named
from app.service.scoring import Scorecard, count_nulls


class ClusterPlan(Plan):
    request: BaseClusterRequest
    data: Data

    def __init__(self, request: BaseClusterRequest, table: Table, context: Context) -> None:
        self.request, self.table, self._context = request, table, context
        self.method = METHODS[request.method]
        if "silhouette_samples" in request.include and not request.scores:
            message = '`silhouette_samples` is a score. Remove it, or remove "scores": false.'
            raise InvalidRequestError(message, at=["include"])
        for part in sorted({*request.include} - {*self.method.extras}):
            if names := " or ".join(each.name for each in CLUSTERERS if part in each.extras):
                message = f"Only method {names} has `{part}`. Use it, or remove them."
                raise InvalidRequestError(message, at=["include"])
        if request.labels_true is not None:
            self.truth = labelling.read(request.labels_true, table, "labels_true")
        self.data = data = Data(request, table, context)
        if "profiles" in request.include:
            profiles.check(data)
        if "outliers" in request.include and not data.points.metric.is_distance:
            message = "Affinities are not distances, so no row lies far off. Remove `outliers`."
            raise InvalidRequestError(message, at=["include"])
        if "map" in request.include:
            data.require_columns("map", ", or use /reduce", "include")
            data.require_memory(Umap().memory, "`map`", "Leave it out of `include`.")
        if request.save_as is not None:
            saving.check(data)
        data.require_memory(self.estimator.memory, f"Method {request.method}")
        self.estimator.check(data.points)
        if "probabilities" in request.include:
            needed = BYTES_PER_RESULT_NUMBER * len(data.points) * vars(request)["n_clusters"]
            data.require_memory(lambda _: needed, "`probabilities`", "Leave them out of `include`.")

    @property
    def estimator(self) -> Clusterer:
        built: Clusterer = METHODS[self.request.method].build(self.request)
        return built.for_features(self.data.features)

    def run(self, progress: Progress) -> ClusterResult:
        include = self.request.include
        fitted = (0.04 if "stability" in include else 0.8) * (0.8 if "map" in include else 1)
        fit = self.estimator.fit(self.data.points, part_of(progress, 0, fitted))
        return self.result_of(fit, part_of(progress, fitted, 1))

    def result_of(self, fit: Clustering, progress: Progress) -> ClusterResult:
        request, data, estimator = self.request, self.data, self.estimator
        scored = 0.02 if "stability" in request.include else 1
        mapped = scored / 2 if "map" in request.include else 0
        notices, optional = list(fit.notices), own_fields(fit, ClusterResult)
        resolved = resolved_by(fit, estimator)
        if isinstance(fit, AutoClustering):
            estimator = fit.ranked[0][0].method
            optional["candidates"] = _candidates(fit)
            notices += split_by_code(data.features, fit.labels)
            if "levels" in request.include:
                optional["levels"] = [self._level(each) for each in fit.other_levels()]
        notices += misled_by_ties(fit)
        for name in optional.keys() & {"exemplars", "medoids"}:
            optional[name] = data.features.table_rows(optional[name])
        if "outliers" in request.include:
            optional["outliers"] = data.for_all_rows(outliers(data.points))
        if "strengths" in request.include and isinstance(fit, HdbscanClustering):
            optional["strengths"] = data.for_all_rows(fit.memberships)
        if "map" in request.include:
            mapping = part_of(progress, 0, mapped)
            places = map_of(data.points, fit.network, request.random_state, mapping)
            optional["map"] = data.for_all_rows(places)

        card = self._score(fit.labels, part_of(progress, mapped, scored))
        if "silhouette_samples" in request.include:
            optional["silhouette_samples"] = card.silhouettes
        if "probabilities" in request.include and isinstance(fit, MixtureClustering):
            optional["probabilities"] = data.for_all_rows(fit.probabilities())
        if "stability" in request.include:
            seed, resampling = request.random_state, part_of(progress, scored, 1)
            optional["stability"] = stability(estimator, data.points, fit.labels, seed, resampling)
            if None in optional["stability"]:
                card.undefined(["stability"], "no resample could be fitted", "Send more rows.")

        common = self.common(len(fit.labels), [*notices, *card.notices], **resolved)
        sizes = np.bincount(fit.labels - NOISE)[1:]
        if data.totals and data.totals.sizes is not None:
            sizes = data.totals.sizes
        ids, centroids, described = np.arange(len(sizes)), data.centroids(fit), None
        is_kept = request.save_as is not None and len(sizes) <= saving.MOST_PROFILES
        if is_kept or "profiles" in request.include:
            described = profiles.describe(data, fit.labels, ids.tolist())
        if request.save_as is not None:
            clusters = saving.Clusters(sizes, centroids, described if is_kept else None)
            saved = saving.save(request.save_as, fit, data, common, self._context, clusters)
            optional["model"], ids = saved.model, saved.cluster_ids
            common["warnings"] += saved.warnings
            optional |= if_named(saved.cluster_names)
        if "profiles" in request.include:
            numbered = zip(described or [], ids.tolist(), strict=True)
            optional["profiles"] = [each.model_copy(update={"cluster": n}) for each, n in numbered]
        return ClusterResult(
            kind="cluster",
            method=request.method,
            labels=data.for_all_rows(np.append(ids, NOISE)[fit.labels]),
            n_clusters=len(sizes),
            cluster_ids=ids,
            sizes=sizes,
            centroids=centroids,
            scores=card.scores if request.scores else None,
            **common,
            **optional,
        )

    def _level(self, candidate: candidates.Candidate) -> Level:
        labels = candidate.finish(silent).labels
        return Level(
            n_clusters=int(labels.max()) + 1,
            method=_method_name(candidate),
            parameters=candidate.parameters,
            labels=self.data.for_all_rows(labels),
        )

    def _score(self, labels: Ints, progress: Progress) -> Scorecard:
        card = Scorecard()
        if not self.request.scores:
            return card
        if self.truth is not None:
            truth = self.data.features.of_kept_rows(self.truth.codes)
            card.note_nulls(count_nulls(truth))
            # Noise counts as one more group.
            card.compare(labels - NOISE, truth, self.data)
        card.note_noise(int(np.count_nonzero(labels == NOISE)))
        card.measure(self.request, self.data, labels, progress)
        return card


def _method_name(candidate: candidates.Candidate) -> str:
    return next(each.name for each in CLUSTERERS if each.estimator is type(candidate.method))


def _candidates(fit: AutoClustering) -> list[Candidate]:
    shown = [
        Candidate(
            method=_method_name(each),
            parameters=each.parameters,
            n_clusters=each.n_clusters,
            score=score,
        )
        for each, score in fit.ranked
    ]
    # The others were counted on a sample of the rows.
    shown[0].n_clusters = int(fit.labels.max()) + 1
    return shown
