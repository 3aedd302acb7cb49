"""An upload's cells as they were typed, for any format of table."""

import functools
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from app.formats import files
from app.formats.files import columns
from app.formats.files.base import Grid
from app.formats.parts import rows_in_a_part
from app.formats.writing import delimited, frames
from app.formats.writing.frames import Frames
from app.formats.writing.workbook import Sheet
from app.limits import Limits

# A spreadsheet would make a number of this, and lose no leading zero or digit of an id.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
_ROWS_FOR_FORMATS = 100


@dataclass(frozen=True)
class Original:
    content: bytes
    options: files.Options
    limits: Limits

    @functools.cached_property
    def grid(self) -> Grid | None:
        return files.written_cells(self.content, self.options, self.limits)

    @property
    def format(self) -> str:
        return (
            self.grid.format
            if self.grid
            else "parquet"
            if files.is_parquet(self.content)
            else "npy"
        )

    def frames(self) -> Frames:
        """Return a Parquet file's columns in their own types, and any other's as text."""
        if self.grid is not None:
            cells = columns.named_cells(self.grid, self.options)
            table = pa.table({name: column.as_words() for name, column in cells.items()})
            step = rows_in_a_part(table.num_columns)
            return lambda: (table.slice(start, step) for start in range(0, table.num_rows, step))
        file = pq.ParquetFile(pa.BufferReader(self.content), coerce_int96_timestamp_unit="us")
        step = rows_in_a_part(len(file.schema_arrow))
        return lambda: (
            pa.Table.from_batches([batch], file.schema_arrow)
            for batch in file.iter_batches(step, use_threads=False)
        )

    def as_text_file(self, titles: Sequence[str], added: Iterable[Sequence[Any]]) -> bytes:
        assert self.grid is not None
        unused = frames.unused(titles, self.grid.titles)
        return delimited.extended(self.content, self.grid, self.options, unused, added)

    def as_sheet(self, name: str, titles: Sequence[str], added: Iterable[Sequence[Any]]) -> Sheet:
        grid = self.grid
        assert grid is not None
        if grid.format != "xlsx":
            names = list(columns.named_cells(grid, self.options))
            mark = columns.decimal_mark(grid, self.options)
            typed = (
                [_as_number(cell, mark) for cell in row] for row in frames.rows_of(self.frames())
            )
            first = [*names, *frames.unused(titles, names)]
            joined = ([*own, *more] for own, more in zip(typed, added, strict=True))
            return Sheet(name, chain([first], joined))
        assert grid.placement is not None
        placement, more = grid.placement, iter(added)
        header, of_data = placement.header, set(placement.rows())

        def rows() -> Iterator[Sequence[Any]]:
            for number, cells in enumerate(placement.sheet, 1):
                if number == header:
                    yield [*cells, *frames.unused(titles, grid.titles)]
                else:
                    yield [*cells, *next(more)] if number in of_data else cells

        formats = self._number_formats(str(grid.detected.sheet), min(of_data))
        return Sheet(name, rows(), header and header - 1, formats)

    def _number_formats(self, sheet: str, row: int) -> dict[int, str]:
        """Return how the first rows show their cells, which calamine does not tell."""
        import openpyxl

        # A workbook whose styles cannot be read still has its values.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(self.content), read_only=True)
            book[sheet].reset_dimensions()
            rows = list(book[sheet].iter_rows(min_row=row, max_row=row + _ROWS_FOR_FORMATS))
            codes = (
                (n, cell.number_format) for cells in rows[::-1] for n, cell in enumerate(cells)
            )
            return {n: code for n, code in codes if code not in (None, "General")}
        return {}


def _as_number(cell: str, mark: str) -> str | float:
    plain = cell if mark == "." else cell.replace(".", " ").replace(mark, ".")
    return float(plain) if _PLAIN_NUMBER.fullmatch(plain) else cell
