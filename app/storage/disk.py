"""Keeping some of a disk free, so that the database can always record a job's end or a delete."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.errors import DiskFullError
from app.formats.writing.destination import Destination
from app.limits import MB

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Disk:
    folder: Path
    min_free_mb: float

    def require_room(self, n_bytes: int) -> None:
        if shutil.disk_usage(self.folder).free - n_bytes < self.min_free_mb * MB:
            raise DiskFullError(
                f"This would leave less than {self.min_free_mb:g} MB of the disk free "
                "(COVEY_MIN_FREE_DISK_MB). Delete jobs, datasets or models, or try again later."
            )

    @contextmanager
    def writing(self, path: Path) -> Iterator[Destination]:
        """Keep the reserve while a file is written, if that is on this disk and is no pipe."""
        # The command line may have had no reason to make the data folder.
        folder = self.folder.absolute()
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        is_here = existing.stat().st_dev == path.parent.stat().st_dev and not path.is_fifo()
        disk = Disk(path.parent, self.min_free_mb)
        with refusing_when_full():
            yield Destination(path, disk.require_room if is_here else lambda _: None)


@contextmanager
def refusing_when_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise DiskFullError(
            f"The disk has no room: {error.strerror}. Free some space, and try again."
        ) from None
