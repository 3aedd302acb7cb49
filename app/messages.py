"""What the server and a computing child say to each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from app.errors import CoveyError, UnavailableError
from app.limits import MB

LARGE_PAYLOAD = 1 * MB

Payload = bytes | Path
"""A body: in memory up to `LARGE_PAYLOAD` bytes, and in a file above."""

Endpoint = Literal["reduce", "cluster", "evaluate", "select_k", "new_rows", "datasets"]
BUILT_INS = ("iris", "digits")
"""The datasets that need no upload."""

Mode = Literal["sync", "async"]
ExportFormat = Literal["csv", "png", "svg"]
Plot = Literal["scatter", "scree", "dendrogram", "silhouette", "profiles", "elbow", "contingency"]

JSON = "application/json"
PROBLEM_JSON = "application/problem+json"
MEDIA_TYPES: dict[ExportFormat, str] = {
    "csv": "text/csv",
    "png": "image/png",
    "svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Export:
    format: ExportFormat
    plot: Plot | None
    result: Payload | None = None
    """A job's stored result, to use in place of running the request."""


@dataclass(frozen=True)
class ModelUse:
    route: Literal["predict", "transform"]
    name: str
    version: int | None


@dataclass(frozen=True)
class Upload:
    """Read the file in a multipart form, and store it as a dataset."""

    dataset_id: str
    content_type: str


@dataclass(frozen=True)
class DatasetFiles:
    """Storage keys."""

    table: str
    original: str
    """The upload's own bytes. A dataset of format 1 has none."""


@dataclass(frozen=True)
class JobFiles:
    """Storage keys, and the submission that they belong to."""

    submission: str
    request: str
    result: str
    claim: str
    """Decides between saving a model and being cancelled."""
    claims: bool
    """Whether every run of the job takes the claim. Those of format 1 did not."""
    dataset: DatasetFiles
    """The job's own copy, if it names an uploaded one."""

    @property
    def keys(self) -> tuple[str, ...]:
        """In the order in which to remove them."""
        return self.request, self.result, self.dataset.original, self.dataset.table, self.claim


@dataclass(frozen=True)
class Checked:
    """What the queue must know of a valid request."""

    dataset: DatasetFiles | None
    saves_model: bool
    is_short: bool


Action = Literal["choose_mode", "check", "describe", "run"] | Export | ModelUse | Upload
"""The reply to `check` is a `Checked`, as JSON.

The body of `describe` is the name of a built-in set.
"""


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


def size(payload: Payload) -> int:
    return len(payload) if isinstance(payload, bytes) else payload.stat().st_size


def read(payload: Payload) -> bytes:
    return payload if isinstance(payload, bytes) else payload.read_bytes()
