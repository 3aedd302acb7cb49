"""Keeping some of a disk free, so that the database can always record a job's end or a delete."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from app.errors import DiskFullError
from app.limits import MB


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
