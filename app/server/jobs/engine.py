"""Starting and stopping DBOS, which takes jobs from the queue and records their ends."""

import logging
from collections.abc import Callable

from dbos import DBOS, DBOSPortableJSONSerializer, EnqueueOptions
from dbos import error as dbos_error

from app.server.jobs.database import Database
from app.server.jobs.record import Outcome, Ticket, caller
from app.settings import DEFAULT_WORKSPACE, Settings
from app.storage import locks

LONG, SHORT = QUEUES = "jobs", "short_jobs"
"""Each queue has slots of its own, so that neither kind of job waits for the other."""
_WORKFLOW = "job"
# DBOS runs only the jobs of its own version, so this must not follow Covey's releases.
_APPLICATION_VERSION = "1"
# Every restart in the middle of a job uses one up.
_RECOVERY_ATTEMPTS = 10
# DBOS polls even with every slot taken. The scheduler has it look more often while one is free.
_POLL_INTERVAL_S = 2
_WAIT_FOR_A_MIGRATION_S = 300
_WITHDRAWALS = (
    dbos_error.DBOSNonExistentWorkflowError,
    dbos_error.DBOSAwaitedWorkflowCancelledError,
)
_WORDS_FOR_A_WITHDRAWAL = (
    "no longer owned by this execution",
    "was cancelled during execution",
    "Workflow status not found",
)

RunJob = Callable[[Ticket], Outcome]
_run_job: RunJob | None = None


@DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=_RECOVERY_ATTEMPTS)
def _job_workflow(ticket: Ticket) -> Outcome:
    assert _run_job is not None, "only a process with a runner listens to the queue"
    # In a step, DBOS does not record each look at the job's state for replay.
    return DBOS.run_step({"name": "run"}, _run_job, ticket)


def start(settings: Settings, database: Database, process_id: str, run_job: RunJob | None) -> None:
    """Open the queue, and take jobs from it if there is something to run them."""
    global _run_job
    _run_job = run_job
    logging.getLogger("dbos").addFilter(_should_log)
    DBOS(
        config={
            **database.for_dbos(),
            # Covey sends no DBOS messages, and a listener would hold a connection.
            "use_listen_notify": False,
            "application_version": _APPLICATION_VERSION,
            "executor_id": process_id,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
        }
    )
    DBOS.listen_queues(list(QUEUES) if run_job else [])
    # DBOS guards its migrations with a lock of the session, which a pooler does not keep.
    with locks.hold("database's tables", settings, _WAIT_FOR_A_MIGRATION_S):
        DBOS.launch()
        database.tables.add_indexes()
    for queue in QUEUES:
        DBOS.register_queue(
            queue,
            worker_concurrency=settings.job_slots,
            polling_interval_sec=_POLL_INTERVAL_S,
            on_conflict="always_update" if run_job else "never_update",
        )


def stop(wait_s: int) -> None:
    """Take no more jobs, and wait at most so long for those that are running."""
    DBOS.destroy(workflow_completion_timeout_sec=wait_s)


def enqueue(database: Database, ticket: Ticket, queue: str) -> None:
    """Raises `DBOSWorkflowIDInUseError` if there is a job of this id."""
    workspace = caller(ticket).workspace
    options: EnqueueOptions = {
        "workflow_name": _WORKFLOW,
        "queue_name": queue,
        "workflow_id": ticket["id"],
        "workflow_id_reuse_policy": "reject",
        "app_version": _APPLICATION_VERSION,
        "priority": database.tables.next_turn(queue, workspace),
    }
    if workspace != DEFAULT_WORKSPACE:
        options["authenticated_user"] = workspace
    database.client.enqueue(options, ticket)
    look_for_jobs(queue)


def look_for_jobs(queue: str) -> None:
    if _run_job is not None:
        DBOS.wake_queue(queue)


def _should_log(record: logging.LogRecord) -> bool:
    """A caller may cancel or delete a job just as it starts or ends, which DBOS calls an error."""
    if record.exc_info and isinstance(record.exc_info[1], _WITHDRAWALS):
        return False
    return not any(words in record.getMessage() for words in _WORDS_FOR_A_WITHDRAWAL)
