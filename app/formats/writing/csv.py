"""Tables as CSV that is safe to open in a spreadsheet."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from app.formats.writing.frames import Frames

# A spreadsheet runs text that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
# This is no formula, and may be an id or a cell that was kept as it was written.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


def write(frames: Frames, path: Path) -> None:
    with path.open("wb") as file:
        for content in _encoded(frames()):
            if not content.isascii():
                break
            file.write(content)
        else:
            return
    # Without the mark, Excel reads UTF-8 in the local code page.
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        file.writelines(_encoded(frames()))


def stream(frames: Iterable[pa.Table], path: Path) -> None:
    """Write in one go, as to a pipe. Only the first rows can then call for the mark."""
    with path.open("wb") as file:
        for number, content in enumerate(_encoded(frames)):
            file.writelines([b"" if number or content.isascii() else codecs.BOM_UTF8, content])


def defused(text: str) -> str:
    is_risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_risky and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _defused(cells: pa.ChunkedArray) -> pa.Array:
    is_text = cells.type in (pa.string(), pa.large_string())
    # Most columns have no cell that starts with anything but a letter or a digit.
    if not is_text or not pc.any(pc.match_substring_regex(cells, r"^[^\pL\pN]")).as_py():
        return cells
    return pa.array([cell and defused(cell) for cell in cells.to_pylist()], pa.string())


def _encoded(frames: Iterable[pa.Table]) -> Iterator[bytes]:
    for number, frame in enumerate(frames):
        columns = list(map(_defused, frame.columns))
        safe, sink = pa.table(columns, names=list(map(defused, frame.column_names))), io.BytesIO()
        csv.write_csv(safe, sink, csv.WriteOptions(include_header=not number))
        yield sink.getvalue()
