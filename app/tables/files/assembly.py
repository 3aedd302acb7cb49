"""Columns into a table: a name for each, and one of them as the rows' ids."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from app.algorithms.arrays import Floats
from app.errors import Notice, WarningCode, name_some, quote
from app.tables.files import numerals
from app.tables.files.base import Column, no_rows
from app.tables.table import Name, Table, Text

_ROW_NAMES = "row_name"
_SURE_ID_TITLE = re.compile(r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*)|.*[a-z]I[dD]")
_ID_TITLE = re.compile(
    rf"{_SURE_ID_TITLE.pattern}|(?i:row[\W_]?names?|index|no\.?|nr\.?|#|unnamed: 0)"
)
_CODE_TITLE = re.compile(r"(?i:.*(id|code|zip|phone|sku)|(.*[\W_])?(no|nr|key)\.?)|.*[a-z]No")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
PADDED_OR_LONG = re.compile(r"^(0[0-9]+|-?[0-9]{16,})$")
"""Digits that a number would lose."""
# Fewer numbers than this can run on by chance.
_SHORTEST_RUN_FROM_ONE = 5
_SHORTEST_RUN = 10
_BLOCK_CELLS = 100_000
_ADVICE: dict[WarningCode, str] = {
    "columns_renamed": "These columns repeated a name, and were given new ones: {}.",
    "empty_column": "These columns have no values, and are no features: {}.",
    "infinite_values": "Infinite values count as missing, in {}. Correct them, or set `missing`.",
}


def names_a_code(title: str) -> bool:
    """Tell whether a title promises labels, such as postcodes, which only look like numbers."""
    return bool(_ID_TITLE.fullmatch(title) or _CODE_TITLE.fullmatch(title))


def assemble(columns: Sequence[Column], *, has_header: bool) -> tuple[Table, list[Notice]]:
    if not columns or not len(columns[0].values):
        raise no_rows()
    n_rows = len(columns[0].values)
    names, renamed = _names([column.title for column in columns], has_header=has_header)
    table = Table(np.empty((n_rows, 0)), [], names, "dataset")
    numbers: dict[str, Floats] = {}
    texts: dict[str, Sequence[Text]] = {}
    vectors: dict[str, Floats] = {}
    spellings: dict[str, Sequence[str | None]] = {}
    empty, notices = [], []
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        values = column.values
        is_unnamed = has_header and not column.title
        declared = column.is_index or is_unnamed or bool(_ID_TITLE.fullmatch(column.title))
        may_be_id = (declared or position == 0) and len(columns) > 1
        ids = _ids(column, declared=declared, first=position == 0) if may_be_id else None
        if ids is not None and table.index is None:
            table = replace(table, index=ids, id_column=name)
            if isinstance(ids[0], str):
                values = list(map(str, ids))
            elif not declared:
                notices.append(_running_number(name))
        elif ids is not None and (column.title or column.is_index or isinstance(ids[0], str)):
            values = list(map(str, ids))
        elif isinstance(values, np.ndarray) and values.ndim == 1:
            written = _as_written(column, values)
            if written and names_a_code(column.title):
                values = list(written)
            elif written:
                spellings[name] = written
            elif len(columns) > 1:
                values = _repeating_ids(column.title, values) or values

        if _is_empty(values):
            empty.append(name)
            texts[name] = [None] * n_rows
        elif isinstance(values, list):
            texts[name] = values
        else:
            (numbers if values.ndim == 1 else vectors)[name] = values
    matrix = _side_by_side(list(numbers.values()), n_rows)
    table = replace(
        table,
        numbers=matrix,
        number_names=list(numbers),
        texts=texts,
        vectors=vectors,
        spellings=spellings,
    )
    notices += _notice("columns_renamed", renamed) + _notice("empty_column", empty)
    return table, notices + clear_infinities(table)


def clear_infinities(table: Table) -> list[Notice]:
    """Turn infinities, which no method can use and JSON cannot carry, into gaps."""
    affected = []
    for name, matrix in [(None, table.numbers), *table.vectors.items()]:
        infinite = np.isinf(matrix)
        if infinite.any():
            matrix[infinite] = np.nan
            positions = np.flatnonzero(infinite.any(axis=0)).tolist()
            affected += [name] if name else [table.number_names[n] for n in positions]
    return _notice("infinite_values", affected)


def _names(titles: Sequence[str], *, has_header: bool) -> tuple[list[str], list[str]]:
    """Return distinct names, and those that were made so."""
    wanted = [
        unicodedata.normalize("NFC", " ".join(title.split()))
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


def _ids(column: Column, *, declared: bool, first: bool) -> Sequence[Name] | None:
    """Return the rows' names if the column holds them. `declared` is what its title suggests."""
    values = column.values
    # An index that pandas wrote may repeat, and is still no feature.
    may_repeat = column.is_index or (declared and first and not column.title)
    if isinstance(values, np.ndarray):
        if values.ndim > 1 or not np.isfinite(values).all() or (values != np.rint(values)).any():
            return None
        runs = bool((values[1:] == values[:-1] + 1).all()) and len(values) >= (
            _SHORTEST_RUN_FROM_ONE if values[0] in (0, 1) else _SHORTEST_RUN
        )
        if not (runs or may_repeat or (declared and column.title)):
            return None
    elif isinstance(values[0], bool):
        return None

    ids: Sequence[Name]
    if column.spelling is not None:
        spelled = column.spelling.to_pylist()
        if not all(spelled):
            return None
        plain = isinstance(values, np.ndarray) and all(map(_PLAIN_INTEGER.fullmatch, spelled))
        ids = list(map(int, spelled)) if plain else spelled
    elif isinstance(values, np.ndarray):
        if np.abs(values).max() > 2**53:
            return None
        ids = values.astype(np.int64).tolist()
    else:
        ids = [value for value in values if isinstance(value, str)]
    return ids if len(ids if may_repeat else set(ids)) == len(values) else None


def _as_written(column: Column, values: Floats) -> list[str | None] | None:
    """Return the cells as text, if some would lose their zeros or their last digits as numbers."""
    spelling = column.spelling
    if spelling is None:
        return None
    if not pc.any(pc.match_substring_regex(spelling, PADDED_OR_LONG.pattern)).as_py():
        return None
    return list(numerals.without(spelling, np.isnan(values)).to_pylist())


def _repeating_ids(title: str, values: Floats) -> list[Text] | None:
    """Ids with repeats or gaps cannot name the rows, and are still no measure of anything."""
    if not _SURE_ID_TITLE.fullmatch(title) or np.isinf(values).any() or (values % 1 > 0).any():
        return None
    return [None if math.isnan(value) else str(int(value)) for value in values.tolist()]


def _is_empty(values: Floats | list[Text]) -> bool:
    if isinstance(values, list):
        return all(value is None for value in values)
    return bool(np.isnan(values[0]).all() and np.isnan(values).all())


def _side_by_side(columns: Sequence[Floats], n_rows: int) -> Floats:
    """Transpose a block at a time, so that the writes stay in the cache."""
    matrix = np.empty((n_rows, len(columns)))
    step = max(_BLOCK_CELLS // max(len(columns), 1), 1_000)
    for start in range(0, n_rows if columns else 0, step):
        matrix[start : start + step] = np.array([c[start : start + step] for c in columns]).T
    return matrix


def _running_number(name: str) -> Notice:
    return Notice(
        "id_guessed",
        f"Column {quote(name)} counts up by one, so it names the rows and is no feature. "
        "To use it as one, name it in `features`.",
    )


def _notice(code: WarningCode, names: Sequence[str]) -> list[Notice]:
    return [Notice(code, _ADVICE[code].format(name_some(names)))] if names else []
