"""One cell for each group of a log and each week, product or such."""

import calendar
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.core.errors import DataError, Message, ParameterError, quote
from app.core.preprocessing import choices
from app.core.preprocessing.column_types.base import ColumnEncoder, require_values
from app.core.preprocessing.column_types.category import Category
from app.core.preprocessing.column_types.duration import Duration
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.column_types.ordinal import Ordinal
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.missing import require_moderate
from app.core.preprocessing.options import Derived, Options
from app.core.types import Floats, Ints, silent

_CALENDARS = calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr
# Where this share of the steps have a row, the rest went unrecorded, and are not 0.
_NEARLY_FULL = 0.8
_SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True)
class Pivot:
    sources: Sequence[ColumnEncoder]
    """Of the column that is spread out, and of the values if there are any."""
    keys: Sequence[str]
    has_gaps: bool

    @classmethod
    def of(
        cls, log: Columns, groups: Ints, options: Options, columns: str, values: str | None = None
    ) -> "Pivot":
        for field, name in ("columns", columns), ("values", values):
            if name is not None and log.require(name, "pivot", field) in log.vectors:
                cause = f"Column {quote(name)} holds lists."
                raise ParameterError(Message(cause, "Name another.", column=name), "pivot", field)
        key = _key(log, columns, options)
        keys, codes = _keys(key, log)
        sources = [key]
        if values is not None:
            is_timed = isinstance(choices.detect(log, values).encoder, Duration)
            sources.append(Duration(values) if is_timed else Number.of(log, values))
        is_ordered = values is not None and (key.is_time or columns not in log.texts)
        n_filled = len(np.unique(groups * len(keys) + codes)) if is_ordered else 0
        return cls(sources, keys, bool(n_filled >= _NEARLY_FULL * (groups.max() + 1) * len(keys)))

    def columns(
        self, log: Columns, groups: Ints, n_groups: int
    ) -> Iterator[tuple[str, Derived, Floats]]:
        key, *values = self.sources
        (keys, codes), width = _keys(key, log), len(self.keys)
        known = {each: position for position, each in enumerate(self.keys)}
        positions = np.array([*(known.get(each, -1) for each in keys), -1])[codes]
        if (is_unseen := (positions < 0) & (codes >= 0)).mean() > 0.5:
            row = int(is_unseen.argmax())
            cause = f"holds {quote(keys[codes[row]])}, and like most rows has no column in the fit"
            advice = "Refit, or pivot on what recurs, such as the number of the week."
            raise DataError(Message(cause, advice, column=key.name, row=row))
        amounts, reason = np.ones(len(groups)), "The number of rows"
        if values:
            require_moderate(encoded := values[0].encode(log, silent), Encoder(values))
            amounts, reason = encoded[:, 0], f"The total of {quote(values[0].name)}"
        rows = np.flatnonzero((groups >= 0) & (positions >= 0) & ~np.isnan(amounts))
        cells = positions[rows] * n_groups + groups[rows]
        sums = np.bincount(cells, amounts[rows], width * n_groups).astype(np.float64)
        if self.has_gaps:
            sums[np.bincount(cells, minlength=len(sums)) == 0] = np.nan
        derived = Derived(self.sources[-1].name, f"{reason} for this {quote(key.name)}.")
        for name, column in zip(self.keys, sums.reshape(width, -1), strict=True):
            yield name if key.is_time else f"{key.name}={name}", derived, column


def _key(log: Columns, name: str, options: Options) -> ColumnEncoder:
    found = (
        choices.typed(log, name, options)
        if name in options.types
        else choices.detect(log, name).encoder
    )
    if found and (found.is_time or isinstance(found, Ordinal)):
        return found
    values = require_values(log, name)
    for names in (list(filter(None, each)) for each in _CALENDARS):
        if {value.title() for value in values} <= set(names):
            return Ordinal(name, names, ignores_case=True)
    return Category(name, [], is_typed=True)


def _keys(key: ColumnEncoder, log: Columns) -> tuple[list[str], Ints]:
    """Return the column's values in their order, and each row's, or -1 for a gap."""
    if isinstance(key, Category):
        return log.factorized(key.name)
    steps, codes = np.unique(key.encode(log, silent)[:, 0], return_inverse=True)
    steps = steps[~np.isnan(steps)]
    if key.is_time:
        moments = np.rint(steps * _SECONDS_IN_A_DAY).astype("M8[s]")
        keys = np.datetime_as_string(moments, "s" if (steps % 1).any() else "D").tolist()
    else:
        keys = [key.values[int(step)] for step in steps]
    return keys, np.where(codes < len(steps), codes, -1)
