"""Columns as numbers: a vector is spread out, and text becomes an indicator for each category."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.errors import DataError, Notice, counted, name_some, quote
from app.core.preprocessing.columns import Columns, number_as_text
from app.core.types import Flags, Floats

_GAP = "(missing)"


@dataclass(frozen=True)
class ColumnEncoder:
    """A column, and how it is made into features."""

    name: str
    categories: Sequence[str | None] | None = None
    length: int | None = None

    @classmethod
    def of(cls, table: Columns, name: str) -> "ColumnEncoder":
        if name in table.texts:
            return cls(name, sorted(set(table.as_text(name)), key=lambda c: (c is None, c or "")))
        return cls(name, length=table.vectors[name].shape[1] if name in table.vectors else None)

    @property
    def is_number(self) -> bool:
        return self.categories is None and self.length is None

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
        return np.array([source.categories is not None for source in self.owners])

    def transform(self, table: Columns) -> tuple[Floats, list[Notice]]:
        """Return the features, with NaN for gaps. They may be the table's own array."""
        for source in self.sources if table.faults else ():
            if source.is_number and source.name in table.faults:
                raise DataError(table.faults[source.name])
        positions = table.number_positions
        if all(source.is_number and source.name in positions for source in self.sources):
            used = [positions[source.name] for source in self.sources]
            whole = used == list(range(len(positions)))
            return table.numbers if whole else table.numbers.take(used, axis=1), []
        notices: list[Notice] = []
        blocks = [_block(source, table, notices) for source in self.sources]
        return np.ascontiguousarray(blocks[0] if len(blocks) == 1 else np.hstack(blocks)), notices


def _block(source: ColumnEncoder, table: Columns, notices: list[Notice]) -> Floats:
    name = source.name
    if source.categories is not None and name not in table.vectors:
        return _indicators(source.categories, name, table, notices)
    if name in table.vectors and table.vectors[name].shape[1] == source.length:
        return table.vectors[name]
    if source.is_number and name in table.number_positions:
        return table.numbers[:, [table.number_positions[name]]]
    # A column with nothing but gaps has no type of its own.
    if name not in table.vectors and set(table.as_text(name)) == {None}:
        return np.full((table.n_rows, source.length or 1), np.nan)
    fitted = f"lists of {counted(source.length, 'number')}" if source.length else "numbers"
    raise DataError(
        f"Column {quote(name)} held {'text' if source.categories else fitted} when the model was "
        "fitted. Send the same again.",
        0,
        name,
    )


def _indicators(
    categories: Sequence[str | None], name: str, table: Columns, notices: list[Notice]
) -> Floats:
    cells = table.as_text(name)
    numbers = {category: number for number, category in enumerate(categories)}
    if name not in table.texts:
        # Codes that are all digits may come as numbers, and "1.50" as 1.5.
        numbers = {_as_number(category): number for category, number in numbers.items()} | numbers
    if unseen := [_GAP if c is None else c for c in dict.fromkeys(cells) if c not in numbers]:
        notices.append(
            Notice(
                "unseen_category",
                f"The fit did not see these in column {quote(name)}, so they count as none of its "
                f"categories: {name_some(unseen)}. Check their spelling, or fit again.",
            )
        )
    codes = np.array([numbers.get(cell, -1) for cell in cells])
    indicators: Floats = (codes[:, None] == np.arange(len(categories))).astype(np.float64)
    return indicators


def _as_number(category: str | None) -> str | None:
    try:
        return category and number_as_text(float(category))
    except ValueError:
        return category
