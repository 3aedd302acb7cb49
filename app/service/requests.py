"""Each endpoint's request and result, and from a JSON object to a valid request."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from app.service.endpoints import Route
from app.service.registry import CLUSTERERS, REDUCERS
from app.service.schemas.base import Result, RowsRequest
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.drift import DriftResult
from app.service.schemas.evaluate import EvaluateRequest, EvaluateResult
from app.service.schemas.models import EditRequest, NewRowsRequest, PredictResult, TransformResult
from app.service.schemas.reduce import ReduceResult
from app.service.schemas.select_k import SelectKRequest, SelectKResult
from app.service.schemas.validation import RequestType, explain

_NEW_ROWS = RequestType("NewRowsRequest", {"": NewRowsRequest})
REQUEST_TYPES: Mapping[Route, RequestType] = {
    "reduce": RequestType("ReduceRequest", {each.name: each.schema for each in REDUCERS}),
    "cluster": RequestType("ClusterRequest", {each.name: each.schema for each in CLUSTERERS}),
    "evaluate": RequestType("EvaluateRequest", {"": EvaluateRequest}),
    "select_k": RequestType("SelectKRequest", {"": SelectKRequest}),
    "predict": _NEW_ROWS,
    "transform": _NEW_ROWS,
    "drift": _NEW_ROWS,
    "edit": RequestType("EditRequest", {"": EditRequest}),
}
RESULT_TYPES: Mapping[Route, type[Result]] = {
    "cluster": ClusterResult,
    "reduce": ReduceResult,
    "evaluate": EvaluateResult,
    "select_k": SelectKResult,
    "predict": PredictResult,
    "transform": TransformResult,
    "drift": DriftResult,
}


def validate(route: Route, document: dict[str, Any]) -> RowsRequest:
    kind = REQUEST_TYPES[route]
    if route == "cluster" and "method" not in document and document.get("n_clusters") is None:
        document = {"method": "auto", "prepare": "auto"} | document
    try:
        request = kind.adapter.validate_python(document)
    except ValidationError as error:
        raise explain(error, kind, document) from None
    # Validation has made a float of each integer in the rows, which rounds a long id.
    is_copied = isinstance(request.data, list)
    return request.model_copy(update={"data": document["data"]}) if is_copied else request
