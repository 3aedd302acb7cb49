"""Finding what a folder of Parquet holds, from its files' footers and its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from app.core.errors import Notice, name_some, quote
from app.errors import InvalidRequestError
from app.formats.arrow_tables import Layout
from app.formats.files.base import require_fits
from app.limits import Limits
from app.storage.sources import files
from app.storage.sources.access import Access, Location
from app.storage.sources.files import File
from app.storage.sources.source import VERSION, Piece, Reader, Source, damaged, parquet_file

_ENDINGS = (".parquet", ".parq", ".pq")
# Hive and Spark write the first for a gap, and DuckDB either.
_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,17}")
_FOOTERS_AT_ONCE = 16
_ROWS_FOR_ROLES, _CELLS_FOR_ROLES = 10_000, 1_000_000


@dataclass(frozen=True)
class Discovery:
    source: Source
    head: pa.Table
    gaps: Counter[str]
    """By stored column, as far as the footers tell."""
    notices: list[Notice]


@dataclass(frozen=True)
class _Footer:
    piece: Piece
    schema: pa.Schema
    index: list[str]
    gaps: Counter[str]
    n_bytes: int


def discover(root: Location, access: Access, limits: Limits) -> Discovery:
    listed = files.listed(root, access)
    # Hive gives its files no ending.
    data = [file for file in listed if file.name.lower().endswith(_ENDINGS)] or listed
    if not data:
        raise InvalidRequestError("There is no file at this place. Check `uri`.", at=["uri"])
    # Equal schemas are kept once, since there may be many thousands.
    schemas: dict[bytes, pa.Schema] = {}
    with ThreadPoolExecutor(_FOOTERS_AT_ONCE if root.bucket else 1) as pool:
        footers = list(pool.map(partial(_footer, root, schemas), data))
    if not (with_rows := [each for each in footers if sum(each.piece.row_groups)]):
        raise InvalidRequestError("The files at this place have no rows.", at=["uri"])
    schema = _with_partitions(_unified(with_rows), [each.piece for each in with_rows])
    require_fits(0, 0, limits, len(schema))

    gaps, absent = Counter[str](), set()
    for each in with_rows:
        given = {name for name, value in each.piece.constants.items() if value is not None}
        lacking = set(schema.names) - {*each.schema.names} - given
        absent |= lacking - each.piece.constants.keys()
        gaps.update(each.gaps + Counter(dict.fromkeys(lacking, sum(each.piece.row_groups))))
    reader, pieces = Reader(root, schema.serialize().to_pybytes()), [f.piece for f in footers]
    n_rows = sum(sum(piece.row_groups) for piece in pieces)
    bytes_per_row = sum(each.n_bytes for each in with_rows) / n_rows
    size = min(_ROWS_FOR_ROLES, int(_CELLS_FOR_ROLES / max(len(schema), bytes_per_row / 8)) + 5)
    head = next(reader.blocks([each.piece for each in with_rows], schema.names, size))
    layout, notices = Layout.of(head, with_rows[0].index)

    others = sorted({*listed} - {*data})
    if skipped := name_some([file.name for file in others]):
        notices.append(
            Notice("files_skipped", f"Not read, for lack of the ending .parquet: {skipped}.")
        )
    if lacked := name_some(sorted(absent)):
        notices.append(Notice("short_rows", f"Absent from some files, and a gap there: {lacked}."))
    return Discovery(
        Source(VERSION, reader, layout, pieces, others, bytes_per_row), head, gaps, notices
    )


def _footer(root: Location, known: dict[bytes, pa.Schema], file: File) -> _Footer:
    try:
        with files.opened(root, file) as stream:
            opened = parquet_file(stream)
            metadata, stored = opened.metadata, opened.schema_arrow
        levels = dict(stored.pandas_metadata or {}).get("index_columns", [])
        ranges = {
            str(level["name"]): (int(level["start"]), int(level["step"]))
            for level in levels
            if isinstance(level, dict)
            and level["name"] is not None
            and str(level["name"]) not in stored.names
            and len(range(level["start"], level["stop"], level["step"])) == metadata.num_rows
        }
    except (pa.ArrowException, OSError, ValueError, TypeError, KeyError):
        raise damaged(file) from None
    if len(set(stored.names)) < len(stored):
        message = f"Two columns of file {file.quoted} have one name. Rename one."
        raise InvalidRequestError(message)
    groups, gaps = [metadata.row_group(n) for n in range(metadata.num_row_groups)], Counter[str]()
    for chunk in (group.column(n) for group in groups for n in range(group.num_columns)):
        if (statistics := chunk.statistics) is not None and statistics.null_count:
            gaps[chunk.path_in_schema] += statistics.null_count

    folders = (folder.partition("=") for folder in file.name.split("/")[:-1])
    constants = {
        unquote(name): None if value in _NO_VALUE else unquote(value)
        for name, equals, value in folders
        if name and equals
    }
    piece = Piece(file, [group.num_rows for group in groups], constants, ranges)
    schema = pa.schema([*(pa.field(name, pa.int64()) for name in ranges), *map(_plain, stored)])
    schema = known.setdefault(schema.serialize().to_pybytes(), schema)
    index = [*ranges, *(level for level in levels if isinstance(level, str))]
    return _Footer(piece, schema, index, gaps, sum(group.total_byte_size for group in groups))


def _plain(field: pa.Field) -> pa.Field:
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    return field.with_type(pa.string() if kind == pa.string_view() else kind).with_nullable(True)


def _unified(footers: Sequence[_Footer]) -> pa.Schema:
    """Return every column, in a type that holds it in every file."""
    fields: dict[str, pa.Field] = {}
    firsts: dict[int, _Footer] = {}
    for footer in footers:
        firsts.setdefault(id(footer.schema), footer)
    for footer in firsts.values():
        for field in footer.schema:
            known = fields.setdefault(field.name, field)
            try:
                both = [pa.schema([known]), pa.schema([field])]
                [fields[field.name]] = pa.unify_schemas(both, promote_options="permissive")
            except pa.ArrowException:
                file = footer.piece.file.quoted
                raise InvalidRequestError(
                    f"Column {quote(field.name)} holds {quote(str(field.type))} in file {file}, "
                    f"but {quote(str(known.type))} in an earlier one. Give it one type in all."
                ) from None
    return pa.schema(fields.values())


def _with_partitions(schema: pa.Schema, pieces: Sequence[Piece]) -> pa.Schema:
    """A folder's value is a number if all are whole, with no leading zero that would be lost."""
    values: dict[str, set[Any]] = {}
    for piece in pieces:
        for name, value in piece.constants.items():
            values.setdefault(name, set()).add(value)
    for name, found in values.items():
        if name not in schema.names:
            is_number = all(map(_WHOLE_NUMBER.fullmatch, found - {None}))
            schema = schema.append(pa.field(name, pa.int64() if is_number else pa.string()))
    return schema
