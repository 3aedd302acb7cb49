"""The limits that Linux control groups put on this process, as in a container or under systemd."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_ROOT = Path("/")


def memory_limit(root: Path = _ROOT) -> float:
    """Return the bytes, or infinity."""
    limits = (
        _number(folder, name)
        for folder in _folders("memory", root)
        for name in ("memory.max", "memory.limit_in_bytes")
    )
    return min(limits, default=math.inf)


def cpu_limit(root: Path = _ROOT) -> float:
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
