"""Which columns are the features, and as what: the caller's word first, and then a default."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

import numpy as np

from app.core.errors import DataError, Message, Notice, ParameterError, name_some, only, quote
from app.core.preprocessing.column_types import COLUMN_TYPES, column_type
from app.core.preprocessing.column_types.base import ColumnEncoder, Detected
from app.core.preprocessing.column_types.category import Category
from app.core.preprocessing.column_types.date import formats_of
from app.core.preprocessing.column_types.flag import Flag
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.column_types.ordinal import Ordinal
from app.core.preprocessing.column_types.sparse import Sparse
from app.core.preprocessing.column_types.text import Text
from app.core.preprocessing.column_types.vector import Vector
from app.core.preprocessing.columns import Columns, named
from app.core.preprocessing.options import Options
from app.core.preprocessing.scaler import is_rounding

Value = TypeVar("Value")

_NAMED = "Named in `features`."


@dataclass(frozen=True)
class Step(Generic[Value]):
    value: Value
    reason: str = ""


@dataclass(frozen=True)
class Choice:
    """What is done with one column, and why. One with no encoder is left out."""

    encoder: ColumnEncoder | None
    reason: str
    needs_a_warning: bool = False
    transform: Step[str] = Step("none")
    weight: Step[float] = Step(1.0)

    @property
    def reasons(self) -> str:
        return " ".join(filter(None, [self.reason, self.transform.reason, self.weight.reason]))


Choices = Mapping[str, Choice]


def encoders_of(choices: Choices) -> dict[str, ColumnEncoder]:
    return {name: choice.encoder for name, choice in choices.items() if choice.encoder}


def choose(table: Columns, options: Options) -> Choices:
    """Return a choice for every column, with those in `features` first and in its order."""
    listed = named(table, options.features or (), "features")
    excluded = set(named(table, options.exclude or (), "exclude"))
    for parameter in "types", "transforms", "column_weights":
        for name in getattr(options, parameter):
            table.require(name, parameter, name)
    choices: dict[str, Choice] = {}
    free = []
    for name in dict.fromkeys([*listed, *table.names]):
        if name in excluded:
            reason = "Named in `exclude`."
        elif options.column_weights.get(name) == 0:
            reason = "Its weight in `column_weights` is 0."
        elif options.features is not None:
            reason = "" if len(choices) < len(listed) else "Not named in `features`."
        else:
            as_an_id = "" if name in options.types else options.ids.get(name, "")
            reason = options.reserved.get(name, as_an_id)
        choices[name] = Choice(None, reason) if reason else Choice(*_of(table, name, options))
        free += [] if reason or name in options.types else [name]
    used = set(encoders_of(choices))
    for name in free if options.reads_text and len(used) <= 1 else ():
        if used <= {name} and (found := Text.detect_alone(table, name)):
            choices[name] = Choice(*found)
    return choices


def detect(table: Columns, name: str) -> Detected:
    """Give a column the type that its cells and its name suggest."""
    if name in table.faults:
        return Detected(None, table.faults[name], needs_a_warning=True)
    if table.gaps(name).all():
        return Detected(None, "It has no values.")
    if _is_constant(table, name):
        return Flag.detect(table, name) or Detected(None, "It has only one value.")
    claims = (column_type(kind).detect(table, name) for kind in COLUMN_TYPES)
    found: Detected = next(filter(None, claims))
    return found


def typed(table: Columns, name: str, options: Options) -> ColumnEncoder:
    """Return the encoder of a column that is in `types`, or refuse one that cannot be read so."""
    if name in table.vectors:
        cause = f"Column {quote(name)} holds lists, which have no other type."
        raise ParameterError(Message(cause, "Remove it from `types`.", column=name), "types", name)
    if not isinstance(kind := options.types[name], str):
        return Ordinal.with_levels(table, name, kind)
    encoder: ColumnEncoder = column_type(kind).of(table, name)
    return encoder


def overridden(choices: Choices, options: Options) -> Choices:
    """Put in the caller's transforms and weights, and refuse choices that leave no feature."""
    if not encoders_of(choices):
        raise _nothing_left(choices, options)
    choices = dict(choices)
    for name in {**options.transforms, **options.column_weights}:
        choice = choices[name]
        if choice.encoder is None:
            continue
        transform = options.transforms.get(name, choice.transform.value)
        if transform != "none" and choice.encoder.layout != "scalar":
            message = Message(
                f"Column {quote(name)} is a {choice.encoder.type}, and only a number can be "
                "transformed.",
                "Remove it, or give it another type in `types`.",
                column=name,
                remedy={"transforms": {**options.transforms, name: "none"}},
            )
            raise ParameterError(message, "transforms", name)
        weight = options.column_weights.get(name, choice.weight.value)
        if transform != choice.transform.value:
            reason = f"`transforms` gives it the transform {transform}."
            choice = replace(choice, transform=Step(transform, reason))
        if weight != choice.weight.value:
            reason = f"`column_weights` gives it a weight of {weight:g}."
            choice = replace(choice, weight=Step(weight, reason))
        choices[name] = choice
    return choices


def warnings_of(table: Columns, choices: Choices, options: Options) -> list[Notice]:
    notices, default = [], _default(options)
    if left_out := [name for name, choice in choices.items() if choice.needs_a_warning]:
        names, advice = name_some(left_out), ""
        cause = f"Left out: {names}. The first: {choices[left_out[0]].reason}"
        if default == "numbers":
            cause = f"Left out, because they are not numbers: {names}."
            advice = "To use a column of text, name it in `features`."
        notices.append(
            Notice(
                "unreadable_column" if default == "detected" else "columns_left_out",
                cause,
                advice,
                column=only(left_out),
                remedy={"exclude": left_out},
            )
        )
    used = encoders_of(choices)
    if many := [n for n in used if choices[n].reason == _NAMED and _is_no_category(table, n)]:
        n_features = sum(len(used[name].values) for name in many)
        notices.append(
            Notice(
                "many_categories",
                f"Each value of {name_some(many)} became a feature, {n_features:,} in all, though "
                "they look like dates, ids or free text.",
                "Give dates and text their type in `types`, and leave ids out.",
                column=only(many),
                remedy={"exclude": many} if len(many) < len(used) else None,
            )
        )
    return notices


def _default(options: Options) -> Literal["numbers", "mixed", "detected"]:
    """The features where none are named: the numbers, the categories too, or all that is found."""
    if options.metric.is_geographic:
        return "numbers"
    return "detected" if options.is_auto else "mixed" if options.ignores_gaps else "numbers"


def _of(table: Columns, name: str, options: Options) -> Detected:
    if name in options.types:
        return Detected(typed(table, name, options), "Typed in `types`.")
    is_named, default = options.features is not None, _default(options)
    if default == "detected" and ((found := detect(table, name)).encoder or not is_named):
        return found
    if options.reads_text and (text := Text.detect(table, name)):
        return text
    if matrix := Sparse.detect(table, name):
        return matrix
    if name not in table.texts:
        encoder = Vector.of(table, name) if name in table.vectors else Number(name)
        return Detected(encoder, _NAMED if is_named else "It holds numbers.")
    if is_named:
        build = Category.with_gaps if default == "numbers" else Category.of
        return Detected(build(table, name), _NAMED)
    if default == "numbers":
        return Detected(None, "It is not numbers, and is not named in `features` or `types`.", True)
    found = Category.detect(table, name)
    return found._replace(needs_a_warning=not (found.encoder or table.gaps(name).all()))


def _is_constant(table: Columns, name: str) -> bool:
    if name not in table.number_positions:
        return name in table.texts and len(table.factorized(name)[0]) == 1
    numbers = table.numbers[:, table.number_positions[name], None]
    return bool(is_rounding(np.nanmin(numbers, axis=0), np.nanmax(numbers, axis=0))[0])


def _is_no_category(table: Columns, name: str) -> bool:
    if name not in table.texts or len(values := table.factorized(name)[0]) <= 2:
        return False
    return Category.detect(table, name).encoder is None or bool(formats_of(values))


def _nothing_left(choices: Choices, options: Options) -> ValueError:
    cause = "No column is left to work on."
    if options.features is not None or _default(options) == "numbers":
        advice = "Send numbers with no quotes, or name columns of text in `features`."
        message = Message(cause, f'{advice} For free text, add `"prepare": "auto"`.')
        is_of_features = options.features is not None
        return ParameterError(message, "features") if is_of_features else DataError(message)
    name, choice = next(iter(choices.items()))
    cause += f" The first, {quote(name)}, was left out: {choice.reason}"
    return DataError(Message(cause, "To use a column all the same, name it in `features`."))
