"""Which columns name the rows, and which are the features."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from app.errors import InvalidRequestError, Notice, name_some, quote
from app.formats.table import LARGEST_EXACT_INTEGER, Name, Table


def require_column(table: Table, name: Name, at: Sequence[str | int]) -> str:
    if str(name) in table.names:
        return str(name)
    close = difflib.get_close_matches(str(name)[:100], table.names[:1_000], n=1)
    hint = f"Did you mean {quote(close[0])}?" if close else f"There are {name_some(table.names)}."
    raise InvalidRequestError(f"There is no column {quote(name)}. {hint}", at=at)


def with_row_names(table: Table, id_column: Name) -> Table:
    name = require_column(table, id_column, ["id_column"])
    if name == table.id_column:
        return table
    if name in table.vectors:
        raise InvalidRequestError(
            f"Column {quote(name)} holds lists, which cannot name rows. Choose another.",
            at=["id_column"],
        )
    cells = table.as_text(name)
    if None in cells:
        row = cells.index(None)
        raise InvalidRequestError(
            f"Row {row} has no name in column {quote(name)}. Fill it in, or remove `id_column`.",
            at=table.path(row, name),
        )
    is_number = name not in table.texts and name not in table.spellings
    if is_number:
        _require_every_digit(table, name)
    # JSON's long integers are spelled too, and go back as integers.
    is_json_number = name not in table.texts and table.layout != "dataset"
    whole = (is_number or is_json_number) and all(str(c).lstrip("-").isdigit() for c in cells)
    index: list[Name] = [int(str(cell)) if whole else str(cell) for cell in cells]
    set_aside = {*table.set_aside, table.id_column} if table.id_column else table.set_aside
    return replace(table, index=index, id_column=name, set_aside=set_aside)


def _require_every_digit(table: Table, name: str) -> None:
    too_long = np.abs(table.numbers[:, table.number_positions[name]]) > LARGEST_EXACT_INTEGER
    if too_long.any():
        row = int(np.argmax(too_long))
        raise InvalidRequestError(
            f"Row {row}, column {quote(name)} has more digits than a number keeps, so two ids "
            "could become one. Send this column as text.",
            at=table.path(row, name),
        )


def select(
    table: Table,
    features: Sequence[Name] | None,
    exclude: Sequence[Name] | None,
    label_columns: Collection[str],
) -> tuple[list[str], list[Notice]]:
    """Return the columns to use: those named, or all that hold numbers and have no other role."""
    excluded = set(_named(table, exclude or (), "exclude"))
    left_out = []
    if features is None:
        skipped = {*excluded, *label_columns, *table.set_aside, table.id_column}
        candidates = [name for name in table.names if name not in skipped]
        used = [name for name in candidates if name not in table.texts]
        left_out = [name for name in candidates if name in table.texts]
    else:
        used = [name for name in _named(table, features, "features") if name not in excluded]
    if not used:
        raise InvalidRequestError(
            "No column is left to work on. Send numbers with no quotes, or name columns of text "
            "in `features`.",
            at=table.path() if features is None else ["features"],
        )
    message = (
        f"Left out, because they are not numbers: {name_some(left_out)}. "
        "To use a column of text, name it in `features`."
    )
    return used, [Notice("columns_left_out", message)] if left_out else []


def _named(table: Table, names: Sequence[Name], field: str) -> list[str]:
    known = set(table.names) if names else ()
    found: dict[str, None] = {}
    for position, name in enumerate(map(str, names)):
        if name not in known:
            require_column(table, name, [field, position])
        if name in found:
            raise InvalidRequestError(
                f"`{field}` names {quote(name)} twice. Remove one.", at=[field, position]
            )
        found[name] = None
    return list(found)
