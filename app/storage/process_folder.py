"""A folder that belongs to one process for as long as it lives.

It holds the bodies that are too large for memory. The process keeps a lock on it, which the
kernel lifts however the process ends, so others can tell that its files and jobs are abandoned.
"""

import fcntl
import itertools
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from app.formats.writing.destination import temporary_folder
from app.settings import Settings
from app.storage.disk import Disk


class ProcessFolder:
    def __init__(self, settings: Settings) -> None:
        self.id = uuid.uuid4().hex
        self._root = settings.data_dir / "processes"
        self._folder = self._root / self.id
        self.disk = Disk(self._folder, settings.min_free_disk_mb)
        self._numbers = itertools.count()
        self._free_paths: list[Path] = []

    def __enter__(self) -> Self:
        # Locked before it takes its name, so that no sweep sees it unlocked.
        unnamed = self._root / f".{self.id}"
        unnamed.mkdir(parents=True)
        self._lock = os.open(unnamed, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        unnamed.rename(self._folder)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        os.close(self._lock)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Yield an unused path, and remove whatever is written to it."""
        try:
            path = self._free_paths.pop()
        except IndexError:
            path = self._folder / str(next(self._numbers))
        try:
            yield path
        except BaseException:
            shutil.rmtree(temporary_folder(path), ignore_errors=True)
            raise
        finally:
            path.unlink(missing_ok=True)
        # The kernel remembers that a name is free, and must search the disk for a new one. After
        # an error, something may yet write to this one.
        self._free_paths.append(path)

    def is_alive(self, process_id: str) -> bool:
        try:
            folder = os.open(self._root / process_id, os.O_RDONLY)
        except FileNotFoundError:
            return False
        try:
            fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(folder)
        return False

    def remove_abandoned(self) -> None:
        for folder in self._root.glob("[0-9a-f]" * len(self.id)):
            if not self.is_alive(folder.name):
                shutil.rmtree(folder, ignore_errors=True)
