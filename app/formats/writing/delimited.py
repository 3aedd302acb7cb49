"""A caller's own text file, with cells added to the end of its lines."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any

import pyarrow.compute as pc

from app.formats.files import Options, columns, dialect, numerals
from app.formats.files.base import Grid, Row
from app.formats.writing.csv import defused


def extended(
    content: bytes,
    grid: Grid,
    options: Options,
    titles: Sequence[str],
    rows: Iterable[Sequence[Any]],
) -> bytes:
    """Titles, totals and notes stay where they are. `rows` are the cells to add to each row."""
    assert grid.placement is not None
    encoding = str(grid.detected.encoding)
    written = content.decode(encoding).replace("\0", "").removesuffix("\x1a")
    text, _ = dialect.decode(content, encoding)
    text, delimiter = dialect.separate(text, options.delimiter, options.decimal)
    writer = _Writer(grid, delimiter, _decimal_mark(grid, options, delimiter), "\t" in written)
    placed = zip(grid.placement.rows(), rows, strict=True)
    if grid.placement.header is not None:
        placed = chain([(grid.placement.header, titles)], placed)  # type: ignore[assignment]

    out, (number, added) = io.StringIO(newline=""), next(placed)
    for row, line in _records(written, text, delimiter):
        if row.number == number:
            out.write(writer.line(row.cells, line, added, is_header=added is titles))
            number, added = next(placed, (0, ()))
        else:
            is_full = len(row.cells) == writer.width > 1 and not dialect.is_comment(row.cells)
            out.write(writer.line(row.cells, line, [None] * len(titles) if is_full else ()))
    return _encoded(out.getvalue(), encoding, was_ascii=content.isascii())


def _records(written: str, text: str, delimiter: str) -> Iterator[tuple[Row, str]]:
    """Yield each row of the text, with its lines as they were written."""
    lines = io.StringIO(written, newline="")
    for row, following in pairwise(chain(dialect.rows(text, delimiter), [None])):
        assert row is not None
        yield row, "".join(islice(lines, following.number - row.number if following else None))


class _Writer:
    def __init__(self, grid: Grid, delimiter: str, mark: str, has_tabs: bool) -> None:
        self.width, self._mark = len(grid.titles), mark
        self._is_one_column = delimiter == dialect.NO_DELIMITER
        self._may_be_padded = delimiter in " \t"
        if self._is_one_column:
            delimiter = ";" if mark == "," else ","
        # Text that is aligned with spaces was split as if it had tabs.
        self._delimiter = "  " if delimiter == "\t" and not has_tabs else delimiter
        self._is_aligned = self._delimiter.startswith(" ")
        self._needs_quotes = re.compile(f'["\r\n]|{re.escape(self._delimiter)}|^ | $')

    def line(
        self, cells: list[str], line: str, added: Sequence[Any], *, is_header: bool = False
    ) -> str:
        body = line.rstrip("\r\n")
        end, fitted = line[len(body) :], self._fitted(cells, is_header) if added else cells
        safe = [defused(cell, self._delimiter, as_typed=True) for cell in fitted]
        if safe != cells or (self._is_one_column and self._delimiter in body):
            body = self._delimiter.join(map(self._quoted, safe))
        elif self._is_aligned:
            body = body.rstrip()
        return self._delimiter.join([body, *map(self._cell, added)]) + end

    def _fitted(self, cells: list[str], is_header: bool) -> list[str]:
        """Return as many cells as the table has columns, so that the added ones line up."""
        if len(cells) > self.width and self._may_be_padded:
            squeezed = [cell for cell in cells if cell]
            cells = squeezed if len(squeezed) == self.width else cells
        if not "".join(cells[self.width :]).strip():
            cells = cells[: self.width]
        # R writes no title above its row names.
        return cells if is_header else cells + [""] * (self.width - len(cells))

    def _cell(self, value: object) -> str:
        if isinstance(value, str | None):
            return self._quoted(defused(value or "", self._delimiter))
        return self._quoted(str(value).lower().replace(".", self._mark))

    def _quoted(self, cell: str) -> str:
        if not cell and self._is_aligned:
            return "NA"
        return '"' + cell.replace('"', '""') + '"' if self._needs_quotes.search(cell) else cell


def _decimal_mark(grid: Grid, options: Options, delimiter: str) -> str:
    """Where no cell shows the mark, semicolons are the sign of decimal commas."""
    mark = columns.decimal_mark(grid, options)
    if mark == "," or delimiter != ";" or grid.detected.decimal:
        return mark
    words = (cells.as_words() for cells in grid.columns)
    pointed = (each.filter(pc.match_substring(each, ".")).unique().to_pylist() for each in words)
    return numerals.decimal_mark(chain.from_iterable(pointed)) or ","


def _encoded(text: str, encoding: str, *, was_ascii: bool) -> bytes:
    """Excel needs the mark to know UTF-8, which a name may need where the file did not."""
    if not was_ascii or text.isascii() or encoding != "utf-8":
        with suppress(UnicodeEncodeError):
            return text.encode(encoding)
    return text.removeprefix("\ufeff").encode("utf-8-sig")
