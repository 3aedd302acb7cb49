"""Dates that are written as text, as days since 1970."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from app.core.errors import Message, ParameterError, quote
from app.core.preprocessing.column_types.base import (
    ColumnEncoder,
    Detected,
    require_values,
    with_an_odd_cell,
)
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress

_ISO = "ISO8601"

_CELLS_TRIED = 5
_FIRST_IN_DIGITS, _LAST_IN_DIGITS = 1900_00_00, 2100_00_00
_DAY = np.timedelta64(1, "D")
# In days since 1970: the year 1800.
_EARLIEST_DAY = -62_091


@dataclass(frozen=True)
class Date(ColumnEncoder):
    date_format: str

    is_time = True
    sides, moves = ("early", "late"), ("earlier", "later")

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        if _are_days_in_digits(table, name):
            return Detected(cls(name, _ISO), "Dates such as 20241231, counted in days.")
        if name not in table.texts:
            return None
        values, _ = table.factorized(name)
        # Digits alone, such as 2024, are more often a code, as is 1001-1.
        formats = [] if values[0].isdigit() else formats_of(values)
        if len(formats) > 1:
            return Detected(None, f"Dates, but {_ambiguous(values)}", needs_a_warning=True)
        if formats and np.median(to_days(values, formats[0])) > _EARLIEST_DAY:
            return Detected(cls(name, formats[0]), "Dates, counted in days.")
        return with_an_odd_cell(values, lambda c: to_days(c, _likeliest_format(c)), "Dates")

    @classmethod
    def of(cls, table: Columns, name: str) -> Self:
        values = require_values(table, name)
        formats = formats_of(values) or [_likeliest_format(values)]
        if len(formats) > 1:
            message = Message(f"In column {quote(name)}, {_ambiguous(values)}", column=name)
            raise ParameterError(message, "types", name)
        return cls(name, formats[0])

    def encode(self, table: Columns, progress: Progress) -> Floats:
        return self._parsed(table, self._days, "a date such as 2024-12-31")

    def _days(self, cells: list[str]) -> Floats:
        days = to_days(cells, self.date_format)
        return np.where(np.isnan(days), to_days(cells, _ISO), days)

    def shown(self, mean: float, other: float) -> tuple[str, str]:
        first, second = (str(np.datetime64(int(days // 1), "D")) for days in (mean, other))
        return first, second


def _are_days_in_digits(table: Columns, name: str) -> bool:
    """Under 4% of other numbers of this size would pass for a date."""
    if name not in table.texts:
        numbers = table.numbers[:, table.number_positions[name]]
        if not _FIRST_IN_DIGITS <= np.nanmin(numbers) <= np.nanmax(numbers) < _LAST_IN_DIGITS:
            return False
    values = table.factorized(name)[0]
    is_enough = len(values) >= _CELLS_TRIED or "date" in name.lower()
    has_the_form = all(len(v) == 8 and v.isdigit() and v[:2] in ("19", "20") for v in values)
    return is_enough and has_the_form and not np.isnan(to_days(values, "%Y%m%d")).any()


def formats_of(cells: Sequence[str]) -> list[str]:
    """Return the formats that read every cell. There are two if the day and month could swap."""
    readings = {}
    for guess in _guesses(cells):
        if not np.isnan(days := to_days(cells, guess)).any():
            readings[days.tobytes()] = guess
    return list(readings.values())


def _likeliest_format(cells: Sequence[str]) -> str:
    """Return the format that reads the most cells, so that a refusal names one of the others."""
    return min([_ISO, *_guesses(cells)], key=lambda guess: np.isnan(to_days(cells, guess)).sum())


def _guesses(cells: Sequence[str]) -> list[str]:
    tried = [cell[:100] for cell in cells[:: len(cells) // _CELLS_TRIED + 1]]
    if not np.isnan(to_days(tried, _ISO)).any():
        return [_ISO]
    # It warns when a cell settles the order against what it was asked for.
    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(cell, first) for cell in tried for first in (False, True)}
    # Nobody who writes the year first puts the day next.
    return sorted(g for g in guesses if g and "%Y" in g and not re.match(r"%Y\W?%d", g))


def to_days(cells: Sequence[str], date_format: str) -> Floats:
    """A cell that the format does not read is NaN. One with no time zone is in UTC."""
    # pandas would take these two for the present.
    written = pd.Series(cells, dtype=object).replace(["now", "today"], "")
    moments = pd.to_datetime(written, format=date_format, errors="coerce", utc=True)
    days: Floats = (moments.dt.tz_localize(None).to_numpy("M8[us]") - np.datetime64(0, "s")) / _DAY
    return days


def _ambiguous(values: list[str]) -> str:
    return (
        f"{quote(values[0])} could have the day or the month first, and no cell settles it. "
        "Write the dates as 2024-12-31."
    )
