"""Walking the jobs from newest to oldest, in an order that has no ties."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dbos import WorkflowStatus

from app.errors import UnknownCursorError
from app.server.jobs.database import Database
from app.server.jobs.record import ID_PATTERN, ticket_of
from app.service.schemas.jobs import JobStatus

_BATCH = 200
_CURSOR = re.compile(rf"(\d{{1,13}})_(\d{{1,10}}\.\d{{1,20}})_({ID_PATTERN})", re.ASCII)


class Position(NamedTuple):
    """A place in the list. The database's own time, its tick, may be a whole second."""

    tick_ms: int
    created_at: float
    id: str

    @classmethod
    def of(cls, workflow: WorkflowStatus) -> "Position":
        return cls(
            workflow.created_at or 0, ticket_of(workflow)["created_at"], workflow.workflow_id
        )

    @classmethod
    def parse(cls, cursor: str) -> "Position":
        if (parts := _CURSOR.fullmatch(cursor)) is None:
            raise UnknownCursorError
        return cls(int(parts[1]), float(parts[2]), parts[3])

    def cursor(self) -> str:
        return "_".join(map(str, self))


def newest_first(
    database: Database, workspace: str, status: JobStatus | None, after: Position | None
) -> Iterator[WorkflowStatus]:
    """Yield the jobs that may have this status. Their records have the last word."""
    until = after.tick_ms if after else None
    while True:
        job_ids, oldest = database.tables.newest(workspace, status, until, _BATCH)
        if not job_ids:
            return
        span = database.client.list_workflows(workflow_ids=job_ids)
        for workflow in sorted(span, key=Position.of, reverse=True):
            if after is None or Position.of(workflow) < after:
                yield workflow
        until = oldest - 1
