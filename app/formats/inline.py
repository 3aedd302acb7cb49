"""Reading the rows that come inside a request."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from app.core.errors import Message, counted, quote
from app.core.preprocessing.columns import number_as_text
from app.core.types import Floats
from app.errors import InvalidRequestError
from app.formats.table import LARGEST_EXACT_INTEGER, Name, Table, tags_as_text
from app.limits import Limits

_KINDS = {float: "numbers", int: "numbers", str: "text", bool: "booleans", list: "lists"}
_HINTS = {
    "numbers": "Send a number, with no quotes.",
    "text": "Put it in quotes.",
    "booleans": "Send true or false, with no quotes.",
    "lists": "Send a list of numbers.",
}
# The table, and the features that are taken from it.
_BYTES_PER_CELL = 16
# A column also costs its name, in several lists and sets.
_BYTES_PER_COLUMN = 400


class _Column(NamedTuple):
    rows: Sequence[int]
    """The rows that have the column at all. Objects may each have different keys."""
    cells: Sequence[Any]


def read(
    rows: Any,
    columns: Sequence[Name] | None,
    index: Sequence[Name] | None,
    limits: Limits,
    only: Collection[str] | None = None,
) -> Table:
    """Return the table of valid cells in arrays, in objects keyed by column, or in a matrix.

    With `only`, columns of other names may be left unread, whatever they hold.
    """
    if not isinstance(rows, np.ndarray):
        _require_one_kind_of_row(rows)
    keyed = isinstance(rows[0], dict)
    _require_within(limits, len(rows), len(rows[0]))
    names = _keys(rows, columns) if keyed else _column_names(rows, columns)
    if not names:
        message = Message("is empty", "Give each row a value.", row=0)
        raise InvalidRequestError(message, at=["data", 0])
    _require_within(limits, len(rows), len(names))
    if index is not None and len(index) != len(rows):
        raise InvalidRequestError(
            f"`index` has {counted(len(index), 'name')}, but `data` has "
            f"{counted(len(rows), 'row')}. Give one name for each row.",
            at=["index"],
        )

    if not keyed and (matrix := _as_matrix(rows)) is not None:
        table = Table(matrix, names, names, "arrays", index=index)
        if isinstance(rows, np.ndarray):
            return table
        return _with_long_integers(table, lambda name, position: [row[position] for row in rows])
    empty = Table(
        np.empty((len(rows), 0)), [], names, "objects" if keyed else "arrays", index=index
    )
    wanted = names if only is None else [name for name in names if name in only]
    by_name = _columns_of_objects(rows, wanted) if keyed else _columns_of_arrays(rows, names)
    named = keyed or columns is not None
    return _fill(empty, {name: by_name[name] for name in wanted}, limits, named=named)


def _require_within(limits: Limits, n_rows: int, n_columns: int) -> None:
    needed = (_BYTES_PER_CELL * n_rows + _BYTES_PER_COLUMN) * n_columns
    table = f"A table of {n_rows:,} rows of {n_columns:,} columns"
    hint = "Send fewer rows or columns."
    limits.require_cells(n_rows * n_columns, table, hint, at=["data"])
    limits.require_memory(needed, table, hint, at=["data"])


def _as_matrix(rows: Any) -> Floats | None:
    """Return arrays of one length as a matrix, if they hold nothing but numbers."""
    if isinstance(rows, np.ndarray):
        return np.ascontiguousarray(rows)
    cells = list(itertools.chain.from_iterable(rows))
    if not set(map(type, cells)) <= {float, int}:
        return None
    return np.fromiter(cells, np.float64, len(cells)).reshape(len(rows), -1)


def _columns_of_arrays(rows: Sequence[Sequence[Any]], names: list[str]) -> dict[str, _Column]:
    cells = zip(names, zip(*rows, strict=True), strict=True)
    return {name: _Column(range(len(rows)), column) for name, column in cells}


def _columns_of_objects(rows: Sequence[dict[str, Any]], names: list[str]) -> dict[str, _Column]:
    """Take time for the cells that were sent, not for the rectangle that they span."""
    if len(rows) * len(names) <= 2 * sum(map(len, rows)):
        return {name: _Column(range(len(rows)), [row.get(name) for row in rows]) for name in names}
    holders: dict[str, list[int]] = {name: [] for name in names}
    for number, row in enumerate(rows):
        for name in row.keys() & holders.keys():
            holders[name].append(number)
    return {name: _Column(held, [rows[n][name] for n in held]) for name, held in holders.items()}


def _require_one_kind_of_row(rows: Sequence[Any]) -> None:
    if (number := _first_unlike(list(map(type, rows)))) is not None:
        raise InvalidRequestError(
            f"Rows 0 and {number} differ in form. Send all rows as arrays, or all as objects.",
            at=["data", number],
        )


def _first_unlike(values: list[Any]) -> int | None:
    """Return where the first value that differs from the very first is."""
    if len(set(values)) == 1:
        return None
    return next(number for number, value in enumerate(values) if value != values[0])


def _keys(rows: Sequence[dict[str, Any]], columns: Sequence[Name] | None) -> list[str]:
    if columns is not None:
        cause = "Rows that are objects name their own columns."
        message = Message(cause, "Remove `columns`.", remedy={"columns": None})
        raise InvalidRequestError(message, at=["columns"])
    return list(dict.fromkeys(key for row in rows for key in row))


def _column_names(rows: Sequence[Sequence[Any]], columns: Sequence[Name] | None) -> list[str]:
    width = len(rows[0])
    if not isinstance(rows, np.ndarray) and (number := _first_unlike(list(map(len, rows)))):
        cause = f"has {counted(len(rows[number]), 'value')}, but row 0 has {width:,}"
        raise InvalidRequestError(Message(cause, row=number), at=["data", number])
    if columns is None:
        return [f"x{number}" for number in range(width)]
    if len(columns) != width:
        raise InvalidRequestError(
            f"`columns` has {counted(len(columns), 'name')}, but each row has "
            f"{counted(width, 'value')}. Give one name for each column.",
            at=["columns"],
        )
    positions: dict[str, int] = {}
    for position, name in enumerate(map(str, columns)):
        if positions.setdefault(name, position) != position:
            raise InvalidRequestError(
                f"Two columns are named {quote(name)}. Rename one.", at=["columns", position]
            )
    return list(positions)


def _fill(table: Table, columns: Mapping[str, _Column], limits: Limits, *, named: bool) -> Table:
    numbers, texts, vectors, width = {}, {}, {}, len(columns)
    for name, column in columns.items():
        kinds = {_KINDS[kind] for kind in set(map(type, column.cells)) - {type(None)}}
        if kinds <= {"numbers"}:
            numbers[name] = column
        elif not named or len(kinds) > 1:
            raise _stray_cell(table, name, _in_full(column, table.n_rows), named=named)
        elif kinds <= {"text", "booleans"}:
            texts[name] = _in_full(column, table.n_rows)
        elif any(isinstance(cell[0], str) for cell in column.cells if cell):
            texts[name] = [tags_as_text(cell) for cell in _in_full(column, table.n_rows)]
        else:
            width += max(len(cell or ()) for cell in column.cells)
            _require_within(limits, table.n_rows, width)
            vectors[name] = _vectors(table, name, column)
    matrix = np.full((table.n_rows, len(numbers)), np.nan)
    for position, (rows, cells) in enumerate(numbers.values()):
        matrix[slice(None) if len(rows) == table.n_rows else rows, position] = cells
    table = replace(table, numbers=matrix, number_names=list(numbers), texts=texts, vectors=vectors)
    return _with_long_integers(table, lambda name, _: _in_full(numbers[name], table.n_rows))


def _with_long_integers(table: Table, cells_of: Callable[[str, int], Sequence[Any]]) -> Table:
    """Keep the digits that a float loses, since the column may be one of ids."""
    spellings = {}
    is_long = (np.abs(table.numbers) > LARGEST_EXACT_INTEGER).any(axis=0)
    for position in np.flatnonzero(is_long).tolist():
        cells = cells_of(name := table.number_names[position], position)
        if not any(isinstance(cell, float) and abs(cell) > LARGEST_EXACT_INTEGER for cell in cells):
            spellings[name] = [None if cell is None else number_as_text(cell) for cell in cells]
    return replace(table, spellings=spellings) if spellings else table


def _in_full(column: _Column, n_rows: int) -> Sequence[Any]:
    if len(column.rows) == n_rows:
        return column.cells
    cells = [None] * n_rows
    for row, cell in zip(*column, strict=True):
        cells[row] = cell
    return cells


def _vectors(table: Table, name: str, column: _Column) -> Floats:
    lists = {row: cell for row, cell in zip(*column, strict=True) if cell is not None}
    rows, lengths = list(lists), list(map(len, lists.values()))
    unlike = _first_unlike(lengths)
    if unlike is not None or not lengths[0]:
        row = rows[unlike or 0]
        cause = f"holds a list of {lengths[unlike or 0]:,}"
        advice = "Give the rows lists of one length, and not empty."
        message = Message(cause, advice, column=name, row=row)
        raise InvalidRequestError(message, at=table.path(row, name))
    matrix = np.full((table.n_rows, lengths[0]), np.nan)
    matrix[rows] = list(lists.values())
    return matrix


def _stray_cell(
    table: Table, name: str, column: Sequence[Any], *, named: bool
) -> InvalidRequestError:
    """Blame the first cell of a rarer kind: a word among numbers, or a number among words."""
    kinds = Counter(_KINDS[type(cell)] for cell in column if cell is not None)
    usual = max(kinds, key=lambda kind: (kinds[kind], kind == "numbers")) if named else "numbers"
    row, cell = next(
        (row, cell)
        for row, cell in enumerate(column)
        if cell is not None and _KINDS[type(cell)] != usual
    )
    where, advice = f"in a column of {usual}", _HINTS[usual]
    if not kinds[usual]:
        where, advice = "which is not a number", "Send a number, or name the columns in `columns`."
    held = "an array" if isinstance(cell, list) else quote(cell)
    message = Message(f"holds {held}, {where}", advice, column=name, row=row)
    return InvalidRequestError(message, at=table.path(row, name))
