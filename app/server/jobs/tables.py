"""The few questions about jobs that DBOS's client could answer only by loading every one."""

from collections.abc import Collection

import sqlalchemy as sa

from app.server.jobs.record import WORKFLOW_STATUSES
from app.service.schemas.jobs import JobStatus
from app.settings import DEFAULT_WORKSPACE

_UNFINISHED = [*WORKFLOW_STATUSES["queued"], *WORKFLOW_STATUSES["running"]]
_LAST_TURN = 2**31 - 1
# A job that fails with a problem is a workflow that succeeds, and returns that problem.
_HAS_A_PROBLEM = sa.text("""output NOT LIKE '%"problem"\\:null}'""")


class JobTables:
    """DBOS's own tables, with some indexes of Covey's.

    A job's `authenticated_user` is its workspace, and null for `default` as in earlier releases.
    """

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        metadata = sa.MetaData(schema=None if engine.name == "sqlite" else "dbos")
        self._jobs = jobs = sa.Table(
            "workflow_status",
            metadata,
            *(sa.Column(name, sa.Text) for name in ("workflow_uuid", "status", "queue_name")),
            *(sa.Column(name, sa.Text) for name in ("executor_id", "owner_xid")),
            sa.Column("authenticated_user", sa.Text),
            sa.Column("priority", sa.Integer),
            *(sa.Column(name, sa.BigInteger) for name in ("created_at", "started_at_epoch_ms")),
        )
        self._outputs = sa.Table("workflow_output", metadata, sa.Column("workflow_uuid", sa.Text))
        self._indexes = [
            sa.Index("covey_jobs_by_status", jobs.c.status, jobs.c.created_at),
            sa.Index("covey_jobs_by_turn", jobs.c.queue_name, jobs.c.priority),
            sa.Index("covey_jobs_by_workspace", jobs.c.authenticated_user, jobs.c.created_at),
            sa.Index(
                "covey_jobs_with_a_problem",
                self._outputs.c.workflow_uuid,
                sqlite_where=_HAS_A_PROBLEM,
                postgresql_where=_HAS_A_PROBLEM,
            ),
        ]

    def add_indexes(self) -> None:
        with self._engine.begin() as connection:
            for index in self._indexes:
                index.create(connection, checkfirst=True)

    def count_queued(self, workspace: str | None = None) -> int:
        query = sa.select(sa.func.count()).where(self._has("queued"))
        if workspace:
            query = query.where(self._is_in(workspace))
        with self._engine.connect() as connection:
            return connection.scalar(query) or 0

    def next_turn(self, queue: str, workspace: str) -> int:
        """Return a new job's priority, by start-time fair queueing (Goyal and others, 1996).

        It comes one turn after its workspace's last job, and otherwise in the present turn.
        """
        with self._engine.connect() as connection:
            now = self._present_turn(connection, queue)
            last = self._turn(
                connection, queue, self._is_in(workspace), self._jobs.c.priority >= now
            )
        return min(now if last is None else last + 1, _LAST_TURN)

    def unfinished(self, job_ids: Collection[str]) -> set[str]:
        job = self._jobs.c
        query = sa.select(job.workflow_uuid).where(
            job.workflow_uuid.in_(job_ids), job.status.in_(_UNFINISHED)
        )
        with self._engine.connect() as connection:
            return set(connection.scalars(query))

    def newest(
        self, workspace: str, status: JobStatus | None, until: int | None, count: int
    ) -> tuple[list[str], int]:
        """Return the ids of about so many jobs made by a time, and the time of the oldest.

        The database's times may be whole seconds, and no such tick is cut in two.
        """
        job = self._jobs.c
        matching = sa.select(job.workflow_uuid, job.created_at).where(
            self._is_in(workspace), self._has(status)
        )
        if until is not None:
            matching = matching.where(job.created_at <= until)
        with self._engine.connect() as connection:
            batch = connection.execute(matching.order_by(job.created_at.desc()).limit(count)).all()
            oldest = batch[-1].created_at if batch else 0
            if len(batch) == count:
                batch = connection.execute(matching.where(job.created_at >= oldest)).all()
        return [row.workflow_uuid for row in batch], oldest

    def requeue(self, job_id: str, process_id: str, queue: str) -> None:
        """Hand back a running job. DBOS's `resume` would revive one that was just cancelled."""
        job = self._jobs.c
        is_ours = (job.status == "PENDING") & (job.executor_id == process_id)
        change = self._jobs.update().where(job.workflow_uuid == job_id, is_ours)
        with self._engine.begin() as connection:
            # Each queue counts its own turns.
            place = {"queue_name": queue, "priority": self._present_turn(connection, queue)}
            connection.execute(
                change.values(status="ENQUEUED", owner_xid=None, started_at_epoch_ms=None, **place)
            )

    def _present_turn(self, connection: sa.Connection, queue: str) -> int:
        """That of the last job to start, unless it has been deleted."""
        job, is_queued = self._jobs.c, self._has("queued")
        first = sa.select(sa.func.min(job.priority)).where(job.queue_name == queue, is_queued)
        started = self._turn(connection, queue, ~is_queued)
        return max(started or 0, (connection.scalar(first) or 0) - 1, 1)

    def _turn(
        self, connection: sa.Connection, queue: str, *conditions: sa.ColumnElement[bool]
    ) -> int | None:
        """Return the latest among such jobs. One that was cancelled has had none."""
        job = self._jobs.c
        query = sa.select(job.priority).where(job.queue_name == queue, ~self._has("cancelled"))
        latest = query.where(*conditions).order_by(job.priority.desc()).limit(1)
        turn: int | None = connection.scalar(latest)
        return turn

    def _is_in(self, workspace: str) -> sa.ColumnElement[bool]:
        user = self._jobs.c.authenticated_user
        return user.is_(None) if workspace == DEFAULT_WORKSPACE else user == workspace

    def _has(self, status: JobStatus | None) -> sa.ColumnElement[bool]:
        job = self._jobs.c
        if status is None:
            return sa.true()
        if status != "failed":
            return job.status.in_(WORKFLOW_STATUSES[status])
        crashed = job.status.in_(set(WORKFLOW_STATUSES["failed"]) - {"SUCCESS"})
        failures = sa.union_all(
            sa.select(self._outputs.c.workflow_uuid).where(_HAS_A_PROBLEM),
            sa.select(job.workflow_uuid).where(crashed).correlate(None),
        )
        return job.workflow_uuid.in_(failures)
