"""The lines of a text file that hold its data, parsed into columns."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import Notice, counted, quote
from app.tables.files import dialect, numerals
from app.tables.files.base import Mark, Row, no_rows, refusal
from app.tables.files.columns import Cells

# While the decimal mark is unsettled, pandas gets one that no number has.
_NO_MARK = "\x1e"
_PIECE = 2**18


@dataclass(frozen=True)
class Body:
    content: bytes
    """The lines in UTF-8."""
    delimiter: str
    first_line: int
    width: int

    def parse(self, mark: Mark | None, spelled: set[int]) -> tuple[list[Cells], list[Notice]]:
        """Have pandas parse the text, and even out its rows first only if they need it."""
        try:
            cells = _parse(self.content, self.delimiter, self.width, mark, spelled)
            if self._is_even(cells):
                return cells, []
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            pass
        evened, short = io.StringIO(), []
        writer = csv.writer(evened, delimiter=self.delimiter, lineterminator="\n")
        for number, row in self._rows():
            if len(row) < self.width:
                short.append(number)
            writer.writerow(row + [""] * (self.width - len(row)))
        if not evened.tell():
            raise no_rows()
        cells = _parse(evened.getvalue().encode(), self.delimiter, self.width, mark, spelled)
        return cells, _short_notices(short, self.width)

    def count(self, character: str) -> int:
        """Count an ASCII character, several times as fast as `bytes.count`."""
        codes = np.frombuffer(self.content, np.uint8)
        pieces = (codes[start : start + _PIECE] for start in range(0, len(codes), _PIECE))
        return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)

    def place(self, row: int) -> str:
        return f"Line {next(islice(self._rows(), row, None)).number:,}"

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
        return not empty.any() and self.count(self.delimiter) == expected

    def _rows(self) -> Iterator[Row]:
        for number, cells in dialect.rows(self.content.decode(), self.delimiter, self.first_line):
            is_empty = not any(map(str.strip, cells)) and not (self.width == 1 and cells == [""])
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


def _parse(
    content: bytes, delimiter: str, width: int, mark: Mark | None, spelled: set[int]
) -> list[Cells]:
    def frame(as_text: Iterable[int], only: Sequence[int] | None = None) -> pd.DataFrame:
        words = set(as_text)
        gaps = list(numerals.GAPS)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                io.BytesIO(content),
                sep=delimiter,
                decimal=mark if mark and mark != delimiter else _NO_MARK,
                header=None,
                names=range(width),
                index_col=False,
                usecols=only,
                dtype=dict.fromkeys(words, "str"),
                keep_default_na=False,
                na_values={
                    position: [] if position in words else gaps for position in range(width)
                },
                skipinitialspace=True,
                skip_blank_lines=False,
            )

    series = dict(frame(spelled).items())
    # pandas has by now changed some cells of a column that turned out not to be all numbers.
    if mixed := [n for n in range(width) if n not in spelled and series[n].dtype.kind not in "iuf"]:
        series.update(frame(mixed, only=mixed).items())
    return [
        Cells(numbers=column.to_numpy(np.float64))
        if column.dtype.kind in "iuf"
        else Cells(words=pa.table({"": column})[0].combine_chunks().fill_null(""))
        for column in series.values()
    ]


def _short_notices(short: Sequence[int], width: int) -> list[Notice]:
    if not short:
        return []
    message = (
        f"{counted(len(short), 'line')} had fewer than {width:,} values, first line {short[0]:,}. "
        "The last columns there count as missing. If another value is absent, add its delimiter."
    )
    return [Notice("short_rows", message)]
