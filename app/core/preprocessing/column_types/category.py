"""Values with no order, each of which gets an indicator."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.errors import counted
from app.core.preprocessing.column_types.base import (
    FEWEST_NAMES,
    ColumnEncoder,
    Detected,
    require_values,
)
from app.core.preprocessing.columns import Columns, number_as_text
from app.core.types import Floats, Ints, Progress

MOST_CATEGORIES = 60
_MOST_CODES = 25
_GAP = "(missing)"
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+")
_NAME_OF_A_CODE = re.compile(
    r"(.*[\W_])?(branch|category|channel|class|cluster|code|country|department|district|group|id"
    r"|kind|occupation|plan|region|segment|state|status|store|type|zone)"
)
_WORD_BORDER = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Category(ColumnEncoder):
    categories: Sequence[str | None]
    is_typed: bool = False
    """Whether a gap is no value, and not a category."""
    ignores_case: bool = False
    """And spaces. Before format 4, only the same spelling matched."""

    layout, is_share = "indicators", True

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected:
        """Take any column, unless its values are too many."""
        if name not in table.texts:
            return Detected(cls.of(table, name), why_codes(table, name))
        values, codes = spellings_of(table, name), table.factorized(name)[1]
        is_rare = seldom_repeats(table, name)
        if not values:
            return Detected(None, "It has no values.")
        if not is_rare and len(values) <= MOST_CATEGORIES:
            reason = f"A category of {counted(len(values), 'value')}."
            if len(values) < len(table.factorized(name)[0]):
                reason += " Spellings that differ only in case or spaces are one."
            return Detected(cls.of(table, name), reason)
        kind = "Names or ids" if is_rare else "Too many values for a category"
        if 2 * sum(value.count(" ") > 1 for value in values) > len(values):
            kind = "Free text"
        rows = counted(len(codes), "row")
        return Detected(None, f"{kind}: {len(values):,} different ones in {rows}.")

    @classmethod
    def of(cls, table: Columns, name: str) -> Self:
        require_values(table, name)
        return cls(name, spellings_of(table, name), is_typed=True, ignores_case=True)

    @classmethod
    def with_gaps(cls, table: Columns, name: str) -> Self:
        """Take a column whose gaps are one more of its values."""
        values, codes = table.factorized(name)
        return cls(name, [*values, *[None] * bool((codes < 0).any())])

    def encode(self, table: Columns, progress: Progress) -> Floats:
        indicators: Floats = (self.positions(table)[:, None] == np.arange(len(self.values))) * 1.0
        if self.is_typed:
            indicators[table.factorized(self.name)[1] < 0] = np.nan
        return indicators

    def positions(self, table: Columns) -> Ints:
        """Return each row's among the categories, or -1."""
        values, codes = table.factorized(self.name)
        positions = {value: position for position, value in enumerate(self.categories)}
        if self.name not in table.texts:
            # Codes that are all digits may come as numbers, and "1.50" as 1.5.
            positions = {_as_number(value): at for value, at in positions.items()} | positions
        cells: list[str | None] = [*values, None]
        if self.is_typed:
            # Numbers that were fitted as codes may come as text, and 1 as "1.0". "007" is not 7.
            cells = [
                _as_number(c) if c not in positions and _DECIMAL.fullmatch(c or "") else c
                for c in cells
            ]
        if self.ignores_case:
            known = {folded(value): value for value in self.categories if value}
            cells = [c if c is None or c in positions else known.get(folded(c), c) for c in cells]
        found: Ints = np.array([positions.get(cell, -1) for cell in cells])[codes]
        return found

    def unseen(self, table: Columns) -> list[str]:
        values, codes = table.factorized(self.name)
        unknown = codes[(self.positions(table) < 0) & ((codes >= 0) | (not self.is_typed))]
        return [_GAP if code < 0 else values[code] for code in dict.fromkeys(unknown.tolist())]

    @property
    def values(self) -> Sequence[str | None]:
        return self.categories

    @property
    def encodes_gaps(self) -> bool:
        return None in self.categories

    def feature_names(self) -> list[str]:
        return [f"{self.name}={_GAP if each is None else each}" for each in self.categories]


def folded(value: str) -> str:
    """Case counts in what may be a code, such as `a` and `A`, `mW` and `MW`, or `x7Kq`."""
    words = " ".join(value.split())
    is_usual = words.islower() or words.isupper() or words in (words.title(), words.capitalize())
    is_a_word = len(words) > 2 and not any(map(str.isdigit, words))
    return words.casefold() if words.casefold() == "no" or (is_usual and is_a_word) else words


def spellings_of(table: Columns, name: str) -> list[str]:
    """Return the commonest spelling of each value."""
    values, codes = table.factorized(name)
    if name not in table.texts or seldom_repeats(table, name):
        return values
    rising = np.argsort(np.bincount(codes + 1)[1:], kind="stable").tolist()
    return sorted({folded(values[code]): values[code] for code in rising}.values())


def why_codes(table: Columns, name: str) -> str:
    """Return the reason to take a column of numbers as a category, if there is one."""
    numbers = table.numbers[:, table.number_positions[name]]
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if (distinct % 1 != 0).any() or 2 * len(distinct) >= table.n_rows:
        return ""
    if len(distinct) == 2:
        return "Two values, so a category and not an amount."
    words = _WORD_BORDER.sub(" ", name[-100:]).lower()
    if len(distinct) <= _MOST_CODES and _NAME_OF_A_CODE.fullmatch(words):
        return f"By its name, its {len(distinct)} numbers are codes, which have no order."
    return ""


def seldom_repeats(table: Columns, name: str) -> bool:
    values, codes = table.factorized(name)
    return len(values) >= FEWEST_NAMES and 2 * len(values) > int(np.count_nonzero(codes >= 0))


def _as_number(category: str | None) -> str | None:
    try:
        return category and number_as_text(float(category))
    except ValueError:
        return category
