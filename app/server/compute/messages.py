"""What the server and a computing child say to each other."""

from dataclasses import dataclass

import msgspec

from app.errors import CoveyError, UnavailableError
from app.formats.payload import Payload
from app.service.actions import JSON, PROBLEM_JSON, Action, Endpoint
from app.storage.job_files import JobFiles


@dataclass(frozen=True)
class Task:
    action: Action
    endpoint: Endpoint
    body: Payload
    overflow: str
    """Where the child writes a large reply. A `Path` would be slow to pickle."""
    job: JobFiles | None = None
    quick: bool = False
    """Whether this is going to the child that must stay free for quick work."""


@dataclass(frozen=True)
class ProgressReport:
    fraction: float
    stage: str


@dataclass(frozen=True)
class Reply:
    """The HTTP status and the body that answer a task."""

    status: int
    body: Payload
    media_type: str = JSON
    method: str | None = None
    """The method that computed it, if it is the result of an analysis."""

    @classmethod
    def refusing(cls, error: CoveyError) -> "Reply":
        return cls(error.status, msgspec.json.encode(error.problem()), PROBLEM_JSON)

    @property
    def ok(self) -> bool:
        return self.status == 200


NOT_QUICK = Reply(0, b"")
"""The quick child's answer to a task that another should take."""
STORAGE_FAILED = Reply.refusing(UnavailableError("Covey cannot use its storage. Try again later."))
