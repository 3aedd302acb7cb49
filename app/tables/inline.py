"""Reading the rows that come inside a request."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.algorithms.arrays import Floats
from app.errors import InvalidRequestError, TooLargeError, counted, quote
from app.tables.table import Name, Table

_KINDS = {float: "numbers", str: "text", bool: "text", list: "lists"}
_ADVICE = {
    "numbers": "Send a number, with no quotes.",
    "text": "Put it in quotes.",
    "lists": "Send a list of numbers.",
}


def read(
    rows: Any,
    columns: Sequence[Name] | None,
    index: Sequence[Name] | None,
    max_cells: int,
    only: Collection[str] | None = None,
) -> Table:
    """Return the table of valid cells in arrays, in objects keyed by column, or in a matrix.

    With `only`, columns of other names may be left unread, whatever they hold.
    """
    if not isinstance(rows, np.ndarray):
        _require_one_kind_of_row(rows)
    keyed = isinstance(rows[0], dict)
    names = _keys(rows, columns) if keyed else _column_names(rows, columns)
    if not names:
        raise InvalidRequestError("Row 0 is empty. Give each row a value.", at=["data", 0])
    require_within(max_cells, len(rows), len(names))
    if index is not None and len(index) != len(rows):
        raise InvalidRequestError(
            f"`index` has {counted(len(index), 'name')}, but `data` has "
            f"{counted(len(rows), 'row')}. Give one name for each row.",
            at=["index"],
        )

    if isinstance(rows, np.ndarray):
        return Table(np.ascontiguousarray(rows), names, names, "arrays", index=index)
    if keyed:
        cells: list[Sequence[Any]] = [[row.get(name) for row in rows] for name in names]
    else:
        cells = list(zip(*rows, strict=True))
    empty = Table(
        np.empty((len(rows), 0)), [], names, "objects" if keyed else "arrays", index=index
    )
    wanted = {
        n: column for n, column in zip(names, cells, strict=True) if only is None or n in only
    }
    return _fill(empty, wanted, max_cells, named=keyed or columns is not None)


def require_within(max_cells: int, n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > max_cells:
        raise TooLargeError(
            f"The data has {n_rows:,} rows of {n_columns:,} columns, which is over the limit of "
            f"{max_cells:,} cells (COVEY_MAX_CELLS). Send fewer rows or columns.",
            at=["data"],
        )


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
        raise InvalidRequestError(
            "Rows that are objects name their own columns. Remove `columns`.", at=["columns"]
        )
    return list(dict.fromkeys(key for row in rows for key in row))


def _column_names(rows: Sequence[Sequence[Any]], columns: Sequence[Name] | None) -> list[str]:
    width = len(rows[0])
    if not isinstance(rows, np.ndarray) and (number := _first_unlike(list(map(len, rows)))):
        raise InvalidRequestError(
            f"Row {number} has {counted(len(rows[number]), 'value')}, but row 0 has {width:,}.",
            at=["data", number],
        )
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


def _fill(
    table: Table, cells: Mapping[str, Sequence[Any]], max_cells: int, *, named: bool
) -> Table:
    numbers, texts, vectors, width = {}, {}, {}, len(cells)
    for name, column in cells.items():
        kinds = {_KINDS[kind] for kind in set(map(type, column)) - {type(None)}}
        if kinds <= {"numbers"}:
            numbers[name] = column
        elif not named or len(kinds) > 1:
            raise _stray_cell(table, name, column, named=named)
        elif kinds == {"text"}:
            texts[name] = column
        else:
            width += max(len(cell or ()) for cell in column)
            require_within(max_cells, table.n_rows, width)
            vectors[name] = _vectors(table, name, column)
    matrix = np.array(list(numbers.values()), np.float64).reshape(len(numbers), table.n_rows)
    return replace(
        table,
        numbers=np.ascontiguousarray(matrix.T),
        number_names=list(numbers),
        texts=texts,
        vectors=vectors,
    )


def _vectors(table: Table, name: str, column: Sequence[Any]) -> Floats:
    rows = [row for row, cell in enumerate(column) if cell is not None]
    lengths = [len(column[row]) for row in rows]
    unlike = _first_unlike(lengths)
    if unlike is not None or not lengths[0]:
        row = rows[unlike or 0]
        raise InvalidRequestError(
            f"Row {row}, column {quote(name)} holds a list of {lengths[unlike or 0]:,}. Give the "
            "rows lists of one length, and not empty.",
            at=table.place(row, name),
        )
    matrix = np.full((len(column), lengths[0]), np.nan)
    matrix[rows] = [column[row] for row in rows]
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
    advice = f"in a column of {usual}. {_ADVICE[usual]}"
    if not kinds[usual]:
        advice = "which is not a number. Send a number, or name the columns in `columns`."
    held = "an array" if isinstance(cell, list) else quote(cell)
    return InvalidRequestError(
        f"Row {row}, column {quote(name)} holds {held}, {advice}", at=table.place(row, name)
    )
