"""Asking the database and the storage how they are, with a deadline, for the probes."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from app.errors import CoveyError, UnavailableError
from app.server import metrics
from app.server.compute.pool import Pool
from app.server.jobs.database import Database
from app.storage.store import Store

T = TypeVar("T")

_log = logging.getLogger(__name__)

_DEADLINE_S = 4


class HealthCheck:
    def __init__(self, pools: Collection[Pool], store: Store, database: Database) -> None:
        self._pools = pools
        self._storage = _SharedCall("storage", store.probe)
        self._queue_depth = _SharedCall("database", database.tables.count_queued)

    async def require_ready(self) -> None:
        """Raise unless this process can compute and store."""
        if not all(pool.healthy for pool in self._pools):
            raise UnavailableError("Computing processes cannot be started. See the service's log.")
        await asyncio.gather(self._storage.ask(), self._queue_depth.ask())

    async def measure_queue(self) -> None:
        depth = math.nan
        with contextlib.suppress(UnavailableError):
            depth = await self._queue_depth.ask()
        metrics.QUEUE_DEPTH.set(depth)


class _SharedCall(Generic[T]):
    """A blocking call that all who ask at one time share, so one that hangs holds one thread."""

    def __init__(self, part: str, call: Callable[[], T]) -> None:
        self._part = part
        self._call = call
        # Of its own, so that a probe never waits behind callers.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"check-{part}")
        self._answer: asyncio.Future[T] | None = None

    async def ask(self) -> T:
        if self._answer is None or self._answer.done():
            self._answer = asyncio.get_running_loop().run_in_executor(self._thread, self._call)
        try:
            return await asyncio.wait_for(asyncio.shield(self._answer), _DEADLINE_S)
        except CoveyError:
            raise
        except Exception:
            _log.exception("The %s failed its check", self._part)
            raise UnavailableError(
                f"Covey cannot use its {self._part}. See the service's log."
            ) from None
