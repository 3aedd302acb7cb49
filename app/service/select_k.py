"""POST /select-k."""

from dataclasses import dataclass
from typing import Any

from app.core.cluster.base import SizedMethod, require_distinct_rows
from app.core.points import Points
from app.core.progress import Progress
from app.core.selection.search import Search
from app.errors import InvalidRequestError
from app.service import inputs, methods, room
from app.service.codes import deciding_codes
from app.service.context import Context
from app.service.features import Features
from app.service.results import common_fields
from app.service.schemas.cluster import CLUSTER_REQUEST, BaseClusterRequest
from app.service.schemas.requests import validate
from app.service.schemas.select_k import SelectKRequest, SelectKResult


@dataclass(frozen=True)
class Plan:
    request: SelectKRequest
    chosen: Features
    points: Points
    search: Search
    linkage: str | None


def check(request: SelectKRequest, context: Context) -> Plan:
    limits = context.limits
    if request.k_max is not None and request.k_max < request.k_min:
        raise InvalidRequestError(
            f"`k_max` is {request.k_max}, below `k_min`. Raise it to {request.k_min} or more.",
            at=["k_max"],
        )
    clustering = _as_cluster_request(request)
    method = methods.named_by(clustering)
    assert isinstance(method, SizedMethod)
    chosen, points = inputs.prepare(
        request, inputs.required_table(request, context), method.space, limits
    )
    require_distinct_rows(points, request.k_min, "k_min")
    require_distinct_rows(points, request.k_max or 1, "k_max")
    methods.check(request.method, method, points, chosen, limits)

    search = Search(
        method,
        request.k_min,
        request.k_max,
        request.criterion,
        request.sample_size,
        request.random_state,
    )
    room.require(
        search.memory(points), limits, chosen, work="This range of k", hint="Lower `k_max`."
    )
    return Plan(request, chosen, points, search, getattr(clustering, "linkage", None))


def run(plan: Plan, context: Context, progress: Progress) -> SelectKResult:
    selection = plan.search.run(plan.points, progress)
    codes = deciding_codes(plan.chosen, selection.clustering.labels) if selection.structure else []
    common = common_fields(
        plan.request,
        plan.chosen,
        n_samples=len(plan.points),
        resolved={"k_max": max(selection.curve), "linkage": plan.linkage},
        notices=[*selection.clustering.notices, *selection.notices, *codes],
    )
    fields: dict[str, Any] = {
        "best_k": selection.best_k,
        "votes": selection.votes,
        "curve": [{"k": k, **point} for k, point in selection.curve.items()],
        "labels": plan.chosen.for_all_rows(selection.clustering.labels),
        "centroids": methods.centroids(selection.clustering, plan.points, plan.chosen),
    }
    if selection.structure:
        fields["structure"] = selection.structure
    return SelectKResult(kind="select_k", criterion=plan.request.criterion, **common, **fields)


def _as_cluster_request(request: SelectKRequest) -> BaseClusterRequest:
    """Go through /cluster's own model, for its defaults and its rules on each method."""
    passed_on = request.model_dump(
        include={"method", "linkage", "metric", "random_state"}, exclude_none=True
    )
    clustering = validate(CLUSTER_REQUEST, {**passed_on, "n_clusters": request.k_min})
    assert isinstance(clustering, BaseClusterRequest)
    return clustering
