"""Numbers, which may have been written as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from app.core.errors import DataError, Message
from app.core.preprocessing.column_types.base import ColumnEncoder, Detected, with_an_odd_cell
from app.core.preprocessing.column_types.category import why_codes
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress


@dataclass(frozen=True)
class Number(ColumnEncoder):
    is_typed: bool = False
    """Whether text is read as a number."""

    is_amount = True

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        if name not in table.texts:
            return None if why_codes(table, name) else Detected(cls.of(table, name), "A number.")
        values, _ = table.factorized(name)
        if len(values) > 2 and _are_numbers(values[:10]) and _are_numbers(values):
            return Detected(cls.of(table, name), "Numbers that were written as text.")
        return with_an_odd_cell(values, to_numbers, "Numbers")

    @classmethod
    def of(cls, table: Columns, name: str) -> Self:
        return cls(name, is_typed=True)

    def encode(self, table: Columns, progress: Progress) -> Floats:
        if self.name in table.faults:
            raise DataError(Message(table.faults[self.name], column=self.name))
        if self.name in table.number_positions:
            return table.numbers[:, [table.number_positions[self.name]]]
        # A column with nothing but gaps has no type of its own.
        if self.is_typed or table.gaps(self.name).all():
            return self._parsed(table, to_numbers, "a number")
        raise self.unlike_the_fit()

    @property
    def held(self) -> str:
        return "numbers"


def to_numbers(cells: Sequence[str]) -> Floats:
    """A cell that is no number is NaN. `true` and `false` are 1 and 0."""
    written = pd.Series(cells, dtype=object).replace({"true": "1", "false": "0"})
    numbers: Floats = pd.to_numeric(written, errors="coerce").to_numpy(np.float64)
    return numbers


def _are_numbers(values: list[str]) -> bool:
    """Leading zeros make a code."""
    is_padded = any(value[:1] == "0" and value[1:2].isdigit() for value in values)
    return not is_padded and bool(np.isfinite(to_numbers(values)).all())
