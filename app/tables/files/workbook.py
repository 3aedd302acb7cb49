"""xlsx workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime, time

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from app.errors import Notice, name_some, quote
from app.limits import MB, Limits
from app.tables.files import assembly, columns, layout, numerals
from app.tables.files.base import (
    Options,
    Reading,
    Row,
    no_rows,
    refusal,
    require_fits,
    require_unpackable,
)
from app.tables.files.columns import Cells
from app.tables.table import number_as_text

Grid = Sequence[Sequence[object]]

_BYTES_PER_CELL = 100
_SAMPLE_ROWS = 100
# A cell that closes itself has a style and no value.
_FILLED_CELL = re.compile(rb"""[<:]c\s(?:[^<>]*\s)?r=["']([A-Za-z]{1,7})(\d{1,12})["'][^<>/]*>""")
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
)


def read(content: bytes, options: Options, limits: Limits) -> Reading:
    try:
        _require_fits(content, limits)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheet, notices = _choose_sheet(book, options.sheet)
            grid: Grid = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    except _DAMAGE:
        raise _not_a_workbook() from None

    found = layout.find(layout.head(_rows(grid)), options.header)
    numbers = [
        number
        for number in range(found.sample[0].number, len(grid) + 1)
        if any(not isinstance(cell, str) or cell.strip() for cell in grid[number - 1])
    ]
    skipped = list(found.skipped)
    while len(numbers) > 1:
        last = Row(numbers[-1], list(map(_as_text, grid[numbers[-1] - 1])))
        if not layout.is_footer(last.cells, found, set_apart=numbers[-1] > numbers[-2] + 1):
            break
        skipped.append(last)
        numbers.pop()

    body = [grid[number - 1] for number in numbers]
    cells = [_cells(column) for column in zip(*body, strict=True)]
    titles = found.header.cells if found.header else [""] * len(cells)
    written = (cell for row in body[:_SAMPLE_ROWS] for cell in row if isinstance(cell, str))
    mark = options.decimal or numerals.decimal_mark(written)
    typed, mark, typing = columns.interpret(
        titles, cells, options, mark, lambda row: f"Row {numbers[row]:,} of sheet {quote(sheet)}"
    )
    table, assembling = assembly.assemble(typed, has_header=found.header is not None)
    empty = sorted(set(range(numbers[0], numbers[-1])).difference(numbers))
    left_out = layout.skipped_notices(skipped, "row") + layout.empty_notices(empty, "row")
    notices += [*found.notices, *left_out, *typing, *assembling]
    detected = Options(decimal=mark, header=found.header is not None, sheet=sheet)
    return Reading(table, "xlsx", detected, notices)


def _not_a_workbook() -> Exception:
    return refusal(
        "The file is a zip archive, but not a whole xlsx workbook. Save it again as xlsx, or "
        "unpack it and send the table inside."
    )


def _require_fits(content: bytes, limits: Limits) -> None:
    """calamine allocates the whole rectangle up to a sheet's furthest cell, so find that first."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise _not_a_workbook()
        unpacked = sum(part.file_size for part in archive.infolist())
        require_fits(0, unpacked, limits)
        require_unpackable(unpacked, limits)
        for part in archive.infolist():
            if "sheet" not in part.filename.lower():
                continue
            height, letters, tail = 0, set(), b""
            with archive.open(part) as xml:
                while chunk := xml.read(MB):
                    places = _FILLED_CELL.findall(tail + chunk)
                    letters |= {column for column, _ in places}
                    height = max([height, *(int(row) for _, row in places)])
                    tail = chunk[-1_000:]
            n_cells = height * max(map(_column_number, letters), default=0)
            require_fits(n_cells, _BYTES_PER_CELL * n_cells, limits)


def _column_number(letters: bytes) -> int:
    return sum((code - ord("@")) * 26**power for power, code in enumerate(letters.upper()[::-1]))


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[str, list[Notice]]:
    """Return the sheet that was asked for, or else the first that holds numbers."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        if chosen := wanted if wanted in names else by_number.get(wanted):
            return chosen, []
        raise refusal(
            f"There is no sheet {quote(wanted)}. Set `sheet` to one of {name_some(names)}.", "sheet"
        )

    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if not visible:
        raise no_rows()
    if len(visible) == 1:
        return visible[0], []
    heads = {name: book.get_sheet_by_name(name).to_python(nrows=_SAMPLE_ROWS) for name in visible}
    filled = [name for name in visible if heads[name]] or visible[:1]
    chosen = next((name for name in filled if _holds_numbers(heads[name])), filled[0])
    if others := [name for name in filled if name != chosen]:
        message = f"Read sheet {quote(chosen)}, not {name_some(others)}. For another, set `sheet`."
        return chosen, [Notice("other_sheets", message)]
    return chosen, []


def _holds_numbers(grid: Grid) -> bool:
    kinds = [set(map(numerals.kind_of, row.cells)) for row in layout.head(_rows(grid))]
    return 2 * sum(numerals.Kind.NUMBER in row for row in kinds) > len(kinds)


def _rows(grid: Grid) -> Iterator[Row]:
    return (Row(number, list(map(_as_text, row))) for number, row in enumerate(grid, 1))


def _cells(column: Sequence[object]) -> Cells:
    numbers = np.array([cell if type(cell) in (int, float) else np.nan for cell in column], float)
    if all(column[row] == "" for row in np.flatnonzero(np.isnan(numbers)).tolist()):
        return Cells(numbers)
    return Cells(numbers, pa.array(list(map(_as_text, column)), pa.large_string()))


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return number_as_text(cell)
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    return str(cell)
