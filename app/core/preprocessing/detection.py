"""What a column holds, and whether it says anything about what its rows are like."""

import re
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from app.core.errors import DataError, ParameterError, counted, quote
from app.core.preprocessing import dates
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import ColumnEncoder, ColumnType, to_numbers
from app.core.preprocessing.scaler import is_rounding
from app.core.text.encoders import Unfitted
from app.core.text.words import are_prose
from app.core.types import Flags

_MOST_CATEGORIES = 60
# With fewer values, a column that never repeats one may still be a category in a small table.
_FEWEST_NAMES = 10
_MOST_CODES = 25
# The words in a text that is plainly prose, and in one that may be.
_SENTENCE, _PHRASE = 4, 2
_TEXTS_READ = 200
# In days since 1970: the year 1800.
_EARLIEST_DAY = -62_091
_NAME_OF_A_CODE = re.compile(
    r"(.*[\W_])?(branch|category|channel|class|cluster|code|country|department|district|group|id"
    r"|kind|occupation|plan|region|segment|state|status|store|type|zone)"
)
_WORD_BORDER = re.compile(r"(?<=[a-z])(?=[A-Z])")
# In each scale, words between slashes share a rank.
_SCALES = (
    "strongly disagree,disagree,somewhat disagree/slightly disagree,neutral/undecided/"
    "neither agree nor disagree,somewhat agree/slightly agree,agree,strongly agree",
    "very dissatisfied/very unsatisfied,dissatisfied/unsatisfied,neutral,satisfied,very satisfied",
    "never,rarely/seldom,sometimes/occasionally,often/frequently,very often/usually,always",
    "none,very low,low,medium/moderate/mid/average,high,very high",
    "very poor/very bad,poor/bad,fair/average,good,very good,excellent",
    "xs,s/small,m/medium,l/large,xl,xxl",
)
_RANKS = [
    {word: rank for rank, words in enumerate(scale.split(",")) for word in words.split("/")}
    for scale in _SCALES
]


Value = TypeVar("Value")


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


def plain(table: Columns, name: str) -> ColumnEncoder:
    """Return the encoder of a column that has no type but that of its cells."""
    if name not in table.texts:
        return ColumnEncoder(
            name, length=table.vectors[name].shape[1] if name in table.vectors else None
        )
    values, codes = table.factorized(name)
    return ColumnEncoder(name, [*values, *[None] * bool((codes < 0).any())])


def typed(
    table: Columns, name: str, kind: ColumnType, levels: list[str] | None = None
) -> ColumnEncoder:
    """Return the encoder of a column as a type, or refuse a column that cannot be read so."""
    if (name in table.vectors) != (kind == "vector"):
        message = (
            f"Column {quote(name)} holds lists, which have no other type. Remove it from `types`."
        )
        raise ParameterError(message, "types", name)
    if kind == "number":
        return ColumnEncoder(name, is_typed=True)
    if kind == "vector":
        return plain(table, name)
    if kind == "text":
        return ColumnEncoder(name).with_text(Unfitted())
    values, codes = table.factorized(name)
    if not values:
        raise DataError(f"Column {quote(name)} has no values at all. Name it in `exclude`.")
    if kind == "category":
        return ColumnEncoder(name, values, is_typed=True)
    if kind == "date":
        formats = dates.formats_of(values) or [dates.likeliest_format(values)]
        if len(formats) > 1:
            raise ParameterError(f"In column {quote(name)}, {_ambiguous(values)}", "types", name)
        return ColumnEncoder(name, date_format=formats[0], is_typed=True)
    known = set(levels or ())
    if (is_other := np.array([*(value not in known for value in values), False])[codes]).any():
        row = int(np.argmax(is_other))
        raise DataError(
            f"Row {row}, column {quote(name)} holds {quote(values[codes[row]])}, which is not "
            "among its levels. Add it to the list in `types`, or correct it.",
            row,
            name,
        )
    return ColumnEncoder(name, levels=levels, is_typed=True)


def gaps_of(table: Columns, name: str) -> Flags:
    if name in table.texts:
        return table.factorized(name)[1] < 0
    if name in table.vectors:
        return np.isnan(table.vectors[name][:, 0])
    return np.isnan(table.numbers[:, table.number_positions[name]])


def detect(table: Columns, name: str) -> Choice:
    """Give a column the type that its cells and its name suggest."""
    if name in table.faults:
        return Choice(None, table.faults[name], needs_a_warning=True)
    if gaps_of(table, name).all():
        return Choice(None, "It has no values.")
    if name in table.vectors:
        return Choice(plain(table, name), "A vector, which keeps its geometry.")
    if _is_constant(table, name):
        return Choice(None, "It has only one value.")
    return _of_text(table, name) if name in table.texts else _of_numbers(table, name)


def as_category(table: Columns, name: str) -> Choice:
    """Take a column of text as a category, unless its values are too many to be one."""
    values, codes = table.factorized(name)
    is_rare = len(values) >= _FEWEST_NAMES and 2 * len(values) > np.count_nonzero(codes >= 0)
    if not values:
        return Choice(None, "It has no values.")
    if not is_rare and len(values) <= _MOST_CATEGORIES:
        return Choice(
            typed(table, name, "category"), f"A category of {counted(len(values), 'value')}."
        )
    kind = "Names or ids" if is_rare else "Too many values for a category"
    if 2 * sum(value.count(" ") > 1 for value in values) > len(values):
        kind = "Free text"
    return Choice(
        None, f"{kind}: {len(values):,} different ones in {counted(len(codes), 'row')}.", True
    )


def is_free_text(table: Columns, name: str) -> bool:
    """Say if a column holds sentences, too many different ones to be a category."""
    if name not in table.texts:
        return False
    values, codes = table.factorized(name)
    is_varied = len(values) > min(_MOST_CATEGORIES, np.count_nonzero(codes >= 0) / 2)
    return is_varied and _are_prose(values, _SENTENCE)


def may_be_text(table: Columns, name: str) -> bool:
    """With nothing else to go by, short phrases will do, or a few sentences that repeat."""
    if name not in table.texts:
        return False
    is_category = as_category(table, name).encoder is not None
    return _are_prose(table.factorized(name)[0], _SENTENCE if is_category else _PHRASE)


def as_text(table: Columns, name: str) -> Choice:
    return Choice(typed(table, name, "text"), "Free text, which becomes a vector.")


def _are_prose(values: list[str], fewest_words: int) -> bool:
    return are_prose(values[:: len(values) // _TEXTS_READ + 1], fewest_words)


def _is_constant(table: Columns, name: str) -> bool:
    if name in table.texts:
        return len(table.factorized(name)[0]) == 1
    numbers = table.numbers[:, table.number_positions[name], None]
    return bool(is_rounding(np.nanmin(numbers, axis=0), np.nanmax(numbers, axis=0))[0])


def _of_numbers(table: Columns, name: str) -> Choice:
    numbers = table.numbers[:, table.number_positions[name]]
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if (distinct % 1 == 0).all() and 2 * len(distinct) < table.n_rows:
        if len(distinct) == 2:
            reason = "Two values, so a category and not an amount."
            return Choice(typed(table, name, "category"), reason)
        words = _WORD_BORDER.sub(" ", name[-100:]).lower()
        if len(distinct) <= _MOST_CODES and _NAME_OF_A_CODE.fullmatch(words):
            reason = f"By its name, its {len(distinct)} numbers are codes, which have no order."
            return Choice(typed(table, name, "category"), reason)
    return Choice(typed(table, name, "number"), "A number.")


def _of_text(table: Columns, name: str) -> Choice:
    values, _ = table.factorized(name)
    if len(values) > 2 and _are_numbers(values[:10]) and _are_numbers(values):
        return Choice(typed(table, name, "number"), "Numbers that were written as text.")
    # Digits alone, such as 2024, are more often a code, as is 1001-1.
    formats = [] if values[0].isdigit() else dates.formats_of(values)
    if len(formats) > 1:
        return Choice(None, f"Dates, but {_ambiguous(values)}", needs_a_warning=True)
    if formats and np.median(dates.to_days(values, formats[0])) > _EARLIEST_DAY:
        encoder = ColumnEncoder(name, date_format=formats[0], is_typed=True)
        return Choice(encoder, "Dates, counted in days.")
    if odd := _odd_cell(values):
        return Choice(None, f"{odd} Correct that, or send null for a gap.", needs_a_warning=True)
    if levels := _in_order(values):
        reason = f"Answers on a scale from {quote(levels[0])} to {quote(levels[-1])}."
        return Choice(typed(table, name, "ordinal", levels), reason)
    if is_free_text(table, name):
        return as_text(table, name)
    return replace(as_category(table, name), needs_a_warning=False)


def _odd_cell(values: list[str]) -> str | None:
    """Name the cell that keeps a column from being numbers or dates, if nearly all the rest are."""
    if (
        len(values) < _FEWEST_NAMES
        or sum(value[:1].isdigit() for value in values) < len(values) / 2
    ):
        return None
    days = dates.to_days(values, dates.likeliest_format(values))
    for kind, is_odd in ("Numbers", np.isnan(to_numbers(values))), ("Dates", np.isnan(days)):
        if 0 < is_odd.sum() <= max(len(values) / 20, 1):
            return f"{kind}, but {quote(values[int(is_odd.argmax())])} is not one."
    return None


def _are_numbers(values: list[str]) -> bool:
    """Leading zeros make a code."""
    is_padded = any(value[:1] == "0" and value[1:2].isdigit() for value in values)
    return not is_padded and bool(np.isfinite(to_numbers(values)).all())


def _in_order(values: list[str]) -> list[str] | None:
    words = [" ".join(value.lower().replace("_", " ").split()) for value in values[:10]]
    for ranks in _RANKS:
        if len(values) > 2 and len({ranks.get(word) for word in words} - {None}) == len(values):
            return sorted(values, key=lambda value: ranks[words[values.index(value)]])
    return None


def _ambiguous(values: list[str]) -> str:
    return (
        f"{quote(values[0])} could have the day or the month first, and no cell settles it. "
        "Write the dates as 2024-12-31."
    )
