"""Waiting for jobs to end, at the cost of one query at a time however many callers wait."""

import asyncio
import contextlib
import time
from collections.abc import Mapping

from app.server.jobs.database import DATABASE_ERRORS, Database
from app.server.jobs.queue import JobQueue, find_all
from app.server.jobs.record import Record

_SHORTEST_PAUSE_S = 0.01
_LONGEST_PAUSE_S = 0.2
# A job that has taken a second can be reported a fifth of a second late.
_PAUSE_PER_SECOND_WAITED = 0.2


class JobWatcher:
    def __init__(self, database: Database, ttl_s: float) -> None:
        self._database, self._ttl_s = database, ttl_s
        self._reading = asyncio.Lock()
        self._next_read: tuple[set[str], asyncio.Task[Mapping[str, Record]]] | None = None
        self._waiting: dict[asyncio.Event, str] = {}
        self._last_arrival = 0.0
        self._poller: asyncio.Task[None] | None = None

    async def wait(self, queue: JobQueue, job_id: str, seconds: float) -> Record:
        """Return one of the queue's jobs when it has ended, or after so long."""
        deadline = time.monotonic() + seconds
        while True:
            found = queue.own(job_id, await self._read(job_id))
            remaining = deadline - time.monotonic()
            if found.job.finished_at is not None or remaining <= 0:
                return found
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news_of(job_id), remaining)

    async def _read(self, job_id: str) -> Record | None:
        """Callers who ask while one read is under way share the next."""
        if self._next_read is None:
            self._next_read = set(), asyncio.create_task(self._read_all())
        job_ids, read = self._next_read
        job_ids.add(job_id)
        return (await asyncio.shield(read)).get(job_id)

    async def _read_all(self) -> Mapping[str, Record]:
        async with self._reading:
            assert self._next_read is not None
            (job_ids, _), self._next_read = self._next_read, None
            return await asyncio.to_thread(find_all, self._database, job_ids, self._ttl_s)

    async def _news_of(self, job_id: str) -> None:
        news = asyncio.Event()
        self._waiting[news], self._last_arrival = job_id, time.monotonic()
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        try:
            await news.wait()
        finally:
            del self._waiting[news]

    async def _poll(self) -> None:
        """Ask the database, since a job may be running in another process."""
        while self._waiting:
            await self._pause()
            waiting, unfinished = dict(self._waiting), set[str]()
            # If it fails, each caller reads its job again, and learns of the failure so.
            with contextlib.suppress(*DATABASE_ERRORS):
                unfinished = await asyncio.to_thread(
                    self._database.tables.unfinished, {*waiting.values()}
                )
            for news, job_id in waiting.items():
                if job_id not in unfinished:
                    news.set()

    async def _pause(self) -> None:
        """Look sooner after a caller has come, unless callers are many and always coming."""
        started = time.monotonic()
        while True:
            await asyncio.sleep(_SHORTEST_PAUSE_S)
            now = time.monotonic()
            wanted = max(
                _PAUSE_PER_SECOND_WAITED * (now - self._last_arrival),
                _SHORTEST_PAUSE_S * len(self._waiting) / 2,
            )
            if now - started >= min(wanted, _LONGEST_PAUSE_S):
                return
