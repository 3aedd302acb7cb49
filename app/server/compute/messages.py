"""What the server and a computing child say to each other."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from app.errors import CoveyError
from app.formats.payload import Payload
from app.service.endpoints import Endpoint, ExportFormat, Mode, ModelUse, Plot
from app.storage.datasets import DatasetFiles
from app.storage.job_files import JobFiles

Answer = TypeVar("Answer")

JSON = "application/json"
PROBLEM_JSON = "application/problem+json"
MEDIA_TYPES: dict[ExportFormat, str] = {
    "csv": "text/csv",
    "png": "image/png",
    "svg": "image/svg+xml",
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
    saves_model: bool
    is_short: bool


class Action(Generic[Answer]):
    """What a child is to do with a body. It sends back an `Answer`, or an error to be raised."""


class ChooseMode(Action[Mode]):
    pass


@dataclass(frozen=True)
class Check(Action[Checked]):
    endpoint: Endpoint


@dataclass(frozen=True)
class Run(Action[Reply]):
    target: Endpoint | ModelUse


@dataclass(frozen=True)
class Export(Action[Reply]):
    endpoint: Endpoint
    format: ExportFormat
    plot: Plot | None
    result: Payload | None = None
    """A job's stored result, to use in place of running the request."""


@dataclass(frozen=True)
class Upload(Action[Reply]):
    dataset_id: str
    content_type: str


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
    quick: bool = False
    """Whether this is going to the child that must stay free for quick work."""

    @property
    def analysis(self) -> Endpoint | None:
        """The endpoint whose request this runs, if it is one that can be a job."""
        target = self.action.target if isinstance(self.action, Run) else None
        return None if isinstance(target, ModelUse) else target

    def hint_when_busy(self) -> str:
        return "Try again, or use mode=async." if self.analysis else "Try again."

    def hint_when_timed_out(self) -> str:
        match self.action:
            case Run(ModelUse()):
                return "Send the rows in smaller batches."
            case Run() if self.job is None:
                return "That is the limit for mode=sync: use mode=async."
            case Run():
                return "Send fewer rows, or raise the limit."
            case Upload():
                return "Send fewer rows, or Parquet, which is quicker to read."
            case Export(result=None):
                return "Run the request as a job, and export that with GET /jobs/{id}/export."
            case Export():
                return "Ask for another format or plot, or run the job on fewer rows."
        return "It was still being checked. Send fewer rows, or upload them as a dataset."


@dataclass(frozen=True)
class ProgressReport:
    fraction: float
    stage: str
