"""A fixed number of children, each replaced when it dies or has to be killed."""

import asyncio
import logging
import time
from typing import Any, Literal, Self, cast

from app.errors import BusyError, TimedOutError
from app.server import metrics
from app.server.compute.handle import Child, OnProgress
from app.server.compute.messages import Answer, Reply, Task
from app.settings import Settings

_log = logging.getLogger(__name__)

_RESTART_PAUSE_S = 1

PoolName = Literal["quick", "checks", "sync", "exports", "jobs", "short_jobs"]


class Pool:
    def __init__(self, name: PoolName, size: int, settings: Settings) -> None:
        self._size = size
        self._settings = settings
        self._timeout_s, self._timeout_setting = (
            (settings.job_timeout_s, "COVEY_JOB_TIMEOUT_S")
            if name in ("jobs", "short_jobs")
            else (settings.sync_timeout_s, "COVEY_SYNC_TIMEOUT_S")
        )
        self._has_time_limit = name != "exports"
        self._children: set[Child] = set()
        # The child that worked last has the warmest caches.
        self._idle: asyncio.Queue[Child] = asyncio.LifoQueue()
        self._restarts: set[asyncio.Task[None]] = set()
        self._restart_count = metrics.CHILD_RESTARTS.labels(name)
        self._closed = False
        self.healthy = True
        """False while children cannot be started."""

    async def __aenter__(self) -> Self:
        for _ in range(self._size):
            await self._add_child()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        for restart in self._restarts:
            restart.cancel()
        for child in self._children:
            child.kill()

    async def perform(self, task: Task[Answer], on_progress: OnProgress | None = None) -> Answer:
        """Have a child answer the task, or raise its error. Cancelling this kills the child."""
        answer = None
        while answer is None:
            answer = await self._attempt(await self._take(task), task, on_progress)
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def _take(self, task: Task[Any]) -> Child:
        if not self._idle.empty():
            return self._idle.get_nowait()
        try:
            async with asyncio.timeout(self._settings.max_wait_s):
                return await self._idle.get()
        except TimeoutError:
            raise BusyError(
                f"No computing process came free within {self._settings.max_wait_s:g} s "
                f"(COVEY_MAX_WAIT_S). {task.hint_when_busy()}"
            ) from None

    async def _attempt(
        self, child: Child, task: Task[Answer], on_progress: OnProgress | None
    ) -> Answer | Exception | None:
        reply, started = None, time.perf_counter()
        try:
            async with asyncio.timeout(self._timeout_s if self._has_time_limit else None):
                reply = await child.perform(task, on_progress)
        except TimeoutError:
            raise TimedOutError(
                f"The work was stopped after {self._timeout_s:g} s ({self._timeout_setting}). "
                f"{task.hint_when_timed_out()}"
            ) from None
        finally:
            if reply is None:
                self._replace(child)
            else:
                self._idle.put_nowait(child)
        if isinstance(reply, Reply) and task.analysis:
            seconds = time.perf_counter() - started
            metrics.COMPUTATION_SECONDS.labels(task.analysis, reply.method).observe(seconds)
        return cast("Answer | Exception | None", reply)

    def _replace(self, child: Child) -> None:
        child.kill()
        self._children.discard(child)
        if not self._closed:
            self._restart_count.inc()
            restart = asyncio.create_task(self._restart())
            self._restarts.add(restart)
            restart.add_done_callback(self._restarts.discard)

    async def _restart(self) -> None:
        while True:
            try:
                await self._add_child()
            except Exception:
                self.healthy = False
                _log.exception("Could not start a computing process; trying again")
                await asyncio.sleep(_RESTART_PAUSE_S)
            else:
                self.healthy = True
                return

    async def _add_child(self) -> None:
        child = await Child.start(self._settings)
        self._children.add(child)
        self._idle.put_nowait(child)
