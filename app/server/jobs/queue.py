"""What callers do with jobs. Every method blocks on the database."""

import hashlib
import io
import itertools
import re
import threading
import time
import uuid
from collections.abc import Collection
from pathlib import Path

from dbos import WorkflowStatus
from dbos import error as dbos_error

from app.core.errors import quote
from app.errors import (
    DatasetGoneError,
    JobCancelledError,
    JobUnfinishedError,
    KeyReusedError,
    NotFoundError,
    QueueFullError,
)
from app.formats.payload import Payload, size
from app.server import logs, metrics, tracing
from app.server.caller import Caller
from app.server.compute.messages import PROBLEM_JSON, Checked, Reply
from app.server.jobs import engine, record
from app.server.jobs.database import Database
from app.server.jobs.listing import Position, newest_first
from app.server.jobs.record import Record, Ticket
from app.service.endpoints import ModelUse, Target, route_of
from app.service.schemas.jobs import Job, JobPage, JobStatus
from app.settings import DEFAULT_WORKSPACE, Settings
from app.storage import audit, job_files, locks
from app.storage.datasets import DatasetFiles
from app.storage.models import Version
from app.storage.workspaces import Workspace


def make_ticket(
    caller: Caller, target: Target, body: Payload, key: str | None, fields: list[str] | None
) -> Ticket:
    """Describe a job to come. An idempotency key decides its id, so there is no second one."""
    submission = uuid.uuid4().hex
    job_id, fingerprint = submission, None
    if key is not None:
        # No header holds a line break, so no key of one workspace passes for another's.
        own = key if caller.workspace == DEFAULT_WORKSPACE else f"{caller.workspace}\n{key}"
        job_id = hashlib.sha256(own.encode()).hexdigest()[: len(submission)]
        asked = (
            f"{target.route} {target.name} {target.version}"
            if isinstance(target, ModelUse)
            else target
        )
        with io.BytesIO(body) if isinstance(body, bytes) else body.open("rb") as content:
            fingerprint = f"{asked}:{hashlib.file_digest(content, 'sha256').hexdigest()}"
    return Ticket(
        format=record.FORMAT,
        id=job_id,
        submission=submission,
        endpoint=route_of(target),
        fingerprint=fingerprint,
        created_at=time.time(),
        request_id=logs.request_id.get(),
        fields=fields,
        caller=caller._asdict() | {"sources": list(caller.sources)},
        trace=tracing.current(),
    )


def find_all(database: Database, job_ids: Collection[str], ttl_s: float) -> dict[str, Record]:
    """These are of any workspace. A caller may have one only through `JobQueue.own`."""
    valid = [job_id for job_id in job_ids if re.fullmatch(record.ID_PATTERN, job_id)]
    workflows = database.client.list_workflows(workflow_ids=valid) if valid else ()
    found = (Record.of(workflow, ttl_s) for workflow in workflows)
    return {each.job.id: each for each in found if not each.expired}


class JobQueue:
    """One workspace's jobs."""

    def __init__(self, settings: Settings, database: Database, workspace: Workspace) -> None:
        self._database = database
        self._client = database.client
        self._admitting = threading.Lock()
        self._settings = settings
        self._store, self._workspace = workspace.store, workspace.name

    def find_earlier(self, ticket: Ticket) -> Job | None:
        """Return the job that an earlier request with the same idempotency key made."""
        workflow = self._database.find(ticket["id"]) if ticket["fingerprint"] else None
        if workflow is None:
            return None
        if (earlier := self._record(workflow)).expired:
            self.remove(earlier.ticket)
            return None
        if earlier.ticket["fingerprint"] != ticket["fingerprint"]:
            raise KeyReusedError(
                "This Idempotency-Key was used for a different request. "
                "Use a new key, or send the first request again, byte for byte."
            )
        return earlier.job

    def submit(self, ticket: Ticket, body: Payload, checked: Checked) -> Job:
        """Make a job. Once this returns, the job survives a crash."""
        ticket = ticket | {
            "saves_model": checked.save_as is not None,
            "save_as": checked.save_as,
            "has_source": checked.has_source,
        }
        queue = engine.SHORT if checked.is_short else engine.LONG
        self._require_room()
        self._store.require_room(size(body))
        self._store.put(record.files(ticket).request, body)
        if checked.dataset:
            self._copy_dataset(checked.dataset, ticket)
        if checked.model:
            self._copy_model(checked.model, ticket)
            ticket["model"] = [checked.model.name, checked.model.number]
        try:
            # Others may have taken the last places while the files were being stored.
            with self._admitting:
                self._require_room()
                engine.enqueue(self._database, ticket, queue)
        except QueueFullError:
            self._remove_files(ticket)
            raise
        except dbos_error.DBOSWorkflowIDInUseError:
            self._remove_files(ticket)
            return self.find_earlier(ticket) or self.submit(ticket, body, checked)
        return record.just_queued(ticket)

    def own(self, job_id: str, found: Record | None) -> Record:
        """Another workspace's job is as one that does not exist."""
        if found is None or record.caller(found.ticket).workspace != self._workspace:
            raise _no_such_job(job_id)
        return found

    def result(self, found: Record, overflow: Path) -> Reply:
        """Return what the request would have been answered without a queue."""
        job = found.job
        if job.error is not None:
            return Reply(job.error.model_dump_json().encode(), PROBLEM_JSON, job.error.status)
        if job.status == "cancelled":
            raise JobCancelledError
        if job.status != "succeeded":
            raise JobUnfinishedError(
                f"The job is still {job.status}. Ask again, with ?wait=60 to wait for its end."
            )
        return Reply(self._file(job.id, record.files(found.ticket).result, overflow))

    def request(self, found: Record, overflow: Path) -> Payload:
        return self._file(found.job.id, record.files(found.ticket).request, overflow)

    def page(self, status: JobStatus | None, limit: int, cursor: str | None) -> JobPage:
        after = Position.parse(cursor) if cursor else None
        workflows = newest_first(self._database, self._workspace, status, after)
        matches = (
            (Position.of(workflow), found.job)
            for workflow in workflows
            if not (found := self._record(workflow)).expired and status in (None, found.job.status)
        )
        shown = list(itertools.islice(matches, limit))
        has_more = next(matches, None) is not None
        return JobPage(
            items=[job for _, job in shown], next_cursor=shown[-1][0].cursor() if has_more else None
        )

    def cancel(self, job_id: str) -> Job | None:
        """Stop a job, or return None if it has begun to save. One that has ended stays as it is."""
        found = self._require(job_id)
        if found.job.finished_at is not None:
            return found.job
        if not self._forbid_saving(found.ticket):
            return None
        self._client.cancel_workflow(job_id)
        metrics.JOB_OUTCOMES.labels("cancelled").inc()
        return self._require(job_id).job

    def delete_unless_saving(self, job_id: str) -> bool:
        found = self._require(job_id)
        if may_go := found.job.finished_at is not None or self._forbid_saving(found.ticket):
            self.remove(found.ticket)
            audit.record("delete", job=job_id)
        return may_go

    def delete(self, job_id: str) -> None:
        self.remove(self._require(job_id).ticket)
        audit.record("delete", job=job_id)

    def remove(self, ticket: Ticket) -> None:
        # The row goes first: a crash in between leaves files to sweep, not a job without them.
        if ticket["fingerprint"] is None:
            self._client.delete_workflow(ticket["id"])
        else:
            # Once another has removed this job, its key and so its id may be a new one's.
            with locks.hold("job's key", self._settings, self._settings.max_wait_s):
                workflow = self._database.find(ticket["id"])
                if workflow is not None and record.ticket_of(workflow) == ticket:
                    self._client.delete_workflow(ticket["id"])
        self._remove_files(ticket)

    def _forbid_saving(self, ticket: Ticket) -> bool:
        """Keep a job from saving a model from now on. Return False if it has begun to."""
        may_save = ticket.get("saves_model", True)
        return not may_save or job_files.forbid(self._store, record.files(ticket))

    def _file(self, job_id: str, key: str, overflow: Path) -> Payload:
        try:
            return self._store.get(key, overflow)
        except FileNotFoundError:
            raise _no_such_job(job_id) from None

    def _require_room(self) -> None:
        most = self._settings.max_queued_jobs
        if self._database.tables.count_queued(self._workspace) >= most:
            raise QueueFullError(
                f"The queue holds its limit of {most:,} waiting jobs (COVEY_MAX_QUEUED_JOBS). "
                "Try again when some have run."
            )

    def _require(self, job_id: str) -> Record:
        found = find_all(self._database, [job_id], self._settings.job_ttl_s)
        return self.own(job_id, found.get(job_id))

    def _record(self, workflow: WorkflowStatus) -> Record:
        return Record.of(workflow, self._settings.job_ttl_s)

    def _remove_files(self, ticket: Ticket) -> None:
        for key in record.files(ticket).keys:
            self._store.delete(key)
        if ticket.get("has_source"):
            job_files.remove_rows(self._store, record.files(ticket).rows)

    def _copy_dataset(self, dataset: DatasetFiles, ticket: Ticket) -> None:
        """A job has its own copy, so that deleting the dataset cannot break it."""
        own = record.files(ticket).dataset
        self._store.copy(dataset.original, own.original)
        if not self._store.copy(dataset.table, own.table):
            self._remove_files(ticket)
            raise DatasetGoneError

    def _copy_model(self, version: Version, ticket: Ticket) -> None:
        if not self._store.copy(version.key(), record.files(ticket).model):
            self._remove_files(ticket)
            raise NotFoundError(
                f"Version {version.number} of model {quote(version.name)} has just been deleted."
            )


def _no_such_job(job_id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no job {quote(job_id)}. It may have expired or been deleted; "
        "GET /jobs lists those that exist."
    )
