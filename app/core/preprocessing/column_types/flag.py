"""A box that is ticked or left empty."""

from dataclasses import dataclass

import numpy as np

from app.core.preprocessing.column_types.base import ColumnEncoder, Detected
from app.core.preprocessing.columns import Columns
from app.core.types import Floats, Progress

_MARKS = frozenset(["x", "y", "yes", "true", "1", "checked", "selected", "ticked", "on", *"✓✔√☑*+"])
_NO_MARKS = frozenset(["", "0", "0.0", "n", "no", "false", "unchecked", "off"])
# With fewer blanks, they are more likely gaps in a constant.
_LEAST_SHARE_BLANK = 0.02


@dataclass(frozen=True)
class Flag(ColumnEncoder):
    is_share = True

    @classmethod
    def detect(cls, table: Columns, name: str) -> Detected | None:
        """Some survey tools mark an option by repeating its title."""
        if (
            name not in table.texts
            and np.nanmax(table.numbers[:, table.number_positions[name]]) != 1
        ):
            return None
        if table.gaps(name).mean() < _LEAST_SHARE_BLANK or len(table.factorized(name)[0]) > 3:
            return None
        marks, title = {value.strip().lower() for value in table.factorized(name)[0]}, name.lower()
        is_own_title = len(marks) == 1 and len(mark := min(marks)) > 1 and title.endswith(mark)
        if marks <= _MARKS or is_own_title:
            return Detected(cls(name), "A mark or nothing, so yes or no.")
        return None

    def encode(self, table: Columns, progress: Progress) -> Floats:
        values, codes = table.factorized(self.name)
        marked: Floats = np.array([*(v.strip().lower() not in _NO_MARKS for v in values), 0.0])[
            codes
        ]
        return marked[:, None]

    @property
    def encodes_gaps(self) -> bool:
        return True
