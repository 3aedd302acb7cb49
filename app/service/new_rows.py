"""POST /models/{name}/predict and /transform."""

from typing import Any

import numpy as np

from app.algorithms.clustering.base import NOISE
from app.algorithms.reduction.pca import Projection
from app.errors import InvalidRequestError, quote
from app.messages import ModelUse, Payload
from app.models.model import Model
from app.models.placers import Classifier
from app.schemas import requests
from app.schemas.base import RowsRequest
from app.schemas.models import PredictResult, TransformResult
from app.service import inputs, model_cache, room
from app.service.context import Context
from app.storage.models import Header, History, Version


def place(body: Payload, use: ModelUse, context: Context) -> PredictResult | TransformResult:
    def load(history: History) -> tuple[Version, Header, Model]:
        version = history.find(use.version)
        return version, *model_cache.load(context.models, version)

    version, header, model = context.models.read(use.name, load)
    placer = model.placer
    fitting_route = "predict" if isinstance(placer, Classifier) else "transform"
    if use.route != fitting_route:
        raise InvalidRequestError(
            f"Model {quote(use.name)} is a fit of {header['method']}. Use /{fitting_route}."
        )

    request = _decode(body, header["columns"], context)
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


def _decode(body: Payload, columns: list[str], context: Context) -> RowsRequest:
    """Empty the extra columns first, as they may hold what no table could, such as objects."""
    document = requests.parse(body, context.limits)
    rows, names = document.get("data"), document.get("columns")
    wanted = {*columns, str(document.get("id_column"))}
    names = names if isinstance(names, list) else []
    extra = [position for position, name in enumerate(names) if str(name) not in wanted]
    for row in rows if isinstance(rows, list) else ():
        if isinstance(row, dict):
            row.update(dict.fromkeys(row.keys() - wanted))
        elif extra and isinstance(row, list) and len(row) > extra[-1]:
            for position in extra:
                row[position] = None
    return requests.validate(requests.REQUEST_TYPES["new_rows"], document)
