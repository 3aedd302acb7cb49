"""A job's files, and the claim that decides between saving its model and being stopped.

The job and the caller each try to create the claim, and the storage lets only one do so. A job that
says `cancelled` has therefore saved nothing, and one that has begun to save is left to end.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from app.errors import JobCancelledError
from app.storage.datasets import DatasetFiles
from app.storage.store import Store

ROWS_FILE = re.compile(r"[0-9]+\.parquet|sample\.npz|manifest\.json")

# `create` succeeds where the file has the same content already, so either side may repeat itself.
_FORBIDDEN, _SAVING = b"cancelled", b"saving"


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
    model: str
    """The job's own copy, if it uses a saved one."""
    rows: str
    """The folder of its results for each row, if it works on a source."""

    @property
    def keys(self) -> tuple[str, ...]:
        """In the order in which to remove them."""
        copies = self.dataset.original, self.dataset.table, self.model
        return self.request, self.result, *copies, self.claim


def forbid(store: Store, job: JobFiles) -> bool:
    """Keep a job from saving. Return False if it is too late."""
    return store.create(job.claim, _FORBIDDEN)


def may_have_saved(store: Store, job: JobFiles) -> bool:
    """Tell whether an earlier run of the job could have saved."""
    return not job.claims or store.exists(job.claim)


def claim(store: Store, job: JobFiles) -> None:
    """Take the right to save, or raise."""
    is_forbidden = not store.create(job.claim, _SAVING)
    # A delete removes the claim too, but the request before it.
    is_deleted = not store.exists(job.request)
    if is_deleted:
        store.delete(job.claim)
    if is_forbidden or is_deleted:
        raise JobCancelledError


def remove_rows(store: Store, folder: str) -> None:
    store.remove_partial_writes(folder, ROWS_FILE, datetime.now(UTC) + timedelta(days=1))
    for name in store.names(folder, ROWS_FILE):
        store.delete(f"{folder}/{name}")
    store.remove_if_empty(folder)
