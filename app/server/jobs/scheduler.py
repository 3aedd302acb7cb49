"""Keeping jobs moving: filling free slots, and queueing again the jobs that nobody is running."""

import logging
import time
from collections.abc import Callable, Iterator

from dbos import DBOS

from app.server import logs, metrics
from app.server.jobs import engine, record
from app.server.jobs.database import Database
from app.server.jobs.periodic import Round
from app.server.jobs.runner import Runner
from app.settings import Settings

_log = logging.getLogger(__name__)

_INTERVAL_S = 1
# A look at the queue takes some milliseconds of a core. The next job is likeliest soon after one.
_FREE_SLOT_INTERVAL_S = 0.05
_EAGER_FOR_S = 1
_IDLE_INTERVAL_S = 0.4
_THREADLESS_FOR_S = 5


class Scheduler:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        runner: Runner | None,
        process_id: str,
        is_alive: Callable[[str], bool],
    ) -> None:
        self._job_slots, self._database, self._runner = settings.job_slots, database, runner
        self._process_id, self._is_alive = process_id, is_alive
        self._threadless_since: dict[str, float] = {}
        self._next_look = 0.0

    def rounds(self) -> Iterator[Round]:
        yield _INTERVAL_S, [self._requeue_jobs_of_the_dead, self._requeue_jobs_without_a_thread]
        if self._runner is not None:
            yield _FREE_SLOT_INTERVAL_S, [self._fill_free_slots]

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
        """Retry our own jobs that timed out, or whose end was not recorded, as on a full disk."""
        if (runner := self._runner) is None:
            return
        now, threadless_since = time.monotonic(), {}
        over_time_limit = set(runner.over_time_limit).difference(runner.running.copy())
        ours = self._database.client.list_workflows(status="PENDING", executor_id=self._process_id)
        for workflow in ours:
            job_id, submission = workflow.workflow_id, record.ticket_of(workflow)["submission"]
            if submission not in runner.running:
                threadless_since[job_id] = since = self._threadless_since.get(job_id, now)
                if submission in over_time_limit or now - since >= _THREADLESS_FOR_S:
                    self._database.tables.requeue(job_id, self._process_id, engine.LONG)
        self._threadless_since = threadless_since
        runner.over_time_limit -= over_time_limit
