"""POST /models/{name}/predict and /transform."""

from typing import Any

import numpy as np

from app.algorithms.clustering.base import NOISE
from app.algorithms.reduction.pca import Projection
from app.errors import InvalidRequestError, quote
from app.messages import ModelUse
from app.models.placers import Classifier
from app.schemas.models import NewRowsRequest, PredictResult, TransformResult
from app.service import inputs, model_cache, room
from app.service.context import Context
from app.storage.models import ModelShelf


def place(
    request: NewRowsRequest, use: ModelUse, context: Context
) -> PredictResult | TransformResult:
    version = ModelShelf(context.store).find(use.name, use.version)
    header, model = model_cache.load(context.store, version)
    placer = model.placer
    fitting_route = "predict" if isinstance(placer, Classifier) else "transform"
    if use.route != fitting_route:
        raise InvalidRequestError(
            f"Model {quote(use.name)} is a fit of {header['method']}. Use /{fitting_route}."
        )

    table = inputs.required_table(request, context, only=header["columns"])
    room.require_for_features(table, model.recipe.encoding, context.limits)
    values, notices = model.read(table)
    fields: dict[str, Any] = {
        "model": {"name": version.name, "version": version.number},
        "n_samples": table.n_rows,
        "features": header["features"],
        "parameters": header["parameters"],
        "warnings": [vars(notice) for notice in notices],
    }
    if table.index is not None:
        fields["index"] = table.index

    if isinstance(placer, Classifier):
        found = placer.predict(values)
        return PredictResult(
            kind="predict",
            labels=np.append(model.cluster_ids, NOISE)[found.clusters],
            distances=found.distances * placer.anchors.unit,
            outliers=found.outliers,
            **fields,
        )
    embedding = placer.apply(values) if isinstance(placer, Projection) else placer.transform(values)
    return TransformResult(kind="transform", embedding=embedding, **fields)
