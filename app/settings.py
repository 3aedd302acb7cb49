"""Settings, read from `COVEY_*` environment variables."""

from pathlib import Path

import psutil
from joblib import cpu_count
from pydantic import Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.messages import MB, Limits

_CGROUP_MEMORY_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# The rest is for the server, the idle children and the page cache.
_MEMORY_SHARE_FOR_COMPUTING = 0.8


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="COVEY_", env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    data_dir: Path = Path(".covey")
    max_body_mb: PositiveFloat = 256
    max_cells: PositiveInt = 100_000_000
    memory_limit_mb: PositiveFloat | None = None
    sync_timeout_s: PositiveFloat = 60
    job_timeout_s: PositiveFloat = 3_600
    job_ttl_s: float = Field(86_400, gt=0, le=1e10)
    max_queued_jobs: PositiveInt = 1_000
    # joblib's count respects a container's CPU quota, which `os.cpu_count` does not.
    threads: PositiveInt = Field(default_factory=cpu_count)
    sync_slots: PositiveInt = Field(default_factory=lambda: min(max(cpu_count(), 2), 4))
    job_slots: PositiveInt = Field(default_factory=lambda: min(max(cpu_count() // 2, 1), 2))

    def limits(self) -> Limits:
        """Return what one computation may use."""
        if self.memory_limit_mb is None:
            slots = self.sync_slots + self.job_slots
            memory = _usable_memory() * _MEMORY_SHARE_FOR_COMPUTING / slots
        else:
            memory = self.memory_limit_mb * MB
        return Limits(cells=self.max_cells, memory=int(memory), threads=self.threads)


def _usable_memory() -> int:
    """Return the bytes of the machine, or of the container if it has fewer."""
    caps = [path.read_text().strip() for path in map(Path, _CGROUP_MEMORY_FILES) if path.exists()]
    return min([psutil.virtual_memory().total, *(int(cap) for cap in caps if cap.isdigit())])
