"""The chores that come round: finding work, and putting right what crashes and time leave."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from dbos import DBOS

from app.server import logs, metrics
from app.server.jobs import engine, record
from app.server.jobs.database import Database
from app.server.jobs.queue import JobQueue
from app.server.jobs.runner import Runner
from app.settings import Settings
from app.storage import datasets
from app.storage.models import ModelStore
from app.storage.store import Store
from app.storage.workspace import Workspace

_log = logging.getLogger(__name__)

_INTERVAL_S = 1
# A look at the queue takes some milliseconds of a core. The next job is likeliest soon after one.
_FREE_SLOT_INTERVAL_S = 0.05
_EAGER_FOR_S = 1
_IDLE_INTERVAL_S = 0.4
# Each look is a listing, which S3 charges for.
_DATASET_INTERVAL_S = 5
_THREADLESS_FOR_S = 5

Chore = Callable[[], None]


class Janitor:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        queue: JobQueue,
        runner: Runner | None,
        store: Store,
        models: ModelStore,
        workspace: Workspace,
        is_alive: Callable[[str], bool],
    ) -> None:
        self._orphan_age = timedelta(seconds=settings.orphan_age_s)
        self._job_slots = settings.job_slots
        self._database = database
        self._runner = runner
        self._store = store
        self._models = models
        self._process_id = workspace.id
        self._is_alive = is_alive
        self._threadless_since: dict[str, float] = {}
        self._next_look = 0.0
        self._stopped = threading.Event()
        # A thread for each round, so that slow storage never delays a takeover.
        rounds: list[tuple[float, list[Chore]]] = [
            (_INTERVAL_S, [self._requeue_jobs_of_the_dead, self._requeue_jobs_without_a_thread]),
            (_INTERVAL_S, [workspace.remove_abandoned, queue.remove_expired]),
            (_DATASET_INTERVAL_S, [lambda: datasets.remove_expired(store)]),
            (settings.orphan_age_s, [self._remove_orphans]),
        ]
        if runner is not None:
            rounds.append((_FREE_SLOT_INTERVAL_S, [self._fill_free_slots]))
        self._threads = [
            threading.Thread(target=self._patrol, args=each, name="janitor", daemon=True)
            for each in rounds
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join(_INTERVAL_S)

    def _patrol(self, interval_s: float, chores: list[Chore]) -> None:
        failing: set[Chore] = set()
        while not self._stopped.is_set():
            for chore in chores:
                try:
                    chore()
                    failing.discard(chore)
                except Exception:
                    if chore not in failing:
                        _log.exception("Housekeeping failed, and will be tried until it works")
                    failing.add(chore)
            self._stopped.wait(interval_s)

    def _fill_free_slots(self) -> None:
        now = time.monotonic()
        if self._runner and (
            now < self._runner.last_ended + _EAGER_FOR_S or now >= self._next_look
        ):
            self._next_look = now + _IDLE_INTERVAL_S
            taken = list(self._runner.running.values())
            for queue in engine.QUEUES:
                if taken.count(queue) < self._job_slots:
                    engine.look_for_jobs(queue)

    def _requeue_jobs_of_the_dead(self) -> None:
        running = self._database.client.list_workflows(status="PENDING", load_input=False)
        owners = {workflow.executor_id for workflow in running} - {self._process_id}
        if dead := [owner for owner in owners if owner and not self._is_alive(owner)]:
            for handle in DBOS.recover_workflows(dead):
                metrics.JOBS_RECOVERED.inc()
                job = logs.fields(job_id=handle.get_workflow_id())
                _log.info("A job lost its process, and is queued again", extra=job)

    def _requeue_jobs_without_a_thread(self) -> None:
        """Retry our own jobs that overstayed, or whose end was not recorded, as on a full disk."""
        if (runner := self._runner) is None:
            return
        now, threadless_since = time.monotonic(), {}
        overstayed = set(runner.overstayed).difference(runner.running.copy())
        ours = self._database.client.list_workflows(status="PENDING", executor_id=self._process_id)
        for workflow in ours:
            job_id, submission = workflow.workflow_id, record.ticket_of(workflow)["submission"]
            if submission not in runner.running:
                threadless_since[job_id] = since = self._threadless_since.get(job_id, now)
                if submission in overstayed or now - since >= _THREADLESS_FOR_S:
                    self._database.tables.requeue(job_id, self._process_id, engine.LONG)
        self._threadless_since = threadless_since
        runner.overstayed -= overstayed

    def _remove_orphans(self) -> None:
        """A file is stored just before its owner exists, so a young one is left alone."""
        cutoff = datetime.now(UTC) - self._orphan_age
        self._store.remove_probes(cutoff)
        self._models.remove_partial_writes(cutoff)
        datasets.remove_orphans(self._store, cutoff)
        self._store.remove_partial_writes(record.FOLDER, record.FILE_NAME, cutoff)
        written = self._store.written(record.FOLDER, record.FILE_NAME)
        # A dataset's link is as old as the dataset, so a job is as young as its newest file.
        young = {record.owner(name) for name, when in written.items() if when >= cutoff}
        for name in written:
            if record.owner(name) not in young:
                workflow, key = self._database.find(record.owner(name)), f"{record.FOLDER}/{name}"
                if workflow is None or key not in record.files(record.ticket_of(workflow)).keys:
                    self._store.delete(key)
