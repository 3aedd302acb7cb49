"""What a service has to work with besides its request."""

from dataclasses import dataclass

from app.formats.payload import LARGE_PAYLOAD
from app.limits import Limits
from app.storage.job_files import JobFiles
from app.storage.models import ModelStore
from app.storage.store import Store


class NotQuickError(Exception):
    """The child that is kept for quick work was given a large dataset."""


@dataclass(frozen=True)
class Context:
    limits: Limits
    store: Store
    models: ModelStore
    job: JobFiles | None = None
    quick: bool = False
    dry_run: bool = False
    """Whether the method will not be run, so that the `pca` step need not be fitted."""

    def require_quick_to_read(self, key: str) -> None:
        if self.quick and self.store.size(key) > LARGE_PAYLOAD:
            raise NotQuickError
