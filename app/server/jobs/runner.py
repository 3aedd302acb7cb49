"""Running one job: hand it to a child, publish its progress, store its result."""

import asyncio
import concurrent.futures
import contextlib
import functools
import logging
import math
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import tenacity

from app.errors import BusyError, CoveyError, CrashedError, JobCancelledError, StorageFailedError
from app.server import logs, metrics, tracing
from app.server.compute.messages import ProgressReport, Reply, Run, Task
from app.server.compute.pool import Pool
from app.server.jobs import engine, record
from app.server.jobs.database import DATABASE_ERRORS, Database
from app.server.jobs.record import Outcome, Ticket
from app.storage import job_files
from app.storage.process_folder import ProcessFolder
from app.storage.store import STORAGE_ERRORS
from app.storage.workspaces import Workspaces

T = TypeVar("T")

_log = logging.getLogger(__name__)

# Each look is a read and a write, whose cost comes out of the cores that compute.
_WATCH_INTERVAL_S = 0.4
# A child may die through no fault of the job, as when the kernel is short of memory.
_ATTEMPTS = 3
_LONGEST_SHORT_JOB_S = 10
_STORAGE_PATIENCE_S = 60
_STORAGE_PAUSE_S = 1


class _LeaveUnfinished(BaseException):
    """Ends a workflow's thread with nothing recorded; DBOS records only an `Exception`."""


class Runner:
    def __init__(
        self,
        pools: Mapping[str, Pool],
        database: Database,
        workspaces: Workspaces,
        folder: ProcessFolder,
    ) -> None:
        self._pools = pools
        self._database = database
        self._workspaces = workspaces
        self._folder = folder
        self._loop = asyncio.get_running_loop()
        self._stop_at = math.inf
        self.running: dict[str, str] = {}
        """The submissions that have a thread in this process, each with its queue."""
        self.over_time_limit: set[str] = set()
        """Those that were stopped, since they were not short after all."""
        self.last_ended = -math.inf
        """When a job's thread last ended, by the monotonic clock."""
        metrics.JOBS_RUNNING.set_function(lambda: len(self.running))

    def stop(self, after_s: float) -> None:
        """Leave the jobs that are running then for another process to take over."""
        self._stop_at = time.monotonic() + after_s

    def run(self, ticket: Ticket) -> Outcome:
        """Run a job to its end. DBOS calls this in a thread of its own."""
        logs.request_id.set(ticket["request_id"])
        logs.caller.set(record.caller(ticket))
        with tracing.job(ticket["id"], ticket.get("trace", {}), ticket["created_at"]):
            return self._outcome(ticket)

    def _outcome(self, ticket: Ticket) -> Outcome:
        self.running[ticket["submission"]] = self._queue_of(ticket)
        try:
            error = self._run(ticket)
        except _LeaveUnfinished:
            if self._standing(ticket) == "withdrawn":
                self._remove_rows(ticket)
            raise
        except Exception:
            self._require_wanted(ticket)
            _log.exception("A job could not be run", extra=logs.fields(job_id=ticket["id"]))
            error = record.FILES_LOST
        finally:
            self.running.pop(ticket["submission"], None)
            self.last_ended = time.monotonic()
        problem = error.problem() if error else None
        if problem:
            tracing.mark_failed(problem["code"])
            self._remove_rows(ticket)
        outcome = "failed" if problem else "succeeded"
        metrics.JOB_OUTCOMES.labels(outcome).inc()
        facts = logs.fields(job_id=ticket["id"], outcome=outcome, code=problem and problem["code"])
        _log.info("Job ended", extra=facts)
        return Outcome(finished_at=time.time(), problem=problem)

    def _run(self, ticket: Ticket) -> CoveyError | None:
        files, caller = record.files(ticket), record.caller(ticket)
        store = self._workspaces[caller.workspace].store
        with self._folder.scratch() as request, self._folder.scratch() as result:
            body = self._patiently(ticket, lambda: store.get(files.request, request))
            task = Task(Run(record.target(ticket)), body, str(result), files, caller)
            reply = self._patiently(ticket, lambda: self._compute(ticket, task))
            if isinstance(reply, Reply):
                self._patiently(ticket, lambda: store.put(files.result, reply.body))
                if self._standing(ticket) == "withdrawn":
                    store.delete(files.result)
                    raise _LeaveUnfinished
                return None
            if isinstance(reply, JobCancelledError):
                # It was kept from saving by a caller, whose server may have died just then.
                with contextlib.suppress(*DATABASE_ERRORS):
                    self._database.client.cancel_workflow(ticket["id"])
                raise _LeaveUnfinished
        return reply

    def _remove_rows(self, ticket: Ticket) -> None:
        """Only the job's child writes them, and it has been killed. The janitor takes any rest."""
        if ticket.get("has_source"):
            time.sleep(_WATCH_INTERVAL_S)
            with contextlib.suppress(*STORAGE_ERRORS):
                store = self._workspaces[record.caller(ticket).workspace].store
                job_files.remove_rows(store, record.files(ticket).rows)

    def _patiently(self, ticket: Ticket, use_storage: Callable[[], T]) -> T:
        """Ride out a short failure of the storage, rather than fail a job that was accepted."""
        # Counted from the first failure, since the work before it may have taken hours.
        deadline = functools.cache(lambda: time.monotonic() + _STORAGE_PATIENCE_S)
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((*STORAGE_ERRORS, StorageFailedError))
            & tenacity.retry_if_not_exception_type(FileNotFoundError),
            stop=lambda _: time.monotonic() > deadline(),
            wait=tenacity.wait_fixed(_STORAGE_PAUSE_S),
            before_sleep=lambda _: self._require_wanted(ticket),
            reraise=True,
        )(use_storage)

    def _compute(self, ticket: Ticket, task: Task[Reply]) -> Reply | CoveyError:
        attempts_left = _ATTEMPTS
        while True:
            self._require_wanted(ticket)
            try:
                return self._watch(ticket, task)
            except StorageFailedError:
                raise
            except BusyError:
                continue
            except CoveyError as error:
                self._require_wanted(ticket)
                attempts_left -= 1
                if not (isinstance(error, CrashedError) and attempts_left):
                    return error
                job = logs.fields(job_id=ticket["id"])
                _log.warning("A job's computing process died; starting again", extra=job)

    def _watch(self, ticket: Ticket, task: Task[Reply]) -> Reply:
        """Wait for the child's reply, and kill the child if the job stops being wanted.

        The limits are kept by the event loop, so they hold while the database stalls us.
        """
        latest = ProgressReport(0.0, "preparing")
        started_at = time.time()

        def note(report: ProgressReport) -> None:
            nonlocal latest
            latest = report

        queue = self.running.get(ticket["submission"], engine.LONG)
        published = self._publish(ticket, started_at, latest)
        work = asyncio.run_coroutine_threadsafe(self._pools[queue].perform(task, note), self._loop)
        try:
            while not concurrent.futures.wait([work], _WATCH_INTERVAL_S).done:
                self._require_wanted(ticket)
                if queue == engine.SHORT and time.time() - started_at > _LONGEST_SHORT_JOB_S:
                    self.over_time_limit.add(ticket["submission"])
                    raise _LeaveUnfinished
                if latest != published:
                    published = self._publish(ticket, started_at, latest)
            return work.result()
        finally:
            work.cancel()

    def _publish(
        self, ticket: Ticket, started_at: float, report: ProgressReport
    ) -> ProgressReport | None:
        """Return the report if the database took it. A job goes on either way."""
        with contextlib.suppress(*DATABASE_ERRORS):
            attributes = {"started_at": started_at, **vars(report)}
            self._database.client.update_workflow_attributes(ticket["id"], attributes)
            return report
        return None

    def _queue_of(self, ticket: Ticket) -> str:
        with contextlib.suppress(*DATABASE_ERRORS):
            if (
                workflow := self._database.find(ticket["id"])
            ) and workflow.queue_name in self._pools:
                return str(workflow.queue_name)
        return engine.LONG

    def _require_wanted(self, ticket: Ticket) -> None:
        if time.monotonic() >= self._stop_at or self._standing(ticket) != "ours":
            raise _LeaveUnfinished

    def _standing(self, ticket: Ticket) -> record.Standing:
        try:
            return record.standing(self._database.find(ticket["id"]), ticket, self._folder.id)
        except DATABASE_ERRORS:
            return "ours"
