"""From the bytes of a body to a JSON object."""

import codecs
from pathlib import Path
from typing import Any

import msgspec
from pydantic_core import from_json

from app.errors import InvalidRequestError, MalformedJsonError
from app.formats.json import bulk, outline
from app.formats.payload import Payload, read, size
from app.limits import Limits


class _MethodOnly(msgspec.Struct):
    method: str = ""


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


def peek_method(body: Payload) -> str:
    """Return `method` without building the rest, or "" if there is none or the body is bad."""
    try:
        with memoryview(body if isinstance(body, bytes) else bulk.mapped(body)) as content:
            start = len(codecs.BOM_UTF8) if bytes(content[:3]) == codecs.BOM_UTF8 else 0
            return msgspec.json.decode(content[start:], type=_MethodOnly).method
    except (ValueError, RecursionError):
        return ""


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
