"""A lock in PostgreSQL, which lasts as long as one transaction."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

import psycopg

from app.settings import Settings
from app.storage import postgres

_ADVISORY_CLASS = int.from_bytes(b"covy")

DatabaseAwayError = psycopg.OperationalError


def taker(
    number: int, settings: Settings, held: ExitStack, patience_s: float
) -> Callable[[], bool]:
    connection = psycopg.connect(**postgres.connect_arguments(settings))
    held.callback(_let_go, connection)
    # A holder is silent while it works, so it counts as dead only once others have given up.
    first_statement = postgres.limit_idle_time(max(settings.takeover_s, patience_s))

    def take() -> bool:
        """A transaction that waited would keep a pooler's connection from everyone else."""
        connection.execute(first_statement)
        taken = connection.execute(f"SELECT pg_try_advisory_xact_lock({_ADVISORY_CLASS}, {number})")
        if taken.fetchone() == (True,):
            return True
        connection.rollback()
        return False

    return take


def _let_go(connection: psycopg.Connection) -> None:
    # A pooler would discard a connection that was left in a transaction.
    with suppress(psycopg.Error):
        connection.rollback()
    connection.close()
