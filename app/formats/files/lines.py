"""The lines of a text file that hold its data, split into columns."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from app.core.errors import Notice, counted, quote
from app.formats.files import dialect, layout
from app.formats.files.base import Row, no_rows, refusal
from app.limits import MB

# Arrow makes an array for each column of each block, so a block should hold many rows.
_ROWS_IN_A_BLOCK = 2_000
_LARGEST_BLOCK = 2**31 - 1


@dataclass(frozen=True)
class DataLines:
    content: bytes
    """The lines in UTF-8."""
    delimiter: str
    first_line: int
    width: int
    threads: int

    @cached_property
    def n_lines(self) -> int:
        return self.content.count(b"\n") + 1

    def split(self, *, is_aligned: bool) -> tuple[list[pa.ChunkedArray], list[Notice]]:
        """Have Arrow split the text, and even out its rows first only if they need it."""
        if self._suits_arrow():
            with suppress(pa.ArrowInvalid):
                block = max(MB, _ROWS_IN_A_BLOCK * len(self.content) // self.n_lines)
                columns = self._split(self.content, block)
                if not _has_an_empty_row(columns):
                    return columns, []
        evened, short = io.StringIO(), []
        empty: list[int] = []
        writer = csv.writer(evened, delimiter=self.delimiter, lineterminator="\n")
        for number, row in self._rows(empty):
            if len(row) < self.width and is_aligned:
                raise refusal(
                    f"Line {number:,} has {counted(len(row), 'value')} for {self.width:,} columns, "
                    "and spaces do not show which is missing. Write NA in its place, or set "
                    "`delimiter`."
                )
            if len(row) < self.width:
                short.append(number)
            writer.writerow(row + [""] * (self.width - len(row)))
        if not evened.tell():
            raise no_rows()
        content = evened.getvalue().encode()
        columns = self._split(content, len(content) + 1)
        return columns, _short_notices(short, self.width) + layout.empty_notices(empty, "line")

    def first_lines(self, n_rows: int) -> Sequence[int]:
        """Return the line on which each row begins."""
        is_one_each = n_rows == self.n_lines
        return (
            range(self.first_line, self.first_line + n_rows) if is_one_each else self._line_numbers
        )

    @cached_property
    def _line_numbers(self) -> list[int]:
        return [row.number for row in self._rows([])]

    def _suits_arrow(self) -> bool:
        """Arrow neither skips the spaces before a cell, nor minds a quote that is never closed."""
        content, delimiter = self.content, self.delimiter.encode()
        if delimiter == b" " and (b"  " in content or b"\n " in content or content[:1] == b" "):
            return False
        if b'"' not in content:
            return True
        is_spaced = b' "' in content and any(
            before + b' "' in content for before in (delimiter, b" ", b"\n")
        )
        return not is_spaced and not content.startswith(b" ") and content.count(b'"') % 2 == 0

    def _split(self, content: bytes, block_size: int) -> list[pa.ChunkedArray]:
        names = list(map(str, range(self.width)))
        kind = pa.string() if len(content) < _LARGEST_BLOCK else pa.large_string()
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                column_names=names,
                block_size=min(block_size, _LARGEST_BLOCK),
                use_threads=self.threads > 1 and len(content) > block_size,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, kind),
                check_utf8=False,
                null_values=[],
                true_values=[],
                false_values=[],
            ),
        )
        return list(table.columns)

    def _rows(self, empty: list[int]) -> Iterator[Row]:
        """Yield the rows of data, and add to `empty` the lines of nothing but delimiters."""
        for number, cells in dialect.rows(self.content.decode(), self.delimiter, self.first_line):
            is_empty = not any(map(str.strip, cells)) and not (self.width == 1 and cells == [""])
            if is_empty and len(cells) == self.width > 1:
                empty.append(number)
            if is_empty or (len(cells) != self.width and dialect.is_comment(cells)):
                continue
            if len(cells) > self.width and self.delimiter in " \t":
                squeezed = [cell for cell in cells if cell]
                cells = squeezed if len(squeezed) == self.width else cells
            if extra := "".join(cells[self.width :]).strip():
                raise refusal(
                    f"Line {number:,} has {counted(len(cells), 'value')}, but the table has "
                    f"{counted(self.width, 'column')}; {quote(extra)} is left over. "
                    f"Remove a value, put quotes around one that holds {quote(self.delimiter)}, "
                    "or set `delimiter`."
                )
            yield Row(number, cells[: self.width])


def _has_an_empty_row(columns: Sequence[pa.ChunkedArray]) -> bool:
    empty = np.ones(len(columns[0]), np.bool_)
    for column in columns:
        empty &= np.asarray(pc.equal(pc.utf8_trim_whitespace(column), ""))
        if not empty.any():
            return False
    return True


def _short_notices(short: Sequence[int], width: int) -> list[Notice]:
    if not short:
        return []
    message = (
        f"{counted(len(short), 'line')} had fewer than {width:,} values, first line {short[0]:,}. "
        "The last columns there count as missing. If another value is absent, add its delimiter."
    )
    return [Notice("short_rows", message)]
