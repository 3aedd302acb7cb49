"""Knowing which processes live, across hosts: each keeps a row fresh in PostgreSQL.

Only the database's clock is used, so the hosts' clocks need not agree.
"""

import contextlib
import logging
import threading
import time
from datetime import timedelta
from typing import Self

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.server.jobs.database import DATABASE_ERRORS, Database

_log = logging.getLogger(__name__)

_BEATS_PER_TAKEOVER = 10
_CREATION_LOCK = int.from_bytes(b"covey")
_PROCESSES = sa.Table(
    "covey_processes",
    sa.MetaData(),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
)


class Heartbeat:
    def __init__(self, database: Database, process_id: str, takeover_s: float) -> None:
        self._engine = database.engine
        self._id = process_id
        self._takeover_s = takeover_s
        self._last_beat = self._unbroken_since = time.monotonic()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        with self._engine.begin() as connection:
            # Two processes that create one table at once would collide.
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_CREATION_LOCK)))
            _PROCESSES.create(connection, checkfirst=True)
        self._beat()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join(timeout=1)
        # If this fails, the row grows stale instead.
        with contextlib.suppress(*DATABASE_ERRORS), self._engine.begin() as connection:
            connection.execute(_PROCESSES.delete().where(_PROCESSES.c.id == self._id))

    def is_alive(self, process_id: str) -> bool:
        with self._engine.connect() as connection:
            row = connection.execute(_PROCESSES.select().where(_PROCESSES.c.id == process_id))
            return row.first() is not None

    def _keep_beating(self) -> None:
        while not self._stopped.wait(self._takeover_s / _BEATS_PER_TAKEOVER):
            try:
                self._beat()
            except DATABASE_ERRORS:
                self._unbroken_since = time.monotonic()
                _log.warning("The database missed this process's heartbeat")

    def _beat(self) -> None:
        fresh = {"seen_at": sa.func.now()}
        with self._engine.begin() as connection:
            connection.execute(
                insert(_PROCESSES)
                .values(id=self._id, **fresh)
                .on_conflict_do_update(index_elements=["id"], set_=fresh)
            )
        now = time.monotonic()
        if now - self._last_beat > self._takeover_s / 2:
            self._unbroken_since = now
        self._last_beat = now
        # After an outage every row is stale, and the living need time to say that they are.
        if now - self._unbroken_since > self._takeover_s / 2:
            cutoff = sa.func.now() - timedelta(seconds=self._takeover_s)
            with self._engine.begin() as connection:
                connection.execute(_PROCESSES.delete().where(_PROCESSES.c.seen_at < cutoff))
