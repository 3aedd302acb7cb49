"""An uploaded sheet as its file holds it: calamine tells no number format, nor what is hidden."""

import functools
import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from itertools import repeat
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from app.errors import InvalidRequestError
from app.formats.files import sheet_xml
from app.formats.writing.number_formats import Code
from app.formats.writing.workbook import Formatted, Layout

_ESCAPED = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")
_DIGITS = "0123456789"
_TRUE = ("1", "true")
_column_number = functools.lru_cache(2**14)(sheet_xml.column_number)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """calamine passes over some that would put cells in the wrong place here."""
    try:
        yield
    except (ElementTree.ParseError, ValueError, zipfile.BadZipFile, zlib.error):
        raise InvalidRequestError(
            "The uploaded workbook is damaged, so its cells cannot be copied. Open it in a "
            "spreadsheet and save it again, or use `format=csv` with `cells=parsed`."
        ) from None


def is_workbook(content: bytes) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sheet_xml.BOOK in archive.namelist()
    return False


@_refusing_damage()
def hidden_columns(content: bytes) -> dict[str, list[range]]:
    """Return them for each sheet, without reading its cells."""
    hidden: dict[str, list[range]] = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for sheet, part in sheet_xml.parts(archive):
            with archive.open(part) as file:
                for _, element in ElementTree.iterparse(file, ["start"]):
                    if _name(element) == "sheetData":
                        break
                    if _name(element) == "col" and _is_hidden(element, "width"):
                        hidden.setdefault(sheet, []).append(_span(element))
    return hidden


class SheetCells:
    """The first columns of a sheet. A formula is its saved value, and a date is its number."""

    @_refusing_damage()
    def __init__(self, content: bytes, sheet: str, width: int) -> None:
        self._archive, self._width = zipfile.ZipFile(io.BytesIO(content)), width
        book = self._archive.read(sheet_xml.BOOK)
        self._xml = self._archive.read(dict(sheet_xml.parts(self._archive))[sheet])
        self._unset = set(sheet_xml.unset_formulas(self._xml, book))
        self._strings = [_text(each) for each in self._elements("xl/sharedstrings.xml", "si")]
        self._codes = self._number_formats()
        properties = ElementTree.fromstring(book).iterfind("{*}workbookPr")
        self.layout = Layout(is_1904=any(each.get("date1904") in _TRUE for each in properties))

    def rows(self) -> Iterator[list[Any]]:
        """Yield every row from the first, and fill in `layout` on the way."""
        number, n_yielded, blank = 0, 0, [None] * self._width
        with _refusing_damage():
            for _, element in ElementTree.iterparse(io.BytesIO(self._xml)):
                if element.tag.endswith(("}c", "}v")):
                    continue
                if _name(element) != "row":
                    self._lay_out(element)
                    continue
                reference = element[0].get("r") if len(element) else None
                number = (
                    _place(reference)[0] + 1 if reference else int(element.get("r", number + 1))
                )
                if _is_hidden(element, "ht"):
                    self.layout.hidden_rows.add(number - 1)
                if (cells := self._cells(element)) != blank:
                    if number <= n_yielded:
                        raise ValueError("The rows are out of order")
                    yield from repeat(blank, number - 1 - n_yielded)
                    yield cells
                    n_yielded = number
                element.clear()

    def _lay_out(self, element: Element) -> None:
        if _name(element) == "col" and _is_hidden(element, "width"):
            span = _span(element)
            self.layout.hidden_columns.update(range(span.start, min(span.stop, self._width)))
        elif _name(element) == "mergeCell" and ":" in element.get("ref", ""):
            (top, left), (bottom, right) = map(_place, element.attrib["ref"].split(":"))
            right = min(right, self._width - 1)
            if left <= right and (top, left) != (bottom, right):
                self.layout.merged.append((top, left, bottom, right))

    def _cells(self, row: Element) -> list[Any]:
        cells: list[Any] = [None] * self._width
        column = -1
        for cell in row:
            reference = cell.get("r")
            column = _place(reference)[1] if reference else column + 1
            if column < self._width and len(cell) and reference not in self._unset:
                value, code = self._value(cell), self._codes.get(cell.get("s", "0"))
                cells[column] = Formatted(value, code) if code and value is not None else value
        return cells

    def _value(self, cell: Element) -> str | float | bool | None:
        kind, written = cell.get("t", "n"), None
        for child in cell:
            if _name(child) == "is":
                return _text(child)
            written = child.text if _name(child) == "v" else written
        if not written:
            return None
        if kind == "b":
            return written in _TRUE
        # What is not as its type says is still shown.
        with suppress(ValueError, IndexError):
            if kind == "s":
                return self._strings[int(written)]
            if kind == "n" and math.isfinite(number := float(written)):
                return number
            if kind == "d":
                start = datetime(1904, 1, 1) if self.layout.is_1904 else datetime(1899, 12, 30)
                at = datetime.fromisoformat(written).replace(tzinfo=None)
                return (at - start) / timedelta(days=1)
        return _unescaped(written)

    def _number_formats(self) -> dict[str, Code]:
        """Return the format of each style, by the style's position."""
        for styles in self._elements("xl/styles.xml", "styleSheet"):
            own = {
                each.get("numFmtId"): each.get("formatCode")
                for each in styles.iterfind("{*}numFmts/{*}numFmt")
            }
            keys = (each.get("numFmtId", "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
            return {
                str(position): own.get(key) or (int(key) if key.isdecimal() else 0)
                for position, key in enumerate(keys)
            }
        return {}

    def _elements(self, part: str, name: str) -> Iterator[Element]:
        if found := sheet_xml.file_names(self._archive).get(part):
            with self._archive.open(found) as file:
                for _, element in ElementTree.iterparse(file):
                    if _name(element) == name:
                        yield element
                        element.clear()


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _is_hidden(element: Element, size: str) -> bool:
    return element.get("hidden") in _TRUE or element.get(size) in ("0", "0.0")


def _span(columns: Element) -> range:
    return range(int(columns.get("min", 1)) - 1, int(columns.get("max", 0)))


def _place(reference: str) -> tuple[int, int]:
    """Return a cell's row and column, from 0."""
    letters = reference.rstrip(_DIGITS)
    return int(reference[len(letters) :]) - 1, _column_number(letters.encode()) - 1


def _text(string: Element) -> str:
    """Its runs are joined, without any guide to their pronunciation."""
    runs = (part for each in string if _name(each) != "rPh" for part in each.iter())
    return _unescaped("".join(run.text or "" for run in runs if _name(run) == "t"))


def _unescaped(text: str) -> str:
    def characters(escapes: re.Match[str]) -> str:
        return bytes.fromhex(re.sub("[_x]", "", escapes[0])).decode("utf-16-be", "replace")

    return _ESCAPED.sub(characters, text)
