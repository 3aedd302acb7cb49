"""Each cluster's rows counted by the values of the columns in `describe`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.column_types.category import Category
from app.core.preprocessing.column_types.flag import Flag
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.column_types.tags import Tags
from app.core.preprocessing.columns import Columns
from app.core.types import Flags, Floats, Ints, silent
from app.service.inputs.data import Data
from app.service.schemas.evaluate import Breakdown

_GAP = "(missing)"
_QUANTILES, _MOST_NUMBERS = 5, 10
# The shortest of these periods that makes no more than so many.
_PERIODS, _MOST_PERIODS = ("h", "D", "W", "M", "Q", "Y"), 24


def of(data: Data, labels: Ints) -> list[Breakdown]:
    """Rows in no cluster are left out. Free text and vectors have no breakdown."""
    decisions, k = data.decisions, int(labels.max()) + 1
    named = set(map(str, decisions.options.describe or ()))
    sources = [
        *(s for s in decisions.encoder.sources if s.name in named),
        *decisions.described.sources,
    ]
    found = []
    for source in (s for s in sources if s.layout != "vector" or isinstance(s, Tags)):
        values, counts = [], []
        for value, rows in _rows_by_value(source, decisions.table):
            if len(own := labels[data.features.of_kept_rows(rows) & (labels >= 0)]):
                values.append(value)
                counts.append(np.bincount(own, minlength=k))
        table = np.reshape(counts, (len(values), k)).T.tolist()
        found.append(Breakdown(column=source.name, values=values, counts=table))
    return found


def _rows_by_value(source: ColumnEncoder, table: Columns) -> Iterator[tuple[str, Flags]]:
    if isinstance(source, Tags):
        yield from zip(source.tags, source.encode(table, silent).T > 0, strict=True)
        return
    if isinstance(source, Category):
        values, codes = [each or _GAP for each in source.values], source.positions(table)
    else:
        numbers = source.encode(table, silent)[:, 0]
        codes, is_known = np.full(len(numbers), -1), ~np.isnan(numbers)
        values, codes[is_known] = _binned(source, numbers[is_known])
    for code, value in [*enumerate(values), (-1, _GAP)]:
        yield value, codes == code


def _binned(source: ColumnEncoder, numbers: Floats) -> tuple[list[str], Ints]:
    if source.is_time:
        return _periods(numbers)
    distinct, codes = np.unique(numbers, return_inverse=True)
    if source.values or isinstance(source, Flag):
        return [str((source.values or ("no", "yes"))[int(rank)]) for rank in distinct], codes
    if len(distinct) <= _MOST_NUMBERS:
        return [_written(source, each) for each in distinct.tolist()], codes
    highs = np.unique(
        np.sort(numbers)[np.arange(1, _QUANTILES + 1) * len(numbers) // _QUANTILES - 1]
    )
    lows = np.append(distinct[0], distinct[distinct.searchsorted(highs[:-1], "right")])
    ends = (
        [_written(source, each) for each in pair]
        for pair in zip(lows.tolist(), highs.tolist(), strict=True)
    )
    return [" to ".join(dict.fromkeys(pair)) for pair in ends], highs.searchsorted(numbers)


def _written(source: ColumnEncoder, value: float) -> str:
    return f"{value:,.10g}" if isinstance(source, Number) else source.shown(value, 0)[0]


def _periods(days: Floats) -> tuple[list[str], Ints]:
    moments = pd.DatetimeIndex(np.rint(days * 86_400).astype("M8[s]"))
    for length in _PERIODS:
        periods = moments.to_period(length)
        if np.ptp(periods.asi8) < _MOST_PERIODS:
            break
    codes, found = pd.factorize(periods, sort=True)
    return list(map(str, found)), codes
