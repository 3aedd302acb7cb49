"""Named columns of numbers, of text or of vectors, and which of them are the features."""

import difflib
import functools
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from app.core.errors import ParameterError, name_some, quote
from app.core.types import Flags, Floats, Ints

Text = str | bool | None
Cell = TypeVar("Cell")


@dataclass(frozen=True)
class Columns:
    numbers: Floats
    """The numeric columns side by side. A gap is NaN."""
    number_names: Sequence[str]
    names: Sequence[str]
    """All the columns, in the caller's order."""
    _: KW_ONLY
    texts: Mapping[str, Sequence[Text]] = field(default_factory=dict)
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    """Columns whose cells are lists of one length, each as a matrix. A gap is a row of NaN.

    It may be one of SciPy's CSR arrays, which has no gaps.
    """
    spellings: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """Numeric columns as they were written, where a float loses leading zeros or last digits."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """Numeric columns that have a cell which is no number, each with the refusal of its use."""

    @property
    def n_rows(self) -> int:
        return len(self.numbers)

    @functools.cached_property
    def number_positions(self) -> Mapping[str, int]:
        return {name: position for position, name in enumerate(self.number_names)}

    def take(self, rows: slice | Ints) -> Self:
        return replace(
            self,
            numbers=self.numbers[rows],
            texts={name: cells_at(cells, rows) for name, cells in self.texts.items()},
            vectors={name: matrix[rows] for name, matrix in self.vectors.items()},
            spellings={name: cells_at(cells, rows) for name, cells in self.spellings.items()},
        )

    def as_text(self, name: str) -> list[str | None]:
        """Return a column of text or numbers as JSON would write it, with None for a gap."""
        if name in self.texts:
            return [str(c).lower() if isinstance(c, bool) else c for c in self.texts[name]]
        if name in self.spellings:
            return list(self.spellings[name])
        numbers = self.numbers[:, self.number_positions[name]].tolist()
        return [None if x != x else number_as_text(x) for x in numbers]

    def is_sparse(self, name: str) -> bool:
        return name in self.vectors and not isinstance(self.vectors[name], np.ndarray)

    def gaps(self, name: str) -> Flags:
        if self.is_sparse(name):
            return np.zeros(self.n_rows, bool)
        if name in self.texts:
            return self.factorized(name)[1] < 0
        if name in self.vectors:
            return np.isnan(self.vectors[name][:, 0])
        return np.isnan(self.numbers[:, self.number_positions[name]])

    def factorized(self, name: str) -> tuple[list[str], Ints]:
        """Return a column's distinct values as text, in order, and each row's, or -1 for a gap."""
        if name not in self._factorized:
            self._factorized[name] = self._factorize(name)
        return self._factorized[name]

    @functools.cached_property
    def _factorized(self) -> dict[str, tuple[list[str], Ints]]:
        return {}

    def _factorize(self, name: str) -> tuple[list[str], Ints]:
        if name in self.texts or name in self.spellings:
            cells = self.as_text(name)
            values = sorted(cell for cell in set(cells) if cell is not None)
            codes = {None: -1} | {value: code for code, value in enumerate(values)}
            return values, np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells))
        import pandas as pd

        numbers = self.numbers[:, self.number_positions[name]] + 0.0
        codes, distinct = pd.factorize(numbers, sort=True)
        return list(map(number_as_text, distinct.tolist())), codes

    def require(self, name: str | int, parameter: str, *position: str | int) -> str:
        """Return the name of the column that a parameter asks for."""
        if str(name) in self.names:
            return str(name)
        close = difflib.get_close_matches(str(name)[:100], self.names[:1_000], n=1)
        hint = (
            f"Did you mean {quote(close[0])}?" if close else f"There are {name_some(self.names)}."
        )
        raise ParameterError(f"There is no column {quote(name)}. {hint}", parameter, *position)


def cells_at(cells: Sequence[Cell], rows: slice | Ints) -> Sequence[Cell]:
    return cells[rows] if isinstance(rows, slice) else [cells[row] for row in rows.tolist()]


def number_as_text(number: float) -> str:
    return repr(number).removesuffix(".0")


def named(table: Columns, names: Sequence[str | int], field: str) -> list[str]:
    """Return the columns that a parameter lists."""
    known = set(table.names) if names else ()
    found: dict[str, None] = {}
    for position, name in enumerate(map(str, names)):
        if name not in known:
            table.require(name, field, position)
        if name in found:
            raise ParameterError(
                f"`{field}` names {quote(name)} twice. Remove one.", field, position
            )
        found[name] = None
    return list(found)
