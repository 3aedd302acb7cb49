"""A job as it is stored: one DBOS workflow, and files for its request, dataset, model and result.

The workflow's argument is a `Ticket`, its attributes hold the progress, and its output is an
`Outcome`. These are a stored format: a change to them needs a new `FORMAT` and a migration.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NotRequired, TypedDict, cast

from dbos import WorkflowStatus

from app.errors import CrashedError, UnavailableError
from app.server.caller import Caller
from app.service.endpoints import Endpoint, ModelRoute, ModelUse, Route, Target
from app.service.schemas.jobs import Job, JobProgress, JobStatus
from app.service.schemas.problem import Problem
from app.storage.datasets import DatasetFiles
from app.storage.job_files import JobFiles

FORMAT = 4
FOLDER = "jobs"
ID_PATTERN = "[0-9a-f]{32}"
FILE_NAME = re.compile(
    rf"{ID_PATTERN}\.{ID_PATTERN}\.(?:request\.json|result\.json|claim|dataset|original|model)"
)
ROWS_FOLDER = re.compile(rf"{ID_PATTERN}\.{ID_PATTERN}\.rows")

WORKFLOW_STATUSES: dict[JobStatus, list[str]] = {
    "queued": ["ENQUEUED"],
    "running": ["PENDING"],
    "succeeded": ["SUCCESS"],
    "failed": ["SUCCESS", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"],
    "cancelled": ["CANCELLED"],
}
FINISHED = [*WORKFLOW_STATUSES["failed"], *WORKFLOW_STATUSES["cancelled"]]

Standing = Literal["ours", "withdrawn", "taken over"]

FILES_LOST = UnavailableError("The job's files could not be read or written. Submit it again.")
_ABNORMAL_ENDS = {
    "ERROR": FILES_LOST,
    "MAX_RECOVERY_ATTEMPTS_EXCEEDED": CrashedError(
        "The service stopped each time that it ran this job. Submit it again."
    ),
}


class Ticket(TypedDict):
    format: int
    id: str
    submission: str
    """Tells apart two requests that got one id from one idempotency key."""
    endpoint: Route
    fingerprint: str | None
    """A hash of the endpoint and the body, if the job has an idempotency key."""
    created_at: float
    request_id: str | None
    """Of the request that submitted it, for the log."""
    saves_model: NotRequired[bool]
    """Unknown in format 1."""
    model: NotRequired[list[Any]]
    """The name and the version of the one that it uses. Since format 3."""
    fields: NotRequired[list[str] | None]
    """Those of the result that were asked for. Since format 3."""
    has_source: NotRequired[bool]
    """Whether its dataset is a source, and so it has a folder of results. Since format 3."""
    caller: NotRequired[dict[str, Any]]
    """Its key's name, workspace and sources. Since format 4, as are the next two."""
    save_as: NotRequired[str | None]
    trace: NotRequired[dict[str, str]]
    """The headers that continue the request's trace."""


class Outcome(TypedDict):
    finished_at: float
    problem: dict[str, Any] | None


def files(ticket: Ticket) -> JobFiles:
    stem = f"{FOLDER}/{ticket['id']}.{ticket['submission']}"
    return JobFiles(
        ticket["submission"],
        request=f"{stem}.request.json",
        result=f"{stem}.result.json",
        claim=f"{stem}.claim",
        claims=ticket["format"] > 1,
        dataset=DatasetFiles(f"{stem}.dataset", f"{stem}.original"),
        model=f"{stem}.model",
        rows=f"{stem}.rows",
    )


def caller(ticket: Ticket) -> Caller:
    """An earlier release's job is in the workspace `default`."""
    stored = Caller(**ticket.get("caller", {}))
    # JSON has made a list of them, and a caller is used as a key.
    return stored._replace(sources=tuple(stored.sources))


def target(ticket: Ticket) -> Target:
    if "model" in ticket:
        return ModelUse(cast(ModelRoute, ticket["endpoint"]), *ticket["model"])
    return cast(Endpoint, ticket["endpoint"])


def owner(file_name: str) -> str:
    """Return the id of the job that a stored file was written for."""
    return file_name.partition(".")[0]


def ticket_of(workflow: WorkflowStatus) -> Ticket:
    assert workflow.input is not None
    ticket: Ticket = workflow.input["args"][0]
    return ticket


def standing(workflow: WorkflowStatus | None, ticket: Ticket, process_id: str) -> Standing:
    """Say what has become of a job that a process is running."""
    if workflow is None or workflow.status == "CANCELLED" or ticket_of(workflow) != ticket:
        return "withdrawn"
    is_ours = workflow.status == "PENDING" and workflow.executor_id == process_id
    return "ours" if is_ours else "taken over"


def just_queued(ticket: Ticket) -> Job:
    return Job(
        kind="job",
        id=ticket["id"],
        status="queued",
        progress=_progress("queued", {}),
        submitted_by=caller(ticket).key_name,
        save_as=ticket.get("save_as"),
        created_at=_time(ticket["created_at"]),
        started_at=None,
        finished_at=None,
        expires_at=None,
        error=None,
    )


@dataclass(frozen=True)
class Record:
    """A stored job, and what a caller sees of it."""

    ticket: Ticket
    job: Job

    @classmethod
    def of(cls, workflow: WorkflowStatus, ttl_s: float) -> "Record":
        ticket = ticket_of(workflow)
        attributes = workflow.attributes or {}
        started_at = attributes.get("started_at")
        outcome = _outcome(workflow, not_before=started_at or ticket["created_at"])
        problem = outcome["problem"] if outcome else None
        status = _status(workflow, failed=problem is not None)
        finished_at = _time(outcome["finished_at"]) if outcome else None
        job = Job(
            kind="job",
            id=ticket["id"],
            status=status,
            progress=_progress(status, attributes),
            submitted_by=caller(ticket).key_name,
            save_as=ticket.get("save_as"),
            created_at=_time(ticket["created_at"]),
            started_at=_time(started_at) if started_at else None,
            finished_at=finished_at,
            expires_at=finished_at + timedelta(seconds=ttl_s) if finished_at else None,
            error=Problem.model_validate(problem) if problem else None,
        )
        return cls(ticket, job)

    @property
    def expired(self) -> bool:
        return self.job.expires_at is not None and self.job.expires_at <= datetime.now(UTC)


def _outcome(workflow: WorkflowStatus, not_before: float) -> Outcome | None:
    if workflow.status not in FINISHED:
        return None
    if workflow.status == "SUCCESS":
        outcome: Outcome | None = workflow.output
        return outcome
    error = _ABNORMAL_ENDS.get(workflow.status)
    # Before SQLite 3.42 the database's times are rounded down to whole seconds.
    ended = (workflow.completed_at or workflow.updated_at or 0) / 1000
    return Outcome(finished_at=max(ended, not_before), problem=error.problem() if error else None)


def _status(workflow: WorkflowStatus, *, failed: bool) -> JobStatus:
    if failed:
        return "failed"
    return next(ours for ours, theirs in WORKFLOW_STATUSES.items() if workflow.status in theirs)


def _progress(status: JobStatus, attributes: dict[str, Any]) -> JobProgress:
    if status == "succeeded":
        return JobProgress(fraction=1.0, stage="done")
    if status == "queued":
        return JobProgress(fraction=0.0, stage="queued")
    return JobProgress(
        fraction=attributes.get("fraction", 0.0), stage=attributes.get("stage", "queued")
    )


def _time(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
