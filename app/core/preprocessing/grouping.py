"""From a log with a row for each event to a table with a row for each customer, store or such."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from app.core.errors import Message, ParameterError, quote
from app.core.preprocessing import choices, na_values
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.column_types.category import Category
from app.core.preprocessing.column_types.number import Number
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.missing import require_moderate
from app.core.preprocessing.options import Derived, Options
from app.core.preprocessing.pivot import Pivot
from app.core.types import Floats, Ints, State, silent

_ROWS_TRIED_FIRST = 10_000


class Groups(NamedTuple):
    codes: Ints
    """For each row of the log, its group in order of appearance, or -1 if it has none."""
    firsts: Ints

    @classmethod
    def of(cls, log: Columns, name: str) -> "Groups":
        values, codes = log.factorized(name)
        if not values:
            cause = f"Column {quote(name)} has no values to group by."
            raise ParameterError(Message(cause, "Name another.", column=name), "group_by")
        firsts = np.empty(len(values) + 1, np.int64)
        firsts[codes[::-1]] = np.arange(len(codes))[::-1]
        order = np.argsort(firsts[:-1])
        return cls(np.append(np.argsort(order), -1)[codes], firsts[order])

    def aggregate(self, columns: Floats, how: str) -> Floats:
        keys = pd.Categorical.from_codes(self.codes, range(len(self.firsts)), validate=False)
        found = pd.DataFrame(columns, copy=False).groupby(keys, observed=False)
        result = found.sum(min_count=1) if how == "sum" else found.agg(how)
        values: Floats = result.to_numpy(np.float64)
        return values

    def are_constant_in(self, log: Columns, name: str) -> bool:
        """Gaps aside. Most columns fail in the first rows."""
        for rows in slice(_ROWS_TRIED_FIRST), slice(None):
            codes, cells = self.codes[rows], pd.Series(_cells(log.take(rows), name))
            if cells[codes >= 0].groupby(codes[codes >= 0]).nunique().max() > 1:
                return False
        return True

    def known_rows(self, log: Columns, name: str) -> Ints:
        """Return a row of each group, which has a value in this column if any has."""
        rows, known = self.firsts.copy(), np.flatnonzero(~log.gaps(name) & (self.codes >= 0))
        rows[self.codes[known]] = known
        return rows


@dataclass(frozen=True)
class Grouping:
    by: str
    attributes: Sequence[str]
    """The columns that have one value in each group, and are kept as they are."""
    encoder: Encoder
    """Of the columns that are summarised."""
    last_days: Mapping[str, float]
    """The end of the fitted log, by each column of dates."""
    pivot: Pivot | None

    @classmethod
    def of(
        cls, log: Columns, by: str, pivot: Mapping[str, Any] | None, options: Options
    ) -> "Grouping":
        given = {name: v for name, v in (options.na_values or {}).items() if name in log.names}
        codes = {**(na_values.find(log, log.names) if options.finds_na_values else {}), **given}
        log = na_values.without(log, codes)
        groups, others = Groups.of(log, by), [name for name in log.names if name != by]
        spread = None if pivot is None else Pivot.of(log, groups.codes, options, **pivot)
        others = [n for n in others if n not in log.vectors and n not in (pivot or {}).values()]
        attributes = [name for name in others if groups.are_constant_in(log, name)]
        varying = [] if spread else [name for name in others if name not in attributes]
        sources = list(filter(None, (_summarised(log, name, options) for name in varying)))
        ends = {s.name: float(np.nanmax(s.encode(log, silent))) for s in sources if s.is_time}
        encoder = Encoder(spread.sources if spread else sources, codes)
        return cls(by, attributes, encoder, ends, spread)

    @classmethod
    def from_state(cls, state: State) -> "Grouping":
        encoder = Encoder.from_state(state)
        pivot = state["pivot"] and Pivot(encoder.sources, **state["pivot"])
        return cls(state["by"], state["attributes"], encoder, state["last_days"], pivot)

    def state(self) -> State:
        pivot = self.pivot and {"keys": self.pivot.keys, "has_gaps": self.pivot.has_gaps}
        return (
            vars(self)
            | {"encoder": None, "pivot": pivot, "columns": self.columns}
            | self.encoder.state()
        )

    @property
    def columns(self) -> list[str]:
        """Those that it needs of a log."""
        return [self.by, *self.attributes, *(each.name for each in self.encoder.sources)]

    def only_for(self, names: Collection[str], derived: Mapping[str, Derived]) -> "Grouping":
        """Return it without the log's columns that none of these come from."""
        needed = {derived[name].source if name in derived else name for name in names}
        sources = [each for each in self.encoder.sources if self.pivot or each.name in needed]
        attributes = [name for name in self.attributes if name in needed]
        return replace(self, attributes=attributes, encoder=replace(self.encoder, sources=sources))

    def summaries(
        self, log: Columns, groups: Groups, check: Callable[[int], object]
    ) -> Iterator[tuple[str, Derived, Floats]]:
        """`check` is told the number of columns before they are made."""
        log = na_values.without(log, self.encoder.na_values)
        check(len(self.pivot.keys) if self.pivot else 1 + 2 * len(self.encoder.names))
        if self.pivot:
            yield from self.pivot.columns(log, groups.codes, len(groups.firsts))
            return
        sizes = np.bincount(groups.codes + 1)[1:].astype(np.float64)
        yield "rows", Derived(self.by, f"The number of rows for each {quote(self.by)}."), sizes
        for source in self.encoder.sources:
            yield from self._of_column(source, log, groups)

    def _of_column(
        self, source: ColumnEncoder, log: Columns, groups: Groups
    ) -> Iterator[tuple[str, Derived, Floats]]:
        name, quoted, features = source.name, quote(source.name), source.feature_names()
        if isinstance(source, Category):
            means = _shares(source.positions(log), groups, len(features))
        else:
            require_moderate(cells := source.encode(log, silent), Encoder([source]))
        if source.is_time:
            # A later log ends later, but one customer's rows do not show when it ends.
            end = np.nanmax(cells, initial=self.last_days[name])
            for word, how in ("last", "max"), ("first", "min"):
                reason = f"The days from the group's {word} {quoted} to the end of the log."
                days = end - groups.aggregate(cells, how)[:, 0]
                yield f"days since {word} {name}", Derived(name, reason), days
        elif source.layout == "scalar":
            for word, how in [("total", "sum"), ("mean", "mean")][not source.is_amount :]:
                reason = f"The {word} of {quoted} in the group's rows."
                yield f"{word} {name}", Derived(name, reason), groups.aggregate(cells, how)[:, 0]
        else:
            means = means if isinstance(source, Category) else groups.aggregate(cells, "mean")
            reason = f"The share of the group's rows that have this {quoted}."
            for feature, shares in zip(features, means.T, strict=True):
                yield f"share of {feature}", Derived(name, reason, len(features) ** -0.5), shares


def _cells(log: Columns, name: str) -> Any:
    if name in log.texts or name in log.spellings:
        return np.array(log.texts[name] if name in log.texts else log.spellings[name], object)
    return log.numbers[:, log.number_positions[name]]


def _summarised(log: Columns, name: str, options: Options) -> ColumnEncoder | None:
    if name in options.types:
        source: ColumnEncoder | None = choices.typed(log, name, options)
    else:
        source = None if name in options.ids else choices.detect(log, name).encoder
    if (
        isinstance(source, Category)
        and name not in {*log.texts, *options.types}
        and len(source.values) == 2
    ):
        # A quantity that is 1 or 2 is still to be added up.
        return Number.of(log, name)
    return None if source is None or source.is_opaque else source


def _shares(positions: Ints, groups: Groups, width: int) -> Floats:
    cells = (groups.codes + 1) * (width + 1) + positions + 1
    counts = np.bincount(cells, minlength=(len(groups.firsts) + 1) * (width + 1))
    counts = counts.reshape(-1, width + 1)[1:]
    shares: Floats = counts[:, 1:] / counts.sum(axis=1, keepdims=True)
    return shares
