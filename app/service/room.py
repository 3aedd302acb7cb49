"""Refusing work that would not fit beside the data, before it starts."""

from app.formats.table import Table
from app.limits import Limits
from app.service.encoding import Encoding
from app.service.features import Features

# The table, its features and their points.
_COPIES_HELD = 3

BYTES_PER_RESULT_NUMBER = 70
"""A number in a result is a Python float in a list, and then some text."""


def require_for_features(table: Table, encoding: Encoding, limits: Limits) -> None:
    """A column of text can make far more cells than it has."""
    n_features = len(encoding.names)
    cells = table.n_rows * n_features
    matrix = f"A table of {table.n_rows:,} rows of {n_features:,} features"
    hint = "Use fewer rows or columns. A column of text makes a feature for each of its values."
    limits.require_cells(cells, matrix, hint, table.path())
    limits.require_memory(8 * _COPIES_HELD * cells, matrix, hint, table.path())


def require(needed: int, limits: Limits, chosen: Features, *, work: str, hint: str) -> None:
    n_rows, n_columns = chosen.values.shape
    work = f"{work} on {n_rows:,} rows of {n_columns:,} columns"
    limits.require_memory(needed + _held(chosen), work, hint, chosen.table.path())


def is_left(needed: int, limits: Limits, chosen: Features) -> bool:
    return needed + _held(chosen) <= limits.memory


def _held(chosen: Features) -> int:
    return chosen.raw.nbytes + (_COPIES_HELD - 1) * chosen.values.nbytes
