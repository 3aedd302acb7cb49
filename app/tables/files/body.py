"""The lines of a text file that hold its data, parsed into columns."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import Notice, counted, quote
from app.tables.files import dialect, layout, numerals
from app.tables.files.base import Mark, Row, no_rows, refusal
from app.tables.files.columns import Cells

# While the decimal mark is unsettled, pandas gets one that no number has.
_NO_MARK = "\x1e"
_NUMERIC = "iuf"
_BLOCK = 2**18
_SMALLEST_PIECE = 2**22


@dataclass(frozen=True)
class Body:
    content: bytes
    """The lines in UTF-8."""
    delimiter: str
    first_line: int
    width: int
    threads: int

    def parse(self, mark: Mark | None, spelled: set[int]) -> tuple[list[Cells], list[Notice]]:
        """Have pandas parse the text, and even out its rows first only if they need it."""
        try:
            cells = self._parse(self.content, mark, spelled)
            if self._is_even(cells):
                return cells, []
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            pass
        evened, short = io.StringIO(), []
        empty: list[int] = []
        writer = csv.writer(evened, delimiter=self.delimiter, lineterminator="\n")
        for number, row in self._rows(empty):
            if len(row) < self.width:
                short.append(number)
            writer.writerow(row + [""] * (self.width - len(row)))
        if not evened.tell():
            raise no_rows()
        cells = self._parse(evened.getvalue().encode(), mark, spelled)
        return cells, _short_notices(short, self.width) + layout.empty_notices(empty, "line")

    @property
    def n_lines(self) -> int:
        return _count(self.content, "\n") + 1

    def place(self, row: int) -> str:
        return f"Line {next(islice(self._rows([]), row, None)).number:,}"

    def _parse(self, content: bytes, mark: Mark | None, spelled: set[int]) -> list[Cells]:
        """Parse pieces of the text side by side, as pandas releases the GIL."""
        gaps = list(numerals.GAPS)

        def parse(piece: bytes, as_text: set[int], only: set[int] | None) -> dict[int, pd.Series]:
            frame = pd.read_csv(
                io.BytesIO(piece),
                sep=self.delimiter,
                decimal=mark if mark and mark != self.delimiter else _NO_MARK,
                header=None,
                names=range(self.width),
                index_col=False,
                usecols=only,
                dtype=dict.fromkeys(as_text, "str"),
                keep_default_na=False,
                na_values={n: [] if n in as_text else gaps for n in range(self.width)},
                skipinitialspace=True,
                skip_blank_lines=False,
            )
            return dict(frame.items())

        def columns(as_text: set[int], only: set[int] | None) -> dict[int, list[pd.Series]]:
            pieces = _pieces(content, max(len(content) // self.threads, _SMALLEST_PIECE))
            parsed = list(pool.map(lambda piece: parse(piece, as_text, only), pieces))
            return {position: [piece[position] for piece in parsed] for position in parsed[0]}

        with warnings.catch_warnings(), ThreadPoolExecutor(self.threads) as pool:
            warnings.simplefilter("error", pd.errors.ParserWarning)
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            found = columns(spelled, None)
            # pandas has changed some cells of a column that turned out not to be all numbers.
            mixed = {n for n in found if any(part.dtype.kind not in _NUMERIC for part in found[n])}
            if mixed := mixed - spelled:
                found |= columns(mixed, mixed)
            return list(pool.map(_joined, found.values()))

    def _is_even(self, cells: Sequence[Cells]) -> bool:
        """pandas pads short rows and keeps empty ones without a word, so count the delimiters."""
        quoted = sum(
            pc.sum(pc.count_substring(column.words, self.delimiter)).as_py() or 0
            for column in (cells if b'"' in self.content else ())
            if column.words is not None
        )
        empty = cells[0].gaps()
        for column in cells[1:]:
            if empty.any():
                empty &= column.gaps()
        expected = len(empty) * (self.width - 1) + quoted
        return not empty.any() and _count(self.content, self.delimiter) == expected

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


def _pieces(content: bytes, size: int) -> Iterator[bytes]:
    """Cut at line ends outside quotes. pandas refuses a piece that a stray quote has misplaced."""
    start = 0
    while start < len(content):
        end = content.find(b"\n", start + size) + 1 or len(content)
        piece = content[start:end]
        quotes = _count(piece, '"') if b'"' in piece else 0
        while quotes % 2 and end < len(content):
            line_start, end = end, content.find(b"\n", end) + 1 or len(content)
            quotes += content.count(b'"', line_start, end)
        yield piece if len(piece) == end - start else content[start:end]
        start = end


def _count(content: bytes, character: str) -> int:
    """Count an ASCII character, several times as fast as `bytes.count`."""
    codes = np.frombuffer(content, np.uint8)
    blocks = (codes[start : start + _BLOCK] for start in range(0, len(codes), _BLOCK))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _joined(parts: Sequence[pd.Series]) -> Cells:
    if parts[0].dtype.kind in _NUMERIC:
        return Cells(numbers=np.concatenate([part.to_numpy() for part in parts], dtype=np.float64))
    words = pa.concat_tables(pa.table({"": part}) for part in parts)[0]
    return Cells(words=words.combine_chunks().fill_null(""))


def _short_notices(short: Sequence[int], width: int) -> list[Notice]:
    if not short:
        return []
    message = (
        f"{counted(len(short), 'line')} had fewer than {width:,} values, first line {short[0]:,}. "
        "The last columns there count as missing. If another value is absent, add its delimiter."
    )
    return [Notice("short_rows", message)]
