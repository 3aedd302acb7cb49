"""An upload's cells as they were typed, for any format of table."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from app.formats import files
from app.formats.files import columns
from app.formats.files.base import Cells, Grid, strings
from app.formats.parts import rows_in_a_part
from app.formats.writing import delimited, frames, sheet_cells, workbook
from app.formats.writing.frames import Frames
from app.formats.writing.sheet_cells import SheetCells
from app.formats.writing.workbook import Sheet
from app.limits import Limits

ZIP = b"PK\x03\x04"

# A number can show this as it is: it has no leading zero, and is no negative zero.
_PLAIN_NUMBER = re.compile(r"(?:-(?=[0.]*[1-9]))?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,30})?")


@dataclass(frozen=True)
class Original:
    content: bytes
    options: files.Options
    limits: Limits

    @functools.cached_property
    def grid(self) -> Grid | None:
        return files.written_cells(self.content, self.options, self.limits)

    @functools.cached_property
    def is_workbook(self) -> bool:
        return self.content.startswith(ZIP) and sheet_cells.is_workbook(self.content)

    @property
    def is_text_file(self) -> bool:
        return bool(self.grid and self.grid.format == "csv")

    def has_cells(self, n_rows: int) -> bool:
        """Some formats have none but the table's. A later release may also find another table."""
        if self.grid is None:
            return files.is_parquet(self.content)
        return self.grid.columns[0].n_rows == n_rows

    def frames(self, *, as_plain: bool) -> Frames:
        """Return a Parquet file's columns in their own types, and any other's as text."""
        if self.grid is None:
            return lambda: self._of_parquet(as_plain)
        if self.is_workbook:
            return self._of_workbook
        table = pa.table({name: cells.as_words() for name, cells in self._named.items()})
        step = rows_in_a_part(table.num_columns)
        return lambda: (table.slice(start, step) for start in range(0, table.num_rows, step))

    def hidden_columns(self) -> set[str]:
        if not self.is_workbook or not (hidden := sheet_cells.hidden_columns(self.content)):
            return set()
        assert self.grid is not None
        spans = hidden.get(str(self.grid.detected.sheet), ())
        return {name for name, n in self._positions.items() if any(n in span for span in spans)}

    def as_text_file(self, titles: Sequence[str], added: Iterable[Sequence[Any]]) -> bytes:
        assert self.grid is not None
        unused = frames.unused(titles, self.grid.titles)
        return delimited.extended(self.content, self.grid, self.options, unused, added)

    def as_sheet(
        self,
        name: str,
        titles: Sequence[str],
        added: Iterable[Sequence[Any]],
        id_column: str | None,
    ) -> Sheet:
        grid = self.grid
        assert grid is not None
        if not self.is_workbook:
            names, mark = list(self._named), columns.decimal_mark(grid, self.options)
            typed = [_typed(cells, mark, is_id=n == id_column) for n, cells in self._named.items()]
            joined = ([*own, *more] for *own, more in zip(*typed, added, strict=True))
            return Sheet(name, chain([[*names, *frames.unused(titles, names)]], joined))
        assert grid.placement is not None
        header, sheet = grid.placement.header, self._sheet()
        more = zip(grid.placement.rows(), added, strict=True)
        if header is not None:
            more = chain([(header, frames.unused(titles, grid.titles))], more)  # type: ignore[assignment]

        def rows() -> Iterator[Sequence[Any]]:
            wanted, addition = next(more)
            for number, cells in enumerate(sheet.rows(), 1):
                if number == wanted:
                    cells = [*cells, *addition]
                    wanted, addition = next(more, (0, ()))
                yield cells

        return Sheet(name, rows(), header and header - 1, sheet.layout)

    @functools.cached_property
    def _named(self) -> dict[str, Cells]:
        assert self.grid is not None
        return columns.named_cells(self.grid, self.options)

    @property
    def _positions(self) -> dict[str, int]:
        assert self.grid is not None
        positions = {id(cells): position for position, cells in enumerate(self.grid.columns)}
        return {name: positions[id(cells)] for name, cells in self._named.items()}

    def _sheet(self) -> SheetCells:
        assert self.grid is not None
        return SheetCells(self.content, str(self.grid.detected.sheet), len(self.grid.titles))

    def _of_workbook(self) -> Iterator[pa.Table]:
        """A cell that is merged downwards is given in each of its rows, as it was read."""
        assert self.grid is not None
        assert self.grid.placement is not None
        placement, sheet, positions = self.grid.placement, self._sheet(), self._positions
        of_data, is_1904 = set(placement.rows()), sheet.layout.is_1904

        def rows() -> Iterator[list[str]]:
            last = dict.fromkeys(positions.values(), "")
            for number, cells in enumerate(sheet.rows(), 1):
                for n in last:
                    if cells[n] is not None:
                        last[n] = workbook.as_shown(cells[n], is_1904=is_1904)
                if number in of_data:
                    read = placement.sheet[number - 1]
                    yield [last[n] * (cells[n] is not None or read[n] != "") for n in last]

        each = rows()
        while part := list(islice(each, rows_in_a_part(len(positions)))):
            yield pa.table(list(map(strings, zip(*part, strict=True))), names=list(positions))

    def _of_parquet(self, as_plain: bool) -> Iterator[pa.Table]:
        file = pq.ParquetFile(pa.BufferReader(self.content), coerce_int96_timestamp_unit="us")
        schema, start = file.schema_arrow, 0
        ranges = _index_ranges(schema, file.metadata.num_rows)
        for batch in file.iter_batches(rows_in_a_part(len(schema)), use_threads=False):
            frame = pa.Table.from_batches([batch], schema)
            if as_plain:
                frame = frames.as_plain(frame)
                for name, ids in ranges.items():
                    frame = frame.add_column(0, name, pa.array(ids[start : start + len(batch)]))
            start += len(batch)
            yield frame


def _index_ranges(schema: pa.Schema, n_rows: int) -> dict[str, range]:
    """Of an index that is an even range, pandas stores only the ends."""
    ranges = {}
    for level in dict(schema.pandas_metadata or {}).get("index_columns", []):
        if not isinstance(level, str):
            ids, name = range(level["start"], level["stop"], level["step"]), level["name"]
            if len(ids) == n_rows and (name is not None or ids != range(n_rows)):
                ranges["index" if name is None else str(name)] = ids
    return {name: ids for name, ids in ranges.items() if name not in schema.names}


def _typed(cells: Cells, mark: str, *, is_id: bool) -> Iterator[Any]:
    """Yield a column's cells for a sheet: numbers, unless they are codes such as 1.10 and 1.1."""
    words = cells.as_words()
    if cells.numbers is not None:
        pairs = zip(cells.numbers.tolist(), _each(words), strict=True)
        return (word if number != number else number for number, word in pairs)

    def pointed(word: str | None) -> str | None:
        text = word if mark == "." or not word else word.replace(".", " ").replace(mark, ".")
        return text if text and _PLAIN_NUMBER.fullmatch(text) else None

    def cell(word: str | None) -> Any:
        if (text := pointed(word)) is None:
            return word
        # Programs write a float with up to 17 digits, which a cell holds but does not show.
        exact = workbook.as_cell(Decimal(text))
        if isinstance(exact, str):
            return float(text) if repr(float(text)) == text else word
        return exact

    distinct = [pointed(word) for word in words.unique().to_pylist() if word]
    # 2 beside 2.0 is how programs write an amount, and no sign of codes.
    fractions = [text for text in distinct if text and "." in text and float(text) % 1]
    is_code = len(set(map(Decimal, fractions))) < len(fractions)
    if is_code or (is_id and any(not text or "." in text for text in distinct)):
        return _each(words)
    return map(cell, _each(words))


def _each(words: pa.Array | pa.ChunkedArray) -> Iterator[str | None]:
    return (word.as_py() for word in words)
