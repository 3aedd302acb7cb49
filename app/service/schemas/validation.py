"""Choosing the model for a body, and wording Pydantic's errors as a few faults with pointers."""

import difflib
import functools
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Tag, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails
from typing_extensions import TypeAliasType

from app.core.errors import Message, quote
from app.errors import MAX_FAULTS, Fault, InvalidRequestError, pointer
from app.service.schemas.base import RowsRequest

Path = tuple[str | int, ...]

_SHOULD_BE = "Input should be "
_PLAINER_TYPES = {
    "a valid list": "an array",
    "a valid dictionary": "an object",
    "a valid integer": "an integer",
    "a valid number": "a number",
    "a valid string": "a string",
    "a valid boolean": "true or false",
}
_LIKENESS_OF_A_TYPO = 0.7
# Names from other tools, which spelling alone would not lead back to ours.
_SYNONYMS = {
    "k": "n_clusters",
    "x": "data",
    "rows": "data",
    "points": "data",
    "scaling": "scale",
    "seed": "random_state",
    "algorithm": "method",
    "labels_pred": "labels",
}


@dataclass(frozen=True)
class RequestType:
    """An endpoint's body: one model, or one for each method, of which the first is the default."""

    name: str
    models: Mapping[str, type[RowsRequest]]

    @property
    def has_methods(self) -> bool:
        return len(self.models) > 1

    @functools.cached_property
    def adapter(self) -> TypeAdapter[RowsRequest]:
        if not self.has_methods:
            return TypeAdapter(*self.models.values())
        tagged = (Annotated[model, Tag(method)] for method, model in self.models.items())
        # A callable, because `Field(discriminator=...)` refuses a body that leaves `method` out.
        choice: Any = Annotated[
            functools.reduce(operator.or_, tagged), Discriminator(self.method_of)
        ]
        named: Any = TypeAliasType(self.name, choice)
        return TypeAdapter(named)

    def method_of(self, document: dict[str, Any]) -> Any:
        default = next(iter(self.models))
        return document.get("method", default) if self.has_methods else default


def explain(
    error: ValidationError, kind: RequestType, document: dict[str, Any]
) -> InvalidRequestError:
    details = error.errors(include_url=False, include_context=False)
    if details[0]["type"] in ("union_tag_invalid", "union_tag_not_found"):
        methods = ", ".join(kind.models)
        return InvalidRequestError(
            f"`method` should be one of {methods}, but is {_describe(document['method'])}.",
            at=["method"],
        )

    by_path: dict[Path, list[ErrorDetails]] = {}
    for detail in details[: MAX_FAULTS * 10]:
        steps = detail["loc"][1:] if kind.has_methods else detail["loc"]
        by_path.setdefault(_path(steps, document), []).append(detail)
    paths = _deepest(by_path)[:MAX_FAULTS]
    messages = [_word(path, by_path[path], kind, document) for path in paths]
    faults = [Fault(pointer(p), each.message) for p, each in zip(paths, messages, strict=True)]
    others = " See `errors` for more." if len(faults) > 1 else ""
    first = replace(messages[0], advice=(messages[0].advice + others).strip())
    return InvalidRequestError(first, faults=faults)


def _path(steps: Path, document: dict[str, Any]) -> Path:
    """Return the steps that lead through the document, less the names of unions' members."""
    path = [steps[0]]
    node: Any = document.get(str(steps[0]))
    for step in steps[1:]:
        if isinstance(step, int) or (isinstance(node, dict) and step in node):
            node = node[step]
            path.append(step)
    return tuple(path)


def _deepest(paths: Iterable[Path]) -> list[Path]:
    """Drop "should be a string" from a union whose list member got as far as a bad element."""
    paths = list(paths)
    outer = {path[:depth] for path in paths for depth in range(len(path))}
    return [path for path in paths if path not in outer]


def _word(
    path: Path, details: list[ErrorDetails], kind: RequestType, document: dict[str, Any]
) -> Message:
    first = details[0]
    if first["type"] == "extra_forbidden" and path[1:]:
        return _about(path, "is no field", "Remove it.")
    if first["type"] == "extra_forbidden":
        return Message(_unknown_field(str(path[0]), kind, document))
    if first["type"] == "missing":
        return _about(
            path if first["loc"][-1] == path[-1] else (*path, first["loc"][-1]),
            "is required",
            "Add it.",
        )
    if any(detail["type"] == "too_short" for detail in details):
        return _about(path, "is empty", "Give at least one row.")
    if any(detail["type"] == "string_pattern_mismatch" for detail in details):
        return _about(
            path,
            "should be up to 100 letters (A to Z), digits, dots, dashes and underscores, "
            "starting with a letter or a digit",
        )
    wanted = dict.fromkeys(detail["msg"].removeprefix(_SHOULD_BE) for detail in details)
    options = " or ".join(_PLAINER_TYPES.get(words, words) for words in wanted)
    return _about(path, f"should be {options}, but is {_describe(first['input'])}")


def _unknown_field(name: str, kind: RequestType, document: dict[str, Any]) -> str:
    method = kind.method_of(document)
    if owners := [other for other, model in kind.models.items() if name in model.model_fields]:
        owned = f"`{name}` is for method {' or '.join(owners)}, not {method}."
        return f"{owned} Remove it, or change `method`."
    return no_such_field(name, list(kind.models[method].model_fields))


def no_such_field(name: str, valid: list[str]) -> str:
    close = difflib.get_close_matches(name[:100].lower(), valid, n=1, cutoff=_LIKENESS_OF_A_TYPO)
    begun = [field for field in valid if len(name) > 3 and field.startswith(name.lower())]
    nearest = next((n for n in (_SYNONYMS.get(name.lower()), *close, *begun) if n in valid), None)
    hint = f"The nearest valid name is `{nearest}`." if nearest else "/docs lists those that exist."
    return f"There is no field {quote(name)}. {hint}"


def _about(path: Path, fault: str, advice: str = "") -> Message:
    match path:
        case ("data", int(row)):
            return Message(fault, advice, row=row)
        case ("data", int(row), str(column)):
            return Message(fault, advice, row=row, column=column)
        case ("data", int(row), position):
            return Message(fault, advice, row=row, position=int(position))
    name = f"`{path[0]}{''.join(f'[{quote(step)}]' for step in path[1:])}`"
    key = path[1] if path[1:] and isinstance(path[1], str) else None
    return Message(f"{name} {fault}.", advice, column=key)


def _describe(value: object) -> str:
    if isinstance(value, list | np.ndarray):
        return "an array"
    if isinstance(value, dict):
        return "an object"
    return "too large" if isinstance(value, int) and abs(value) > 10**30 else quote(value)
