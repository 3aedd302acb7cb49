"""A pass's tasks as Dask's futures. Dask places them, and runs again those of a lost worker."""

import ctypes
import functools
import hashlib
import importlib
import logging
import pickle
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cachetools.func
import distributed

import app
from app.core import parallel
from app.core.text.sentences import use_model
from app.errors import CoveyError, CrashedError, UnavailableError
from app.limits import MB
from app.service.streaming.work import Outcome, Work
from app.settings import Settings
from app.storage import text_model
from app.storage.sources.source import Part

_CONNECT_S, _SILENCE_S, _NO_WORKERS_S = 10, 20, 30
_POLL_S = 2
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_WORK = 500_000


@contextmanager
def connected(address: str) -> Iterator["_Cluster"]:
    # Dask writes to a handler of its own, and a caller is told of whatever matters.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        with _as_unavailable("does not answer"):
            client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        try:
            yield _Cluster(client)
        finally:
            # The scheduler drops a client's tasks when it goes, and so also when it is killed.
            with suppress(Exception):
                client.close(timeout=_POLL_S)


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self.n_threads = client, 0

    def start(self, work: Work) -> Callable[[Part], Callable[[], Outcome]]:
        self._wait_for_workers()
        shared, build = pickle.dumps(work), _build()
        # As a task's result it reaches each worker once, and can be made again if they all go.
        # But tasks then crowd to the worker that has it, until idle ones steal them.
        shared = self._submit(bytes, shared) if len(shared) > _LARGE_WORK else shared

        # A nested function travels whole, so it runs where Covey is absent or another version.
        def task(work: bytes, part: bytes) -> bytes | str:
            try:
                theirs = importlib.import_module("app.service.streaming.on_dask")
                if theirs._build() != build:
                    return f"another build of Covey, {theirs._build()}"
            except Exception:
                return "no Covey, or an older one"
            return bytes(theirs._run(work, part))

        def submit(part: Part) -> Callable[[], Outcome]:
            return functools.partial(self._outcome, self._submit(task, shared, pickle.dumps(part)))

        return submit

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        key = f"covey-{function.__name__}-{uuid.uuid4().hex}"
        with _as_unavailable("was lost"):
            return self._client.submit(function, *arguments, key=key)

    def _outcome(self, future: Any) -> Outcome:
        while (answer := self._answer(future)) is None:
            self._wait_for_workers()
        if isinstance(answer, str):
            raise UnavailableError(
                f"A Dask worker has {answer}, and this service has {_build()}. Install the same "
                "on every worker, and submit the job again."
            )
        outcome: Outcome | CoveyError = pickle.loads(answer)
        if isinstance(outcome, CoveyError):
            raise outcome
        return outcome

    def _answer(self, future: Any) -> Any:
        """Return None if it has not come yet."""
        try:
            with _as_unavailable("was lost"), suppress(TimeoutError):
                future.exception(_POLL_S)
                return future.result(_SILENCE_S)
        except distributed.KilledWorker:
            raise CrashedError(
                "Each Dask worker that took one of the tasks died. Give the workers more memory."
            ) from None
        return None

    def _wait_for_workers(self) -> None:
        """Wait a while for workers, and raise if there are none or the scheduler is silent."""
        deadline = time.monotonic() + _NO_WORKERS_S
        while True:
            with _as_unavailable("was lost"):
                if self._client.status != "running":
                    raise ConnectionError
                threads = self._client.sync(
                    self._client.scheduler.ncores, callback_timeout=_SILENCE_S
                )
            if threads:
                self.n_threads = sum(threads.values())
                return
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"The Dask scheduler has had no workers for {_NO_WORKERS_S} s. Start one with "
                    "`dask worker`, and submit the job again."
                )
            time.sleep(_POLL_S / 4)


@contextmanager
def _as_unavailable(fault: str) -> Iterator[None]:
    try:
        yield
    except (OSError, CancelledError, distributed.client.ClosedClientError):
        raise UnavailableError(
            f"The Dask scheduler in COVEY_DASK_SCHEDULER {fault}. Check that it is running, and "
            "submit the job again."
        ) from None


@functools.cache
def _build() -> str:
    """Two commits may share a version, and would still mix their sums."""
    files = sorted(Path(app.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, files)))
    return f"{app.__version__}+{digest.hexdigest()[:8]}"


# The rest runs on a worker.


def _run(work: bytes, part: bytes) -> bytes:
    _prepare_worker()
    worker = distributed.get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    try:
        # Dask cannot stop a running task, so the task looks between its blocks.
        return pickle.dumps(_loaded(work)(pickle.loads(part), lambda: state.state != "cancelled"))
    except CoveyError as error:
        return pickle.dumps(error)


@cachetools.func.lru_cache(maxsize=2)
def _loaded(work: bytes) -> Work:
    loaded: Work = pickle.loads(work)
    return loaded


@cachetools.func.lru_cache
def _prepare_worker() -> None:
    parallel.use_threads(1)
    # glibc would give each block's arrays back to the system, and fault them in again for the next.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 32 * MB)
        mallopt(_M_TRIM_THRESHOLD, 64 * MB)
    if name := Settings().text_model:
        use_model(text_model.fetch(name))
