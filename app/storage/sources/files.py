"""Listing a source's files, and reading one only as it was when it was listed."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa

from app.core.errors import quote
from app.errors import InvalidRequestError, SourceChangedError
from app.limits import MB
from app.storage.sources import s3
from app.storage.sources.access import Access, Location

# A smaller file is fetched in one request.
_SMALL_FILE = 8 * MB
_TABLE_LOGS = {
    "_delta_log": "a Delta Lake table",
    ".hoodie": "a Hudi table",
    "_spark_metadata": "a table that a Spark stream writes",
}
_ICEBERG_LOG = re.compile(r".*\.metadata\.json(\.gz)?")
# These may fill the first page of a listing.
_ICEBERG_MANIFEST, _NAMES_IN_A_PAGE = re.compile(r".*-m\d+\.avro|(.*/)?snap-.*\.avro"), 1_000


class File(NamedTuple):
    name: str
    """Its path below the source, or nothing if the source is this file."""
    size: int
    tag: str
    """What differs once it has been written again."""

    @property
    def quoted(self) -> str:
        """For a message. Files in different folders may share a name, and either may be long."""
        folder, _, name = self.name.rpartition("/")
        return f"{quote(name)} in folder {quote(folder)}" if folder else quote(name)


def listed(root: Location, access: Access) -> list[File]:
    """Return the files in the order of their paths, without markers such as `_SUCCESS`."""
    access.require(root)
    with _as_unreadable():
        found = _in_bucket(root) if root.bucket else _on_disk(Path(root.path), "", access, ())
        return sorted(file for file in found if file.size or not file.name)


@contextmanager
def opened(root: Location, file: File) -> Iterator[Any]:
    """Yield the file for Arrow to read. Raises at the end, too, if it has changed."""
    shown = file.name or root.path.rpartition("/")[2]
    with _as_unreadable():
        try:
            if root.bucket:
                entry = s3.Entry(root.joined(file.name), file.size, file.tag)
                remote = s3.Object(root.bucket, entry)
                is_small = file.size <= _SMALL_FILE
                yield (
                    pa.BufferReader(remote.read(file.size))
                    if is_small
                    else pa.PythonFile(remote, "r")
                )
                return
            with pa.OSFile(root.joined(file.name)) as local:
                _require_same(local, file)
                try:
                    yield local
                finally:
                    _require_same(local, file)
        except FileNotFoundError:
            raise SourceChangedError(shown, "has gone") from None
        except s3.ReplacedError:
            raise SourceChangedError(shown) from None


def _require_same(local: IO[bytes], file: File) -> None:
    if _tag(os.fstat(local.fileno())) != file.tag:
        raise s3.ReplacedError


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except PermissionError:
        message = "Covey's user may not read the source. Give it access to every file."
        raise InvalidRequestError(message) from None


def _is_data(name: str) -> bool:
    """Spark and Hive hide what is not, but a partition's column may begin with an underscore."""
    if kind := "an Iceberg table" if _ICEBERG_LOG.fullmatch(name) else _TABLE_LOGS.get(name):
        raise _table_refusal(kind)
    is_hidden = name.startswith(".") or (name.startswith("_") and "=" not in name)
    return not is_hidden and not name.endswith("$folder$")


def _tag(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _on_disk(path: Path, name: str, access: Access, above: tuple[Location, ...]) -> Iterator[File]:
    if path.is_symlink():
        access.require(Location.on_disk(path), f"What {quote(name)} links to")
    try:
        status = path.stat()
    except PermissionError:
        raise
    except OSError:
        return
    if stat.S_ISREG(status.st_mode):
        yield File(name, status.st_size, _tag(status))
    elif stat.S_ISDIR(status.st_mode) and (real := Location.on_disk(path)) not in above:
        if not above or path.is_symlink():
            _refuse_part_of_a_table(real)
        for each in filter(lambda each: _is_data(each.name), path.iterdir()):
            below = f"{name}/{each.name}".lstrip("/")
            yield from _on_disk(each, below, access, (*above, real))


def _in_bucket(root: Location) -> Iterator[File]:
    bucket = str(root.bucket)
    # Keys that are good only below a folder get 403 for the folder's own name.
    with suppress(FileNotFoundError, s3.DeniedError):
        # Some programs mark a folder with an empty object.
        if root.path and (found := s3.head(bucket, root.path)).size:
            yield File("", found.size, found.tag)
            return
    _refuse_part_of_a_table(root)
    for key, size, tag in s3.entries(bucket, prefix := f"{root.path}/" if root.path else ""):
        name = key.removeprefix(prefix)
        if all(map(_is_data, name.split("/"))) and not key.endswith("/"):
            yield File(name, size, tag)


def _refuse_part_of_a_table(folder: Location) -> None:
    """A table's log lies at its root, which may be any folder above this one."""
    steps = folder.path.split("/")
    for depth, step in enumerate(steps):
        above = "".join(f"{each}/" for each in steps[:depth])
        for log, kind in _TABLE_LOGS.items() if above or folder.bucket else ():
            if _first_names(folder.bucket, above + log, 1):
                raise _table_refusal(kind)
        if step == "data" and any(
            _ICEBERG_LOG.fullmatch(name) or _ICEBERG_MANIFEST.fullmatch(name)
            for name in _first_names(folder.bucket, f"{above}metadata", _NAMES_IN_A_PAGE)
        ):
            raise _table_refusal("an Iceberg table")


def _first_names(bucket: str | None, folder: str, most: int) -> list[str]:
    """A folder that is absent has none, nor has one that Covey may not list."""
    with suppress(OSError, s3.DeniedError):
        if bucket is None:
            return [each.name for each in islice(Path(folder).iterdir(), most)]
        return [each.key for each in islice(s3.entries(bucket, f"{folder}/"), most)]
    return []


def _table_refusal(kind: str) -> InvalidRequestError:
    return InvalidRequestError(
        f"These are files of {kind}, and only its log says which of their rows count. Export the "
        "table as plain Parquet, to a folder outside it."
    )
