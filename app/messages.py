"""What the server and a computing child say to each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from app.errors import CoveyError

MB = 1_000_000
LARGE_PAYLOAD = 1 * MB

Payload = bytes | Path
"""A body: in memory up to `LARGE_PAYLOAD` bytes, and in a file above."""

Endpoint = Literal["reduce", "cluster", "evaluate", "select_k"]
Mode = Literal["sync", "async"]
Action = Literal["choose_mode", "check", "run"]


@dataclass(frozen=True)
class Limits:
    """What one computation may use. Memory is in bytes."""

    cells: int
    memory: int
    threads: int


@dataclass(frozen=True)
class Task:
    action: Action
    endpoint: Endpoint
    body: Payload
    overflow: Path
    """Where the child writes a large reply."""


@dataclass(frozen=True)
class Upload:
    """A multipart form whose file a child reads and stores as a dataset."""

    dataset_id: str
    body: Payload
    content_type: str
    data_dir: Path
    overflow: Path


@dataclass(frozen=True)
class ProgressReport:
    fraction: float
    stage: str


@dataclass(frozen=True)
class Reply:
    """The HTTP status and the body that answer a task."""

    status: int
    body: Payload

    @classmethod
    def refusing(cls, error: CoveyError) -> "Reply":
        return cls(error.status, msgspec.json.encode(error.problem()))

    @property
    def ok(self) -> bool:
        return self.status == 200


def read(payload: Payload) -> bytes:
    return payload if isinstance(payload, bytes) else payload.read_bytes()
