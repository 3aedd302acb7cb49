"""Values that stand for no value, such as 99 on a scale from 1 to 5."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from app.core.dependence import MOST_COLUMNS
from app.core.preprocessing.column_types.number import to_numbers
from app.core.preprocessing.columns import Columns, number_as_text
from app.core.types import Floats

NaValues = Mapping[str, Sequence[float | str]]
Table = TypeVar("Table", bound=Columns)

_CODE = re.compile(r"-?9+[789]?(\.9+)?|88+|77+|-[178]|-[12]00+")
# A price of 999 is a price.
_NAME_OF_AN_AMOUNT = re.compile("(?i:price|amount|cost|fee|total|revenue|sales|spen[dt]|paid)")
_FEWEST_CODES, _FEWEST_OTHER_VALUES = 3, 3


def without(table: Table, na_values: NaValues) -> Table:
    """Return the table with gaps for these values."""
    if not (given := {n: values for n, values in na_values.items() if values and n in table.names}):
        return table
    numbers = table.numbers.copy() if given.keys() & table.number_positions.keys() else None
    texts, spellings, faults = dict(table.texts), dict(table.spellings), dict(table.faults)
    for name, values in given.items():
        words = [each if isinstance(each, str) else number_as_text(float(each)) for each in values]
        if name in texts:
            cells = zip(texts[name], table.as_text(name), strict=True)
            texts[name] = [None if word in words else cell for cell, word in cells]
        elif numbers is not None and name in table.number_positions:
            column = numbers[:, table.number_positions[name]]
            column[is_code := np.isin(column, to_numbers(words))] = np.nan
            if name in spellings:
                pairs = zip(spellings[name], is_code, strict=True)
                spellings[name] = [None if code or c in words else c for c, code in pairs]
                if list(spellings[name]).count(None) == np.isnan(column).sum():
                    faults.pop(name, None)
    numbers = table.numbers if numbers is None else numbers
    return replace(table, numbers=numbers, texts=texts, spellings=spellings, faults=faults)


def find(table: Columns, names: Collection[str]) -> dict[str, list[float]]:
    """Return the codes in those of these columns that have any. Pixels and genes have none."""
    if len(table.number_names) > MOST_COLUMNS:
        return {}
    ends = zip(np.fmin.reduce(table.numbers), np.fmax.reduce(table.numbers), strict=True)
    found = {
        name: _codes(table.numbers[:, position], name)
        for position, (name, both) in enumerate(zip(table.number_names, ends, strict=True))
        if name in names and any(map(_is_a_code, both))
    }
    return {name: codes for name, codes in found.items() if codes}


def _is_a_code(value: float) -> bool:
    return bool(_CODE.fullmatch(number_as_text(float(value))))


def _codes(column: Floats, name: str) -> list[float]:
    """A code repeats, and lies further from the other values than those do from each other.

    One of a single digit is a code only beside a scale of whole numbers from 0 or 1.
    """
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    n_low, n_high = (
        next((n for n, value in enumerate(ends) if not _is_a_code(value)), len(ends))
        for ends in (values[values < 0], values[values > 0][::-1])
    )
    n_high *= not _NAME_OF_AN_AMOUNT.search(name)
    splits = ((low, high) for low in range(n_low, -1, -1) for high in range(n_high, -1, -1))
    for low, high in splits:
        rest, is_code = values[low : len(values) - high], np.ones(len(values), bool)
        is_code[low : len(values) - high] = False
        if len(rest) < _FEWEST_OTHER_VALUES or counts[is_code].sum() < _FEWEST_CODES:
            continue
        is_a_scale = rest[0] in (0, 1) and not (rest % 1).any()
        if 2 * counts[is_code].sum() > counts.sum() or (
            np.abs(values[is_code]).min() < 10 and not is_a_scale
        ):
            continue
        # A gap in an amount that is never negative needs no distance to be told.
        is_below = not low or rest[0] - values[low - 1] >= np.ptp(rest)
        is_below = is_below or (values[low - 1] <= -99 and rest[0] >= 0)
        if is_below and (not high or values[-high] - rest[-1] >= np.ptp(rest)):
            codes: list[float] = values[is_code].tolist()
            return codes
    return []
