"""A lock for each name, among all the processes that share the storage.

It is a file's lock on one machine, and an advisory lock in PostgreSQL across hosts. Either is
lifted when its holder dies, however that happens.
"""

import fcntl
import logging
import operator
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import psycopg
import tenacity

from app.errors import BusyError
from app.settings import Settings
from app.storage import postgres

_log = logging.getLogger(__name__)

# Names share this many files, so that none has to be removed.
_LOCK_FILES = 256
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.002, 0.05
_ADVISORY_CLASS = int.from_bytes(b"covy")


@contextmanager
def hold(name: str, settings: Settings, patience_s: float) -> Iterator[None]:
    """While the database is away this goes on without the lock, as the storage may still work."""
    # In lower case, since some disks take two spellings for one folder.
    number = zlib.crc32(name.lower().encode()) >> 1
    until_taken = tenacity.Retrying(
        retry=tenacity.retry_if_result(operator.not_),
        stop=tenacity.stop_after_delay(patience_s),
        wait=tenacity.wait_exponential(_FIRST_PAUSE_S, _LONGEST_PAUSE_S, exp_base=1.1),
    )
    with ExitStack() as held:
        try:
            take = (
                _in_database(number, settings, held, patience_s)
                if settings.database_url
                else _in_file(number, settings, held)
            )
            until_taken(take)
        except tenacity.RetryError:
            raise BusyError(
                f"Others kept the {name} busy for {patience_s:g} s. Try again."
            ) from None
        except psycopg.OperationalError:
            _log.warning("The database is away, so a lock could not be taken")
        yield


def _in_file(number: int, settings: Settings, held: ExitStack) -> Callable[[], bool]:
    folder = settings.data_dir / "locks"
    folder.mkdir(exist_ok=True)
    file = held.enter_context((folder / str(number % _LOCK_FILES)).open("a"))

    def take() -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    return take


def _in_database(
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
