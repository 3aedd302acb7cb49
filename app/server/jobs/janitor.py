"""Removing what has expired, and the files that crashes leave."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from app.server.jobs import record
from app.server.jobs.database import Database
from app.server.jobs.periodic import Round
from app.server.jobs.queue import JobQueue
from app.server.jobs.record import Record
from app.settings import Settings
from app.storage import datasets, job_files
from app.storage.models import ModelStore
from app.storage.process_folder import ProcessFolder
from app.storage.store import Store
from app.storage.workspaces import Workspaces

_INTERVAL_S = 1
# Each look is a listing, which S3 charges for.
_DATASET_INTERVAL_S = 5


def rounds(
    settings: Settings, database: Database, workspaces: Workspaces, folder: ProcessFolder
) -> Iterator[Round]:
    def remove_expired_jobs() -> None:
        cutoff = datetime.now(UTC) - timedelta(seconds=settings.job_ttl_s)
        for workflow in database.client.list_workflows(
            status=record.FINISHED, end_time=cutoff.isoformat()
        ):
            if (found := Record.of(workflow, settings.job_ttl_s)).expired:
                workspace = workspaces[record.caller(found.ticket).workspace]
                JobQueue(settings, database, workspace).remove(found.ticket)

    def remove_expired_datasets() -> None:
        for workspace in workspaces.stored():
            datasets.remove_expired(workspace.store)

    def remove_orphans() -> None:
        age = timedelta(seconds=settings.orphan_age_s)
        for workspace in workspaces.stored():
            _remove_orphans(database, workspace.store, workspace.models, age)

    yield _INTERVAL_S, [folder.remove_abandoned, remove_expired_jobs]
    yield _DATASET_INTERVAL_S, [remove_expired_datasets]
    yield settings.orphan_age_s, [remove_orphans]


def _remove_orphans(database: Database, store: Store, models: ModelStore, age: timedelta) -> None:
    """A file is stored just before its owner exists, so a young one is left alone."""
    cutoff = datetime.now(UTC) - age
    store.remove_probes(cutoff)
    models.remove_partial_writes(cutoff)
    datasets.remove_orphans(store, cutoff)
    store.remove_partial_writes(record.FOLDER, record.FILE_NAME, cutoff)
    written = store.written(record.FOLDER, record.FILE_NAME)
    # A dataset's link is as old as the dataset, so a job is as young as its newest file.
    young = {record.owner(name) for name, when in written.items() if when >= cutoff}
    for name in written:
        if record.owner(name) not in young:
            workflow, key = database.find(record.owner(name)), f"{record.FOLDER}/{name}"
            if workflow is None or key not in record.files(record.ticket_of(workflow)).keys:
                store.delete(key)
    for name in store.folders(record.FOLDER, record.ROWS_FOLDER):
        workflow, folder = database.find(record.owner(name)), f"{record.FOLDER}/{name}"
        ended = workflow and Record.of(workflow, 0).job.status in ("failed", "cancelled")
        if not workflow or ended or folder != record.files(record.ticket_of(workflow)).rows:
            job_files.remove_rows(store, folder)
