"""What the writers take: rows as Arrow tables, a part at a time."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from app.formats.files.base import strings
from app.formats.files.parquet import column_of
from app.formats.parts import Parts
from app.formats.table import Table

Column = Sequence[Any] | np.ndarray[Any, Any]
Frames = Callable[[], Iterable[pa.Table]]
"""Gives the parts in order, as often as it is called."""


def of_columns(columns: Mapping[str, Column]) -> pa.Table:
    return pa.table([as_array(column) for column in columns.values()], names=list(columns))


def of_parts(parts: Parts, *, with_vectors: bool) -> Frames:
    """Return the caller's rows as they were read."""
    return lambda: (of_table(part, with_vectors=with_vectors) for _, part in parts.split())


def with_added(frames: Frames, added: Mapping[str, Column]) -> Frames:
    def read() -> Iterator[pa.Table]:
        start = 0
        for frame in frames():
            stop = start + frame.num_rows
            for name, column in zip(unused(added, frame.column_names), added.values(), strict=True):
                frame = frame.append_column(name, as_array(column[start:stop], keeps_type=True))
            yield frame
            start = stop

    return read


def as_plain(frame: pa.Table) -> pa.Table:
    """Return the columns that cells of a spreadsheet can hold: all but bytes and vectors."""
    plain = map(_plain, frame.schema, frame.columns)
    kept = [(name, c) for name, c in zip(frame.column_names, plain, strict=True) if c is not None]
    return _table([name for name, _ in kept], [cells for _, cells in kept], frame.num_rows)


def _plain(field: pa.Field, column: pa.ChunkedArray) -> pa.Array | None:
    cells = column.combine_chunks()
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    kind = getattr(cells.type, "storage_type", cells.type)
    if pa.types.is_floating(kind):
        # In more bits, the 19.99 of a float32 would be 19.989999771118164.
        cells = cells if kind == pa.float64() else cells.cast(pa.string()).cast(pa.float64())
        return as_array(cells.to_numpy(zero_copy_only=False))
    if pa.types.is_nested(kind):
        if pa.types.is_floating(getattr(kind, "value_type", pa.null())):
            return None
        as_json = partial(json.dumps, ensure_ascii=False, default=str)
        return strings(None if cell is None else as_json(cell) for cell in cells.to_pylist())
    is_extension = kind != cells.type or b"ARROW:extension:name" in (field.metadata or {})
    is_exact = pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind)
    if not is_extension and (is_exact or kind == pa.string()):
        return cells
    read = column_of(field, cells)
    return read and pa.array(read.values, from_pandas=True)


def _table(names: Sequence[str], columns: Sequence[pa.Array], n_rows: int) -> pa.Table:
    # A table of no columns would forget its length.
    return pa.table([pa.nulls(n_rows), *columns], names=["", *names]).remove_column(0)


def rows_of(frames: Frames) -> Iterator[Sequence[Any]]:
    for frame in frames():
        yield from zip(*(column.to_pylist() for column in frame.columns), strict=True)


def unused(names: Iterable[str], taken: Collection[str]) -> list[str]:
    """Return the names, with a number after each that is taken."""
    found, taken = [], set(taken)
    for name in names:
        candidate, number = name, 1
        while candidate in taken:
            number += 1
            candidate = f"{name}_{number}"
        found.append(candidate)
        taken.add(candidate)
    return found


def as_array(column: Column, *, keeps_type: bool = False) -> pa.Array:
    if isinstance(column, np.ndarray):
        array = pa.array(column, from_pandas=True)
        if keeps_type or column.dtype.kind != "f":
            return array
        # Whole numbers are written out in full, where a float would turn to an exponent.
        whole = (np.nan_to_num(column) % 1 == 0) & ~(np.abs(column) > 2**53)
        return array.cast(pa.int64()) if whole.all() else array
    kinds = set(map(type, column)) - {type(None)}
    if kinds in ({float}, {bool}, {str}) or all(map(_fits_64_bits, column)):
        return pa.array(column)
    return pa.array(
        [cell if isinstance(cell, str | None) else str(cell).lower() for cell in column]
    )


def of_table(table: Table, *, with_vectors: bool) -> pa.Table:
    columns: dict[str, pa.Array] = {}
    if table.index is not None and table.id_column is None:
        columns[unused(["index"], table.names)[0]] = as_array(table.index)
    for name in table.names:
        if name == table.id_column and table.index is not None:
            columns[name] = as_array(table.index)
        elif name in table.texts:
            columns[name] = as_array(table.texts[name])
        elif name in table.spellings:
            columns[name] = as_array(table.spellings[name])
        elif name in table.number_positions:
            columns[name] = as_array(table.numbers[:, table.number_positions[name]])
        elif with_vectors and not table.is_sparse(name):
            matrix = table.vectors[name]
            starts = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
            is_gap = pa.array(np.isnan(matrix).all(axis=1))
            columns[name] = pa.ListArray.from_arrays(starts, matrix.ravel(), mask=is_gap)
    return _table(list(columns), list(columns.values()), table.n_rows)


def _fits_64_bits(cell: object) -> bool:
    return cell is None or (type(cell) is int and abs(cell) < 2**63)
