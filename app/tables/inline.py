"""Reading the rows that come inside a request."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.errors import InvalidRequestError, TooLargeError, counted, quote
from app.tables.table import Name, Table

_NUMERIC = {float, type(None)}


def read(
    rows: Any,
    columns: Sequence[Name] | None,
    index: Sequence[Name] | None,
    max_cells: int,
) -> Table:
    """Return the table of valid cells in arrays, in objects keyed by column, or in a matrix."""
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
    return _fill(empty, cells, named=keyed or columns is not None)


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


def _fill(table: Table, cells: Sequence[Sequence[Any]], *, named: bool) -> Table:
    numbers, texts = {}, {}
    for name, column in zip(table.names, cells, strict=True):
        kinds = set(map(type, column))
        if kinds <= _NUMERIC:
            numbers[name] = column
        elif named and float not in kinds:
            texts[name] = column
        else:
            raise _stray_cell(table, name, column, named=named)
    matrix = np.array(list(numbers.values()), np.float64).reshape(len(numbers), table.n_rows)
    return replace(
        table, numbers=np.ascontiguousarray(matrix.T), number_names=list(numbers), texts=texts
    )


def _stray_cell(
    table: Table, name: str, column: Sequence[Any], *, named: bool
) -> InvalidRequestError:
    """Blame the first cell of the rarer kind: a word among numbers, or a number among words."""
    is_number = Counter(type(cell) is float for cell in column if cell is not None)
    mostly_text = named and is_number[False] > is_number[True]
    row, cell = next(
        (row, cell)
        for row, cell in enumerate(column)
        if cell is not None and (type(cell) is float) == mostly_text
    )
    if mostly_text:
        advice = "in a column of text. Put it in quotes."
    elif is_number[True]:
        advice = "in a column of numbers. Send a number, with no quotes."
    else:
        advice = "which is not a number. Send a number, or name a column of text in `columns`."
    return InvalidRequestError(
        f"Row {row}, column {quote(name)} holds {quote(cell)}, {advice}", at=table.place(row, name)
    )
