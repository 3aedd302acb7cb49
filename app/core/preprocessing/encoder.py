"""Columns as numbers: indicators for a category, a rank for an ordinal, days for a date."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from app.core.errors import DataError, counted, quote
from app.core.preprocessing import dates
from app.core.preprocessing.columns import Columns, number_as_text
from app.core.text.encoders import TextEncoder, Unfitted
from app.core.types import Flags, Floats, Ints, Progress, part_of, silent

_GAP = "(missing)"
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+")


ColumnType = Literal["number", "category", "ordinal", "date", "vector", "text"]
Unseen = dict[str, list[str]]
"""By column, the values that are none of its categories or levels."""


@dataclass(frozen=True)
class ColumnEncoder:
    """A column, and how it is made into features."""

    name: str
    categories: Sequence[str | None] | None = None
    length: int | None = None
    levels: Sequence[str] | None = None
    """An ordinal column's values, in order. Its feature is their rank, from 0."""
    date_format: str | None = None
    is_typed: bool = False
    """Whether text is read as a number, and a category's gap is no value, not a category."""
    text: TextEncoder | None = None
    """Free text is a vector of `length`. A gap in it is an empty text."""

    def with_text(self, text: TextEncoder) -> "ColumnEncoder":
        return replace(self, text=text, length=text.length)

    @property
    def type(self) -> ColumnType:
        if self.text is not None:
            return "text"
        if self.categories is not None:
            return "category"
        if self.levels is not None:
            return "ordinal"
        return "date" if self.date_format else "vector" if self.length else "number"

    def feature_names(self) -> list[str]:
        if self.categories is not None:
            return [f"{self.name}={_GAP if c is None else c}" for c in self.categories]
        if self.length is not None:
            return [f"{self.name}[{position}]" for position in range(self.length)]
        return [self.name]


@dataclass(frozen=True)
class Encoder:
    sources: Sequence[ColumnEncoder]

    @functools.cached_property
    def names(self) -> list[str]:
        return [name for source in self.sources for name in source.feature_names()]

    @functools.cached_property
    def owners(self) -> list[ColumnEncoder]:
        """The column behind each feature."""
        return [source for source in self.sources for _ in source.feature_names()]

    @functools.cached_property
    def indicators(self) -> Flags:
        return np.array([source.categories is not None for source in self.owners], bool)

    @functools.cached_property
    def of_text(self) -> Flags:
        return np.array([source.text is not None for source in self.owners], bool)

    @functools.cached_property
    def column_numbers(self) -> Ints:
        """For each feature, its column's position in `sources`."""
        widths = [len(source.feature_names()) for source in self.sources]
        return np.repeat(np.arange(len(widths)), np.array(widths, np.int64))

    def fit_texts(self, table: Columns) -> "Encoder":
        return Encoder(
            [
                source.with_text(source.text.fit(table.factorized(source.name)[0]))
                if isinstance(source.text, Unfitted)
                else source
                for source in self.sources
            ]
        )

    def transform(self, table: Columns, progress: Progress = silent) -> tuple[Floats, Unseen]:
        """Return the features, with NaN for gaps. They may be the table's own array."""
        for source in self.sources if table.faults else ():
            if source.type == "number" and source.name in table.faults:
                raise DataError(table.faults[source.name])
        positions = table.number_positions
        if all(source.type == "number" and source.name in positions for source in self.sources):
            used = [positions[source.name] for source in self.sources]
            whole = used == list(range(len(positions)))
            return table.numbers if whole else table.numbers.take(used, axis=1), {}
        unseen: Unseen = {}
        share = 1 / len(self.sources)
        blocks = [
            _block(source, table, unseen, part_of(progress, done * share, (done + 1) * share))
            for done, source in enumerate(self.sources)
        ]
        return np.ascontiguousarray(blocks[0] if len(blocks) == 1 else np.hstack(blocks)), unseen


def _block(source: ColumnEncoder, table: Columns, unseen: Unseen, progress: Progress) -> Floats:
    name = source.name
    if name in table.vectors:
        if source.type == "vector" and table.vectors[name].shape[1] == source.length:
            return table.vectors[name]
    elif source.text is not None:
        texts, codes = table.factorized(name)
        return source.text.encode([*texts, ""], progress)[codes]
    elif source.type == "number" and name in table.number_positions:
        return table.numbers[:, [table.number_positions[name]]]
    elif source.categories is not None:
        codes = _codes(source.categories, source, table, unseen)
        indicators: Floats = (codes[:, None] == np.arange(len(source.categories))) * 1.0
        if source.is_typed:
            indicators[table.factorized(name)[1] < 0] = np.nan
        return indicators
    elif source.levels is not None:
        codes = _codes(source.levels, source, table, unseen)
        return np.where(codes < 0, np.nan, codes)[:, None]
    elif source.date_format or (source.is_typed and not source.length):
        return _parsed(source, table)[:, None]
    elif not table.factorized(name)[0]:
        # A column with nothing but gaps has no type of its own.
        return np.full((table.n_rows, source.length or 1), np.nan)
    fitted = f"lists of {counted(source.length, 'number')}" if source.length else "numbers"
    raise DataError(
        f"Column {quote(name)} held {fitted if source.type in ('number', 'vector') else 'text'} "
        "when the model was fitted. Send the same again.",
        0,
        name,
    )


def _codes(
    known: Sequence[str | None], source: ColumnEncoder, table: Columns, unseen: Unseen
) -> Ints:
    """Return each row's position among the known values, or -1."""
    name = source.name
    values, codes = table.factorized(name)
    positions = {value: position for position, value in enumerate(known)}
    if name not in table.texts:
        # Codes that are all digits may come as numbers, and "1.50" as 1.5.
        positions = {_as_number(value): at for value, at in positions.items()} | positions
    cells: list[str | None] = [*values, None]
    if source.is_typed:
        # Numbers that were fitted as codes may come as text, and 1 as "1.0". "007" is not 7.
        cells = [
            _as_number(cell) if cell not in positions and _DECIMAL.fullmatch(cell or "") else cell
            for cell in cells
        ]
    found: Ints = np.array([positions.get(cell, -1) for cell in cells])[codes]
    unknown = codes[(found < 0) & ((codes >= 0) | (not source.is_typed))]
    if len(unknown):
        distinct = dict.fromkeys(unknown.tolist())
        unseen[name] = [_GAP if code < 0 else values[code] for code in distinct]
    return found


def _parsed(source: ColumnEncoder, table: Columns) -> Floats:
    values, codes = table.factorized(source.name)
    if source.date_format:
        numbers = dates.to_days(values, source.date_format)
        numbers = np.where(np.isnan(numbers), dates.to_days(values, dates.ISO), numbers)
    else:
        numbers = to_numbers(values)
    parsed: Floats = np.append(numbers, np.nan)[codes]
    if (unread := np.isnan(parsed) & (codes >= 0)).any():
        row = int(np.argmax(unread))
        wanted = "a date such as 2024-12-31" if source.date_format else "a number"
        raise DataError(
            f"Row {row}, column {quote(source.name)} holds {quote(values[codes[row]])}, which is "
            f"not {wanted}. Correct it, or give the column another type in `types`.",
            row,
            source.name,
        )
    return parsed


def to_numbers(cells: Sequence[str]) -> Floats:
    """A cell that is no number is NaN. `true` and `false` are 1 and 0."""
    written = pd.Series(cells, dtype=object).replace({"true": "1", "false": "0"})
    numbers: Floats = pd.to_numeric(written, errors="coerce").to_numpy(np.float64)
    return numbers


def _as_number(category: str | None) -> str | None:
    try:
        return category and number_as_text(float(category))
    except ValueError:
        return category
