"""POST /cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.algorithms.arrays import Ints
from app.algorithms.clustering.affinity_propagation import AffinityPropagation
from app.algorithms.clustering.base import Clustering, Method
from app.algorithms.clustering.kmeans import KMeans
from app.algorithms.points import Points
from app.algorithms.progress import Progress, part_of
from app.errors import InvalidRequestError, counted
from app.models.model import Model
from app.models.numbering import carry_over
from app.models.placers import Classifier
from app.models.recipe import Recipe
from app.schemas.cluster import BaseClusterRequest, ClusterResult
from app.service import inputs, methods, profiles, saving
from app.service.context import Context
from app.service.results import common_fields
from app.service.scoring import Scorecard
from app.tables import labelling
from app.tables.features import Features
from app.tables.labelling import Labelling

_SHARE_OF_FITTING = 0.8


@dataclass(frozen=True)
class Plan:
    request: BaseClusterRequest
    chosen: Features
    points: Points
    method: Method
    truth: Labelling | None


def check(request: BaseClusterRequest, context: Context) -> Plan:
    if "silhouette_samples" in request.include and not request.scores:
        raise InvalidRequestError(
            '`silhouette_samples` is a score. Remove it, or remove "scores": false.', at=["include"]
        )
    table = inputs.required_table(request, context)
    truth = None
    if request.labels_true is not None:
        truth = labelling.read(request.labels_true, table, "labels_true")
    method = methods.named_by(request)
    chosen, points = inputs.prepare(
        request, table, method.space, context.limits, request.labels_true
    )
    if "profiles" in request.include:
        profiles.check(points)
    if request.save_as is not None:
        saving.check(points)
    method = _for_prepared_rows(method, chosen)
    methods.check(request.method, method, points, chosen, context.limits)
    return Plan(request, chosen, points, method, truth)


def run(plan: Plan, context: Context, progress: Progress) -> ClusterResult:
    request, chosen, points = plan.request, plan.chosen, plan.points
    clustering = plan.method.fit(points, part_of(progress, 0, _SHARE_OF_FITTING))
    labels, sizes = clustering.labels, np.bincount(clustering.labels)
    card = _score(plan, labels, part_of(progress, _SHARE_OF_FITTING, 1))
    fields: dict[str, Any] = common_fields(
        request,
        chosen,
        n_samples=len(labels),
        resolved=clustering.resolved,
        notices=[*clustering.notices, *card.notices],
    )
    fields |= {"kind": "cluster", "method": request.method}

    ids = np.arange(len(sizes))
    if request.save_as is not None:
        version, ids = _save(request.save_as, plan, clustering, fields, context)
        fields["model"] = {"name": request.save_as, "version": version}
    fields |= {
        "labels": chosen.for_all_rows(ids[labels]),
        "n_clusters": len(sizes),
        "cluster_ids": ids,
        "sizes": sizes,
        "centroids": methods.centroids(clustering, points, chosen),
        "scores": card.scores if request.scores else None,
        **clustering.outputs,
    }
    if "exemplars" in fields:
        fields["exemplars"] = chosen.table_rows(fields["exemplars"])
    if "silhouette_samples" in request.include:
        values = card.silhouettes
        fields["silhouette_samples"] = None if values is None else chosen.for_all_rows(values)
    if "profiles" in request.include:
        fields["profiles"] = profiles.describe(chosen, points, labels, ids.tolist())
    return ClusterResult(**fields)


def _score(plan: Plan, labels: Ints, progress: Progress) -> Scorecard:
    request, card = plan.request, Scorecard()
    if not request.scores:
        return card
    if plan.truth is not None:
        truth = plan.chosen.of_kept_rows(plan.truth.codes)
        card.note_nulls(truth)
        card.compare(labels, truth)
    card.measure(
        plan.points,
        plan.chosen.values,
        labels,
        sample_size=request.sample_size,
        per_row="silhouette_samples" in request.include,
        seed=request.random_state,
        progress=progress,
    )
    return card


def _save(
    name: str, plan: Plan, clustering: Clustering, fields: dict[str, Any], context: Context
) -> tuple[int, Ints]:
    recipe = Recipe.of(plan.chosen, plan.request.missing)
    classifier = Classifier.of(plan.points, clustering)

    def build(previous: Model | None, next_id: int) -> Model:
        return Model(
            recipe, classifier, carry_over(previous, plan.chosen, clustering.labels, next_id)
        )

    return saving.save(name, build, fields, context)


def _for_prepared_rows(method: Method, chosen: Features) -> Method:
    """Bring the parameters that speak of the caller's rows or units into line with the points."""
    if isinstance(method, KMeans) and not isinstance(method.init, str):
        return replace(method, init=_prepared_centres(method.init, chosen))
    if isinstance(method, AffinityPropagation) and isinstance(method.preference, Sequence):
        if len(method.preference) != chosen.table.n_rows:
            raise InvalidRequestError(
                f"`preference` has {counted(len(method.preference), 'value')}, but the data has "
                f"{counted(chosen.table.n_rows, 'row')}. Give one for each row, or one for all.",
                at=["preference"],
            )
        return replace(method, preference=chosen.of_kept_rows(np.array(method.preference)).tolist())
    return method


def _prepared_centres(centres: Any, chosen: Features) -> Any:
    for number, centre in enumerate(centres):
        if len(centre) != len(chosen.names):
            raise InvalidRequestError(
                f"Centre {number} has {counted(len(centre), 'value')}, but the data has "
                f"{counted(len(chosen.names), 'feature')}. Give a value for each.",
                at=["init", number],
            )
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = chosen.scaling.apply(np.array(centres, np.float64).reshape(-1, len(chosen.names)))
        return chosen.projection.apply(scaled) if chosen.projection else scaled
