"""Deciding between a job that is about to save its model and a caller who stops the job.

Each tries to create the same small file, and the storage lets only one do so. A job that says
`cancelled` has therefore saved nothing, and one that has begun to save is left to end.
"""

from app.errors import JobCancelledError
from app.messages import JobFiles
from app.storage.store import Store

# `create` succeeds where the file has the same content already, so either side may repeat itself.
_FORBIDDEN, _SAVING = b"cancelled", b"saving"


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
