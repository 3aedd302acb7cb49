"""From the bytes of a body to a valid request."""

import codecs
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from pydantic import ValidationError
from pydantic_core import from_json

from app.errors import InvalidRequestError, MalformedJsonError
from app.formats.json import bulk, outline
from app.formats.payload import Payload, read, size
from app.limits import Limits
from app.service.actions import Endpoint, Mode
from app.service.schemas.base import RowsRequest
from app.service.schemas.cluster import CLUSTER_REQUEST
from app.service.schemas.evaluate import EvaluateRequest
from app.service.schemas.faults import explain
from app.service.schemas.models import NewRowsRequest
from app.service.schemas.reduce import BACKGROUND_METHODS, REDUCE_REQUEST
from app.service.schemas.request_type import RequestType
from app.service.schemas.select_k import SelectKRequest

REQUEST_TYPES: Mapping[Endpoint, RequestType] = {
    "reduce": REDUCE_REQUEST,
    "cluster": CLUSTER_REQUEST,
    "evaluate": RequestType("EvaluateRequest", (EvaluateRequest,)),
    "new_rows": RequestType("NewRowsRequest", (NewRowsRequest,)),
    "select_k": RequestType("SelectKRequest", (SelectKRequest,)),
}


class _MethodOnly(msgspec.Struct):
    method: str = ""


def decode(endpoint: Endpoint, body: Payload, limits: Limits) -> RowsRequest:
    return validate(REQUEST_TYPES[endpoint], parse(body, limits))


def parse(body: Payload, limits: Limits) -> dict[str, Any]:
    document = _parse_large(body, limits) if isinstance(body, Path) else None
    if document is None:
        outline.require_memory(outline.COPIES_OF_THE_TEXT * size(body), limits)
        document = _parse_text(read(body), limits)
    if not isinstance(document, dict):
        raise InvalidRequestError(
            'The body should be a JSON object, such as {"data": [[1, 2], [3, 4]]}.', at=[]
        )
    return document


def validate(kind: RequestType, document: dict[str, Any]) -> RowsRequest:
    try:
        request = kind.adapter.validate_python(document)
    except ValidationError as error:
        raise explain(error, kind, document) from None
    # Validation has made a float of each integer in the rows, which rounds a long id.
    is_copied = isinstance(request.data, list)
    return request.model_copy(update={"data": document["data"]}) if is_copied else request


def default_mode(body: Payload) -> Mode:
    """Return the mode of a body that names none. A bad body is refused the same in either."""
    try:
        with memoryview(body if isinstance(body, bytes) else bulk.mapped(body)) as content:
            start = len(codecs.BOM_UTF8) if bytes(content[:3]) == codecs.BOM_UTF8 else 0
            method = msgspec.json.decode(content[start:], type=_MethodOnly).method
    except (ValueError, RecursionError):
        return "sync"
    return "async" if method in BACKGROUND_METHODS else "sync"


def _parse_text(content: bytes, limits: Limits) -> object:
    outline.require_parsable(content, limits)
    try:
        # NaN and Infinity get past this, so that the models can point at the cell.
        return from_json(content.removeprefix(codecs.BOM_UTF8), allow_inf_nan=True)
    except ValueError as error:
        raise MalformedJsonError(f"The body is not valid JSON: {error}.") from None


def _parse_large(body: Path, limits: Limits) -> object | None:
    """Return the document with its long arrays in NumPy, or None if it must be parsed whole."""
    lifted = bulk.lift(body, limits.memory)
    if lifted is None:
        return None
    try:
        document = _parse_text(lifted.remainder, limits)
    except MalformedJsonError:
        # The error's position should be the one in the caller's own text.
        return None
    return document if lifted.restore(document) else None
