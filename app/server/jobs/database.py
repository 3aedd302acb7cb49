"""Covey's own connections to the database that holds the jobs.

DBOS's own calls wait for as long as a database is away. These fail at once, so that a caller gets
a 503 and a running job carries on.
"""

import fcntl
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from dbos import DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, WorkflowStatus
from dbos import error as dbos_error

from app.server.jobs.tables import JobTables
from app.settings import Settings
from app.storage import postgres

APPLICATION = "covey"
DATABASE_ERRORS = (sa.exc.SQLAlchemyError, sqlite3.Error, dbos_error.DBOSQueryTimeoutError)

_POOL: dict[str, Any] = {
    "pool_size": 8,
    "max_overflow": 0,
    "pool_timeout": 10,
    # A failed job's problem may quote a cell, and errors are logged.
    "hide_parameters": True,
}
_SQLITE = _POOL | {"connect_args": {"timeout": 30, "isolation_level": "IMMEDIATE"}}


class Database:
    def __init__(self, settings: Settings) -> None:
        self._file = settings.data_dir.resolve() / "covey.sqlite"
        self._is_shared = settings.database_url is not None
        self._settings = settings
        self.engine = self._new_engine()
        # For SQLite, DBOS makes its own.
        self._for_dbos = self._new_engine() if self._is_shared else None
        self.tables = JobTables(self.engine)
        self.client = DBOSClient(
            system_database_engine=self.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def __enter__(self) -> Self:
        if not self._is_shared:
            _use_write_ahead_log(self._file)
        self.engine.connect().close()
        return self

    def __exit__(self, *_: object) -> None:
        self.client.destroy()
        self.engine.dispose()
        if self._for_dbos is not None:
            self._for_dbos.dispose()

    def for_dbos(self) -> DBOSConfig:
        """Return how DBOS is to make connections of its own."""
        if self._for_dbos is not None:
            return {"name": APPLICATION, "system_database_engine": self._for_dbos}
        url = self.engine.url.render_as_string()
        return {"name": APPLICATION, "system_database_url": url, "db_engine_kwargs": dict(_SQLITE)}

    def find(self, job_id: str) -> WorkflowStatus | None:
        return next(iter(self.client.list_workflows(workflow_ids=[job_id])), None)

    def _new_engine(self) -> sa.Engine:
        if not self._is_shared:
            return sa.create_engine(sa.URL.create("sqlite", database=str(self._file)), **_SQLITE)
        engine = sa.create_engine(
            "postgresql+psycopg://",
            connect_args=postgres.connect_arguments(self._settings),
            pool_pre_ping=True,
            **_POOL,
        )

        @sa.event.listens_for(engine, "begin")
        def limit_idle_time(connection: sa.Connection) -> None:
            if connection.get_execution_options().get("isolation_level") != "AUTOCOMMIT":
                connection.exec_driver_sql(postgres.limit_idle_time(self._settings.takeover_s))

        return engine


def _use_write_ahead_log(file: Path) -> None:
    """Let readers and a writer work at once.

    SQLite fails rather than waits when two processes switch together, hence the lock.
    """
    with file.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(sqlite3.connect(file, timeout=30)) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
