"""Running one job: hand it to a child, publish its progress, store its result."""

import asyncio
import concurrent.futures
import json
import logging
import time

from dbos import DBOS

from app.compute.pool import Pool
from app.errors import BusyError, CoveyError, CrashedError
from app.jobs.record import Outcome, Ticket, inputs, request_key, result_key, ticket_of
from app.messages import ProgressReport, Reply, Task, read
from app.storage.store import Store
from app.storage.workspace import Workspace

_log = logging.getLogger(__name__)

_WATCH_INTERVAL_S = 0.1
# A child may die through no fault of the job, as when the kernel is short of memory.
_ATTEMPTS = 3


class _LeaveUnfinished(BaseException):
    """Ends a workflow's thread with nothing recorded; DBOS records only an `Exception`."""


class Runner:
    def __init__(self, pool: Pool, store: Store, workspace: Workspace) -> None:
        self._pool = pool
        self._store = store
        self._workspace = workspace
        self._loop = asyncio.get_running_loop()
        self._stopping = False
        self.running: set[str] = set()
        """The submissions that have a thread in this process."""

    def stop(self) -> None:
        """Leave the running jobs for the next process to take over."""
        self._stopping = True

    def run(self, ticket: Ticket) -> Outcome:
        """Run a job to its end. DBOS calls this in a thread of its own."""
        self.running.add(ticket["submission"])
        try:
            with self._workspace.scratch() as request, self._workspace.scratch() as result:
                body = self._store.get(request_key(ticket), request)
                task = Task("run", ticket["endpoint"], body, result, inputs(ticket))
                reply = self._compute(ticket, task)
                if reply.ok:
                    self._keep_result(ticket, reply)
            problem = None if reply.ok else json.loads(read(reply.body))
            return Outcome(finished_at=time.time(), problem=problem)
        except Exception:
            self._require_wanted(ticket)
            raise
        finally:
            self.running.discard(ticket["submission"])

    def _compute(self, ticket: Ticket, task: Task) -> Reply:
        attempts_left = _ATTEMPTS
        while True:
            self._require_wanted(ticket)
            try:
                return self._watch(ticket, task)
            except BusyError:
                continue
            except CoveyError as error:
                self._require_wanted(ticket)
                attempts_left -= 1
                if not (isinstance(error, CrashedError) and attempts_left):
                    return Reply.refusing(error)
                _log.warning("The process running job %s died; starting again", ticket["id"])

    def _watch(self, ticket: Ticket, task: Task) -> Reply:
        """Wait for the child's reply, and kill the child if the job stops being wanted.

        The time limit is kept by the event loop, so it holds while the database stalls us.
        """
        published = latest = ProgressReport(0.0, "preparing")

        def note(report: ProgressReport) -> None:
            nonlocal latest
            latest = report

        _publish(ticket, started_at=time.time(), **vars(published))
        work = asyncio.run_coroutine_threadsafe(self._pool.perform(task, note), self._loop)
        try:
            while not concurrent.futures.wait([work], _WATCH_INTERVAL_S).done:
                self._require_wanted(ticket)
                if latest != published:
                    published = latest
                    _publish(ticket, **vars(published))
            return work.result()
        finally:
            work.cancel()

    def _keep_result(self, ticket: Ticket, reply: Reply) -> None:
        self._store.put(result_key(ticket), reply.body)
        if self._status(ticket) in (None, "CANCELLED"):
            self._store.delete(result_key(ticket))

    def _require_wanted(self, ticket: Ticket) -> None:
        if self._stopping or self._status(ticket) != "PENDING":
            raise _LeaveUnfinished

    @staticmethod
    def _status(ticket: Ticket) -> str | None:
        workflow = DBOS.get_workflow_status(ticket["id"])
        return workflow.status if workflow and ticket_of(workflow) == ticket else None


def _publish(ticket: Ticket, **attributes: object) -> None:
    DBOS.update_workflow_attributes(ticket["id"], attributes, merge=True)
