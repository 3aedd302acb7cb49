"""A zip archive that holds one table."""

import io
import lzma
import re
import zipfile
import zlib

from app.core.errors import Notice, name_some, quote
from app.formats.files.base import no_rows, refusal, require_fits, require_unpackable
from app.limits import Limits

SIGNATURE = b"PK\x03\x04"

_OF_NO_FILES = b"PK\x05\x06"
_WORKBOOK = "xl/workbook.xml"
# Folders, and what an operating system adds.
_NO_FILE = re.compile(r"/$|(^|/)(\.[^./]|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
_NOTES = re.compile(r"(^|/)(read_?me|licen[cs]e)[^/]*$", re.I)
# A text file is the table only if no other file says more plainly that it is one.
_TABLES = (
    re.compile(r"\.(csv|tsv|xlsx?|parquet|npy|z?sav|dta|arff|mtx)$", re.I),
    re.compile(r"\.(txt|tab|data?|jsonl?|ndjson)$", re.I),
)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def is_archive(content: bytes) -> bool:
    """An xlsx workbook is a zip archive too, but does not count."""
    if not content.startswith((SIGNATURE, _OF_NO_FILES)):
        return False
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _WORKBOOK not in archive.namelist()
    except _DAMAGE:
        raise refusal("The zip archive or xlsx workbook is damaged. Save it again.") from None


def table_in(content: bytes, limits: Limits) -> tuple[bytes, list[Notice]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if not _NO_FILE.search(name)]
        name = _choose(names)
        size = archive.getinfo(name).file_size
        require_unpackable(size, limits)
        require_fits(0, len(content) + size, limits)
        try:
            # With no size, it would unpack all there is before it looks at what was declared.
            with archive.open(name) as file:
                table = file.read(size + 1)
        except _DAMAGE:
            raise refusal(
                f"{quote(name)} in the zip archive is damaged, has a password, or is packed in an "
                "unusual way. Unpack it, and send the table."
            ) from None
    if is_archive(table):
        raise refusal("The zip archive holds another. Unpack it, and send the table.")
    others = name_some([each for each in names if each != name])
    message = f"Read {quote(name)} from the zip archive, and not {others}."
    return table, [Notice("other_files", message)] if others else []


def _choose(names: list[str]) -> str:
    if not names:
        raise no_rows()
    candidates = [name for name in names if not _NOTES.search(name)]
    found = (list(filter(pattern.search, candidates)) for pattern in _TABLES)
    tables = next(filter(None, found), candidates or names)
    if len(tables) > 1:
        raise refusal(
            f"The file is a zip archive of {name_some(tables)}. Send one table, or if this is a "
            "spreadsheet, save it as xlsx."
        )
    return tables[0]
