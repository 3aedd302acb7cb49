"""What the server and a computing child say to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from app.errors import CoveyError
from app.formats.payload import Payload
from app.server.caller import ANONYMOUS, Caller
from app.service.endpoints import Endpoint, Mode, ModelUse, Output, Target
from app.storage.datasets import DatasetFiles
from app.storage.job_files import JobFiles
from app.storage.models import Version

Answer = TypeVar("Answer")

JSON = "application/json"
ARCHIVE = "application/zip"
PROBLEM_JSON = "application/problem+json"
MEDIA_TYPES: dict[str, str] = {
    "csv": "text/csv",
    "png": "image/png",
    "svg": "image/svg+xml",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html",
}


@dataclass(frozen=True)
class Reply:
    """The body that answers a caller."""

    body: Payload
    media_type: str = JSON
    status: int = 200
    method: str = "none"
    """The method that computed it."""

    @classmethod
    def refusing(cls, error: CoveyError) -> "Reply":
        return cls(msgspec.json.encode(error.problem()), PROBLEM_JSON, error.status)


@dataclass(frozen=True)
class Checked:
    """What the queue must know of a valid request."""

    dataset: DatasetFiles | None
    save_as: str | None
    is_short: bool
    model: Version | None
    has_source: bool


class Action(Generic[Answer]):
    """What a child is to do with a body. It sends back an `Answer`, or an error to be raised."""


class ChooseMode(Action[Mode]):
    pass


@dataclass(frozen=True)
class Check(Action[Checked]):
    target: Target


@dataclass(frozen=True)
class Run(Action[Reply]):
    target: Target
    fields: Sequence[str] | None = None


@dataclass(frozen=True)
class Select(Action[Reply]):
    """The body is a job's stored result."""

    fields: Sequence[str]


@dataclass(frozen=True)
class Export(Action[Reply]):
    target: Target
    output: Output
    result: Payload | None = None
    """A job's stored result, to use in place of running the request."""
    is_piped: bool = False
    """Whether the task's `overflow` is a pipe, which the server passes on as it fills."""


@dataclass(frozen=True)
class PackModel(Action[Reply]):
    name: str
    version: int | str | None


@dataclass(frozen=True)
class AddModel(Action[Reply]):
    name: str
    idempotency_key: str | None


@dataclass(frozen=True)
class EditModel(Action[Reply]):
    use: ModelUse
    idempotency_key: str | None


@dataclass(frozen=True)
class Upload(Action[Reply]):
    dataset_id: str
    content_type: str


@dataclass(frozen=True)
class Register(Action[Reply]):
    dataset_id: str


@dataclass(frozen=True)
class Describe(Action[Reply]):
    built_in: str


@dataclass(frozen=True)
class Task(Generic[Answer]):
    action: Action[Answer]
    body: Payload
    overflow: str
    """Where the child writes a large reply. A `Path` would be slow to pickle."""
    job: JobFiles | None = None
    caller: Caller = ANONYMOUS
    quick: bool = False
    """Whether this is going to the child that must stay free for quick work."""

    @property
    def analysis(self) -> Endpoint | None:
        """The endpoint whose request this runs, if it is one of the four."""
        target = self.action.target if isinstance(self.action, Run) else None
        return None if isinstance(target, ModelUse) else target

    def hint_when_busy(self) -> str:
        return "Try again, or use mode=async." if isinstance(self.action, Run) else "Try again."

    def hint_when_timed_out(self) -> str:
        match self.action:
            case Run() if self.job is None:
                return "That is the limit for mode=sync: use mode=async."
            case Run():
                return "Send fewer rows, or raise the limit."
            case Upload():
                return "Send fewer rows, or Parquet, which is quicker to read."
            case Register():
                return "Join the source's files into fewer, or raise the limit."
            case Export(result=None):
                return "Run the request as a job, and export that with GET /jobs/{id}/export."
            case Export():
                return "Ask for another format or plot, or run the job on fewer rows."
            case EditModel():
                return "Send a sample of the rows."
            case Select() | PackModel() | AddModel():
                return "Try again, or raise the limit."
        return "It was still being checked. Send fewer rows, or upload them as a dataset."


@dataclass(frozen=True)
class ProgressReport:
    fraction: float
    stage: str


@dataclass(frozen=True)
class StageReport:
    """Sent only for a trace."""

    stage: str
    time_ns: int
