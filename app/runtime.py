"""The parts of a running Covey process, started and stopped in the right order."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace

from app.compute.pool import Pool
from app.errors import UnavailableError
from app.jobs import engine
from app.jobs.janitor import Janitor
from app.jobs.queue import JobQueue
from app.jobs.runner import Runner
from app.messages import NOT_QUICK, ModelUse, Reply, Task
from app.settings import Settings
from app.storage.store import Store
from app.storage.workspace import Workspace

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    workspace: Workspace
    store: Store
    jobs: JobQueue
    pools: dict[str, Pool]

    async def perform(self, task: Task) -> Reply:
        """Have a child answer a caller. Small checks and predictions never wait behind a fit."""
        is_light = task.action in ("choose_mode", "check") or isinstance(task.action, ModelUse)
        if is_light and isinstance(task.body, bytes):
            reply = await self.pools["quick"].perform(replace(task, quick=True))
            if reply != NOT_QUICK:
                return reply
        return await self.pools["sync"].perform(task)

    def require_ready(self) -> None:
        """Raise unless this process can compute and store. Blocks."""
        if not all(pool.healthy for pool in self.pools.values()):
            raise UnavailableError("Computing processes cannot be started. See the service's log.")
        probe = f"probes/{self.workspace.id}"
        self.store.put(probe, b"")
        self.store.delete(probe)
        self.jobs.page("running", limit=1, cursor=None)


@asynccontextmanager
async def running(settings: Settings, *, api: bool, worker: bool) -> AsyncIterator[Runtime]:
    """Start what a process needs to answer callers, to run jobs, or both."""
    async with AsyncExitStack() as stack:
        workspace = stack.enter_context(Workspace(settings.data_dir))
        store = Store(settings.data_dir)
        jobs = JobQueue(settings, store)
        pools = _pools(settings, api=api, worker=worker)
        for pool in pools.values():
            await stack.enter_async_context(pool)

        runner = Runner(pools["jobs"], store, workspace) if worker else None
        stack.push_async_callback(asyncio.to_thread, engine.stop)
        await asyncio.to_thread(
            engine.start, settings, workspace.id, runner.run if runner else None
        )
        if runner is not None:
            stack.callback(runner.stop)

        janitor = Janitor(jobs, runner, store, workspace)
        janitor.start()
        stack.push_async_callback(asyncio.to_thread, janitor.stop)

        _log.info("Covey is ready; its data is in %s", settings.data_dir.resolve())
        yield Runtime(settings, workspace, store, jobs, pools)


def _pools(settings: Settings, *, api: bool, worker: bool) -> dict[str, Pool]:
    """Jobs have children of their own, so that they never starve callers who are waiting."""
    pools = {}
    if api:
        advice = "That is the limit for mode=sync (COVEY_SYNC_TIMEOUT_S): use mode=async."
        for name, size in (("quick", 1), ("sync", settings.sync_slots)):
            pools[name] = Pool(
                size, settings, timeout_s=settings.sync_timeout_s, timeout_advice=advice
            )
    if worker:
        advice = "Send fewer rows, or raise COVEY_JOB_TIMEOUT_S."
        pools["jobs"] = Pool(
            settings.job_slots, settings, timeout_s=settings.job_timeout_s, timeout_advice=advice
        )
    return pools
