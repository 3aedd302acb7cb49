"""Each column as what a tree can split on, and a split as conditions on its cells."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.na_values import without
from app.core.rules.conditions import Condition, Value
from app.core.types import Flags, Floats, Ints, silent

_DIGITS = 17


@dataclass(frozen=True)
class Question:
    gap: Condition
    """It holds for a gap alone."""
    answers: Floats
    """For each row. A gap is NaN."""
    cells: list[tuple[Value, float]] | None = None
    """For a column of categories, each cell with its answer."""
    as_day: str | None = None
    """For a column of dates, how it writes a day."""

    def sides(self, low: float, high: float, is_gap_low: bool) -> tuple[Condition, Condition]:
        """Return the conditions for answers up to `low`, and from `high`."""
        below, above = (replace(self.gap, missing=is_gap_low == each) for each in (True, False))
        if math.isinf(high):
            return replace(below, operator="not in"), above
        if self.cells is not None:
            lows = [cell for cell, answer in self.cells if answer <= low]
            highs = [cell for cell, answer in self.cells if answer > low]
            if len(lows) < len(highs):
                return replace(below, value=lows), replace(above, operator="not in", value=lows)
            return replace(below, operator="not in", value=highs), replace(above, value=highs)
        bound: int | float | str = _roundest(low, high)
        if self.as_day:
            day = str(np.datetime64(math.ceil((low + high) / 2), "D"))
            bound = day if self.as_day == "text" else int(day.replace("-", ""))
        return replace(below, operator="<", value=bound), replace(above, operator=">=", value=bound)

    def meets(self, below: Condition, answers: Floats, low: float) -> Flags:
        """Say which answers meet the first of `sides`."""
        if isinstance(bound := below.value, list):
            return answers <= (low if bound else math.inf)
        if self.as_day:
            digits = str(bound).replace("-", "")
            bound = int(np.datetime64(f"{digits[:-4]}-{digits[-4:-2]}-{digits[-2:]}").astype(int))
        return answers < float(bound)


def can_ask(source: ColumnEncoder, table: Columns) -> bool:
    """Free text, tags, vectors and a duration as text have no plain condition."""
    is_plain = source.name in table.number_positions or isinstance(source, Number) or source.is_time
    return source.layout != "vector" and bool(is_plain or source.values or source.is_share)


def questions(table: Columns, encoder: Encoder, rows: Ints) -> Iterator[Question]:
    table = without(table, encoder.na_values)
    part = table.take(rows)
    for source in (each for each in encoder.sources if can_ask(each, table)):
        name, is_text = source.name, source.name in table.texts
        codes: list[Value] = [
            _cell(table, name, str(each)) for each in encoder.na_values.get(name, ())
        ]
        gap = Condition(
            name, "in", [], True, [each for each in codes if is_text == isinstance(each, str)]
        )
        if source.values or source.is_share:
            yield from _of_categories(table, source, rows, gap)
        elif source.is_time:
            days = np.floor(source.encode(part, silent)[:, 0])
            yield Question(gap, days, as_day="text" if is_text else "digits")
        else:
            yield Question(gap, Number(name, is_typed=True).encode(part, silent)[:, 0])


def _of_categories(
    table: Columns, source: ColumnEncoder, rows: Ints, gap: Condition
) -> Iterator[Question]:
    """Every spelling that the table has of a category is listed."""
    values, codes = table.factorized(source.name)
    examples = np.zeros(len(values) + 1, np.int64)
    examples[codes] = np.arange(len(codes))
    cells = [_cell(table, source.name, value) for value in values]
    for answers in source.encode(table.take(examples), silent).T:
        answers[-1] = np.nan
        yield Question(gap, answers[codes[rows]], list(zip(cells, answers.tolist(), strict=False)))


def _cell(table: Columns, name: str, text: str) -> Value:
    """Return a cell as a database would hold it."""
    if name in table.texts:
        is_boolean = isinstance(next((c for c in table.texts[name] if c is not None), None), bool)
        return text == "true" if is_boolean else text
    try:
        number = float(text)
    except ValueError:
        return text
    is_padded = name in table.spellings and text.startswith("0") and text[1:2].isdigit()
    return text if is_padded else int(number) if number.is_integer() else number


def _roundest(low: float, high: float) -> int | float:
    """Return the number with the fewest digits that is above `low`, and at most `high`."""
    middle = low / 2 + high / 2
    tried = (float(f"{each:.{digits}g}") for digits in range(1, _DIGITS) for each in (middle, high))
    bound = next((each for each in tried if low < each <= high), high)
    return int(bound) if bound.is_integer() and abs(bound) < 2**53 else bound
