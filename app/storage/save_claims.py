"""Deciding between a job that is about to save its model and a caller who stops the job.

Each tries to create the same small file, and the storage lets only one do so. A job that says
`cancelled` has therefore saved nothing, and one that has begun to save is left to end.
"""

import uuid

from app.errors import JobCancelledError
from app.messages import JobFiles
from app.storage.store import Store

_FORBIDDEN = b"cancelled"


def forbid(store: Store, job: JobFiles) -> bool:
    """Keep a job from saving. Return False if it is too late."""
    return store.create(job.claim, _FORBIDDEN)


def claim(store: Store, job: JobFiles) -> bool:
    """Take the right to save, or raise. Return False if an earlier run of the job had taken it."""
    is_first = store.create(job.claim, f"saving {uuid.uuid4().hex}".encode())
    is_forbidden = not is_first and store.starts_with(job.claim, _FORBIDDEN)
    # A delete removes the claim too, but the request before it.
    is_deleted = not store.exists(job.request)
    if is_deleted:
        store.delete(job.claim)
    if is_forbidden or is_deleted:
        raise JobCancelledError
    return is_first
