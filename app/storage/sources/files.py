"""Listing a source's files, and reading one only as it was when it was listed."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import cachetools.func
import pyarrow as pa
from obstore.exceptions import BaseError, PreconditionError
from obstore.store import S3Store

from app.core.errors import quote
from app.errors import InvalidRequestError, SourceChangedError, UnavailableError
from app.limits import MB
from app.storage.sources.access import Access, Location
from app.storage.store import bucket

# A smaller file is fetched in one request.
_SMALL_FILE = 8 * MB
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_ICEBERG_LOG = ".metadata.json"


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
                remote = _Object(_bucket(root.bucket), root.joined(file.name), file)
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
        except PreconditionError:
            raise SourceChangedError(shown) from None


def _require_same(local: IO[bytes], file: File) -> None:
    if _tag(os.fstat(local.fileno())) != file.tag:
        raise PreconditionError


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except PermissionError:
        message = "Covey's user may not read the source. Give it access to every file."
        raise InvalidRequestError(message) from None
    except BaseError:
        raise UnavailableError(
            "S3 did not give Covey the source. Check that the bucket exists and that the AWS keys "
            "may list and read it, on any Dask workers too. Then try again."
        ) from None


def _is_data(name: str) -> bool:
    """Spark and Hive hide what is not, but a partition's column may begin with an underscore."""
    if (kind := "Iceberg" if name.endswith(_ICEBERG_LOG) else _TABLE_LOGS.get(name)) is not None:
        raise InvalidRequestError(
            f"This is a {kind} table, whose files also hold rows that were replaced or deleted. "
            "Export it as plain Parquet."
        )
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
        for each in filter(lambda each: _is_data(each.name), path.iterdir()):
            below = f"{name}/{each.name}".lstrip("/")
            yield from _on_disk(each, below, access, (*above, real))


def _in_bucket(root: Location) -> Iterator[File]:
    objects = _bucket(str(root.bucket))
    if "//" in root.path:
        return
    with suppress(FileNotFoundError):
        # Some programs mark a folder with an empty object.
        if root.path and (found := objects.head(root.path))["size"]:
            yield File("", found["size"], str(found["e_tag"]))
            return
    for page in objects.list(root.path or None):
        for found in page:
            name = found["path"].removeprefix(root.path).lstrip("/")
            if name and all(map(_is_data, name.split("/"))):
                yield File(name, found["size"], str(found["e_tag"]))


@cachetools.func.lru_cache
def _bucket(name: str) -> S3Store:
    return bucket(f"s3://{name}")


class _Object(io.RawIOBase):
    """A file in S3. Each read is a request that fails unless the tag is still the same."""

    def __init__(self, objects: S3Store, key: str, file: File) -> None:
        self._objects, self._key, self._file, self._position = objects, key, file, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        self._position = self._file.size if size < 0 else min(start + size, self._file.size)
        if self._position <= start:
            return b""
        options: Any = {"range": (start, self._position), "if_match": self._file.tag}
        return bytes(self._objects.get(self._key, options=options).bytes())
