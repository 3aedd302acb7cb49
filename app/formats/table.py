"""A caller's table: its columns, the names of its rows, and how it came."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from app.core.errors import Notice
from app.core.preprocessing.columns import Columns, cells_at
from app.core.preprocessing.options import Derived
from app.core.types import Ints

if TYPE_CHECKING:
    from app.core.preprocessing.grouping import Grouping

Name = str | int
Mark = Literal[".", ","]

LARGEST_EXACT_INTEGER = 2**53 - 1
"""Above this, two different whole numbers can be the same float."""

PERCENT, FRACTION = "%", "1"
"""The units of 45% as text, which is read as 45, and in a workbook, which holds 0.45."""
SECONDS = "s"


def tags_as_text(tags: Sequence[object] | None) -> str | None:
    """A list of tags is kept as its JSON, as a CSV file would have it."""
    return (
        None
        if tags is None
        else json.dumps([str(t) for t in tags if t is not None], ensure_ascii=False)
    )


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
    filename: str | None = None
    decimal: Mark | None = None
    """The mark that its upload named, or that its cells showed."""
    is_source: bool = False
    """Whether these are only the first rows of files that lie elsewhere."""
    log: "Log | None" = None
    """What it was made from, if each row is a group of a log's."""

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
        if self.log is not None:
            return ["group_by"]
        if self.layout == "dataset":
            return ["dataset"]
        if row is None:
            return ["data"]
        if column is None:
            return ["data", row]
        return ["data", row, column if self.layout == "objects" else self.names.index(column)]


@dataclass(frozen=True)
class Log:
    table: Table
    grouping: "Grouping"
    derived: Mapping[str, Derived]
    notices: Sequence[Notice]
