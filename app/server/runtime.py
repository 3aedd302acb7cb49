"""The parts of a running Covey process, started and stopped in the right order."""

import asyncio
import functools
import gc
import logging
import resource
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

from app.errors import DiskFullError, StartError
from app.server import tracing
from app.server.caller import Caller
from app.server.compute.pool import Pool, PoolName
from app.server.health import HealthCheck
from app.server.jobs import engine, janitor
from app.server.jobs.database import DATABASE_ERRORS, Database
from app.server.jobs.heartbeat import Heartbeat
from app.server.jobs.periodic import Periodic
from app.server.jobs.queue import JobQueue
from app.server.jobs.runner import Runner
from app.server.jobs.scheduler import Scheduler
from app.server.jobs.watcher import JobWatcher
from app.server.keys import Keys
from app.server.tenant import Tenant
from app.settings import DEFAULT_WORKSPACE, Settings
from app.storage import text_model
from app.storage.process_folder import ProcessFolder
from app.storage.store import STORAGE_ERRORS
from app.storage.workspaces import Workspaces

_log = logging.getLogger(__name__)

# The most that macOS grants.
_OPEN_FILES = 10_240


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    folder: ProcessFolder
    health: HealthCheck
    keys: Keys | None
    tenant: Callable[[Caller], Tenant]
    """The only way to the storage, the queue and the children."""


@asynccontextmanager
async def running(settings: Settings, *, api: bool, worker: bool) -> AsyncIterator[Runtime]:
    """Start what a process needs to answer callers, to run jobs, or both."""
    _allow_many_connections()
    keys = Keys(settings) if api else None
    if settings.text_model:
        text_model.fetch(settings.text_model)
    async with AsyncExitStack() as stack:
        stack.enter_context(tracing.exporting())
        with _blaming("COVEY_DATA_DIR"):
            folder = stack.enter_context(ProcessFolder(settings))
        workspaces = Workspaces(settings)
        with _blaming("COVEY_STORAGE_URL" if settings.storage_url else "COVEY_DATA_DIR"):
            store = workspaces[DEFAULT_WORKSPACE].store
            store.probe()
        with _blaming("COVEY_DATABASE_URL" if settings.database_url else "COVEY_DATA_DIR"):
            database = stack.enter_context(Database(settings))
            # On one machine a lock tells at once who lives. Hosts have only the database.
            is_alive = (
                stack.enter_context(Heartbeat(database, folder.id, settings.takeover_s))
                if settings.database_url
                else folder
            ).is_alive

        pools = _pools(settings, api=api, worker=worker)
        for pool in pools.values():
            await stack.enter_async_context(pool)

        runner = None
        if worker:
            by_queue = {engine.LONG: pools["jobs"], engine.SHORT: pools["short_jobs"]}
            runner = Runner(by_queue, database, workspaces, folder)
        stack.push_async_callback(asyncio.to_thread, _drain, runner, settings.drain_s)
        await asyncio.to_thread(
            engine.start, settings, database, folder.id, runner.run if runner else None
        )

        scheduler = Scheduler(settings, database, runner, folder.id, is_alive)
        chores = Periodic(
            [
                *scheduler.rounds(),
                *janitor.rounds(settings, database, workspaces, folder),
                *(keys.rounds() if keys else ()),
            ]
        )
        stack.push_async_callback(asyncio.to_thread, chores.stop)

        # The collector would hold up the event loop, and the exit, to walk the libraries' objects.
        gc.freeze()
        gc.enable()
        _log.info("Covey is ready; its data folder is %s", settings.data_dir.resolve())
        if settings.dask_scheduler:
            _log.info("Work on sources goes to Dask at %s", settings.dask_scheduler)
        watcher = JobWatcher(database, settings.job_ttl_s)
        queue_of = functools.cache(lambda name: JobQueue(settings, database, workspaces[name]))

        def tenant(caller: Caller) -> Tenant:
            name = caller.workspace
            return Tenant(caller, workspaces[name], queue_of(name), watcher, pools)

        yield Runtime(settings, folder, HealthCheck(pools.values(), store, database), keys, tenant)


def _allow_many_connections() -> None:
    """Each waiting caller is an open file, of which Linux first allows 1,024 and macOS 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        most = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


@contextmanager
def _blaming(setting: str) -> Iterator[None]:
    try:
        yield
    except DiskFullError as error:
        # A server is needed to delete things, so a full disk must not keep one from starting.
        _log.warning(error.detail)
    except (*STORAGE_ERRORS, *DATABASE_ERRORS) as error:
        raise StartError(f"{setting}: {str(error).splitlines()[0]}") from None


def _pools(settings: Settings, *, api: bool, worker: bool) -> dict[PoolName, Pool]:
    """Jobs have children of their own, so that they never starve callers who are waiting."""
    sizes: dict[PoolName, int] = {}
    if api:
        sizes |= {"quick": 1, "checks": 1, "sync": settings.sync_slots}
    if api and (settings.sources or settings.keys_file):
        sizes["exports"] = settings.sync_slots
    if worker:
        sizes["jobs"] = sizes["short_jobs"] = settings.job_slots
    return {name: Pool(name, size, settings) for name, size in sizes.items()}


def _drain(runner: Runner | None, seconds: int) -> None:
    """Take no more jobs, give the running ones time to end, and leave the rest to others."""
    if runner is not None:
        runner.stop(after_s=seconds)
    # Even a runner with no job may be about to begin one, or to record the end of its last.
    engine.stop(wait_s=seconds + 1 if runner and seconds else 0)
