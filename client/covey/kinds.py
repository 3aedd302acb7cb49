"""Telling NumPy's, pandas' and Polars' tables apart, and giving an answer in the same kind.

None of the three is imported: whoever holds such a table has imported its library.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


def is_of(data: object, library: str, *names: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, n) for n in names))


@dataclass(frozen=True)
class Kind:
    library: str | None = None
    index: Any = None
    """A pandas table's own."""

    @classmethod
    def of(cls, data: Any) -> "Kind":
        if is_of(data, "pandas", "DataFrame", "Series"):
            return cls("pandas", data.index)
        if is_of(data, "polars", "DataFrame", "Series"):
            return cls("polars")
        return cls("numpy" if is_of(data, "numpy", "ndarray") else None)

    def column(self, values: list[Any], name: str) -> Any:
        """Take a value for each row, with None for one that was dropped."""
        if self.library is None:
            return values
        library, has_gaps = __import__(self.library), None in values
        if self.library == "polars":
            return library.Series(name, values)
        if self.library == "numpy":
            return library.array(values, float if has_gaps else None)
        kinds = set(map(type, values)) if has_gaps else set()
        dtype = "boolean" if bool in kinds else "Int64" if int in kinds else None
        return library.Series(values, self.index, dtype, name)

    def matrix(self, rows: list[Any], names: Sequence[Any]) -> Any:
        if self.library is None:
            return rows
        library, blank = __import__(self.library), [math.nan] * len(names)
        rows = [row or blank for row in rows]
        if self.library == "polars":
            return library.DataFrame(rows, list(map(str, names)), orient="row").fill_nan(None)
        if self.library == "numpy":
            return library.array(rows, float)
        return library.DataFrame(rows, self.index, list(names), float)
