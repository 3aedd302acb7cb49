"""POST /reduce."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.algorithms.points import Points
from app.algorithms.progress import Progress
from app.algorithms.reduction.base import Embedding, Reducer
from app.algorithms.reduction.pca import Pca, PcaEmbedding
from app.algorithms.reduction.tsne import Tsne
from app.messages import Limits
from app.schemas.reduce import BaseReduceRequest, PcaRequest, ReduceResult
from app.service import inputs
from app.service.results import BYTES_PER_RESULT_NUMBER, common_fields
from app.tables.features import Features

_METHODS: Mapping[str, type[Reducer]] = {"pca": Pca, "tsne": Tsne}


@dataclass(frozen=True)
class Plan:
    request: BaseReduceRequest
    chosen: Features
    points: Points
    method: Reducer


def check(request: BaseReduceRequest, limits: Limits) -> Plan:
    kind = _METHODS[request.method]
    method = kind(
        **{field.name: getattr(request, field.name) for field in dataclasses.fields(kind)}
    )
    chosen, points = inputs.prepare(request, inputs.required_table(request, limits), method.space)
    method.check(points)

    n_rows, n_columns = chosen.values.shape
    parts = {"covariance": n_columns**2, "reconstruction": n_rows * n_columns}
    included = set(request.include) if isinstance(request, PcaRequest) else set()
    inputs.require_memory(
        method.memory(points) + BYTES_PER_RESULT_NUMBER * sum(parts[part] for part in included),
        limits,
        chosen,
        work=f"Method {request.method}",
        way_out="Leave out `include`, or send less data." if included else "Send less data.",
    )
    return Plan(request, chosen, points, method)


def run(plan: Plan, progress: Progress) -> ReduceResult:
    request = plan.request
    embedding: Embedding = plan.method.fit(plan.points, progress)
    fields: dict[str, Any] = {"embedding": embedding.coordinates, **embedding.outputs}
    if isinstance(request, PcaRequest) and isinstance(embedding, PcaEmbedding):
        fields |= _pca_in_callers_units(request, embedding, plan.chosen)
    common = common_fields(
        request,
        plan.chosen,
        n_samples=len(plan.points),
        resolved=embedding.resolved,
        notices=embedding.notices,
    )
    return ReduceResult(kind="reduce", method=request.method, **common, **fields)


def _pca_in_callers_units(
    request: PcaRequest, pca: PcaEmbedding, chosen: Features
) -> dict[str, Any]:
    squared_units = chosen.scaling.spread**2
    variances = pca.column_variances * squared_units
    fields = {
        "mean": chosen.scaling.undo(pca.mean),
        "reconstruction_error": np.mean(pca.column_errors * squared_units),
        "feature_variances": [
            {"feature": chosen.names[column], "variance": float(variances[column])}
            for column in np.argsort(-variances, kind="stable")
        ],
    }
    if "covariance" in request.include:
        centred = chosen.values - pca.mean
        fields["covariance"] = centred.T @ centred / (len(centred) - 1)
    if "reconstruction" in request.include:
        fields["reconstruction"] = chosen.scaling.undo(pca.reconstruct())
    return fields
