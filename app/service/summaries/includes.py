"""What `include` can ask of a clustering: for each, its refusals and its computation."""

import functools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.hdbscan import HdbscanClustering
from app.core.cluster.mixture import MixtureClustering
from app.core.errors import Message, Remedy
from app.core.neighbors.outliers import outliers
from app.core.reduction.umap import Umap, map_of
from app.core.rules import learning
from app.core.scores.stability import stability
from app.core.selection.auto import AutoClustering, Ensemble
from app.core.supervision.classifier import ClassifiedClustering
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.service.inputs.budget import BYTES_PER_RESULT_NUMBER, Budget
from app.service.inputs.data import Data
from app.service.registry import CLUSTERERS
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.evaluate import EvaluateRequest
from app.service.summaries import breakdowns, candidates, profiles
from app.service.summaries.scoring import Scorecard
from app.service.summaries.summary import ClusterSummary

Request = BaseClusterRequest | EvaluateRequest


@dataclass(frozen=True)
class Asked:
    """What a check is given, before any fit."""

    request: Request
    data: Data
    budget: Budget
    remedy: Remedy
    """It takes this part out of `include`."""

    def refuse(self, cause: str, advice: str) -> None:
        raise InvalidRequestError(Message(cause, advice, remedy=self.remedy), at=["include"])

    def require_columns(self, purpose: str, advice: str = "Send the rows.") -> None:
        if self.data.points.metric.is_matrix:
            self.refuse(f"A precomputed matrix has no columns to {purpose}.", advice)


@dataclass(frozen=True)
class Clustered:
    """What a computation is given."""

    request: BaseClusterRequest
    estimator: Clusterer
    fit: Clustering
    clusters: ClusterSummary
    card: Scorecard

    @property
    def data(self) -> Data:
        return self.clusters.data

    @property
    def original(self) -> Clustering:
        """The method's own fit, before any edits were carried into it."""
        return (isinstance(self.fit, ClassifiedClustering) and self.fit.original) or self.fit


@dataclass(frozen=True)
class Include:
    compute: Callable[[Clustered, Progress], object]
    """Gives the result's field of the same name. Clusters are in the order of their labels."""
    check: Callable[[Asked], None] = lambda _: None
    effort: float = 0
    """Its time, in fits, which is its share of the progress."""
    needs_all_rows: bool = False
    """Whether a source is refused it, unless the source fits in memory."""


def check(request: Request, data: Data, budget: Budget) -> None:
    for name in filter(INCLUDES.__contains__, request.include):
        INCLUDES[name].check(Asked(request, data, budget, _without(request, {name})))


def require_offered(request: BaseClusterRequest, extras: Collection[str]) -> None:
    """Refuse what only other methods have."""
    lacking = {*request.include} & {part for each in CLUSTERERS for part in each.extras} - {*extras}
    for part in sorted(lacking):
        names = " or ".join(each.name for each in CLUSTERERS if part in each.extras)
        cause, remedy = f"Only method {names} has `{part}`.", _without(request, lacking)
        message = Message(cause, "Use it, or remove them.", remedy=remedy)
        raise InvalidRequestError(message, at=["include"])


def _without(request: Request, parts: Collection[str]) -> Remedy:
    return {"include": [each for each in request.include if each not in parts]}


def _check_silhouettes(asked: Asked) -> None:
    if isinstance(asked.request, BaseClusterRequest) and not asked.request.scores:
        asked.refuse("`silhouette_samples` is a score.", 'Remove it, or remove `"scores": false`.')
    if asked.data.points.weights is not None:
        asked.refuse("`silhouette_samples` cannot weigh rows.", "Remove it, or `sample_weight`.")


def _check_breakdowns(asked: Asked) -> None:
    if not (asked.request.describe or asked.data.decisions.described.sources):
        asked.refuse("`breakdowns` are of the columns in `describe`.", "Name some, or remove it.")


def _check_outliers(asked: Asked) -> None:
    if not asked.data.points.metric.is_distance:
        asked.refuse("Affinities are not distances, so no row lies far off.", "Remove `outliers`.")


def _check_map(asked: Asked) -> None:
    asked.require_columns("map", "Send the rows, or use `/reduce`.")
    asked.budget.require(Umap().memory, "`map`", "Leave it out of `include`.", asked.remedy)


def _map(found: Clustered, progress: Progress) -> object:
    data, seed = found.data, found.request.random_state
    return data.for_all_rows(map_of(data.points, found.fit.network, seed, progress))


def _check_probabilities(asked: Asked) -> None:
    needed = BYTES_PER_RESULT_NUMBER * len(asked.data.points) * vars(asked.request)["n_clusters"]
    hint = "Leave them out of `include`."
    asked.budget.require(lambda _: needed, "`probabilities`", hint, asked.remedy)


def _probabilities(found: Clustered, _: Progress) -> object:
    fit, features = found.fit, found.data.features
    if isinstance(fit, MixtureClustering):
        return found.data.for_all_rows(fit.probabilities())
    edited = fit.predictor().probabilities(features.for_metric(), features.gaps_in_values)
    return found.data.for_all_rows(edited)


def _strengths(found: Clustered, _: Progress) -> object:
    assert isinstance(found.original, HdbscanClustering)
    return found.data.for_all_rows(found.original.memberships)


def _levels(found: Clustered, _: Progress) -> object:
    assert isinstance(found.original, AutoClustering)
    return candidates.levels(found.original, found.data)


def _stability(found: Clustered, progress: Progress) -> object:
    fit, seed = found.fit, found.request.random_state
    method = found.estimator
    if isinstance(found.original, AutoClustering):
        method = Ensemble(len(found.clusters.sizes), seed)
    overlaps = stability(method, found.data.points, fit.labels, seed, progress)
    if None in overlaps:
        found.card.undefined(["stability"], "no resample could be fitted", "Send more rows.")
    return overlaps


def _check_free(part: str, asked: Asked) -> None:
    if getattr(asked.request, "known_labels", None) is not None:
        asked.refuse(f"`{part}` would come from fits that ignore `known_labels`.", "Remove it.")


def _rules(found: Clustered, _: Progress) -> object:
    data, clusters, most = found.data, found.clusters, found.request.max_rules
    if not learning.has_questions(data.features):
        reason = "no feature is a number, a category or a date"
        found.card.undefined(["rules"], reason, "The profiles describe the clusters.")
        return None
    return learning.learn(data.features, data.points, clusters.labels, len(clusters.sizes), most)


INCLUDES: Mapping[str, Include] = {
    "silhouette_samples": Include(
        lambda found, _: found.card.silhouettes, _check_silhouettes, needs_all_rows=True
    ),
    "profiles": Include(
        lambda found, _: profiles.describe(found.clusters), lambda it: it.require_columns("profile")
    ),
    "breakdowns": Include(
        lambda found, _: breakdowns.of(found.data, found.clusters.labels),
        _check_breakdowns,
        needs_all_rows=True,
    ),
    "probabilities": Include(_probabilities, _check_probabilities),
    "outliers": Include(
        lambda found, _: found.data.for_all_rows(outliers(found.data.points)),
        _check_outliers,
        needs_all_rows=True,
    ),
    "levels": Include(_levels, functools.partial(_check_free, "levels")),
    "rules": Include(_rules, lambda it: it.require_columns("make rules of")),
    "strengths": Include(_strengths, needs_all_rows=True),
    "map": Include(_map, _check_map, effort=0.5, needs_all_rows=True),
    "stability": Include(_stability, functools.partial(_check_free, "stability"), effort=20),
}
