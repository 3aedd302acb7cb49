"""Columns into a table: a name for each, and one of them as the rows' ids."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from app.core.errors import Notice, name_some, only
from app.core.preprocessing.columns import Text
from app.core.types import Floats
from app.core.warning_codes import WarningCode
from app.formats.files import identifiers
from app.formats.files.base import Column, Options, composed, no_rows
from app.formats.table import Table

_ROW_NAMES = "row_name"
_BLOCK_CELLS = 100_000
_MESSAGES: dict[WarningCode, tuple[str, str]] = {
    "columns_renamed": ("These columns repeated a name, and were given new ones: {}.", ""),
    "empty_column": ("These columns have no values, so they are not used: {}.", ""),
    "id_guessed": (
        "By their names or their numbers, these are ids or codes, so they are not used: {}.",
        "To use one, name it in `features`.",
    ),
    "infinite_values": (
        "Infinite values count as missing, in {}.",
        "Correct them, or set `missing`.",
    ),
}


def assemble(
    columns: Sequence[Column], options: Options, *, has_header: bool
) -> tuple[Table, list[Notice]]:
    if not columns or not len(columns[0].values):
        raise no_rows()
    names, renamed = distinct_names([column.title for column in columns], has_header)
    _clear_named_gaps(columns, options)
    found = identifiers.find(columns, has_header=has_header)
    for position, cells in found.as_text.items():
        columns[position].values = cells
    empty = [position for position, column in enumerate(columns) if _is_empty(column.values)]
    for position in empty:
        columns[position].values = [None] * len(columns[0].values)
    table = replace(
        _table(names, columns),
        index=found.index,
        id_column=None if found.position is None else names[found.position],
        set_aside={names[position] for position in found.set_aside},
    )
    return table, [
        *notice("id_guessed", [names[position] for position in found.guessed]),
        *notice("columns_renamed", renamed),
        *notice("empty_column", [names[position] for position in empty]),
        *clear_infinities(table),
    ]


def as_they_are(columns: Sequence[Column], options: Options) -> Table:
    """Return the table of columns whose titles are their names, with no roles."""
    _clear_named_gaps([each for each in columns if not isinstance(each.values, list)], options)
    table = _table([column.title for column in columns], columns)
    clear_infinities(table)
    return table


def clear_named_numbers(values: Floats, options: Options) -> None:
    """Turn the numbers in `na_values` into gaps, however they are written."""
    for marker in options.na_values:
        with suppress(ValueError):
            values[values == float(marker.replace(",", "."))] = np.nan


def _clear_named_gaps(columns: Sequence[Column], options: Options) -> None:
    markers = set(options.na_values)
    for column in columns if markers else ():
        if isinstance(column.values, list):
            column.values = [None if cell in markers else cell for cell in column.values]
        else:
            column.values = column.values.copy()
            clear_named_numbers(column.values, options)


def _table(names: Sequence[str], columns: Sequence[Column]) -> Table:
    numbers: dict[str, Floats] = {}
    texts: dict[str, Sequence[Text]] = {}
    vectors: dict[str, Floats] = {}
    spellings, faults = {}, {}
    for name, column in zip(names, columns, strict=True):
        if isinstance(column.values, list):
            texts[name] = column.values
            continue
        (numbers if column.values.ndim == 1 else vectors)[name] = column.values
        if column.spelling is not None and (column.loses_digits or column.fault):
            spellings[name] = identifiers.as_written(column)
        if column.fault:
            faults[name] = column.fault
    matrix = _side_by_side(list(numbers.values()), len(columns[0].values))
    units = {name: column.unit for name, column in zip(names, columns, strict=True) if column.unit}
    table = Table(matrix, list(numbers), names, "dataset", units, texts=texts, vectors=vectors)
    return replace(table, spellings=spellings, faults=faults)


def clear_infinities(table: Table) -> list[Notice]:
    """Turn infinities, which no method can use and JSON cannot carry, into gaps."""
    affected = []
    for name, matrix in [(None, table.numbers), *table.vectors.items()]:
        infinite = np.isinf(matrix)
        if infinite.any():
            matrix[infinite] = np.nan
            positions = np.flatnonzero(infinite.any(axis=0)).tolist()
            affected += [name] if name else [table.number_names[n] for n in positions]
    return notice("infinite_values", affected)


def distinct_names(titles: Sequence[str], has_header: bool) -> tuple[list[str], list[str]]:
    """Return distinct names, and those that were made so."""
    wanted = [
        composed(" ".join(title.split()))
        or (_ROW_NAMES if has_header and position == 0 else f"x{position}")
        for position, title in enumerate(titles)
    ]
    taken = set(wanted)
    uses: dict[str, int] = {}
    names, renamed = [], []
    for title in wanted:
        name = title
        while title in uses and name in taken:
            uses[title] += 1
            name = f"{title}_{uses[title]}"
        if name != title:
            renamed.append(name)
        uses.setdefault(title, 1)
        taken.add(name)
        names.append(name)
    return names, renamed


def _is_empty(values: Floats | list[Text]) -> bool:
    if isinstance(values, list):
        return all(value is None for value in values)
    return math.isnan(values.item(0)) and bool(np.isnan(values).all())


def _side_by_side(columns: Sequence[Floats], n_rows: int) -> Floats:
    """Transpose a block at a time, so that the writes stay in the cache."""
    matrix = np.empty((n_rows, len(columns)))
    step = max(_BLOCK_CELLS // max(len(columns), 1), 1_000)
    for start in range(0, n_rows if columns else 0, step):
        matrix[start : start + step] = np.array([c[start : start + step] for c in columns]).T
    return matrix


def notice(code: WarningCode, names: Sequence[str]) -> list[Notice]:
    cause, advice = _MESSAGES[code]
    return (
        [Notice(code, cause.format(name_some(names)), advice, column=only(names))] if names else []
    )
