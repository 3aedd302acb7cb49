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

import tenacity

from app.errors import BusyError
from app.settings import Settings

_log = logging.getLogger(__name__)

# Names share this many files, so that none has to be removed.
_LOCK_FILES = 256
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.002, 0.05


@contextmanager
def hold(name: str, settings: Settings, patience_s: float) -> Iterator[bool]:
    """Yield whether the lock is held. While the database is away, the storage may still work."""
    # In lower case, since some disks take two spellings for one folder.
    number = zlib.crc32(name.lower().encode()) >> 1
    until_taken = tenacity.Retrying(
        retry=tenacity.retry_if_result(operator.not_),
        stop=tenacity.stop_after_delay(patience_s),
        wait=tenacity.wait_exponential(_FIRST_PAUSE_S, _LONGEST_PAUSE_S, exp_base=1.1),
    )
    with ExitStack() as held:
        try:
            if settings.database_url is None:
                is_held = until_taken(_in_file(number, settings, held))
            else:
                # psycopg is slow to import, and one machine has no use for it.
                from app.storage import advisory_locks

                is_held = False
                try:
                    is_held = until_taken(advisory_locks.taker(number, settings, held, patience_s))
                except advisory_locks.DatabaseAwayError:
                    _log.warning("The database is away, so a lock could not be taken")
        except tenacity.RetryError:
            raise BusyError(
                f"Others kept the {name} busy for {patience_s:g} s. Try again."
            ) from None
        yield is_held


def _in_file(number: int, settings: Settings, held: ExitStack) -> Callable[[], bool]:
    folder = settings.data_dir / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    file = held.enter_context((folder / str(number % _LOCK_FILES)).open("a"))

    def take() -> bool:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    return take
