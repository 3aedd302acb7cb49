"""A flag for each field of a request, and the API's messages in terms of those flags."""

import functools
import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from app.core.errors import quote
from app.errors import InvalidRequestError
from app.service.endpoints import Route
from app.service.requests import REQUEST_TYPES
from app.service.schemas.base import Pivot
from app.service.schemas.datasets import UploadForm

Kind = Literal["column", "pairs", "list", "switch", "value"]

_NO_FLAGS = ("data", "columns", "index", "dataset", "file", "ttl_s")
# One flag stands for the upload's field and the request's.
OF_BOTH = "na_values"
# The API takes a list for these too, and a number for a column.
_COLUMN_NAMES = ("id_column", "labels", "labels_true", "known_labels", "sample_weight", "group_by")
_TERMS = {
    "GET /models": "`covey models`",
    "GET /models/{name}/archive": "`covey models export`",
    "format=csv": "a .csv file",
    "format=parquet": "a .parquet file",
    "plot": "--plot",
    "cells=parsed": "--cells parsed",
    "null": "blank",
    **{
        f"/{command}": f"`covey {command}`"
        for command in ("cluster", "reduce", "select-k", "evaluate", "predict", "transform")
    },
}


@dataclass(frozen=True)
class Flag:
    field: str
    infos: Mapping[str, FieldInfo]
    """By each method that has it."""

    @property
    def name(self) -> str:
        return "-k" if self.field == "n_clusters" else self.long_name

    @property
    def long_name(self) -> str:
        return f"--{self.field.replace('_', '-')}"

    @functools.cached_property
    def _types(self) -> list[Any]:
        return [each for info in self.infos.values() for each in _leaves(info.annotation)]

    @property
    def kind(self) -> Kind:
        if self.field in _COLUMN_NAMES:
            return "column"
        kinds: dict[Any, Kind] = {dict: "pairs", Pivot: "pairs", list: "list", bool: "switch"}
        return kinds.get(self._types[0], "value")

    @property
    def choices(self) -> list[str]:
        return list(dict.fromkeys(each for each in self._types if isinstance(each, str)))

    def read(self, given: Any, columns: Collection[str] = ()) -> object:
        """Return the field's value. What is left as it was typed, the schema will refuse."""
        match self.kind:
            case "list":
                return [
                    n for each in given for n in ([each] if each in columns else each.split(","))
                ]
            case "pairs":
                if odd := [each for each in given if "=" not in each]:
                    raise InvalidRequestError(
                        f"{self.name} takes COLUMN=VALUE, not {quote(odd[0])}."
                    )
                pairs = (each.rpartition("=") for each in given)
                return {name: self._value(value) for name, _, value in pairs}
            case "value":
                return self._value(given)
        return given

    def _value(self, text: str) -> object:
        if self.field == "types" and text.startswith("ordinal:"):
            return {"ordinal": text.removeprefix("ordinal:").split(",")}
        if int in self._types or float in self._types:
            with suppress(ValueError):
                return json.loads(text)
            with suppress(ValueError):
                return float(text)
        return text


def _leaves(annotation: Any) -> Iterator[Any]:
    """Yield the containers, the plain types and the literal values in a type, outermost first."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (list, dict, None):
        yield origin or annotation
    for each in arguments[:1] if origin is Annotated else arguments:
        yield from _leaves(each)


@functools.cache
def of_request(route: Route) -> dict[str, Flag]:
    infos: dict[str, dict[str, FieldInfo]] = {}
    for method, model in REQUEST_TYPES[route].models.items():
        for field, info in model.model_fields.items():
            infos.setdefault(field, {})[method] = info
    return {
        field: Flag(field, each)
        for field, each in infos.items()
        if field not in (*_NO_FLAGS, OF_BOTH)
    }


OF_A_FILE = {
    field: Flag(field, {"": info})
    for field, info in UploadForm.model_fields.items()
    if field not in _NO_FLAGS
}


def split_na_values(
    given: list[str] | None,
) -> tuple[list[str] | None, dict[str, list[str]] | None]:
    """`q1=99,q1=98` is for one column, `{}` turns off the search, and the rest is for the file."""
    of_the_file, by_column = [], dict[str, list[str]]()
    for each in given or ():
        if "=" in each[1:] and not each.startswith("["):
            for name, _, mark in (pair.rpartition("=") for pair in each.split(",")):
                by_column.setdefault(name, []).append(mark)
        elif each != "{}":
            of_the_file.append(each)
    return of_the_file or None, by_column if by_column or "{}" in (given or ()) else None


def reworded(message: str, route: Route = "cluster") -> str:
    """Put a flag or a command in place of each of the API's terms, which are in backticks."""
    flags, pieces = of_request(route) | OF_A_FILE, message.split("`")
    pieces[1::2] = (_TERMS.get(term) or _as_flag(term, flags) for term in pieces[1::2])
    return "".join(pieces)


def _as_flag(term: str, flags: Mapping[str, Flag]) -> str:
    """A term for a field is `name`, `name[key]`, `name=value` or `"name": value`."""
    name, _, value = term.partition(": " if term.startswith('"') else "=")
    name, bracket, key = name.strip('"').partition("[")
    if (flag := flags.get(name)) is None:
        return f"`{term}`"
    if flag.kind == "switch" and value:
        return flag.name if value == "true" else f"--no-{flag.name[2:]}"
    return " ".join(filter(None, [flag.name, value.strip('"'), bracket + key]))
