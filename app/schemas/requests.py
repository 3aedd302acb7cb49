"""From the bytes of a body to a valid request."""

import codecs
from collections.abc import Mapping
from typing import Any

import msgspec
from pydantic import ValidationError
from pydantic_core import from_json

from app.errors import InvalidRequestError, MalformedJsonError
from app.messages import Endpoint, Mode, Payload, read
from app.schemas.base import DataRequest, RequestType
from app.schemas.cluster import CLUSTER_REQUEST
from app.schemas.evaluate import EvaluateRequest
from app.schemas.faults import explain
from app.schemas.reduce import BACKGROUND_METHODS, REDUCE_REQUEST
from app.schemas.select_k import SelectKRequest

REQUEST_TYPES: Mapping[Endpoint, RequestType] = {
    "reduce": REDUCE_REQUEST,
    "cluster": CLUSTER_REQUEST,
    "evaluate": RequestType("EvaluateRequest", (EvaluateRequest,)),
    "select_k": RequestType("SelectKRequest", (SelectKRequest,)),
}


class _MethodOnly(msgspec.Struct):
    method: str = ""


def decode(endpoint: Endpoint, body: Payload) -> DataRequest:
    try:
        # NaN and Infinity get past this, so that the models can point at the cell.
        document = from_json(_content(body), allow_inf_nan=True)
    except ValueError as error:
        raise MalformedJsonError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise InvalidRequestError(
            'The body should be a JSON object, such as {"data": [[1, 2], [3, 4]]}.', at=[]
        )
    return validate(REQUEST_TYPES[endpoint], document)


def validate(kind: RequestType, document: dict[str, Any]) -> DataRequest:
    try:
        return kind.adapter.validate_python(document)
    except ValidationError as error:
        raise explain(error, kind, document) from None


def default_mode(body: Payload) -> Mode:
    """Return the mode of a body that names none. A bad body is refused the same in either."""
    try:
        method = msgspec.json.decode(_content(body), type=_MethodOnly).method
    except (ValueError, RecursionError):
        return "sync"
    return "async" if method in BACKGROUND_METHODS else "sync"


def _content(body: Payload) -> bytes:
    return read(body).removeprefix(codecs.BOM_UTF8)
