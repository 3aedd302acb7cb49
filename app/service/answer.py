"""A result as JSON, whole or in some of its fields."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel

from app.core.errors import quote
from app.errors import InvalidRequestError
from app.service.endpoints import Route
from app.service.requests import RESULT_TYPES
from app.service.schemas.validation import no_such_field

Fields = Collection[str] | None

_ALWAYS_SENT = ("kind", "warnings")
_NUMBERS_AT_ONCE = 50_000


def read_fields(route: Route, listed: str | None) -> list[str] | None:
    """Take the `fields` of a query."""
    if listed is None:
        return None
    names, valid = [name.strip() for name in listed.split(",")], RESULT_TYPES[route].model_fields
    if unknown := [name for name in names if name not in valid]:
        raise InvalidRequestError(
            f"The query parameter fields: {no_such_field(unknown[0], list(valid))}"
        )
    return [*_ALWAYS_SENT, *names]


def encode(result: BaseModel, fields: Fields = None) -> Iterator[bytes]:
    """Yield the JSON in pieces, so that no long array is ever a list of Python's numbers."""
    given = {k: v for k, v in _given(result).items() if fields is None or k in fields}
    long = {k: v for k, v in given.items() if getattr(v, "size", 0) > _NUMBERS_AT_ONCE}
    if not long:
        yield _ENCODER.encode(given)
        return
    for position, (name, value) in enumerate(given.items()):
        yield f"{',' if position else '{'}{quote(name)}:".encode()
        if name not in long:
            yield _ENCODER.encode(value)
            continue
        step = max(_NUMBERS_AT_ONCE * len(value) // value.size, 1)
        for start in range(0, len(value), step):
            yield (b"," if start else b"[") + _ENCODER.encode(value[start : start + step])[1:-1]
        yield b"]"
    yield b"}"


def select(stored: bytes, fields: Collection[str]) -> bytes:
    """Return some fields of a result that is JSON already."""
    parts = msgspec.json.decode(stored, type=dict[str, msgspec.Raw])
    return _ENCODER.encode({name: part for name, part in parts.items() if name in fields})


def _given(model: BaseModel) -> Mapping[str, Any]:
    given = model.model_fields_set
    fields = type(model).model_fields
    return {fields[name].alias or name: part for name, part in vars(model).items() if name in given}


def _as_json(value: object) -> object:
    if isinstance(value, BaseModel):
        return _given(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))


_ENCODER = msgspec.json.Encoder(enc_hook=_as_json)
