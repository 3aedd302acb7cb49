"""Lists of numbers, all of one length."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.errors import counted
from app.core.preprocessing.column_types.base import ColumnEncoder, Detected
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress


@dataclass(frozen=True)
class Vector(ColumnEncoder):
    length: int

    layout, is_amount = "vector", True

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        if name not in table.vectors:
            return None
        return Detected(cls.of(table, name), "A vector, which keeps its geometry.")

    @classmethod
    def of(cls, table: Columns, name: str) -> Self:
        return cls(name, table.vectors[name].shape[1])

    def encode(self, table: Columns, progress: Progress) -> Floats:
        if self.name not in table.vectors and table.gaps(self.name).all():
            # A column with nothing but gaps has no type of its own.
            return np.full((table.n_rows, self.length), np.nan)
        is_a_vector = self.name in table.vectors and not table.is_sparse(self.name)
        if not is_a_vector or table.vectors[self.name].shape[1] != self.length:
            raise self.unlike_the_fit()
        return table.vectors[self.name]

    @property
    def held(self) -> str:
        return f"lists of {counted(self.length, 'number')}"

    def feature_names(self) -> list[str]:
        return [f"{self.name}[{position}]" for position in range(self.length)]

    def change(self, position: int, before: float, after: float, *, has_moved: bool) -> str:
        if not has_moved:
            return f"is spread differently in element {position}"
        now, then = self.shown(after, before)
        return f"is {self.moves[after > before]} in element {position} (mean {now}, was {then})"
