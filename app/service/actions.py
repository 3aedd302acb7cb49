"""What the service can be asked to do with a body."""

from dataclasses import dataclass
from typing import Literal

from app.formats.payload import Payload
from app.storage.datasets import DatasetFiles

Endpoint = Literal["reduce", "cluster", "evaluate", "select_k", "new_rows", "datasets"]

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
class Checked:
    """What the queue must know of a valid request."""

    dataset: DatasetFiles | None
    saves_model: bool
    is_short: bool


Action = Literal["choose_mode", "check", "describe", "run"] | Export | ModelUse | Upload
"""The reply to `check` is a `Checked`, as JSON.

The body of `describe` is the name of a built-in set.
"""
