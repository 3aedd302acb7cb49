"""Tables as an xlsx workbook, in which no text is a formula."""

import functools
import math
import shutil
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any, NamedTuple

from app.errors import TooLargeError
from app.formats.writing.destination import Destination, temporary_folder
from app.formats.writing.number_formats import Code, shown

# Excel's limits. It counts characters in UTF-16, where an emoji is two.
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS, _MOST_DIGITS = 1_048_576, 16_384, 32_767, 15
_ROWS_FOR_WIDTHS, _WIDEST = 100, 70
# The most that a cell's XML and an escaped character take, and how much is written unchecked.
_BYTES_OF_A_CELL, _BYTES_OF_A_CHARACTER, _UNCHECKED_BYTES = 100, 7, 250_000
_OTHER_FORMATS = "Use `format=csv` or `format=parquet`."


class Formatted(NamedTuple):
    value: str | float | bool
    code: Code


@dataclass
class Layout:
    """Rows and columns count from 0."""

    hidden_columns: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)
    """Each range's top, left, bottom and right."""
    is_1904: bool = False
    """Whether dates count from that year."""


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Iterable[Sequence[Any]]
    """The header among them."""
    header: int | None = 0
    layout: Layout = field(default_factory=Layout)
    """It may be filled in as the rows are read."""


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0").upper()


def require_fits(n_rows: int, n_columns: int) -> None:
    if n_rows >= _MOST_ROWS or n_columns > _MOST_COLUMNS:
        raise TooLargeError(
            f"A sheet holds {_MOST_ROWS - 1:,} rows of {_MOST_COLUMNS:,} columns, and this table "
            f"has {n_rows:,} of {n_columns:,}. {_OTHER_FORMATS}"
        )


def as_cell(number: Decimal) -> Formatted | str:
    """Return a number that shows these very digits, or text if a cell cannot hold them."""
    _, digits, exponent = number.as_tuple()
    decimals = max(-int(exponent), 0)
    n_digits = max(len("".join(map(str, digits)).rstrip("0")), number.adjusted() + 1)
    if n_digits > _MOST_DIGITS or decimals > 2 * _MOST_DIGITS:
        return f"{number:f}"
    return Formatted(float(number), f"0.{'0' * decimals}".rstrip("."))


def write(sheets: Sequence[Sheet], destination: Destination) -> None:
    import xlsxwriter

    (folder := temporary_folder(destination.path)).mkdir(exist_ok=True)
    options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
    book = xlsxwriter.Workbook(destination.path, options | {"date_1904": sheets[0].layout.is_1904})
    try:
        # The same table then gives the same file.
        book.set_properties({"created": datetime(2000, 1, 1)})
        for sheet in sheets:
            _add(book, sheet, destination.require_room)
        # Closing copies the rows into their sheets' files, and then packs those.
        written = sum(file.stat().st_size for file in folder.iterdir())
        destination.require_room(written + _UNCHECKED_BYTES)
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        [cause] = error.args
        # These frames hold the unfinished zip file open.
        traceback.clear_frames(cause.__traceback__)
        raise cause from None
    finally:
        # A removed file keeps its space for as long as it is open.
        for page in book.worksheets():
            for file in page.row_data_fh, page.fh:
                with suppress(OSError):
                    file.close()
        shutil.rmtree(folder, ignore_errors=True)


def _add(book: Any, sheet: Sheet, require_room: Callable[[int], object]) -> None:
    @functools.cache
    def style_of(code: Code, is_header: bool) -> Any:
        properties = {"bold": True, "bottom": 1} if is_header else {}
        properties |= {"num_format": code} if code else {}  # type: ignore[dict-item]
        return book.add_format(properties) if properties else None

    page, rows, layout = book.add_worksheet(sheet.name), iter(sheet.rows), sheet.layout
    first, room = list(islice(rows, _ROWS_FOR_WIDTHS)), 0
    if sheet.header is not None:
        page.freeze_panes(sheet.header + 1, 0)
    for row, cells in enumerate(chain(first, rows)):
        require_fits(row, len(cells))
        if row in layout.hidden_rows:
            page.set_row(row, options={"hidden": True})
        for column, cell in enumerate(cells):
            if cell is None:
                continue
            if room <= 0:
                require_room(2 * (room := _UNCHECKED_BYTES))
            value, code = cell if type(cell) is Formatted else (cell, 0)
            if type(value) is Decimal:
                value, code = exact if type(exact := as_cell(value)) is Formatted else (exact, 0)
            room -= _write(page, row, column, value, style_of(code, row == sheet.header))
    widths = _widths(first[sheet.header or 0 :])
    for column in widths.keys() | layout.hidden_columns:
        options = {"hidden": column in layout.hidden_columns}
        page.set_column(column, column, widths.get(column), options=options)
    # `merge_range` would write over the cells, and only in the row that is being written.
    page.merge.extend(layout.merged)


def _write(page: Any, row: int, column: int, value: Any, style: Any) -> int:
    """Return the most bytes that the cell takes."""
    kind = type(value)
    if (kind is float and math.isfinite(value)) or (kind is int and abs(value) < 10**_MOST_DIGITS):
        page.write_number(row, column, _Exact(value), style)
    elif kind is bool:
        page.write_boolean(row, column, value, style)
    elif text := str(value):
        if (length := len(text.encode("utf-16-le", "replace")) // 2) > _MOST_CHARACTERS:
            raise TooLargeError(
                f"A cell holds {_MOST_CHARACTERS:,} characters, of which an emoji is two, and the "
                f"one in row {row + 1:,}, column {column + 1:,} of the sheet would have "
                f"{length:,}. {_OTHER_FORMATS}"
            )
        page.write_string(row, column, text, style)
        return _BYTES_OF_A_CELL + _BYTES_OF_A_CHARACTER * length
    return _BYTES_OF_A_CELL


def as_shown(cell: Any, *, is_1904: bool = False) -> str:
    value, code = cell if type(cell) is Formatted else (cell, 0)
    if type(value) is float:
        return shown(value, code, is_1904=is_1904)
    return "" if value is None else str(value).upper() if type(value) is bool else str(value)


def _widths(rows: Iterable[Sequence[Any]]) -> dict[int, int]:
    widths: dict[int, int] = {}
    for cells in rows:
        for column, cell in enumerate(cells):
            length = 10 if isinstance(cell, float) else min(len(as_shown(cell)), _WIDEST)
            widths[column] = max(widths.get(column, 9), length + 2)
    return widths
