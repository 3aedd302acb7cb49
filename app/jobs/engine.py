"""Starting and stopping DBOS, which keeps the queue in a database."""

import fcntl
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from dbos import DBOS, DBOSPortableJSONSerializer

from app.jobs.record import Outcome, Ticket
from app.settings import Settings

QUEUE = "jobs"
# DBOS runs only the jobs of its own version, so this must not follow Covey's releases.
_APPLICATION_VERSION = "1"
# Every restart in the middle of a job uses one up.
_RECOVERY_ATTEMPTS = 10
_POLL_INTERVAL_S = 0.05

RunJob = Callable[[Ticket], Outcome]
_run_job: RunJob | None = None


@DBOS.workflow(name="job", max_recovery_attempts=_RECOVERY_ATTEMPTS)
def job_workflow(ticket: Ticket) -> Outcome:
    assert _run_job is not None, "only a process with a runner listens to the queue"
    # In a step, DBOS does not record each look at the job's state for replay.
    return DBOS.run_step({"name": "run"}, _run_job, ticket)


def start(settings: Settings, process_id: str, run_job: RunJob | None) -> None:
    """Open the queue, and take jobs from it if there is something to run them."""
    global _run_job
    _run_job = run_job
    database = settings.data_dir.resolve() / "covey.sqlite"
    _use_write_ahead_log(database)
    DBOS(
        config={
            "name": "covey",
            "system_database_url": f"sqlite:///{database}",
            "application_version": _APPLICATION_VERSION,
            "executor_id": process_id,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
        }
    )
    DBOS.listen_queues([QUEUE] if run_job else [])
    DBOS.launch()
    DBOS.register_queue(
        QUEUE,
        worker_concurrency=settings.job_slots,
        polling_interval_sec=_POLL_INTERVAL_S,
        on_conflict="always_update" if run_job else "never_update",
    )


def stop() -> None:
    DBOS.destroy()


def wake() -> None:
    """Look for work now, if this process runs jobs."""
    if _run_job is not None:
        DBOS.wake_queue(QUEUE)


def _use_write_ahead_log(database: Path) -> None:
    """Let readers and a writer work at once.

    SQLite fails rather than waits when two processes switch together, hence the lock.
    """
    with database.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
