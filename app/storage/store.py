"""Stored files, by key. A file is whole and on the disk by the time `put` returns."""

import contextlib
import io
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from obstore.exceptions import AlreadyExistsError
from obstore.exceptions import BaseError as StoreError
from obstore.store import LocalStore

from app.messages import LARGE_PAYLOAD, Payload

__all__ = ["Store", "StoreError"]


class Store:
    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir / "store"
        self._objects = LocalStore(self._root, mkdir=True)

    def put(self, key: str, payload: Payload) -> None:
        self._objects.put(key, payload)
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

    def list(self, prefix: str) -> Iterator[tuple[str, datetime]]:
        """Yield each key under the prefix with the time it was written, in no order."""
        for batch in self._objects.list(prefix):
            for found in batch:
                yield found["path"], found["last_modified"]

    def _flush(self, key: str) -> None:
        # obstore renames a file into place, but flushes neither it nor the folders above.
        for part in (Path(key), *Path(key).parents):
            _flush(self._root / part)


class _Ranges(io.RawIOBase):
    def __init__(self, objects: LocalStore, key: str, size: int) -> None:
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
