"""Covey's own connections to the database that holds the jobs.

DBOS's own calls wait for as long as a database is away. These fail at once, so that a caller gets
a 503 and a running job carries on.
"""

import fcntl
import math
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from dbos import error as dbos_error

from app.settings import Settings

APPLICATION = "covey"
DATABASE_ERRORS = (sa.exc.SQLAlchemyError, sqlite3.Error, dbos_error.DBOSQueryTimeoutError)

_CONNECTIONS = 8
_WAIT_FOR_A_CONNECTION_S = 10
_SQLITE = {"timeout": 30, "isolation_level": "IMMEDIATE"}
# Without these, a call to a host that has vanished hangs for a quarter of an hour.
_POSTGRESQL = {
    "application_name": APPLICATION,
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}


class Database:
    def __init__(self, settings: Settings) -> None:
        self._file = settings.data_dir.resolve() / "covey.sqlite"
        self._is_shared = settings.database_url is not None
        self._takeover_s = settings.takeover_s
        self.url = (
            sa.make_url(settings.database_url.get_secret_value()).set(
                drivername="postgresql+psycopg"
            )
            if settings.database_url
            else sa.URL.create("sqlite", database=str(self._file))
        )
        self.engine = sa.create_engine(self.url, **self.engine_options())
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

    def engine_options(self) -> dict[str, Any]:
        # A host that vanishes in the middle of a write would keep its job's row locked for hours.
        let_go = f"-c idle_in_transaction_session_timeout={math.ceil(self._takeover_s * 1000)}"
        defaults = _POSTGRESQL | {"options": let_go} if self._is_shared else _SQLITE
        return {
            "connect_args": {k: v for k, v in defaults.items() if k not in self.url.query},
            "pool_size": _CONNECTIONS,
            "max_overflow": 0,
            "pool_timeout": _WAIT_FOR_A_CONNECTION_S,
            "pool_pre_ping": self._is_shared,
            # A failed job's problem may quote a cell, and errors are logged.
            "hide_parameters": True,
        }

    def find(self, job_id: str) -> WorkflowStatus | None:
        return next(iter(self.client.list_workflows(workflow_ids=[job_id])), None)

    def count_queued(self) -> int:
        waiting = self.client.list_workflows(status="ENQUEUED", load_input=False, load_output=False)
        return len(waiting)


def _use_write_ahead_log(file: Path) -> None:
    """Let readers and a writer work at once.

    SQLite fails rather than waits when two processes switch together, hence the lock.
    """
    with file.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(sqlite3.connect(file, timeout=30)) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
