"""xlsx and xls workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from app.core.errors import Notice, counted, name_some, quote
from app.errors import InvalidRequestError
from app.formats.files import footers, layout, numerals, percent_cells, sheet_choice, sheet_xml
from app.formats.files.base import (
    Cells,
    Grid,
    Options,
    Placement,
    Row,
    as_text,
    no_rows,
    refusal,
    require_fits,
    strings,
)
from app.formats.files.sheet_xml import LeftOut
from app.formats.table import FRACTION
from app.limits import Limits

Values = list[list[object]]

XLS = b"\xd0\xcf\x11\xe0"

_SAMPLE_ROWS = 100
_BYTES_PER_CELL = 100
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    EOFError,
    LookupError,
    RuntimeError,
    ValueError,
    OSError,
)


def split(content: bytes, options: Options, limits: Limits) -> Grid:
    is_xls = content.startswith(XLS)
    try:
        content, left_out = (content, {}) if is_xls else sheet_xml.prepare(content, limits)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheet, others = _choose_sheet(book, options.sheet)
            values = _values(book, sheet, limits)
        percents = {} if is_xls else percent_cells.find(content, sheet)
    except BaseException as error:
        # Rust's panic is no Exception, and its class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise refusal(
            "The file is not a whole xlsx or xls workbook, or has a password. Save it again as "
            "xlsx, with no password."
        ) from None

    notices = _left_out_notices(left_out[sheet]) if sheet in left_out else []
    hint = ""
    if others:
        hint = f" Read sheet {quote(sheet)}, not {name_some(others)}. For another, set `sheet`."
    try:
        if others and options.sheet is None:
            notices.append(Notice("other_sheets", hint.strip()))
        grid = _grid(values, percents, sheet, options, notices, hint)
        return replace(grid, format="xls") if is_xls else grid
    except InvalidRequestError as error:
        causes = (each.message for each in notices if each.code != "other_sheets")
        cause = " ".join([error.message.cause, *causes]) + hint
        raise refusal(replace(error.message, cause=cause)) from None


def _grid(
    values: Values,
    percents: Mapping[int, Sequence[int]],
    sheet: str,
    options: Options,
    notices: list[Notice],
    hint: str,
) -> Grid:
    numbers = [
        number
        for number, row in enumerate(values, 1)
        if any(not isinstance(cell, str) or cell.strip() for cell in row)
    ]
    if not numbers:
        raise no_rows("sheet" if hint else "file")
    head = layout.head(_rows(values, numbers))
    below = footers.find(head, list(layout.filled(_rows(values, numbers[-footers.MOST_ROWS :]))))
    end = below[0].number if below else len(values) + 1
    found = layout.find([row for row in head if row.number < end], options)
    numbers = [number for number in numbers if found.sample[0].number <= number < end]
    body = [values[number - 1] for number in numbers]
    columns = [_cells(column) for column in zip(*body, strict=True)]
    for position, cells in enumerate(columns):
        if position in percents and cells.numbers is not None:
            are_percents = np.isin(numbers, percents[position])[~np.isnan(cells.numbers)]
            if 2 * np.count_nonzero(are_percents) > len(are_percents):
                columns[position] = cells._replace(unit=FRACTION)

    written = (cell for row in body[:_SAMPLE_ROWS] for cell in row if isinstance(cell, str))
    mark = options.decimal or numerals.decimal_mark(written)
    empty = sorted(set(range(numbers[0], numbers[-1])).difference(numbers))
    skipped = layout.skipped_notices([*found.skipped, *below], "row")
    return Grid(
        "xlsx",
        found.header.cells if found.header else [""] * len(columns),
        columns,
        lambda row: f"Row {numbers[row]:,} of sheet {quote(sheet)}",
        Options(decimal=mark, header=found.header is not None, sheet=sheet),
        [*notices, *found.notices, *skipped, *layout.empty_notices(empty, "row")],
        found.n_index,
        hint,
        Placement(found.header.number if found.header else None, lambda: numbers, values),
    )


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[str, list[str]]:
    """Return the sheet to read, and the others that the caller may have meant."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if wanted is not None:
        chosen = sheet_choice.named(wanted, names)
    elif not visible:
        raise no_rows()
    elif len(visible) == 1:
        chosen = visible[0]
    else:
        tops = {
            name: book.get_sheet_by_name(name).to_python(nrows=_SAMPLE_ROWS) for name in visible
        }
        heads = {
            name: layout.head(_rows(top, range(1, len(top) + 1))) for name, top in tops.items()
        }
        heads = {name: head for name, head in heads.items() if head}
        chosen, visible = sheet_choice.likeliest(heads) if heads else visible[0], list(heads)
    return chosen, [name for name in visible if name != chosen]


def _values(book: CalamineWorkbook, name: str, limits: Limits) -> Values:
    """A cell that is merged downwards is the value of each of its rows."""
    sheet = book.get_sheet_by_name(name)
    n_cells = (sheet.total_height + 1) * (sheet.total_width + 1)
    require_fits(n_cells, _BYTES_PER_CELL * n_cells, limits)
    values: Values = [list(row) for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in values[top + 1 : bottom + 1]:
            if column < len(row) and any(cell != "" for cell in row):
                row[column] = values[top][column]
    return values


def _left_out_notices(cells: LeftOut) -> list[Notice]:
    notices = []
    if cells.strays:
        message = (
            f"Left out {counted(len(cells.strays), 'stray cell')}, far from the table: "
            f"{name_some(cells.strays)}. If one is data, move it into the table."
        )
        notices.append(Notice("stray_cells_skipped", message))
    if cells.formulas:
        message = (
            f"These cells count as missing, because they hold formulas with no saved value: "
            f"{name_some(cells.formulas)}. Open the workbook in a spreadsheet, which calculates "
            "them, and save it again."
        )
        notices.append(Notice("formulas_not_calculated", message))
    return notices


def _rows(values: Sequence[Sequence[object]], numbers: Sequence[int]) -> Iterator[Row]:
    return (Row(number, list(map(as_text, values[number - 1]))) for number in numbers)


def _cells(column: Sequence[object]) -> Cells:
    numbers = np.array([cell if type(cell) in (int, float) else np.nan for cell in column], float)
    gaps = np.flatnonzero(np.isnan(numbers)).tolist()
    if all(column[row] == "" for row in gaps):
        return Cells(None, numbers)
    return Cells(strings(map(as_text, column)), numbers if len(gaps) < len(column) else None)
