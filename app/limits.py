"""What one computation may use, by the settings and by the control groups of Linux."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from app.core.errors import Message, Remedy
from app.errors import TooLargeError

MB = 1_000_000
_ROOT = Path("/")


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes."""

    cells: int
    memory: int
    threads: int
    nesting: int = 32
    unpacked: int = 2_048 * MB
    columns: int = 1_000_000

    def require_cells(self, n_cells: int, holder: str, hint: str, at: Sequence[str | int]) -> None:
        if n_cells > self.cells:
            cause = f"{holder} holds {n_cells:,} cells, which is over the limit of {self.cells:,}"
            raise TooLargeError(Message(f"{cause} (COVEY_MAX_CELLS).", hint), at=at)

    def require_memory(
        self,
        n_bytes: int,
        work: str,
        hint: str,
        at: Sequence[str | int],
        remedy: Remedy | None = None,
    ) -> None:
        if n_bytes > self.memory:
            cause = (
                f"{work} needs about {_size(n_bytes)} of memory, and the limit is "
                f"{_size(self.memory)} (COVEY_MEMORY_LIMIT_MB)."
            )
            raise TooLargeError(Message(cause, hint, remedy=remedy), at=at)


def _size(n_bytes: int) -> str:
    megabytes = n_bytes / MB
    return f"{megabytes / 1000:,.1f} GB" if megabytes >= 999 else f"{megabytes:.3g} MB"


def cgroup_memory(root: Path = _ROOT) -> float:
    """Return the bytes, or infinity."""
    limits = (
        _number(folder, name)
        for folder in _folders("memory", root)
        for name in ("memory.max", "memory.limit_in_bytes")
    )
    return min(limits, default=math.inf)


def cgroup_cores(root: Path = _ROOT) -> float:
    """Return the cores, or infinity."""
    shares = [math.inf]
    for folder in _folders("cpu", root):
        for quota, period in (
            (_number(folder, "cpu.max"), _number(folder, "cpu.max", word=1)),
            (_number(folder, "cpu.cfs_quota_us"), _number(folder, "cpu.cfs_period_us")),
        ):
            if math.isfinite(quota):
                shares.append(quota / period)
    return min(shares)


def _folders(controller: str, root: Path) -> Iterator[Path]:
    """Yield the process's group and those above it, whose limits bind it too.

    A container may see only its own group, mounted as the topmost.
    """
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            # Version 2 has one tree, and names no controller.
            if not controllers or controller in controllers.split(","):
                mount = root / "sys/fs/cgroup" / (controllers and controller)
                group = PurePosixPath(path.lstrip("/"))
                yield from (mount / each for each in (group, *group.parents))


def _number(folder: Path, name: str, word: int = 0) -> float:
    """No limit is written as `max` or as -1."""
    with suppress(OSError, IndexError):
        if (text := (folder / name).read_text().split()[word]).isdigit():
            return int(text)
    return math.inf
