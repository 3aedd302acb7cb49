"""Holding a child to the memory limit while it works.

The server watches what the child really holds. A limit on address space would count threads'
stacks and BLAS's reservations too, and a thread in the child would wait for the GIL.
"""

import asyncio
import contextlib
from typing import Self

import psutil

from app.errors import TooLargeError
from app.limits import MB

_INTERVAL_S = 0.02
# Libraries take buffers of their own at first use, which no estimate counts.
_ALLOWANCE = 64 * MB


class MemoryWatch:
    """Kills a process that grows by more than the limit, and then raises `TooLargeError`."""

    def __init__(self, process: psutil.Process, limit: int) -> None:
        self._process = process
        self._limit = limit
        self._ceiling: int | None = None
        self._exceeded = False

    def __enter__(self) -> Self:
        self._look_later()
        return self

    def __exit__(self, *_: object) -> None:
        self._next_look.cancel()
        if self._exceeded:
            raise TooLargeError(
                f"The work was stopped when it passed {self._limit / MB:,.0f} MB of memory "
                "(COVEY_MEMORY_LIMIT_MB). Send fewer rows or columns, or `include` less."
            ) from None

    def _look_later(self) -> None:
        self._next_look = asyncio.get_running_loop().call_later(_INTERVAL_S, self._look)

    def _look(self) -> None:
        held = self._held()
        # Cached models and compiled code from earlier tasks are not this task's doing. They are
        # measured at the first look, which a quick task never gets.
        self._ceiling = self._ceiling or held + self._limit + _ALLOWANCE
        self._exceeded = held > self._ceiling
        if self._exceeded:
            with contextlib.suppress(psutil.NoSuchProcess):
                self._process.kill()
        else:
            self._look_later()

    def _held(self) -> int:
        """Return the resident bytes, less mapped files, which the kernel can drop."""
        try:
            memory = self._process.memory_info()
        except psutil.NoSuchProcess:
            return 0
        return memory.rss - getattr(memory, "shared", 0)
