"""Tables as CSV that is safe to open in a spreadsheet."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from app.formats.writing.frames import Frames

# A spreadsheet runs text that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
# This is no formula, and may be an id or a cell that was kept as it was written.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")


def write(frames: Frames, path: Path) -> None:
    with path.open("wb") as file:
        for content in _encoded(frames):
            if not content.isascii():
                break
            file.write(content)
        else:
            return
    # Without the mark, Excel reads UTF-8 in the local code page.
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        file.writelines(_encoded(frames))


def defused(text: str) -> str:
    is_risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_risky and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _encoded(frames: Frames) -> Iterator[bytes]:
    for number, frame in enumerate(frames()):
        columns = [
            pa.array([cell and defused(cell) for cell in column.to_pylist()], pa.string())
            if column.type in (pa.string(), pa.large_string())
            else column
            for column in frame.columns
        ]
        safe, sink = pa.table(columns, names=list(map(defused, frame.column_names))), io.BytesIO()
        csv.write_csv(safe, sink, csv.WriteOptions(include_header=not number))
        yield sink.getvalue()
