"""POST /cluster."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.algorithms.clustering.base import Method
from app.algorithms.clustering.kmeans import KMeans
from app.algorithms.points import Points
from app.algorithms.progress import Progress, part_of
from app.errors import InvalidRequestError, counted
from app.messages import Limits
from app.schemas.cluster import BaseClusterRequest, ClusterResult
from app.service import inputs, methods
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


def check(request: BaseClusterRequest, limits: Limits) -> Plan:
    if request.include and not request.scores:
        raise InvalidRequestError(
            '`silhouette_samples` is a score. Remove it, or remove "scores": false.', at=["include"]
        )
    table = inputs.required_table(request, limits)
    truth = None
    if request.labels_true is not None:
        truth = labelling.read(request.labels_true, table, "labels_true")
    method = methods.named_by(request)
    chosen, points = inputs.prepare(request, table, method.space, request.labels_true)
    if isinstance(method, KMeans) and not isinstance(method.init, str):
        method = _with_scaled_centres(method, chosen)
    methods.check(request.method, method, points, chosen, limits)
    return Plan(request, chosen, points, method, truth)


def run(plan: Plan, progress: Progress) -> ClusterResult:
    request, chosen, points = plan.request, plan.chosen, plan.points
    clustering = plan.method.fit(points, part_of(progress, 0, _SHARE_OF_FITTING))
    labels = clustering.labels

    card = Scorecard()
    per_row = "silhouette_samples" in request.include
    if request.scores:
        if plan.truth is not None:
            card.note_nulls(plan.truth.codes)
            card.compare(labels, plan.truth.codes)
        card.measure(
            points,
            chosen.values,
            labels,
            sample_size=request.sample_size,
            per_row=per_row,
            seed=request.random_state,
            progress=part_of(progress, _SHARE_OF_FITTING, 1),
        )

    sizes = np.bincount(labels)
    fields: dict[str, Any] = {
        "kind": "cluster",
        "method": request.method,
        "labels": labels,
        "n_clusters": len(sizes),
        "cluster_ids": np.arange(len(sizes)),
        "sizes": sizes,
        "centroids": methods.centroids(clustering, points, chosen),
        "scores": card.scores if request.scores else None,
        **clustering.outputs,
    }
    if per_row:
        fields["silhouette_samples"] = card.silhouettes
    notices = [*clustering.notices, *card.notices]
    common = common_fields(
        request, chosen, n_samples=len(labels), resolved=clustering.resolved, notices=notices
    )
    return ClusterResult(**common, **fields)


def _with_scaled_centres(method: KMeans, chosen: Features) -> KMeans:
    """The caller gives centres in the data's units, and the method sees scaled rows."""
    for number, centre in enumerate(method.init):
        if len(centre) != len(chosen.names):
            raise InvalidRequestError(
                f"Centre {number} has {counted(len(centre), 'value')}, but the data has "
                f"{counted(len(chosen.names), 'feature')}. Give a value for each.",
                at=["init", number],
            )
    centres = np.array(method.init, np.float64).reshape(-1, len(chosen.names))
    with np.errstate(over="ignore"):
        return replace(method, init=chosen.scaling.apply(centres))
