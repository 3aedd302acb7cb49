"""Tables as CSV that is safe to open in a spreadsheet."""

import codecs
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow
from pyarrow import csv

from app.formats.table import Table

Column = Sequence[Any] | np.ndarray[Any, Any]

# A spreadsheet runs text that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
# This is no formula, and may be an id or a cell that was kept as it was written.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


def with_rows(table: Table, added: Mapping[str, Column]) -> bytes:
    """Return the caller's rows with columns added. Vectors, too long for a cell, are left out."""
    columns: dict[str, Column] = {}
    if table.index is not None and table.id_column is None:
        columns[_unused("index", table.names)] = table.index
    for name in table.names:
        if name == table.id_column and table.index is not None:
            columns[name] = table.index
        elif name in table.texts:
            columns[name] = table.texts[name]
        elif name in table.spellings:
            columns[name] = table.spellings[name]
        elif name in table.number_positions:
            columns[name] = table.numbers[:, table.number_positions[name]]
    for name, column in added.items():
        columns[_unused(name, list(columns))] = column
    return write(columns)


def write(columns: Mapping[str, Column]) -> bytes:
    arrays = [_as_array(column) for column in columns.values()]
    sink = io.BytesIO()
    csv.write_csv(pyarrow.table(arrays, names=list(map(_defused, columns))), sink)
    content = sink.getvalue()
    # Without the mark, Excel reads UTF-8 in the local code page.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _as_array(column: Column) -> Any:
    if isinstance(column, np.ndarray):
        # Whole numbers are written out in full, where a float would turn to an exponent.
        whole = (np.nan_to_num(column) % 1 == 0) & ~(np.abs(column) > 2**53)
        array = pyarrow.array(column, from_pandas=True)
        return array.cast(pyarrow.int64()) if whole.all() else array
    kinds = set(map(type, column)) - {type(None)}
    if kinds <= {float} or kinds == {bool} or all(map(_fits_64_bits, column)):
        return pyarrow.array(column)
    return pyarrow.array([_defused(c) if isinstance(c, str) else _plain(c) for c in column])


def _fits_64_bits(cell: object) -> bool:
    return cell is None or (type(cell) is int and abs(cell) < 2**63)


def _plain(cell: object) -> str | None:
    return None if cell is None else str(cell).lower()


def _defused(text: str) -> str:
    is_risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_risky and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _unused(name: str, taken: Sequence[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate
