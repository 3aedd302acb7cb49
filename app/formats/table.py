"""A caller's table: its columns, the names of its rows, and how it came."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from app.core.preprocessing.columns import Columns, cells_at
from app.core.types import Ints

Name = str | int

LARGEST_EXACT_INTEGER = 2**53 - 1
"""Above this, two different whole numbers can be the same float."""


@dataclass(frozen=True)
class Table(Columns):
    layout: Literal["arrays", "objects", "dataset"]
    """How the rows came, which decides what an error points at."""
    units: Mapping[str, str] = field(default_factory=dict)
    """What a file's cells carried, such as `kg` or `%`."""
    index: Sequence[Name] | None = None
    id_column: str | None = None
    """The column that `index` came from, which is no feature."""
    set_aside: Collection[str] = ()
    """Other columns that are features only if named, such as known classes."""
    read_with: Mapping[str, Any] | None = None
    """The form fields of its upload, if the file is kept and can be read again."""
    is_source: bool = False
    """Whether these are only the first rows of files that lie elsewhere."""

    def take(self, rows: slice | Ints) -> "Table":
        index = None if self.index is None else cells_at(self.index, rows)
        return replace(super().take(rows), index=index)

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
