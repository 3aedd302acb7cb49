"""A registered source: its files as they were then, and its rows in parts and blocks.

A part is what one task reads. A block is what is in memory at once. Both are cut by the source
alone, so that sums are added in one order wherever they run.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from app.core.errors import quote
from app.errors import InvalidRequestError, SourceChangedError, UnavailableError
from app.formats.arrow_tables import Layout
from app.limits import MB
from app.storage.sources import files
from app.storage.sources.access import Access, Location
from app.storage.sources.files import File
from app.storage.store import Store

VERSION = 1

_CELLS_IN_A_PART, _ROWS_IN_A_PART = 8_000_000, 250_000
# pandas and Arrow write row groups of 1,048,576 rows.
_ROWS_IN_A_GROUP = 1_100_000
_BUFFERS, _SMALLEST_BUFFER = 16 * MB, 16_384


@dataclass(frozen=True)
class Piece:
    """A Parquet file, or some of its row groups."""

    file: File
    row_groups: list[int]
    """The number of rows in each."""
    constants: dict[str, Any]
    """The columns that its folders' names give."""
    ranges: dict[str, tuple[int, int]]
    """The start and the step of pandas' index, which is not stored as a column if it is a range."""
    first_group: int = 0


@dataclass(frozen=True)
class Reader:
    """All that a task needs, beside its part, to read it."""

    root: Location
    serialized_schema: bytes

    @functools.cached_property
    def schema(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(self.serialized_schema))

    def blocks(
        self, pieces: Iterable[Piece], columns: Sequence[str], size: int
    ) -> Iterator[pa.Table]:
        schema = pa.schema([self.schema.field(name) for name in columns])
        return in_blocks((b for piece in pieces for b in self._batches(piece, schema, size)), size)

    def _batches(self, piece: Piece, schema: pa.Schema, size: int) -> Iterator[pa.Table]:
        try:
            with files.opened(self.root, piece.file) as stream:
                # With a buffer, a row group is read a page at a time, however large it is.
                buffer = max(_BUFFERS // len(schema), _SMALLEST_BUFFER)
                file = parquet_file(stream, buffer_size=min(buffer, MB), pre_buffer=False)
                groups = range(piece.first_group, piece.first_group + len(piece.row_groups))
                stored = [name for name in file.schema_arrow.names if name in schema.names]
                row = sum(file.metadata.row_group(n).num_rows for n in range(piece.first_group))
                for batch in file.iter_batches(size, groups, stored, use_threads=False):
                    yield _conformed(batch, schema, piece, row)
                    row += batch.num_rows
        except (pa.ArrowException, OSError):
            raise damaged(piece.file) from None


@dataclass(frozen=True)
class Part:
    start: int
    """The number of its first row in the source."""
    n_rows: int
    content: list[Piece] | pa.Table
    """Where its rows are, or the rows themselves."""


@dataclass(frozen=True)
class Source:
    version: int
    reader: Reader
    layout: Layout
    pieces: list[Piece]
    others: list[File]
    """The files in the same place that are no Parquet."""
    bytes_per_row: float

    @classmethod
    def load(cls, store: Store, key: str) -> "Source":
        content = store.read(key)
        if msgspec.json.decode(content, type=_Versioned).version > VERSION:
            raise UnavailableError("A newer Covey registered the source. Register it again.")
        return msgspec.json.decode(content, type=cls)

    def save(self, store: Store, key: str) -> None:
        store.put(key, msgspec.json.encode(self))

    @functools.cached_property
    def n_rows(self) -> int:
        return sum(sum(piece.row_groups) for piece in self.pieces)

    def require_unchanged(self, access: Access) -> None:
        then = {file.name: file for file in [*self.others, *(each.file for each in self.pieces)]}
        now = {file.name: file for file in files.listed(self.reader.root, access)}
        for name in sorted({file.name for file in {*then.values()} ^ {*now.values()}}):
            change = "has gone" if name not in now else "has changed" if name in then else "is new"
            raise SourceChangedError(name or self.reader.root.path.rpartition("/")[2], change)

    def parts(self, columns: Sequence[str], width: int, most_rows: int) -> Iterator[Part]:
        """Small row groups are joined. A huge one can only be read from its start, so it is read
        here, and its parts hold their rows. `most_rows` keeps the parts of slow work short.
        """
        most_rows = min(most_rows, _ROWS_IN_A_PART)
        size = max(min(_CELLS_IN_A_PART // width, most_rows), 1)
        largest = most_rows * _ROWS_IN_A_GROUP // _ROWS_IN_A_PART
        start, waiting, n_waiting = 0, list[Piece](), 0
        for group in self._row_groups():
            [n_rows] = group.row_groups
            if waiting and n_waiting + n_rows > size:
                yield Part(start, n_waiting, waiting)
                start, waiting, n_waiting = start + n_waiting, [], 0
            if n_rows > largest:
                for rows in self.reader.blocks([group], columns, size // 2 or 1):
                    yield Part(start, rows.num_rows, rows)
                    start += rows.num_rows
                continue
            if waiting and waiting[-1].file == group.file:
                waiting[-1].row_groups.append(n_rows)
            else:
                waiting.append(group)
            n_waiting += n_rows
        if n_waiting:
            yield Part(start, n_waiting, waiting)

    def _row_groups(self) -> Iterator[Piece]:
        for piece in self.pieces:
            for number, n_rows in enumerate(piece.row_groups):
                yield Piece(piece.file, [n_rows], piece.constants, piece.ranges, number)


class _Versioned(msgspec.Struct):
    version: int


def parquet_file(stream: Any, **options: Any) -> pq.ParquetFile:
    # In nanoseconds, a date such as 9999-12-31 would overflow.
    return pq.ParquetFile(stream, coerce_int96_timestamp_unit="us", **options)


def damaged(file: File) -> InvalidRequestError:
    subject = f"File {file.quoted}" if file.name else "The file"
    return InvalidRequestError(
        f"{subject} is not Parquet, or is damaged or cut short. Write it again, or move it away."
    )


def is_blank(cells: pa.Array) -> bool:
    return cells.null_count == len(cells) or not cells.is_null(nan_is_null=True).false_count


def in_blocks(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """Yield the same rows in blocks of exactly this size, but for the last."""
    waiting, n_waiting = [], 0
    for table in tables:
        waiting.append(table)
        n_waiting += table.num_rows
        while n_waiting >= size:
            joined = pa.concat_tables(waiting)
            yield joined.slice(0, size).combine_chunks()
            n_waiting -= size
            waiting = [joined.slice(size)] if n_waiting else []
    if n_waiting:
        yield pa.concat_tables(waiting).combine_chunks()


def _conformed(batch: pa.RecordBatch, schema: pa.Schema, piece: Piece, row: int) -> pa.Table:
    """Files may have their columns in another order, in narrower types, or not at all."""
    if batch.schema.equals(schema):
        return pa.Table.from_batches([batch], schema)
    stored, columns = dict(zip(batch.schema.names, batch.columns, strict=True)), []
    for field in schema:
        if (cells := stored.get(field.name)) is None and field.name in piece.ranges:
            start, step = piece.ranges[field.name]
            cells = pa.array(range(start + row * step, start + (row + len(batch)) * step, step))
        elif cells is None:
            cells = pa.repeat(piece.constants.get(field.name), batch.num_rows)
        try:
            if cells.type != field.type:
                kind = field.type
                cells = pa.nulls(len(cells), kind) if is_blank(cells) else cells.cast(kind)
            columns.append(cells)
        except pa.ArrowException:
            raise InvalidRequestError(
                f"Column {quote(field.name)} holds {quote(str(cells.type))} in file "
                f"{piece.file.quoted}, with a value that does not fit {quote(str(field.type))}, "
                "its type in other files. Give it one type in all."
            ) from None
    return pa.Table.from_arrays(columns, schema=schema)
