"""Telling NumPy's, pandas' and Polars' tables apart, and giving an answer in the same kind.

None of the three is imported: whoever holds such a table has imported its library.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_NULLABLE: dict[type, str] = {int: "Int64", bool: "boolean"}


def is_of(data: object, library: str, *names: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, n) for n in names))


def is_sparse(data: object) -> bool:
    return is_of(data, "scipy.sparse", "sparray", "spmatrix")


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
        is_an_array = is_of(data, "numpy", "ndarray") or is_sparse(data)
        return cls("numpy" if is_an_array else None)

    def for_answer(self, answer: Mapping[str, Any]) -> "Kind":
        """The answer for a log has a row for each group."""
        by = answer.get("parameters", {}).get("group_by")
        if self.library != "pandas" or by is None:
            return self
        return Kind("pandas", sys.modules["pandas"].Index(answer.get("index") or [], name=by))

    def column(self, values: list[Any], name: str, kind: type) -> Any:
        """Take a value of one `kind` for each row, with None for a row that has none."""
        if self.library is None:
            return values
        library, has_gaps = __import__(self.library), None in values
        if self.library == "polars":
            return library.Series(name, values, kind, strict=False)
        if self.library == "numpy":
            return library.array(values, float if has_gaps else kind)
        dtype = _NULLABLE.get(kind, kind) if has_gaps else kind
        return library.Series(values, self.index, dtype, name)

    def matrix(self, rows: list[Any], names: Sequence[Any]) -> Any:
        if self.library is None:
            return rows
        library, blank = __import__(self.library), [math.nan] * len(names)
        rows = [row or blank for row in rows]
        if self.library == "polars":
            schema = dict.fromkeys(map(str, names), float)
            return library.DataFrame(rows, schema, orient="row").fill_nan(None)
        if self.library == "numpy":
            return library.array(rows, float)
        return library.DataFrame(rows, self.index, list(names), float)
