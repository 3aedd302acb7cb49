"""Lengths of time, such as 1:23:45, `2 days` or PT5M, in seconds. A bare number is seconds too."""

import re
import warnings
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from app.core.preprocessing.column_types.base import ColumnEncoder, Detected, with_an_odd_cell
from app.core.preprocessing.column_types.number import Number, to_numbers
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress

_CLOCK = re.compile(r"\d+:\d\d:\d\d(\.\d+)?")
# pandas reads far more, such as the codes 3D and 5S, and takes "1,5 h" for 15 hours.
_PART = r"\d+(\.\d+)? ?(d|days?|h|hr|hours?|m|min|minutes?|s|sec|seconds?|ms)"
_DURATION = re.compile(
    rf"-?({_PART},? ?)*({_PART}|{_CLOCK.pattern})"
    r"|-?P(?=.*\d[WDHMS])(\d+[WD])*(T(\d+[HM])*([\d.]+S)?)?"
)
_HOUR, _DAY = 3_600, 86_400
# Times of day are written in the same way, but few of them come before this.
_DAWN = 4 * _HOUR
_LONGEST_CELL = 60


@dataclass(frozen=True)
class Duration(ColumnEncoder):
    is_amount = True
    sides, moves = ("short", "long"), ("shorter", "longer")

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        values = table.factorized(name)[0] if name in table.texts else []
        if len(values) <= 2 or not any(map(_is_duration, values[:: len(values) // 10 + 1])):
            return None
        seconds = _seconds(values)
        if np.isnan(seconds).any():
            return with_an_odd_cell(values, _seconds, "Durations")
        may_be_times = seconds.max() <= _DAY and all(map(_CLOCK.fullmatch, values))
        if may_be_times and np.median(seconds) >= _DAWN:
            return None
        return Detected(cls(name), "Durations, counted in seconds.")

    def encode(self, table: Columns, progress: Progress) -> Floats:
        if self.name in table.number_positions:
            return Number(self.name).encode(table, progress)
        return self._parsed(table, _seconds, "a duration such as 1:23:45")

    def shown(self, mean: float, other: float) -> tuple[str, str]:
        if abs(mean - other) < 1 or max(abs(mean), abs(other)) > timedelta.max.days * _DAY:
            first, second = super().shown(mean, other)
            return f"{first} s", f"{second} s"
        first, second = (
            f"{'-' * (s < 0)}{timedelta(seconds=round(abs(s)))}" for s in (mean, other)
        )
        return first, second


def _is_duration(cell: str) -> bool:
    return len(cell) <= _LONGEST_CELL and _DURATION.fullmatch(cell) is not None


def _seconds(cells: list[str]) -> Floats:
    written = pd.Series([cell if _is_duration(cell) else None for cell in cells], dtype=object)
    # It prefers D for days.
    with warnings.catch_warnings(action="ignore"):
        seconds = pd.to_timedelta(written, errors="coerce").dt.total_seconds().to_numpy(np.float64)
    return np.where(np.isnan(seconds), to_numbers(cells), seconds)
