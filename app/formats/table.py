"""A caller's table: named columns of numbers, of text or of vectors."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from app.core.arrays import Floats

Text = str | bool | None
Name = str | int

LARGEST_EXACT_INTEGER = 2**53 - 1
"""Above this, two different whole numbers can be the same float."""


@dataclass(frozen=True)
class Table:
    numbers: Floats
    """The numeric columns side by side. A gap is NaN."""
    number_names: Sequence[str]
    names: Sequence[str]
    """All the columns, in the caller's order."""
    layout: Literal["arrays", "objects", "dataset"]
    """How the rows came, which decides what an error points at."""
    texts: Mapping[str, Sequence[Text]] = field(default_factory=dict)
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    """Columns whose cells are lists of one length, each as a matrix. A gap is a row of NaN."""
    spellings: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """Numeric columns as they were written, where a float loses leading zeros or last digits."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """Numeric columns that have a cell which is no number, each with the refusal of its use."""
    units: Mapping[str, str] = field(default_factory=dict)
    """What a file's cells carried, such as `kg` or `%`."""
    index: Sequence[Name] | None = None
    id_column: str | None = None
    """The column that `index` came from, which is no feature."""
    set_aside: Collection[str] = ()
    """Other columns that are features only if named, such as known classes."""
    read_with: Mapping[str, Any] | None = None
    """The form fields of its upload, if the file is kept and can be read again."""

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    @functools.cached_property
    def number_positions(self) -> Mapping[str, int]:
        return {name: position for position, name in enumerate(self.number_names)}

    def as_text(self, name: str) -> list[str | None]:
        """Return a column of text or numbers as JSON would write it, with None for a gap."""
        if name in self.texts:
            return [str(c).lower() if isinstance(c, bool) else c for c in self.texts[name]]
        if name in self.spellings:
            return list(self.spellings[name])
        numbers = self.numbers[:, self.number_positions[name]].tolist()
        return [None if x != x else number_as_text(x) for x in numbers]

    def with_columns_of(self, other: "Table") -> "Table":
        """Return this table with some columns as another, of the same rows, has them."""
        replaced = set(other.names)

        def merged(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
            return {name: part for name, part in ours.items() if name not in replaced} | {**theirs}

        kept = merged(self.number_positions, {})
        return replace(
            self,
            numbers=np.hstack([self.numbers[:, list(kept.values())], other.numbers]),
            number_names=[*kept, *other.number_names],
            texts=merged(self.texts, other.texts),
            vectors=merged(self.vectors, other.vectors),
            spellings=merged(self.spellings, other.spellings),
            faults=merged(self.faults, other.faults),
            units=merged(self.units, other.units),
        )

    def path(self, row: int | None = None, column: str | None = None) -> list[Name]:
        """Return the path in the request to the table, to a row, or to a cell."""
        if self.layout == "dataset":
            return ["dataset"]
        if row is None:
            return ["data"]
        if column is None:
            return ["data", row]
        return ["data", row, column if self.layout == "objects" else self.names.index(column)]


def number_as_text(number: float) -> str:
    return repr(number).removesuffix(".0")
