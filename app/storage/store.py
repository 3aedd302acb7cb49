"""Stored files, by key, in a folder or in S3. A file is whole and durable once `put` returns.

Other programs may keep files in the same place, so nothing here walks below the folder that it is
given, and whoever deletes must first recognise the file as Covey's.
"""

import contextlib
import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, TYPE_CHECKING

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, MemoryStore, S3Store

from app.formats.payload import LARGE_PAYLOAD, Payload
from app.settings import Settings
from app.storage.disk import Disk

if TYPE_CHECKING:
    from obstore.store import ClientConfig

STORAGE_ERRORS = (OSError, BaseError)

_PROBES = "probes"
_PROBE_NAME = re.compile("[0-9a-f]{32}")
_PROBE = b"probe"
# Each part on its way is 5 MB of the server's memory.
_PARTS_AT_ONCE = 2
_SMALLEST_CHUNK = 16_384
# The default of 30 s in all would cut off a large download that is going well.
_TIMEOUTS: "ClientConfig" = {"read_timeout": "30s", "timeout": "10min"}


class Store:
    """A bucket. `FolderStore` adds what a disk needs."""

    def __init__(
        self, objects: LocalStore | S3Store | MemoryStore, writer: S3Store | None = None
    ) -> None:
        self._objects = objects
        self._writer = writer or objects

    @staticmethod
    def of(settings: Settings, folder: str = "", *, in_child: bool = False) -> "Store":
        """No key reaches anything outside `folder`."""
        if settings.storage_url is None:
            root = settings.data_dir / "store"
            return FolderStore(Disk(root / folder, settings.min_free_disk_mb), root)
        url = f"{settings.storage_url.rstrip('/')}/{folder}" if folder else settings.storage_url
        # The wait for the first byte of an answer includes the whole of an upload. A child sends
        # a model in one piece, and has a time limit of its own.
        unhurried: ClientConfig = {"timeout": "1day"}
        return Store(bucket(url), bucket(url, unhurried) if in_child else None)

    def require_room(self, n_bytes: int) -> None:
        """Call this before storing something new. Finishing and deleting may use the reserve."""

    def probe(self) -> None:
        """Raise unless a file can be stored, and a second writer of it is turned away."""
        self.require_room(0)
        key = f"{_PROBES}/{uuid.uuid4().hex}"
        self._objects.put(key, _PROBE)
        try:
            self._objects.put(key, _PROBE, mode="create")
        except AlreadyExistsError:
            return
        finally:
            self.delete(key)
        raise OSError(
            "The storage ignores If-None-Match, so two saves could overwrite each other. "
            "Use an S3 server that has conditional writes."
        )

    def remove_probes(self, before: datetime) -> None:
        """Remove what a process left when it was killed in the middle of a probe."""
        self.remove_partial_writes(_PROBES, _PROBE_NAME, before)
        for name, written in self.written(_PROBES, _PROBE_NAME).items():
            if written < before and self.starts_with(f"{_PROBES}/{name}", _PROBE):
                self.delete(f"{_PROBES}/{name}")

    def remove_partial_writes(self, folder: str, names: re.Pattern[str], before: datetime) -> None:
        """Remove the unfinished files of such names. A bucket has a rule of its own for that."""

    def remove_if_empty(self, folder: str) -> None:
        """A bucket's folders are only the beginnings of keys."""

    def put(self, key: str, payload: Payload) -> None:
        self._writer.put(key, payload, max_concurrency=_PARTS_AT_ONCE)
        self._flush(key)

    def create(self, key: str, content: bytes) -> bool:
        """Store a file unless the key holds another, and say which. A race has one winner."""
        try:
            self._writer.put(key, content, mode="create")
        except BaseError as error:
            # A write can land and lose its answer, and the retry then meets its own file.
            with contextlib.suppress(FileNotFoundError):
                if self.size(key) == len(content) and self.read(key) == content:
                    return True
            if isinstance(error, AlreadyExistsError):
                return False
            raise
        self._flush(key)
        return True

    def copy(self, source: str, key: str) -> bool:
        """Say whether the source was there. In a folder a copy is a link, which takes no space."""
        try:
            self._objects.copy(source, key)
        except STORAGE_ERRORS:
            # Stores report a missing source in many ways.
            if self.exists(source):
                raise
            return False
        self._flush(key)
        return True

    def exists(self, key: str) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return self.size(key) >= 0
        return False

    def starts_with(self, key: str, signature: bytes) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return next(self.chunks(key), b"").startswith(signature)
        return False

    def delete(self, key: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._objects.delete(key)

    # The next six raise `FileNotFoundError` for an unknown key.

    def size(self, key: str) -> int:
        return self._objects.head(key)["size"]

    def tag(self, key: str) -> str:
        """Return what differs between two files that had one key, even within a second."""
        found = self._objects.head(key)
        return f"{found['last_modified']} {found['e_tag']}"

    def read(self, key: str) -> bytes:
        return bytes(self._objects.get(key).bytes())

    def chunks(self, key: str) -> Iterator[bytes]:
        """Yield a file piece by piece, from one request, for a reader that may stop early."""
        return map(bytes, self._objects.get(key).stream(min_chunk_size=_SMALLEST_CHUNK))

    def open(self, key: str) -> IO[bytes]:
        """Return a file to read in any order, which stays whole if its key is deleted."""
        with contextlib.ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.SpooledTemporaryFile(LARGE_PAYLOAD))
            for chunk in self._objects.get(key).stream(min_chunk_size=LARGE_PAYLOAD):
                copy.write(chunk)
            copy.seek(0)
            on_failure.pop_all()
        return copy

    def get(self, key: str, overflow: Path) -> Payload:
        """Return a file's content, copied to `overflow` if it is large."""
        found = self._objects.get(key)
        if found.meta["size"] <= LARGE_PAYLOAD:
            return bytes(found.bytes())
        with overflow.open("wb") as copy:
            copy.writelines(found.stream(min_chunk_size=LARGE_PAYLOAD))
        return overflow

    # The listings are of one folder's own entries whose whole names match, in no order.

    def names(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        return list(self.written(folder, pattern))

    def written(self, folder: str, pattern: re.Pattern[str]) -> dict[str, datetime]:
        listed = self._objects.list_with_delimiter(folder)["objects"]
        named = ((file["path"].removeprefix(f"{folder}/"), file) for file in listed)
        return {name: file["last_modified"] for name, file in named if pattern.fullmatch(name)}

    def folders(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        listed = self._objects.list_with_delimiter(folder)["common_prefixes"]
        return list(filter(pattern.fullmatch, (each.removeprefix(f"{folder}/") for each in listed)))

    def _flush(self, key: str) -> None:
        """S3 answers a write only when it is durable."""


class FolderStore(Store):
    """Lists by itself: obstore looks at each entry in turn, and fails if one has just gone."""

    def __init__(self, disk: Disk, root: Path) -> None:
        super().__init__(LocalStore(disk.folder, mkdir=True))
        self._disk, self._root = disk, root

    def require_room(self, n_bytes: int) -> None:
        self._disk.require_room(n_bytes)

    def remove_partial_writes(self, folder: str, names: re.Pattern[str], before: datetime) -> None:
        # obstore writes to `key#1`, and then renames it.
        for entry in self._entries(folder, re.compile(f"(?:{names.pattern})#[0-9]+")):
            with contextlib.suppress(FileNotFoundError):
                # Not the time of writing: a new link to an old file shares that.
                if entry.is_file() and entry.stat().st_ctime < before.timestamp():
                    Path(entry).unlink()

    def remove_if_empty(self, folder: str) -> None:
        with contextlib.suppress(OSError):
            (self._disk.folder / folder).rmdir()

    def open(self, key: str) -> IO[bytes]:
        return (self._disk.folder / key).open("rb")

    def names(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        return [entry.name for entry in self._entries(folder, pattern) if entry.is_file()]

    def written(self, folder: str, pattern: re.Pattern[str]) -> dict[str, datetime]:
        times = {}
        for name in self.names(folder, pattern):
            with contextlib.suppress(FileNotFoundError):
                seconds = (self._disk.folder / folder / name).stat().st_mtime
                times[name] = datetime.fromtimestamp(seconds, UTC)
        return times

    def folders(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        return [entry.name for entry in self._entries(folder, pattern) if entry.is_dir()]

    def _entries(self, folder: str, pattern: re.Pattern[str]) -> list[os.DirEntry[str]]:
        absent = contextlib.suppress(FileNotFoundError, NotADirectoryError)
        with absent, os.scandir(self._disk.folder / folder) as entries:
            return [entry for entry in entries if pattern.fullmatch(entry.name)]
        return []

    def _flush(self, key: str) -> None:
        # obstore renames a file into place, but flushes neither it nor the folders above.
        path = self._disk.folder.relative_to(self._root) / key
        for part in (path, *path.parents):
            # It may have been deleted already.
            with contextlib.suppress(FileNotFoundError):
                descriptor = os.open(self._root / part, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)


def bucket(url: str, timeouts: "ClientConfig" = _TIMEOUTS) -> S3Store:
    """The keys, region and endpoint come from the usual AWS_* variables."""
    return S3Store.from_url(
        url,
        # Plain HTTP is used only if the operator's endpoint says so.
        client_options={"allow_http": True, "connect_timeout": "3s", **timeouts},
        # The default goes on for three minutes, while a caller waits.
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=5)},
    )
