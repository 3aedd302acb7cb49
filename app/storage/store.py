"""Stored files, by key, in a folder or in S3. A file is whole and durable once `put` returns."""

import contextlib
import io
import os
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, S3Store

from app.messages import LARGE_PAYLOAD, Payload
from app.settings import Settings
from app.storage.disk import Disk

STORAGE_ERRORS = (OSError, BaseError)

_PROBES = "probes"
# Each part on its way is 5 MB of the server's memory.
_PARTS_AT_ONCE = 2


class Listed(NamedTuple):
    key: str
    written: datetime
    tag: str
    """Differs between two files that had one key, even if written within a second."""


class Store:
    def __init__(self, objects: LocalStore | S3Store, disk: Disk | None = None) -> None:
        self._objects = objects
        self._disk = disk

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if settings.storage_url is None:
            root = settings.data_dir / "store"
            return cls(LocalStore(root, mkdir=True), Disk(root, settings.min_free_disk_mb))
        # The keys, region and endpoint come from the usual AWS_* variables.
        bucket = S3Store.from_url(
            settings.storage_url,
            client_options={
                "allow_http": os.environ.get("AWS_ENDPOINT_URL", "").startswith("http:")
                or os.environ.get("AWS_ALLOW_HTTP") == "true",
                "connect_timeout": timedelta(seconds=3),
                "read_timeout": timedelta(seconds=30),
                # The default of 30 s would cut off a large download that is going well.
                "timeout": timedelta(minutes=10),
            },
            # The default goes on for three minutes, while a caller waits.
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=5)},
        )
        return cls(bucket)

    def require_room(self, n_bytes: int) -> None:
        """Call this before storing something new. Finishing and deleting may use the reserve."""
        if self._disk is not None:
            self._disk.require_room(n_bytes)

    def probe(self) -> None:
        """Raise unless a file can be stored."""
        self.require_room(0)
        key = f"{_PROBES}/{uuid.uuid4().hex}"
        self._objects.put(key, b"probe")
        self.delete(key)

    def remove_leftovers(self, before: datetime) -> None:
        """Remove what a process left when it was killed in the middle of a write or a probe."""
        for probe in list(self.list(_PROBES)):
            if probe.written < before:
                self.delete(probe.key)
        # obstore writes to `key#1` and then renames it, and never lists such a name.
        for partial in self._disk.folder.rglob("*#*") if self._disk else ():
            with contextlib.suppress(FileNotFoundError):
                # Not the time of writing: a new link to an old file shares that.
                if partial.stat().st_ctime < before.timestamp():
                    partial.unlink()

    def put(self, key: str, payload: Payload) -> None:
        self._objects.put(key, payload, max_concurrency=_PARTS_AT_ONCE)
        self._flush(key)

    def create(self, key: str, content: bytes) -> bool:
        """Store a file unless the key is taken, and say which. A race has one winner."""
        try:
            self._objects.put(key, content, mode="create")
        except AlreadyExistsError:
            return False
        self._flush(key)
        return True

    def copy(self, source: str, key: str) -> None:
        """In a folder this is a link, which takes no time or space."""
        self._objects.copy(source, key)
        self._flush(key)

    def reader(self, key: str) -> BinaryIO:
        """Return a file that fetches only the parts that are read."""
        return io.BufferedReader(_Ranges(self._objects, key, self.size(key)))

    def size(self, key: str) -> int:
        return self._objects.head(key)["size"]

    def get(self, key: str, overflow: Path) -> Payload:
        """Return a file's content, copied to `overflow` if it is large.

        Raises `FileNotFoundError` for an unknown key.
        """
        found = self._objects.get(key)
        if found.meta["size"] <= LARGE_PAYLOAD:
            return bytes(found.bytes())
        with overflow.open("wb") as copy:
            copy.writelines(found.stream(min_chunk_size=LARGE_PAYLOAD))
        return overflow

    def read(self, key: str) -> bytes:
        """Return a file's content. Raises `FileNotFoundError` for an unknown key."""
        return bytes(self._objects.get(key).bytes())

    def delete(self, key: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._objects.delete(key)

    def list(self, prefix: str) -> Iterator[Listed]:
        """Yield the files under the prefix, in no order."""
        for batch in self._objects.list(prefix):
            for found in batch:
                written = found["last_modified"]
                yield Listed(found["path"], written, f"{written} {found['e_tag']}")

    def _flush(self, key: str) -> None:
        # obstore renames a file into place, but flushes neither it nor the folders above.
        if self._disk is not None:
            for part in (Path(key), *Path(key).parents):
                _flush(self._disk.folder / part)


class _Ranges(io.RawIOBase):
    def __init__(self, objects: LocalStore | S3Store, key: str, size: int) -> None:
        self._objects, self._key, self._size, self._position = objects, key, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = max(0, min(len(buffer), self._size - self._position))
        if length:
            buffer[:length] = self._objects.get_range(
                self._key, start=self._position, length=length
            )
        self._position += length
        return length


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
