"""A caller's table: named columns of numbers, of text or of vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from app.algorithms.arrays import Floats

Text = str | bool | None
Name = str | int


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
    index: Sequence[Name] | None = None
    id_column: str | None = None
    """The column that `index` came from, which is no feature."""
    target: str | None = None
    """A column of known classes, which is no feature."""

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    def place(self, row: int | None = None, column: str | None = None) -> list[Name]:
        """Return the path in the request to the table, to a row, or to a cell."""
        if self.layout == "dataset":
            return ["dataset"]
        if row is None:
            return ["data"]
        if column is None:
            return ["data", row]
        return ["data", row, column if self.layout == "objects" else self.names.index(column)]
