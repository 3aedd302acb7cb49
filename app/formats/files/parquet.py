"""Parquet files, whose columns declare their own types."""

import io
import json
import re
import uuid
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.core.errors import Notice, name_some
from app.formats.files import assembly, cell_values, numerals
from app.formats.files.base import (
    Column,
    Options,
    Reading,
    refusal,
    require_fits,
    require_unpackable,
    strings,
)
from app.formats.table import SECONDS, tags_as_text
from app.limits import Limits

_BYTES_PER_CELL = 24
_PERIOD = "pandas.period"
_TICKS_IN_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}

UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
"""pandas' name for one, which outlasts its metadata when another program copies the file."""


def read(content: bytes, options: Options, limits: Limits) -> Reading:
    try:
        metadata = pq.read_metadata(io.BytesIO(content))
        _require_fits(metadata, len(content), limits)
        # As dictionaries, so that a long string which repeats is held once.
        flat = [field.name for field in metadata.schema.to_arrow_schema() if is_text(field.type)]
        stored = pq.ParquetFile(
            pa.BufferReader(content),
            read_dictionary=flat,
            # In nanoseconds, a date such as 9999-12-31 would overflow.
            coerce_int96_timestamp_unit="us",
        ).read(use_threads=False)
        stored.validate(full=True)
        stored, index = _with_index(stored)
        # pandas puts its index last, and a table's ids are looked for first.
        pairs = sorted(
            zip(stored.schema, stored.columns, strict=True),
            key=lambda pair: pair[0].name not in index,
        )
        read = [(field.name, column_of(field, cells.combine_chunks())) for field, cells in pairs]
    except (pa.ArrowException, OSError, ValueError, TypeError, KeyError, OverflowError):
        raise refusal("The Parquet file is damaged or cut short. Write it again.") from None

    kept, left_out = usable(read, index)
    table, notices = assembly.assemble(list(kept.values()), options, has_header=True)
    levels = {name for name, c in zip(table.names, kept.values(), strict=True) if c.is_index}
    table = replace(table, set_aside={*table.set_aside, *levels - {table.id_column}})
    return Reading(table, "parquet", Options(), [*notices, *left_out])


def usable(
    read: Sequence[tuple[str, Column | None]], index: Collection[str]
) -> tuple[dict[int, Column], list[Notice]]:
    """Return the columns that a table can hold, by their positions, and a word on the others."""
    kept = {
        position: replace(column, is_index=name in index)
        for position, (name, column) in enumerate(read)
        if column is not None
    }
    unusable = name_some([name for name, column in read if column is None])
    message = (
        f"Left out, because they are not numbers, text or lists of numbers of one length: "
        f"{unusable}. To use one, store it as one of these."
    )
    if unusable and not kept:
        raise refusal(message)
    return kept, [Notice("columns_not_stored", message)] if unusable else []


def _require_fits(metadata: pq.FileMetaData, file_size: int, limits: Limits) -> None:
    require_fits(0, 0, limits, metadata.num_columns)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    n_cells = max(
        sum(chunk.num_values for chunk in chunks), metadata.num_rows * metadata.num_columns
    )
    unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
    require_fits(n_cells, file_size + max(unpacked, _BYTES_PER_CELL * n_cells), limits)
    require_unpackable(unpacked, limits)


def _with_index(stored: pa.Table) -> tuple[pa.Table, list[str]]:
    """Return the names of pandas' index too. Of an even range, pandas stores only the ends."""
    names = list(filter(UNNAMED_INDEX.fullmatch, stored.column_names))
    for level in dict(stored.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, str):
            names.append(level)
            continue
        ids, name = range(level["start"], level["stop"], level["step"]), level["name"]
        # Another program may have dropped rows and kept the metadata.
        is_news = name is not None or ids != range(len(ids))
        if is_news and len(ids) == stored.num_rows and str(name) not in stored.column_names:
            names.append("__index_level_0__" if name is None else str(name))
            stored = stored.append_column(names[-1], pa.array(ids, pa.int64()))
    return stored, names


def _without_extension(field: pa.Field, cells: pa.Array) -> pa.Array:
    """Return periods and UUIDs as text, and any other such type as what stores it."""
    if isinstance(cells, pa.ExtensionArray):
        kind, cells = field.type.extension_name, cells.storage
        frequency = getattr(field.type, "freq", None)
    else:
        # Arrow knows pandas' types only in a process in which pandas has used them.
        described = field.metadata or {}
        kind = described.get(b"ARROW:extension:name", b"").decode()
        is_period = kind == _PERIOD
        frequency = is_period and json.loads(described[b"ARROW:extension:metadata"])["freq"]
    if kind == _PERIOD:
        periods = pd.PeriodIndex.from_ordinals(np.asarray(cells.fill_null(0)), freq=frequency)
        return numerals.without(strings(list(periods.astype(str))), cells.is_null())
    if kind == "arrow.uuid":
        return strings(raw and str(uuid.UUID(bytes=raw)) for raw in cells.to_pylist())
    return cells


def column_of(field: pa.Field, cells: pa.Array) -> Column | None:
    title = "" if UNNAMED_INDEX.fullmatch(field.name) else field.name
    cells = _without_extension(field, cells)
    if pa.types.is_dictionary(cells.type):
        if is_text(cells.type.value_type):
            words = [word or None for word in cells.dictionary.to_pylist()]
            codes = cells.indices.cast(pa.int64()).fill_null(-1)
            return Column(title, np.array([*words, None], object)[np.asarray(codes)].tolist())
        cells = cells.dictionary_decode()
    if pa.types.is_duration(cells.type):
        ticks = np.asarray(cells.cast(pa.int64()).cast(pa.float64(), safe=False))
        return Column(title, ticks / _TICKS_IN_A_SECOND[cells.type.unit], unit=SECONDS)
    if _is_number(cells.type):
        numbers = np.asarray(cells.cast(pa.float64(), safe=False))
        # A long id has more digits than a float.
        if pa.types.is_floating(cells.type) or not (np.abs(numbers) >= 1e15).any():
            return Column(title, numbers)
        digits = pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+$", "")
        return Column(title, numbers, digits, loses_digits=True)
    if pa.types.is_boolean(cells.type) or pa.types.is_null(cells.type):
        return Column(title, cells.to_pylist())
    if is_text(cells.type) or pa.types.is_temporal(cells.type):
        words = cells.cast(pa.large_string())
        if pa.types.is_timestamp(cells.type):
            words = pc.replace_substring_regex(words, r"( 00:00:00)?(\.0+)?$", "")
        return Column(title, words.to_pylist())
    if _is_number(getattr(cells.type, "value_type", pa.null())):
        vectors = cell_values.as_vectors(cells)
        return None if vectors is None else Column(title, vectors)
    if is_text(getattr(cells.type, "value_type", pa.null())):
        return Column(title, list(map(tags_as_text, cells.to_pylist())))
    return None


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())
