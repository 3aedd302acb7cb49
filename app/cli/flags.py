"""A flag for each field of a request, and the API's messages in terms of those flags."""

import functools
import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from app.core.errors import quote
from app.errors import InvalidRequestError
from app.service.endpoints import Route
from app.service.schemas.datasets import UploadForm
from app.service.schemas.requests import REQUEST_TYPES

Kind = Literal["column", "pairs", "list", "switch", "value"]

_NO_FLAGS = ("data", "columns", "index", "dataset", "file", "ttl_s")
# The API takes a list for these too, and a number for a column.
_COLUMN_NAMES = ("id_column", "labels", "labels_true", "sample_weight")
_ELSEWHERE = {
    "GET /models lists": "`covey models` lists",
    "GET /models/{name}/archive, and send its bytes as they are": "`covey models export`",
    "Columns match by name, so send rows as objects, or add `columns`.": "Columns match by name.",
    "Add it to the body.": "Add it.",
    "Use /predict": "Use `covey predict`",
    "Use /transform": "Use `covey transform`",
    "Use format=csv or format=parquet": "Write a .csv or a .parquet file",
    "Use format=csv": "Write a .csv file",
    "null in the result": "blank in the output",
    "`null` in the result": "blank in the output",
    ", from /cluster": ", in `covey cluster`",
    ", from /reduce": ", in `covey reduce`",
    "a curve from /select-k": "`covey select-k`",
    "This request can draw": "Here --plot can be",
    "another kind of request": "another command",
    "Stored, but a request that uses them": "Read, but a command that uses them",
    "Only /predict": "Only `covey predict`",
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
        kinds: dict[Any, Kind] = {dict: "pairs", list: "list", bool: "switch"}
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
    return {field: Flag(field, each) for field, each in infos.items() if field not in _NO_FLAGS}


OF_A_FILE = {
    field: Flag(field, {"": info})
    for field, info in UploadForm.model_fields.items()
    if field not in _NO_FLAGS
}


def reworded(message: str, route: Route = "cluster") -> str:
    """A caller's own text, which a message has in double quotes, is left as it is."""
    flags = of_request(route) | OF_A_FILE
    for words, ours in _ELSEWHERE.items():
        message = message.replace(words, ours)
    fields = "|".join(flags)
    coined = "|".join(field for field in flags if "_" in field)
    pattern = (
        rf'"(?P<key>{fields})": "?(?P<value>[\w.]*\w)"?|"(?:[^"\\]|\\.)*"'
        rf"|`(?P<field>{fields})(?=[`\[])`?(?:(?P<item>\[.*?\])`)?"
        rf"|\b(?P<set>{fields})=(?P<to>\w+)|\b(?P<bare>{coined})\b"
    )

    def as_flag(found: re.Match[str]) -> str:
        field = found["key"] or found["field"] or found["set"] or found["bare"]
        if field is None:
            return found[0]
        flag, value = flags[field], found["value"] or found["to"]
        if flag.kind == "switch" and value:
            return flag.name if value == "true" else f"--no-{flag.name[2:]}"
        return " ".join(filter(None, [flag.name, value, found["item"]]))

    message = re.sub(pattern, as_flag, message)
    return re.sub(
        r"\b([Ss])end (?=-)", lambda found: "Add " if found[1] == "S" else "add ", message
    )
