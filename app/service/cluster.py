"""POST /cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.core.arrays import Ints
from app.core.cluster.affinity_propagation import AffinityPropagation
from app.core.cluster.base import NOISE, Clustering, Method
from app.core.cluster.gaussian_mixture import GaussianMixture
from app.core.cluster.kmeans import KMeans
from app.core.points import Points
from app.core.progress import Progress, part_of
from app.core.scores.stability import stability
from app.errors import InvalidRequestError, counted
from app.service import inputs, labelling, methods, profiles, room
from app.service.codes import deciding_codes
from app.service.context import Context
from app.service.features import Features
from app.service.labelling import Labelling
from app.service.models import saving
from app.service.models.model import Model
from app.service.models.numbering import carry_over
from app.service.models.placers import Classifier
from app.service.models.recipe import Recipe
from app.service.results import common_fields
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.clustering import ClusterResult
from app.service.scoring import Scorecard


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
    if "probabilities" in request.include and request.method != "gaussian_mixture":
        raise InvalidRequestError(
            "Only method gaussian_mixture has `probabilities`. Use it, or remove them.",
            at=["include"],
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
    if "probabilities" in request.include and isinstance(method, GaussianMixture):
        needed = room.BYTES_PER_RESULT_NUMBER * len(points) * method.n_clusters
        hint = "Leave them out of `include`."
        room.require(needed, context.limits, chosen, work="`probabilities`", hint=hint)
    return Plan(request, chosen, points, method, truth)


def run(plan: Plan, context: Context, progress: Progress) -> ClusterResult:
    request, chosen, points = plan.request, plan.chosen, plan.points
    fitted, scored = (0.04, 0.05) if "stability" in request.include else (0.8, 1)
    clustering = plan.method.fit(points, part_of(progress, 0, fitted))
    labels, sizes = clustering.labels, np.bincount(clustering.labels - NOISE)[1:]
    card = _score(plan, labels, part_of(progress, fitted, scored))
    parts = _included(plan, clustering, card, part_of(progress, scored, 1))
    codes = deciding_codes(chosen, labels) if "structure" in clustering.outputs else []
    fields: dict[str, Any] = common_fields(
        request,
        chosen,
        n_samples=len(labels),
        resolved=clustering.resolved,
        notices=[*clustering.notices, *codes, *card.notices],
    )
    fields |= {"kind": "cluster", "method": request.method}

    ids = np.arange(len(sizes))
    if request.save_as is not None:
        version, ids = _save(request.save_as, plan, clustering, fields, context)
        fields["model"] = {"name": request.save_as, "version": version}
    fields |= {
        "labels": chosen.for_all_rows(np.append(ids, NOISE)[labels]),
        "n_clusters": len(sizes),
        "cluster_ids": ids,
        "sizes": sizes,
        "centroids": methods.centroids(clustering, points, chosen),
        "scores": card.scores if request.scores else None,
        **clustering.outputs,
        **parts,
    }
    if "exemplars" in fields:
        fields["exemplars"] = chosen.table_rows(fields["exemplars"])
    if "profiles" in request.include:
        fields["profiles"] = profiles.describe(chosen, points, labels, ids.tolist())
    return ClusterResult(**fields)


def _included(
    plan: Plan, clustering: Clustering, card: Scorecard, progress: Progress
) -> dict[str, object]:
    request, points = plan.request, plan.points
    parts = {}
    if "silhouette_samples" in request.include:
        parts["silhouette_samples"] = card.silhouettes
    if "probabilities" in request.include and clustering.gaussians is not None:
        probabilities = clustering.gaussians.probabilities(points.values)
        parts["probabilities"] = plan.chosen.for_all_rows(probabilities)
    if "stability" in request.include:
        method = clustering.found_by or plan.method
        overlaps = stability(method, points, clustering.labels, request.random_state, progress)
        if None in overlaps:
            card.undefined(["stability"], "no resample could be fitted", "Send more rows.")
        parts["stability"] = overlaps
    return parts


def _score(plan: Plan, labels: Ints, progress: Progress) -> Scorecard:
    request, card = plan.request, Scorecard()
    if not request.scores:
        return card
    if plan.truth is not None:
        truth = plan.chosen.of_kept_rows(plan.truth.codes)
        card.note_nulls(truth)
        # Noise counts as one more group.
        card.compare(labels - NOISE, truth)
    if n_noise := int(np.count_nonzero(labels == NOISE)):
        card.note_noise(n_noise, "Compare scores only between results with about as much noise.")
    card.measure(
        plan.chosen,
        plan.points,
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

    return saving.save(name, build, plan.chosen.table, fields, context)


def _for_prepared_rows(method: Method, chosen: Features) -> Method:
    """Bring the parameters that speak of the caller's rows or units into line with the points."""
    if isinstance(method, KMeans) and not isinstance(method.init, str):
        return replace(method, init=_prepared_centers(method.init, chosen))
    if isinstance(method, AffinityPropagation) and isinstance(method.preference, Sequence):
        if len(method.preference) != chosen.table.n_rows:
            raise InvalidRequestError(
                f"`preference` has {counted(len(method.preference), 'value')}, but the data has "
                f"{counted(chosen.table.n_rows, 'row')}. Give one for each row, or one for all.",
                at=["preference"],
            )
        return replace(method, preference=chosen.of_kept_rows(np.array(method.preference)).tolist())
    return method


def _prepared_centers(centers: Any, chosen: Features) -> Any:
    for number, center in enumerate(centers):
        if len(center) != len(chosen.names):
            raise InvalidRequestError(
                f"Centre {number} has {counted(len(center), 'value')}, but the data has "
                f"{counted(len(chosen.names), 'feature')}. Give a value for each.",
                at=["init", number],
            )
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = chosen.scaling.apply(np.array(centers, np.float64).reshape(-1, len(chosen.names)))
        return chosen.projection.apply(scaled) if chosen.projection else scaled
