"""Walking the jobs from newest to oldest, in an order that has no ties."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dbos import DBOSClient, WorkflowStatus

from app.errors import UnknownCursorError
from app.jobs.record import ID_PATTERN, ticket_of

_BATCH = 200
_CURSOR = re.compile(rf"(\d{{1,13}})_(\d{{1,10}}\.\d{{1,20}})_({ID_PATTERN})", re.ASCII)
_EPOCH = datetime.fromtimestamp(0, UTC)


class Position(NamedTuple):
    """A place in the list. The database's own time, its tick, may be a whole second."""

    tick_ms: int
    created_at: float
    id: str

    @classmethod
    def of(cls, workflow: WorkflowStatus) -> "Position":
        return cls(_tick(workflow), ticket_of(workflow)["created_at"], workflow.workflow_id)

    @classmethod
    def parse(cls, cursor: str) -> "Position":
        if (parts := _CURSOR.fullmatch(cursor)) is None:
            raise UnknownCursorError
        return cls(int(parts[1]), float(parts[2]), parts[3])

    def cursor(self) -> str:
        return "_".join(map(str, self))


def newest_first(
    client: DBOSClient, statuses: list[str] | None, after: Position | None
) -> Iterator[WorkflowStatus]:
    until = _iso(after.tick_ms) if after else None
    while batch := client.list_workflows(
        status=statuses, end_time=until, sort_desc=True, limit=_BATCH, load_input=False
    ):
        # The limit may have cut a tick in two, so read the same span again without one.
        oldest = _tick(batch[-1])
        span = client.list_workflows(status=statuses, start_time=_iso(oldest), end_time=until)
        for workflow in sorted(span, key=Position.of, reverse=True):
            if after is None or Position.of(workflow) < after:
                yield workflow
        until = _iso(oldest - 1)


def _tick(workflow: WorkflowStatus) -> int:
    return workflow.created_at or 0


def _iso(tick_ms: int) -> str:
    # DBOS goes through a float and rounds down, so aim at the middle of the millisecond.
    return (_EPOCH + timedelta(milliseconds=tick_ms + 0.5)).isoformat()
