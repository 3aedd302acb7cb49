"""What the readers of all formats share."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.core.errors import Message, Notice
from app.core.preprocessing.columns import Text, number_as_text
from app.core.types import Floats
from app.errors import InvalidRequestError, TooLargeError
from app.formats.table import Mark as Mark
from app.formats.table import Table
from app.limits import MB, Limits

Format = Literal["csv", "json", "xlsx", "xls", "parquet", "npy", "sav", "dta", "arff", "npz", "mtx"]

JUDGED_COLUMNS = 300
"""The layout of a table shows in so many of its columns, however many it has."""

# A column's name, its description, and the parser's objects for it.
_BYTES_PER_COLUMN = 1_500
# Combining marks are neither letters nor ASCII, and no writing has over 30 in a row (UAX #15).
_MANY_MARKS = re.compile(r"([^\w\0-\x7f]{31})")
_SHORT_TEXT = 200


@dataclass(frozen=True)
class Options:
    """How a file is written. None is what the caller left open, or what does not apply."""

    delimiter: str | None = None
    decimal: Mark | None = None
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    na_values: Sequence[str] = ()


@dataclass(frozen=True)
class Reading:
    table: Table
    format: Format
    detected: Options
    notices: Sequence[Notice]
    unzipped: bytes | None = None
    """The file that was read, if it came in a zip archive."""


class Row(NamedTuple):
    number: int
    """The line of the file or the row of the sheet, from 1."""
    cells: list[str]

    def follows_a_gap(self, above: "Row") -> bool:
        return self.number > above.number + 1 + sum(cell.count("\n") for cell in above.cells)


class Cells(NamedTuple):
    """A column as written. Only some formats say which of its cells are numbers."""

    words: pa.Array | pa.ChunkedArray | None
    numbers: Floats | None = None
    declared: Literal["number", "text"] | None = None
    """Its type, where that need not be guessed. Its words may then be labels of its numbers."""
    unit: str = ""
    """That of its `numbers`."""

    @property
    def n_rows(self) -> int:
        return len(self.as_words() if self.numbers is None else self.numbers)

    @property
    def is_blank(self) -> bool:
        if self.words is None:
            return self.numbers is None or bool(np.isnan(self.numbers).all())
        if self.words[0].as_py().strip():
            return False
        return bool(pc.all(pc.equal(pc.utf8_trim_whitespace(self.words), "")).as_py())

    def as_words(self) -> pa.Array | pa.ChunkedArray:
        if self.numbers is None or self.words is not None:
            return self.words
        return strings(["" if x != x else number_as_text(x) for x in self.numbers.tolist()])


@dataclass(frozen=True)
class Placement:
    """Where a table lies in its file, by the line or the sheet's row, from 1."""

    header: int | None
    rows: Callable[[], Sequence[int]]
    sheet: Sequence[Sequence[object]] = ()
    """A workbook's cells, with what lies around the table."""


@dataclass(frozen=True)
class Grid:
    """The cells of a format whose columns can be read in more than one way."""

    format: Format
    titles: Sequence[str]
    columns: Sequence[Cells]
    locate: Callable[[int], str]
    """Says where a row is in the file."""
    detected: Options
    """Its `decimal` is what the first rows show, if anything."""
    notices: Sequence[Notice] = ()
    n_index: int = 0
    """The number of first columns that the header calls the index."""
    hint: str = ""
    """What to add to a refusal."""
    placement: Placement | None = None


@dataclass(slots=True)
class Column:
    title: str
    """What the file calls it, which may be nothing."""
    values: Floats | list[Text]
    """Numbers, a matrix of vectors, or text."""
    spelling: pa.Array | pa.ChunkedArray | None = None
    """The cells as written, which an id keeps."""
    loses_digits: bool = False
    """Whether its numbers lack the leading zeros or the last digits that the cells have."""
    fault: str | None = None
    """Why its numbers cannot be used, if a cell among them is not one."""
    unit: str = ""
    """What was taken off its numbers."""
    is_index: bool = False
    """Whether the file says that it names the rows."""


def strings(cells: Iterable[str | None]) -> pa.Array:
    return pa.array(cells, pa.large_string())


def as_text(cell: object) -> str:
    if isinstance(cell, float):
        return number_as_text(cell)
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    return str(cell)


def composed(text: str) -> str:
    """Return NFC. Sorting a run of marks takes quadratic time, so a long one is done in pieces."""
    if len(text) <= _SHORT_TEXT or text.isascii():
        return unicodedata.normalize("NFC", text)
    return "".join(unicodedata.normalize("NFC", piece) for piece in _MANY_MARKS.split(text))


def refusal(message: Message | str, field: str = "file") -> InvalidRequestError:
    return InvalidRequestError(message, at=[field])


def no_rows(holder: str = "file") -> InvalidRequestError:
    return refusal(Message(f"The {holder} is empty: it has no rows.", "Send a table."))


def require_unpackable(n_bytes: int, limits: Limits) -> None:
    if n_bytes > limits.unpacked:
        raise TooLargeError(
            f"The file unpacks to {n_bytes / MB:,.0f} MB, which is over the limit of "
            f"{limits.unpacked / MB:,.0f} MB (COVEY_MAX_UNPACKED_MB). Send fewer rows or columns.",
            at=["file"],
        )


def require_fits(n_cells: int, n_bytes: int, limits: Limits, n_columns: int = 0) -> None:
    """Refuse a table by its declared size, before anything that large is allocated."""
    hint = "Send fewer rows or columns."
    limits.require_cells(n_cells, "The file", hint, at=["file"])
    if n_columns > limits.columns:
        raise TooLargeError(
            f"The file has {n_columns:,} columns, which is over the limit of {limits.columns:,} "
            "(COVEY_MAX_COLUMNS). Put each row on a line of its own, or send fewer columns.",
            at=["file"],
        )
    needed = n_bytes + _BYTES_PER_COLUMN * n_columns
    limits.require_memory(needed, "Reading the file", hint, at=["file"])
