"""Which cells of an xlsx sheet show 0.45 as 45%. calamine tells no number format."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from app.formats.files import sheet_xml

# ECMA-376 part 1, 18.8.30 and 18.8.31.
_BUILT_IN = {"9": "0%", "10": "0.00%"}
# A sign that is quoted, escaped, padding or in brackets does not multiply the number.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^][]*]')
_STYLED_CELL = re.compile(
    rb"""[<:]c(?=\s[^<>]*?\bs=["'](\d+))\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,12})"""
)


def find(content: bytes, sheet: str) -> Mapping[int, Sequence[int]]:
    """Return the cells' rows, from 1, for each column that has any, from 0."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        part = sheet_xml.file_names(archive).get("xl/styles.xml")
        styles = _styles(archive.read(part)) if part else set()
        xml = archive.read(dict(sheet_xml.parts(archive))[sheet]) if styles else b""
    rows = defaultdict(list)
    for cell in _STYLED_CELL.finditer(xml):
        if cell[1] in styles:
            rows[cell[2]].append(int(cell[3]))
    return {sheet_xml.column_number(letters) - 1: found for letters, found in rows.items()}


def _styles(xml: bytes) -> set[bytes]:
    """Return the positions of the styles of percentages, as a cell writes them."""
    styles = ElementTree.fromstring(xml)
    codes = _BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    wanted = {key for key, code in codes.items() if "%" in _LITERAL.sub("", code)}
    return {
        b"%d" % position
        for position, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in wanted
    }
