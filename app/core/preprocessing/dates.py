"""Dates that are written as text, as days since 1970."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from app.core.types import Floats

ISO = "ISO8601"

_CELLS_TRIED = 5
_DAY = np.timedelta64(1, "D")


def formats_of(cells: Sequence[str]) -> list[str]:
    """Return the formats that read every cell. There are two if the day and month could swap."""
    readings = {}
    for guess in _guesses(cells):
        if not np.isnan(days := to_days(cells, guess)).any():
            readings[days.tobytes()] = guess
    return list(readings.values())


def likeliest_format(cells: Sequence[str]) -> str:
    """Return the format that reads the most cells, so that a refusal names one of the others."""
    return min([ISO, *_guesses(cells)], key=lambda guess: np.isnan(to_days(cells, guess)).sum())


def _guesses(cells: Sequence[str]) -> list[str]:
    tried = [cell[:100] for cell in cells[:: len(cells) // _CELLS_TRIED + 1]]
    if not np.isnan(to_days(tried, ISO)).any():
        return [ISO]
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


def as_text(days: float) -> str:
    return str(np.datetime64(int(days // 1), "D"))
