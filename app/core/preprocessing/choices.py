"""Which columns are the features, and as what: the caller's word first, and then a default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from app.core.errors import DataError, Notice, ParameterError, name_some, quote
from app.core.preprocessing import dates, detection
from app.core.preprocessing.columns import Columns, named
from app.core.preprocessing.detection import Choice, Step
from app.core.preprocessing.encoder import ColumnType

Default = Literal["numbers", "mixed", "detected"]
"""The features where none are named: the numbers, the categories too, or whatever is detected."""

Type = tuple[ColumnType, list[str] | None]
"""With an ordinal's levels."""

_NAMED = "Named in `features`."


@dataclass(frozen=True)
class ColumnOptions:
    """What the caller said of the columns, under the API's names."""

    features: Sequence[str | int] | None = None
    exclude: Sequence[str | int] | None = None
    types: Mapping[str, Type] = field(default_factory=dict)
    transforms: Mapping[str, str] = field(default_factory=dict)
    column_weights: Mapping[str, float] = field(default_factory=dict)
    reserved: Mapping[str, str] = field(default_factory=dict)
    """Columns that have another use, each with the words for it. Only `features` overrules it."""
    ids: Mapping[str, str] = field(default_factory=dict)
    """The same for ids and codes, which `types` overrules too."""
    reads_text: bool = False
    """Whether free text is a feature, whatever the default."""

    def choose(self, table: Columns, default: Default) -> dict[str, Choice]:
        """Return a choice for every column, with those in `features` first and in its order."""
        listed = named(table, self.features or (), "features")
        excluded = set(named(table, self.exclude or (), "exclude"))
        for parameter in "types", "transforms", "column_weights":
            for name in getattr(self, parameter):
                table.require(name, parameter, name)
        choices: dict[str, Choice] = {}
        free = []
        for name in dict.fromkeys([*listed, *table.names]):
            if name in excluded:
                reason = "Named in `exclude`."
            elif self.column_weights.get(name) == 0:
                reason = "Its weight in `column_weights` is 0."
            elif self.features is not None:
                reason = "" if len(choices) < len(listed) else "Not named in `features`."
            else:
                reason = self.reserved.get(
                    name, "" if name in self.types else self.ids.get(name, "")
                )
            choices[name] = Choice(None, reason) if reason else self._choice(table, name, default)
            free += [] if reason or name in self.types else [name]
        used = {name for name, choice in choices.items() if choice.encoder}
        for name in free if self.reads_text and len(used) <= 1 else ():
            if used <= {name} and detection.may_be_text(table, name):
                choices[name] = detection.as_text(table, name)
        return choices

    def _choice(self, table: Columns, name: str, default: Default) -> Choice:
        if name in self.types:
            return Choice(detection.typed(table, name, *self.types[name]), "Typed in `types`.")
        is_named = self.features is not None
        if default == "detected":
            found = detection.detect(table, name)
            if found.encoder or not is_named:
                return found
        if self.reads_text and detection.is_free_text(table, name):
            return detection.as_text(table, name)
        if name not in table.texts:
            return Choice(detection.plain(table, name), _NAMED if is_named else "It holds numbers.")
        if default == "numbers":
            if not is_named:
                return Choice(
                    None, "It is not numbers, and is not named in `features` or `types`.", True
                )
            return Choice(detection.plain(table, name), _NAMED)
        if is_named:
            return Choice(detection.typed(table, name, "category"), _NAMED)
        return detection.as_category(table, name)

    def is_forced(self, name: str) -> bool:
        return self.features is not None or name in self.types

    def override(self, choices: dict[str, Choice], default: Default) -> dict[str, Choice]:
        """Put in the caller's transforms and weights, and refuse choices that leave no feature."""
        if not any(choice.encoder for choice in choices.values()):
            if self.features is not None:
                raise ParameterError(_nothing_left("numbers", choices), "features")
            raise DataError(_nothing_left(default, choices))
        for name in {**self.transforms, **self.column_weights}:
            choice = choices[name]
            if choice.encoder is None:
                continue
            transform = self.transforms.get(name, choice.transform.value)
            if transform != "none" and choice.encoder.type in ("category", "vector", "text"):
                raise ParameterError(
                    f"Column {quote(name)} is a {choice.encoder.type}, and only a number can be "
                    "transformed. Remove it, or give it another type in `types`.",
                    "transforms",
                    name,
                )
            weight = self.column_weights.get(name, choice.weight.value)
            if transform != choice.transform.value:
                reason = f"`transforms` gives it the transform {transform}."
                choice = replace(choice, transform=Step(transform, reason))
            if weight != choice.weight.value:
                reason = f"`column_weights` gives it a weight of {weight:g}."
                choice = replace(choice, weight=Step(weight, reason))
            choices[name] = choice
        return choices


def _nothing_left(default: Default, choices: Mapping[str, Choice]) -> str:
    if default == "numbers":
        hint = "Send numbers with no quotes, or name columns of text in `features`."
        hint += ' For free text, add "prepare": "auto".'
        return f"No column is left to work on. {hint}"
    name, choice = next(iter(choices.items()))
    return (
        f"No column is left to work on. The first, {quote(name)}, was left out: {choice.reason} "
        "To use a column all the same, name it in `features`."
    )


def warnings_of(table: Columns, choices: Mapping[str, Choice], default: Default) -> list[Notice]:
    notices = []
    if left_out := [name for name, choice in choices.items() if choice.needs_a_warning]:
        message = (
            f"Left out, because they are not numbers: {name_some(left_out)}. "
            "To use a column of text, name it in `features`."
            if default == "numbers"
            else f"Left out: {name_some(left_out)}. The first: {choices[left_out[0]].reason}"
        )
        notices.append(Notice("columns_left_out", message))
    many = {
        name: len(choice.encoder.categories or ())
        for name, choice in choices.items()
        if choice.encoder and choice.reason == _NAMED and _is_no_category(table, name)
    }
    if many:
        message = (
            f"Each value of {name_some(list(many))} became a feature, {sum(many.values()):,} in "
            "all, though they look like dates, ids or free text. Give dates and text their "
            "type in `types`, and leave ids out."
        )
        notices.append(Notice("mixed_column", message))
    return notices


def _is_no_category(table: Columns, name: str) -> bool:
    if name not in table.texts or len(values := table.factorized(name)[0]) <= 2:
        return False
    return detection.as_category(table, name).encoder is None or bool(dates.formats_of(values))
