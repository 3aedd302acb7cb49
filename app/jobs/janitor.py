"""Putting right what crashes and the passing of time leave behind."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from dbos import DBOS

from app.jobs import engine, record
from app.jobs.queue import JobQueue
from app.jobs.runner import Runner
from app.storage import datasets
from app.storage.store import Store
from app.storage.workspace import Workspace

_log = logging.getLogger(__name__)

_INTERVAL_S = 1
_FILE_SWEEP_INTERVAL_S = 600
# A request is stored just before its job exists, so a young file with no job may yet get one.
_ORPHAN_AGE = timedelta(minutes=10)
_THREADLESS_FOR_S = 5


class Janitor:
    def __init__(
        self, queue: JobQueue, runner: Runner | None, store: Store, workspace: Workspace
    ) -> None:
        self._queue = queue
        self._runner = runner
        self._store = store
        self._workspace = workspace
        self._threadless_since: dict[str, float] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._patrol, name="janitor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _patrol(self) -> None:
        next_file_sweep = time.monotonic()
        while not self._stopped.is_set():
            _attempt(self._requeue_jobs_of_dead_processes)
            _attempt(self._requeue_jobs_without_a_thread)
            _attempt(self._queue.remove_expired)
            _attempt(lambda: datasets.remove_expired(self._store))
            _attempt(self._workspace.remove_abandoned)
            if time.monotonic() >= next_file_sweep:
                next_file_sweep += _FILE_SWEEP_INTERVAL_S
                _attempt(self._remove_orphan_files)
                _attempt(lambda: datasets.remove_orphans(self._store))
            self._stopped.wait(_INTERVAL_S)

    def _requeue_jobs_of_dead_processes(self) -> None:
        owners = {workflow.executor_id for workflow in DBOS.list_workflows(status="PENDING")}
        if dead := [owner for owner in owners if owner and not self._workspace.is_alive(owner)]:
            for handle in DBOS.recover_workflows(dead):
                _log.info("Job %s lost its process and is queued again", handle.get_workflow_id())

    def _requeue_jobs_without_a_thread(self) -> None:
        """Retry our own jobs whose end could not be recorded, as on a full disk."""
        if self._runner is None:
            return
        now = time.monotonic()
        self._threadless_since = {
            workflow.workflow_id: self._threadless_since.get(workflow.workflow_id, now)
            for workflow in DBOS.list_workflows(status="PENDING", executor_id=self._workspace.id)
            if record.ticket_of(workflow)["submission"] not in self._runner.running
        }
        for job_id, since in self._threadless_since.items():
            if now - since >= _THREADLESS_FOR_S:
                DBOS.resume_workflow(job_id, queue_name=engine.QUEUE)

    def _remove_orphan_files(self) -> None:
        cutoff = datetime.now(UTC) - _ORPHAN_AGE
        files = list(self._store.list(record.FOLDER))
        # A dataset's link is as old as the dataset, so a job is as young as its newest file.
        young = {record.owner(key) for key, written in files if written >= cutoff}
        for key, _ in files:
            if record.owner(key) not in young:
                workflow = DBOS.get_workflow_status(record.owner(key))
                if workflow is None or key not in record.keys(record.ticket_of(workflow)):
                    self._store.delete(key)


def _attempt(chore: Callable[[], None]) -> None:
    try:
        chore()
    except Exception:
        _log.exception("Housekeeping failed, and will be tried again")
