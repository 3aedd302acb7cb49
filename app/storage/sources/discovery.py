"""Finding what a folder of Parquet holds, from its files' footers and its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from app.core.errors import Notice, name_some, quote
from app.errors import InvalidRequestError
from app.formats.arrow_tables import Layout
from app.formats.files import assembly
from app.formats.files.base import require_fits
from app.formats.files.parquet import UNNAMED_INDEX
from app.limits import Limits
from app.storage.sources import files, ids
from app.storage.sources.access import Access, Location
from app.storage.sources.files import File
from app.storage.sources.source import (
    VERSION,
    Piece,
    Reader,
    Source,
    damaged,
    is_blank,
    parquet_file,
)

_ENDINGS = (".parquet", ".parq", ".pq", ".pqt")
# Hive and Trino give their files no ending, and some put the codec last. A `.bak` is no such name.
_MAY_BE_PARQUET = re.compile(r"(.*/)?[^./]*|.*\.parquet\.(gz|gzip|snappy|zstd?|lz4|brotli)")
# Hive and Spark write the first for a gap, and DuckDB either.
_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,17}")
_FILES_AT_ONCE = 16
_ROWS_TO_FIND_A_VALUE, _PAGE = 1_024, 65_536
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
    blank: frozenset[str]
    """The columns that have no value in this file, whose types say nothing."""
    n_bytes: int

    @property
    def n_rows(self) -> int:
        return sum(self.piece.row_groups)

    def holds(self, name: str) -> bool:
        if name in self.schema.names:
            return name not in self.blank
        return self.piece.constants.get(name) is not None


def discover(root: Location, access: Access, limits: Limits) -> Discovery:
    if not (listed := files.listed(root, access)):
        raise InvalidRequestError("There is no file at this place. Check `uri`.", at=["uri"])
    # Equal schemas are kept once, since there may be many thousands.
    schemas: dict[bytes, pa.Schema] = {}
    n_threads = _FILES_AT_ONCE if root.bucket else 1
    with ThreadPoolExecutor(n_threads) as pool:
        data = list(compress(listed, pool.map(partial(_is_parquet, root), listed))) or listed
        footers = list(pool.map(partial(_footer, root, schemas), data))
    if not (with_rows := [each for each in footers if each.n_rows]):
        raise InvalidRequestError("The files at this place have no rows.", at=["uri"])
    schema = _with_partitions(_unified(with_rows), [each.piece for each in with_rows])
    require_fits(0, 0, limits, len(schema))

    gaps, absent = Counter[str](), set()
    for each in with_rows:
        given = {name for name, value in each.piece.constants.items() if value is not None}
        lacking = set(schema.names) - {*each.schema.names} - given
        absent |= lacking - each.piece.constants.keys()
        gaps.update(each.gaps | Counter(dict.fromkeys(lacking | each.blank, each.n_rows)))
    reader, pieces = Reader(root, schema.serialize().to_pybytes()), [f.piece for f in footers]
    n_rows = sum(each.n_rows for each in with_rows)
    bytes_per_row = sum(each.n_bytes for each in with_rows) / n_rows
    size = min(_ROWS_FOR_ROLES, int(_CELLS_FOR_ROLES / max(len(schema), bytes_per_row / 8)) + 5)
    head = next(reader.blocks([each.piece for each in with_rows], schema.names, size))
    index = {name for each in with_rows for name in each.index}

    @cache
    def names_rows(stored: str) -> bool:
        return not gaps[stored] and ids.are_distinct(reader, pieces, stored, limits, n_threads)

    # A frame's own row numbers, which pandas stores if it has lost some rows, may name nothing.
    unnamed = list(filter(UNNAMED_INDEX.fullmatch, schema.names))
    strays = {name for name in unnamed if len(data) > 1 and not names_rows(name)}
    layout, notices = Layout.of(_telling(head.drop_columns(strays), reader, with_rows), index)
    if (name := layout.id_column) is not None:
        stored = layout.fields[name].stored
        # An index may repeat, as in an upload.
        if gaps[stored] or not (stored in index or names_rows(stored)):
            layout = layout.named_by(None)
            message = (
                f"Column {quote(name)} has repeats or gaps, so the rows are numbered from 0, and "
                "it is no feature. To name the rows by it all the same, give it as `id_column`."
            )
            notices.append(Notice("ids_not_distinct", message))

    others = sorted({*listed} - {*data})
    empty = [name for name, field in layout.fields.items() if gaps[field.stored] == n_rows]
    notices += assembly.notice("empty_column", empty)
    if skipped := name_some([file.name for file in others]):
        notices.append(
            Notice("files_skipped", f"Not read, for lack of the ending .parquet: {skipped}.")
        )
    if lacked := name_some(sorted(absent - strays)):
        message = f"Absent from some files, and a gap there: {lacked}."
        notices.append(Notice("columns_absent", message))
    source = Source(VERSION, reader, layout, pieces, others, bytes_per_row)
    return Discovery(source, head, gaps, notices)


def _is_parquet(root: Location, file: File) -> bool:
    if not _MAY_BE_PARQUET.fullmatch(name := file.name.lower()):
        return name.endswith(_ENDINGS)
    with files.opened(root, file) as stream:
        return bool(stream.read(4) == b"PAR1")


def _telling(head: pa.Table, reader: Reader, footers: Sequence[_Footer]) -> pa.Table:
    """Return the first rows, with what they cannot tell of a column in which they have no value.

    It may have none anywhere, or hold lists whose length shows only further on.
    """
    for position, field in enumerate(head.schema):
        if not all(map(is_blank, head[position].chunks)):
            continue
        holders = [each.piece for each in footers if each.holds(field.name)]
        if not holders:
            head = head.set_column(position, field.name, pa.nulls(len(head)))
        elif pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
            blocks = reader.blocks(holders, [field.name], len(head))
            first = next(block[0].drop_null() for block in blocks if len(block[0].drop_null()))
            head = head.set_column(position, field, first.take([0] * len(head)))
    return head


def _footer(root: Location, known: dict[bytes, pa.Schema], file: File) -> _Footer:
    try:
        with files.opened(root, file) as stream:
            opened = parquet_file(stream, buffer_size=_PAGE, pre_buffer=False)
            metadata, stored = opened.metadata, opened.schema_arrow
            if len(set(stored.names)) < len(stored):
                message = f"Two columns of file {file.quoted} have one name. Rename one."
                raise InvalidRequestError(message)
            gaps, blank = _gaps(opened)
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
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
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
    index += filter(UNNAMED_INDEX.fullmatch, stored.names)
    n_bytes = sum(group.total_byte_size for group in groups)
    return _Footer(piece, schema, index, gaps, blank, n_bytes)


def _gaps(file: pq.ParquetFile) -> tuple[Counter[str], frozenset[str]]:
    """Return the nulls that the footer counts, and the columns that have no value."""
    metadata, gaps, names = file.metadata, Counter[str](), set(file.schema_arrow.names)
    blank = set(names)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            if (statistics := chunk.statistics) is not None:
                path = chunk.path_in_schema
                gaps[path] += statistics.null_count or 0
                if statistics.has_min_max:
                    blank.discard(path if path in names else path.partition(".")[0])
    # A writer may leave the statistics out, and they do not count NaN.
    for name in [name for name in blank if gaps[name] < metadata.num_rows]:
        batches = file.iter_batches(_ROWS_TO_FIND_A_VALUE, columns=[name], use_threads=False)
        if not all(is_blank(batch[name]) for batch in batches):
            blank.remove(name)
    return +gaps, frozenset(blank)


def _plain(field: pa.Field) -> pa.Field:
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    return field.with_type(pa.string() if kind == pa.string_view() else kind).with_nullable(True)


def _unified(footers: Sequence[_Footer]) -> pa.Schema:
    """Return every column, in a type that holds its values in every file."""
    declared: dict[str, pa.Field] = {}
    held: dict[str, pa.Field] = {}
    firsts: dict[object, _Footer] = {}
    for footer in footers:
        firsts.setdefault((id(footer.schema), footer.blank), footer)
    for footer in firsts.values():
        for field in footer.schema:
            declared.setdefault(field.name, field)
            if field.name not in footer.blank:
                held[field.name] = _common(held.get(field.name, field), field, footer.piece.file)
    return pa.schema((declared | held).values())


def _common(known: pa.Field, field: pa.Field, file: File) -> pa.Field:
    # A zone says only how an instant is shown. A time with no zone is no instant.
    if getattr(known.type, "tz", None) and getattr(field.type, "tz", None):
        field = field.with_type(pa.timestamp(field.type.unit, known.type.tz))
    try:
        both = [pa.schema([known]), pa.schema([field])]
        return pa.unify_schemas(both, promote_options="permissive").field(0)
    except pa.ArrowException:
        raise InvalidRequestError(
            f"Column {quote(field.name)} holds {quote(str(field.type))} in file {file.quoted}, "
            f"but {quote(str(known.type))} in an earlier one. Give it one type in all."
        ) from None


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
