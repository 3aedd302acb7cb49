"""Tables as an xlsx workbook, in which no text is a formula."""

import math
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

from app.errors import TooLargeError

# Excel's limits. Of a number it keeps 15 digits.
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS, _LONGEST_INTEGER = 1_048_576, 16_384, 32_767, 10**15
_ROWS_FOR_WIDTHS, _WIDEST = 100, 70
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_OTHER_FORMATS = "Use format=csv or format=parquet."


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Iterable[Sequence[Any]]
    """The header among them."""
    header: int | None = 0
    formats: Mapping[int, str] = field(default_factory=dict)
    """By column, how its numbers and dates are shown."""


def require_fits(n_rows: int, n_columns: int) -> None:
    if n_rows >= _MOST_ROWS or n_columns > _MOST_COLUMNS:
        raise TooLargeError(
            f"A sheet holds {_MOST_ROWS - 1:,} rows of {_MOST_COLUMNS:,} columns, and this table "
            f"has {n_rows:,} of {n_columns:,}. {_OTHER_FORMATS}"
        )


def write(sheets: Iterable[Sheet], path: Path) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(path, options) as book:
            # The same table then gives the same file.
            book.set_properties({"created": datetime(2000, 1, 1)})
            for sheet in sheets:
                _add(book, sheet)


def _add(book: Any, sheet: Sheet) -> None:
    page, rows = book.add_worksheet(sheet.name), iter(sheet.rows)
    bold = book.add_format({"bold": True, "bottom": 1})
    formats = {key: book.add_format({"num_format": code}) for key, code in sheet.formats.items()}
    of_times = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
    first = list(islice(rows, _ROWS_FOR_WIDTHS))
    for column, width in _widths(first[sheet.header or 0 :]).items():
        page.set_column(column, column, width)
    if sheet.header is not None:
        page.freeze_panes(sheet.header + 1, 0)
    for row, cells in enumerate(chain(first, rows)):
        require_fits(row, len(cells))
        for column, cell in enumerate(cells):
            kind, style = type(cell), bold if row == sheet.header else formats.get(column)
            if (kind is float and math.isfinite(cell)) or (
                kind is int and abs(cell) < _LONGEST_INTEGER
            ):
                page.write_number(row, column, cell, style)
            elif kind is bool:
                page.write_boolean(row, column, cell)
            elif kind in of_times:
                page.write_datetime(row, column, cell, formats.get(column) or of_times[kind])
            elif cell is not None and (text := str(cell)):
                if len(text) > _MOST_CHARACTERS:
                    raise TooLargeError(
                        f"A cell holds {_MOST_CHARACTERS:,} characters, and one in row "
                        f"{row + 1:,} of the sheet would have {len(text):,}. {_OTHER_FORMATS}"
                    )
                page.write_string(row, column, text, bold if row == sheet.header else None)


def _widths(rows: Iterable[Sequence[Any]]) -> dict[int, int]:
    widths: dict[int, int] = {}
    for cells in rows:
        for column, cell in enumerate(cells):
            length = min(len(str(cell)), 10 if isinstance(cell, float) else _WIDEST)
            widths[column] = max(widths.get(column, 9), length + 2)
    return widths
