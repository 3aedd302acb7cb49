"""A caller's file as a table. Its content tells its format; its name is never consulted."""

from app.limits import Limits
from app.tables.files import delimited, npy, parquet, workbook
from app.tables.files.base import Options, Reading, refusal, require_unpackable

__all__ = ["Options", "Reading", "read"]

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read(content: bytes, options: Options, limits: Limits) -> Reading:
    if content.startswith(b"\x93NUMPY"):
        return npy.read(content, limits)
    # A column of a text file may be named PAR1, but text has no NUL.
    if content.startswith(b"PAR1") and b"\0" in content:
        return _within_limit(parquet.read(content, limits), limits)
    if content.startswith(_ZIP):
        return _within_limit(workbook.read(content, options, limits), limits)
    if content.startswith(_OLD_OFFICE):
        raise refusal(
            "The file is an xls workbook, or one with a password. Save it as plain xlsx or CSV."
        )
    return delimited.read(content, options, limits)


def _within_limit(reading: Reading, limits: Limits) -> Reading:
    """These formats hold a repeated text once, so what they declare may be far too little."""
    cells = (cell for column in reading.table.texts.values() for cell in column)
    require_unpackable(sum(len(cell) for cell in cells if isinstance(cell, str)), limits)
    return reading
