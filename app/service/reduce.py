"""POST /reduce."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.points import Points
from app.core.progress import Progress
from app.core.reduction.base import Reducer
from app.core.reduction.pca import Pca, PcaEmbedding
from app.core.reduction.tsne import Tsne
from app.core.reduction.umap import Umap
from app.errors import InvalidRequestError
from app.service import inputs, labelling, room
from app.service.context import Context
from app.service.features import Features
from app.service.labelling import Labelling
from app.service.models import saving
from app.service.models.model import Model, Placer
from app.service.models.placers import Map
from app.service.models.recipe import Recipe
from app.service.results import common_fields
from app.service.schemas.reduce import BaseReduceRequest, PcaRequest, ReduceResult

_METHODS: Mapping[str, type[Reducer]] = {"pca": Pca, "tsne": Tsne, "umap": Umap}


@dataclass(frozen=True)
class Plan:
    request: BaseReduceRequest
    chosen: Features
    points: Points
    method: Reducer
    labels: Labelling | None


def check(request: BaseReduceRequest, context: Context) -> Plan:
    limits = context.limits
    if isinstance(request, PcaRequest) and request.pca is not None:
        raise InvalidRequestError(
            "`pca` reduces the data before another method. For PCA itself, use `n_components`.",
            at=["pca"],
        )
    method = _METHODS[request.method].of(request)
    table = inputs.required_table(request, context)
    labels = None if request.labels is None else labelling.read(request.labels, table, "labels")
    chosen, points = inputs.prepare(request, table, method.space, limits, request.labels)
    if request.save_as is not None:
        saving.check(points)
    method.check(points)

    n_rows, n_columns = chosen.values.shape
    parts = {"covariance": n_columns**2, "reconstruction": n_rows * n_columns}
    included = set(request.include) if isinstance(request, PcaRequest) else set()
    room.require(
        method.memory(points)
        + room.BYTES_PER_RESULT_NUMBER * sum(parts[part] for part in included),
        limits,
        chosen,
        work=f"Method {request.method}",
        hint="Leave out `include`, or send less data." if included else "Send less data.",
    )
    return Plan(request, chosen, points, method, labels)


def run(plan: Plan, context: Context, progress: Progress) -> ReduceResult:
    request, chosen = plan.request, plan.chosen
    embedding = plan.method.fit(plan.points, progress)
    fields = common_fields(
        request,
        chosen,
        n_samples=len(plan.points),
        resolved=embedding.resolved,
        notices=embedding.notices,
    )
    fields |= {"kind": "reduce", "method": request.method, **embedding.outputs}
    fields["embedding"] = chosen.for_all_rows(embedding.coordinates)
    placer: Placer = Map(plan.points, embedding.coordinates)
    if isinstance(request, PcaRequest) and isinstance(embedding, PcaEmbedding):
        fields |= _pca_in_callers_units(request, embedding, chosen)
        placer = embedding.projection
    if request.save_as is not None:
        model = Model(Recipe.of(chosen, request.missing), placer, np.empty(0, np.int64))
        version, _ = saving.save(request.save_as, lambda *_: model, chosen.table, fields, context)
        fields["model"] = {"name": request.save_as, "version": version}
    return ReduceResult(**fields)


def _pca_in_callers_units(
    request: PcaRequest, pca: PcaEmbedding, chosen: Features
) -> dict[str, Any]:
    squared_units, mean = chosen.scaling.spread**2, pca.projection.mean
    variances = pca.column_variances * squared_units
    fields = {
        "mean": chosen.undo(mean),
        "reconstruction_error": np.mean(pca.column_errors * squared_units),
        "feature_variances": [
            {"feature": chosen.names[column], "variance": float(variances[column])}
            for column in np.argsort(-variances, kind="stable").tolist()
        ],
    }
    if "covariance" in request.include:
        centered = chosen.values - mean
        fields["covariance"] = centered.T @ centered / (len(centered) - 1)
    if "reconstruction" in request.include:
        rebuilt = chosen.undo(pca.projection.undo(pca.coordinates))
        fields["reconstruction"] = chosen.for_all_rows(rebuilt)
    return fields
