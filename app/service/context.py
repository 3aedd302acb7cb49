"""What a service has to work with besides its request."""

from collections.abc import Callable
from dataclasses import dataclass, field

from app.core.types import Progress, silent
from app.formats.payload import LARGE_PAYLOAD
from app.limits import Limits
from app.storage.disk import Disk
from app.storage.job_files import JobFiles
from app.storage.models import ModelStore
from app.storage.sources.access import Access
from app.storage.store import Store


class NotQuickError(Exception):
    """The child that is kept for quick work was given a large dataset, or many texts."""


@dataclass(frozen=True)
class Context:
    limits: Limits
    store: Store
    models: ModelStore
    disk: Disk
    """That of the data folder."""
    sources: Access = field(default_factory=Access)
    scheduler: str | None = None
    """The address of Dask's, if work on a source is to go there."""
    job: JobFiles | None = None
    quick: bool = False
    dry_run: bool = False
    """Whether the method will not be run, so that `pca` and text need not be fitted."""
    progress: Progress = silent
    """Of encoding text, which comes before the method."""
    enter_stage: Callable[[str], None] = lambda _: None
    """Marks a stage in a trace, if it reports no progress."""
    inline_only: bool = False
    """Whether the caller may use no dataset."""

    def require_quick_to_read(self, key: str) -> None:
        if self.quick and self.store.size(key) > LARGE_PAYLOAD:
            raise NotQuickError
