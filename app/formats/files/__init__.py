"""A caller's file as a table. Its content tells its format; its name is never consulted."""

import re
from collections.abc import Mapping
from dataclasses import replace

from app.formats.files import (
    assembly,
    columns,
    delimited,
    dialect,
    labelled,
    npy,
    parquet,
    records,
    sparse,
    workbook,
    zipped,
)
from app.formats.files.base import Grid, Options, Reading, refusal, require_fits, require_unpackable
from app.formats.files.cell_values import Categories
from app.formats.table import Table
from app.limits import Limits

__all__ = ["Categories", "Options", "Reading", "is_parquet", "read", "read_again", "written_cells"]

_NPY = b"\x93NUMPY"
# Some of these are plain ASCII, and would be read as a table of one column.
_NO_TABLES = {
    "a PDF": rb"%PDF-[0-9]",
    "PostScript": rb"%!PS",
    "RTF": rb"\{\\rtf",
    "HTML": rb"(?i:<!doctype html|<html|<table[ >])",
    "XML": rb"<\?xml",
    "compressed": rb"\x1f\x8b|BZh.1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
    "an SQLite database": rb"SQLite format 3\0",
}


def read(content: bytes, options: Options, limits: Limits) -> Reading:
    if sparse.is_sparse(content) or not zipped.is_archive(content):
        return _read(content, options, limits)
    content, notices = zipped.table_in(content, limits)
    reading = _read(content, options, limits)
    return replace(reading, notices=[*notices, *reading.notices], unzipped=content)


def _read(content: bytes, options: Options, limits: Limits) -> Reading:
    if sparse.is_sparse(content):
        return sparse.read(content, limits)
    if content.startswith(_NPY):
        return npy.read(content, options, limits)
    if is_parquet(content):
        return _within_limit(parquet.read(content, options, limits), limits)
    grid = _split(content, options, limits)
    typed, mark, typing = columns.interpret(grid, options, limits.threads)
    table, assembling = assembly.assemble(typed, options, has_header=bool(grid.detected.header))
    notices = [*grid.notices, *typing, *assembling]
    detected = replace(grid.detected, decimal=mark or ".")
    reading = Reading(replace(table, decimal=mark), grid.format, detected, notices)
    return _within_limit(reading, limits) if grid.format in ("xlsx", "xls") else reading


def read_again(
    content: bytes, options: Options, limits: Limits, wanted: Mapping[str, Categories | None]
) -> Table | None:
    """Return some columns as text that may have these categories, or for None as numbers.

    Returns None for a format that declares its types, in which nothing was guessed.
    """
    grid = written_cells(content, options, limits)
    found = columns.interpret_as(wanted, grid, options) if grid else []
    return assembly.as_they_are(found, options) if found else None


def written_cells(content: bytes, options: Options, limits: Limits) -> Grid | None:
    """Returns None for a format that declares its types."""
    is_typed = content.startswith(_NPY) or is_parquet(content) or sparse.is_sparse(content)
    return None if is_typed else _split(content, options, limits)


def is_parquet(content: bytes) -> bool:
    # A column of a text file may be named PAR1, but text has no NUL.
    return content.startswith(b"PAR1") and b"\0" in content


def _split(content: bytes, options: Options, limits: Limits) -> Grid:
    if content.startswith((zipped.SIGNATURE, workbook.XLS)):
        return workbook.split(content, options, limits)
    if labelled.is_spss_or_stata(content):
        return labelled.split_spss_or_stata(content, options, limits)
    for kind, signature in _NO_TABLES.items():
        if re.match(rb"(?:\xef\xbb\xbf)?\s{0,99}(?:%b)" % signature, content):
            raise refusal(f"The file is {kind}. Save the table in it as plain CSV or xlsx.")
    require_fits(0, delimited.COPIES_OF_THE_TEXT * len(content), limits)
    text, encoding = dialect.decode(content, options.encoding)
    options = replace(options, encoding=encoding)
    if labelled.is_arff(text):
        return labelled.split_arff(text, options, limits)
    if options.delimiter is None and records.is_json(text):
        return records.split(text, options, limits)
    return delimited.split(text, options, limits)


def _within_limit(reading: Reading, limits: Limits) -> Reading:
    """These formats hold a repeated text once, so what they declare may be far too little."""
    cells = (cell for column in reading.table.texts.values() for cell in column)
    require_unpackable(sum(len(cell) for cell in cells if isinstance(cell, str)), limits)
    return reading
