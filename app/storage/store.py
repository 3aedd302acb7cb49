"""Stored files, by key. A file is whole and on the disk by the time `put` returns."""

import contextlib
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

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
        # obstore renames the file into place, but flushes neither it nor the folders above.
        for part in (Path(key), *Path(key).parents):
            _flush(self._root / part)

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


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
