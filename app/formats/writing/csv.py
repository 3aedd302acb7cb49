"""Tables as CSV that is safe to open in a spreadsheet."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from app.formats.files.numerals import Kind, kind_of
from app.formats.writing.destination import Destination
from app.formats.writing.frames import Frames

# A spreadsheet runs text that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
_SIGN = re.compile(f"[\t\r{re.escape(''.join(_FORMULA_STARTS))}]")
# This is no formula, and may be an id or a cell that was kept as it was written.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")
# A telephone number, or a dash for no value.
_HARMLESS = re.compile(r"[+-][0-9 ().-]*")
# A reader that splits at another separator than the file's sees no quotes around a cell, so for
# it a new cell starts after each separator and line break. A mention or a bullet is no formula.
_INNER_FORMULA = re.compile(
    r"""(?P<separator>[,;\t\r\n])(?=[" ]*=|"*(?P<signed>[-+@][^,;\t\r\n]*))"""
)
_CALL = re.compile(r"\S*[(|]")
_MAY_BE_RISKY = r"""^[^\pL\pN]|[,;\t\r\n][" ]*[-+@=]"""
_NEEDS_QUOTES = r"""[",;\t\r\n]|^ | $"""


def write(frames: Frames, destination: Destination, *, as_typed: bool = False) -> None:
    """`as_typed` is for a caller's own cells, which get quotes only where they need them."""
    encoded = _encoded_as_typed if as_typed else _encoded
    with destination.open() as file:
        for content in encoded(frames()):
            if not content.isascii():
                break
            file.write(content)
        else:
            return
    # Without the mark, Excel reads UTF-8 in the local code page.
    with destination.open() as file:
        file.write(codecs.BOM_UTF8)
        file.writelines(encoded(frames()))


def stream(frames: Iterable[pa.Table], destination: Destination) -> None:
    """Write in one go, as to a pipe. Only the first rows can then call for the mark."""
    with destination.open() as file:
        for number, content in enumerate(_encoded(frames)):
            file.writelines([b"" if number or content.isascii() else codecs.BOM_UTF8, content])


def defused(text: str, delimiter: str = ",", *, as_typed: bool = False) -> str:
    """Put a ' before each formula. `as_typed` spares an amount such as -$5 or +3%."""

    if not _SIGN.search(text):
        return text

    def inner(found: re.Match[str]) -> str:
        separator, signed = found.groups()
        is_safe = separator == delimiter or (
            signed and (_is_amount(signed) or (separator in "\r\n" and not _CALL.match(signed)))
        )
        return separator if is_safe else f"{separator}'"

    is_risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    is_risky = is_risky and not (_is_amount(text) if as_typed else _NEGATIVE_NUMBER.fullmatch(text))
    return "'" * is_risky + _INNER_FORMULA.sub(inner, text)


def _is_amount(cell: str) -> bool:
    return bool(_HARMLESS.fullmatch(cell)) or (cell[0] in "+-" and kind_of(cell) != Kind.WORD)


def _defused(cells: pa.ChunkedArray, *, as_typed: bool = False) -> pa.Array:
    if pa.types.is_decimal(cells.type) and _any_matches(cells.cast(pa.string()), "E"):
        # Arrow writes a zero with ten decimals as 0E-10.
        return pa.array([None if cell is None else f"{cell:f}" for cell in cells.to_pylist()])
    if cells.type not in (pa.string(), pa.large_string()) or not _any_matches(cells, _MAY_BE_RISKY):
        return cells
    safe = [cell and defused(cell, as_typed=as_typed) for cell in cells.to_pylist()]
    return pa.array(safe, pa.string())


def _any_matches(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _encoded(frames: Iterable[pa.Table]) -> Iterator[bytes]:
    for number, frame in enumerate(frames):
        columns = list(map(_defused, frame.columns))
        safe, sink = pa.table(columns, names=list(map(defused, frame.column_names))), io.BytesIO()
        csv.write_csv(safe, sink, csv.WriteOptions(include_header=not number))
        yield sink.getvalue()


def _encoded_as_typed(frames: Iterable[pa.Table]) -> Iterator[bytes]:
    """Arrow's writer quotes all text or none, and to many readers "12" is no number."""

    def written(column: pa.ChunkedArray) -> pa.ChunkedArray:
        cells = _defused(column, as_typed=True).cast(pa.string()).fill_null("")
        if pa.types.is_floating(column.type) and _any_matches(cells, r"e\+"):
            # Arrow turns to an exponent at eleven digits.
            return pa.array(["" if x is None else repr(x) for x in column.to_pylist()])
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(cells, _NEEDS_QUOTES), quoted, cells)

    for number, frame in enumerate(frames):
        header = [] if number else [",".join(written(pa.array(frame.column_names)).to_pylist())]
        lines = pc.binary_join_element_wise(*map(written, frame.columns), ",").to_pylist()
        yield "\n".join([*header, *lines, ""]).encode()
