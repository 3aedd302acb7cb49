"""What must be known of a workbook's sheets before calamine loads them.

calamine allocates the whole rectangle up to a sheet's furthest cell, and gives a formula's saved
value without saying whether it has one.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from app.formats.files.base import require_fits, require_unpackable
from app.limits import MB, Limits

BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_BYTES_PER_CELL = 100
# So few cells, beyond so much empty space, are no part of the table.
_MOST_STRAYS = 20
_EMPTY_ROWS, _EMPTY_COLUMNS = 1_000, 100

# A cell that closes itself has a style and no value.
_OPENING = rb"""c\s(?:[^<>]*\s)?r=["']%b["'][^<>/]*>"""
_FILLED_CELL = re.compile(b"[<:]" + _OPENING % rb"([A-Za-z]{1,7})(\d{1,12})")
_WHOLE_CELL = re.compile(
    rb"<(?:\w+:)?" + _OPENING % rb"(?P<reference>\w+)" + rb"(?P<inside>.*?)</(?:\w+:)?c>", re.S
)
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_VALUE = re.compile(rb"<(?:\w+:)?(?:v|t)(?: [^<>]*)?>([^<]+)<")
_IS_TEXT = re.compile(rb"""\st=["']str["']""")
_NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


@dataclass(frozen=True)
class LeftOut:
    """Cells, by their references, such as B7."""

    strays: list[str]
    formulas: list[str]


def prepare(content: bytes, limits: Limits) -> tuple[bytes, dict[str, LeftOut]]:
    """Return the workbook without its stray cells and its formulas that have no value."""
    left_out, changed = {}, {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        require_fits(0, unpacked, limits)
        require_unpackable(unpacked, limits)
        book = archive.read(BOOK)
        for sheet, part in parts(archive):
            xml = archive.read(part)
            found = LeftOut(_strays(xml, limits), unset_formulas(xml, book))
            left_out[sheet] = found
            if found.strays or found.formulas:
                changed[part] = _without(xml, {*found.strays, *found.formulas})
        if not changed:
            return content, left_out
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as copy:
            for part in dict.fromkeys(archive.namelist()):
                copy.writestr(part, changed.get(part) or archive.read(part))
    return file.getvalue(), left_out


def file_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return each file's name in the archive, by its usual spelling in lower case."""
    return {name.lower().replace("\\", "/"): name for name in archive.namelist()}


def parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Yield each sheet's name with its file's."""
    links = ElementTree.fromstring(archive.read(_LINKS))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    files = file_names(archive)
    for sheet in ElementTree.fromstring(archive.read(BOOK)).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        target = targets.get(link, "").lower().removeprefix("/").removeprefix("xl/")
        if part := files.get(f"xl/{target}"):
            yield sheet.get("name", ""), part


def _references(xml: bytes) -> Iterator[list[tuple[bytes, bytes]]]:
    """Yield the filled cells' letters and rows, a piece of the sheet at a time."""
    start = 0
    while start < len(xml):
        end = xml.find(b">", start + MB) + 1 or len(xml)
        yield _FILLED_CELL.findall(xml, start, end)
        start = end


def _strays(xml: bytes, limits: Limits) -> list[str]:
    """Return the cells far below or beside the rest, and refuse a sheet that is still too large."""
    letters: Counter[bytes] = Counter()
    digits: Counter[bytes] = Counter()
    for references in _references(xml):
        letters.update(column for column, _ in references)
        digits.update(row for _, row in references)
    columns = {column_number(column): count for column, count in letters.items()}
    rows = {int(row): count for row, count in digits.items()}
    height, width = _extent(rows, _EMPTY_ROWS), _extent(columns, _EMPTY_COLUMNS)
    require_fits(height * width, _BYTES_PER_CELL * height * width, limits)
    if (height, width) == (max(rows, default=0), max(columns, default=0)):
        return []
    outside = {column for column in letters if column_number(column) > width}
    return [
        (column + row).decode()
        for references in _references(xml)
        for column, row in references
        if column in outside or int(row) > height
    ]


def _extent(counts: dict[int, int], empty: int) -> int:
    """Return the last row or column that has cells, strays aside."""
    used, beyond, total = sorted(counts), 0, sum(counts.values())
    extent = used[-1] if used else 0
    for before, after in zip(reversed(used[:-1]), reversed(used), strict=False):
        beyond += counts[after]
        if beyond > _MOST_STRAYS or 2 * beyond >= total:
            break
        extent = before if after - before > empty else extent
    return extent


def column_number(letters: bytes) -> int:
    return sum((code - ord("@")) * 26**power for power, code in enumerate(letters.upper()[::-1]))


def unset_formulas(xml: bytes, book: bytes) -> list[str]:
    """XlsxWriter saves a 0 for every formula, and asks for the workbook to be calculated."""
    if not _FORMULA.search(xml):
        return []
    values = {}
    for cell in _WHOLE_CELL.finditer(xml):
        if _FORMULA.search(cell["inside"]) and not _IS_TEXT.search(cell[0]):
            value = _VALUE.search(cell["inside"])
            values[cell["reference"].decode()] = value and value[1]
    are_unset = _NEVER_CALCULATED.search(book) and set(values.values()) == {b"0"}
    return [reference for reference, value in values.items() if are_unset or not value]


def _without(xml: bytes, references: set[str]) -> bytes:
    return _WHOLE_CELL.sub(
        lambda cell: b"" if cell["reference"].decode() in references else cell[0], xml
    )
