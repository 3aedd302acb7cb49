"""Parquet files, whose columns declare their own types."""

import io
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.errors import Notice, name_some
from app.limits import Limits
from app.tables.files import assembly, columns
from app.tables.files.base import (
    Column,
    Options,
    Reading,
    refusal,
    require_fits,
    require_unpackable,
)

_BYTES_PER_CELL = 24
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def read(content: bytes, limits: Limits) -> Reading:
    try:
        metadata = pq.read_metadata(io.BytesIO(content))
        _require_fits(metadata, len(content), limits)
        # As dictionaries, so that a long string which repeats is held once.
        flat = [field.name for field in metadata.schema.to_arrow_schema() if _is_text(field.type)]
        stored = pq.ParquetFile(pa.BufferReader(content), read_dictionary=flat).read(
            use_threads=False
        )
        stored.validate(full=True)
        index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
        # pandas puts its index last, and a table's ids are looked for first.
        pairs = sorted(
            zip(stored.column_names, stored.columns, strict=True),
            key=lambda pair: pair[0] not in index,
        )
        read = [(name, _column(name, cells.combine_chunks())) for name, cells in pairs]
    except (pa.ArrowException, OSError, ValueError):
        raise refusal("The Parquet file is damaged or cut short. Write it again.") from None

    kept = [replace(column, is_index=name in index) for name, column in read if column is not None]
    unusable = name_some([name for name, column in read if column is None])
    message = (
        f"Left out, because they are not numbers, text or lists of numbers of one length: "
        f"{unusable}. To use one, store it as one of these."
    )
    if unusable and not kept:
        raise refusal(message)
    table, notices = assembly.assemble(kept, has_header=True)
    if unusable:
        notices.append(Notice("columns_left_out", message))
    return Reading(table, "parquet", Options(), notices)


def _require_fits(metadata: pq.FileMetaData, file_size: int, limits: Limits) -> None:
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    n_cells = max(
        sum(chunk.num_values for chunk in chunks), metadata.num_rows * metadata.num_columns
    )
    unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
    require_fits(n_cells, file_size + max(unpacked, _BYTES_PER_CELL * n_cells), limits)
    require_unpackable(unpacked, limits)


def _column(name: str, cells: pa.Array) -> Column | None:
    title = "" if _UNNAMED_INDEX.fullmatch(name) else name
    if isinstance(cells, pa.ExtensionArray):
        cells = cells.storage
    if pa.types.is_dictionary(cells.type):
        if _is_text(cells.type.value_type):
            words = [word or None for word in cells.dictionary.to_pylist()]
            codes = cells.indices.cast(pa.int64()).fill_null(-1)
            return Column(title, np.array([*words, None], object)[np.asarray(codes)].tolist())
        cells = cells.dictionary_decode()
    if _is_number(cells.type):
        numbers = np.asarray(cells.cast(pa.float64(), safe=False))
        # A long id has more digits than a float.
        is_long = pa.types.is_integer(cells.type) and (np.abs(numbers) >= 1e15).any()
        return Column(title, numbers, cells.cast(pa.string()) if is_long else None)
    if pa.types.is_boolean(cells.type) or pa.types.is_null(cells.type):
        return Column(title, cells.to_pylist())
    if _is_text(cells.type) or pa.types.is_temporal(cells.type):
        words = cells.cast(pa.large_string())
        if pa.types.is_timestamp(cells.type):
            words = pc.replace_substring_regex(words, r"( 00:00:00)?(\.0+)?$", "")
        return Column(title, words.to_pylist())
    if _is_number(getattr(cells.type, "value_type", pa.null())):
        vectors = columns.as_vectors(cells)
        return None if vectors is None else Column(title, vectors)
    return None


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())
