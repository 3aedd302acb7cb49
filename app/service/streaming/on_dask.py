"""A pass's tasks as Dask's futures. Dask places them, and runs again those of a lost worker."""

import ctypes
import functools
import hashlib
import logging
import operator
import pickle
import pkgutil
import sys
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
from dask.task_spec import Task

import app
from app.core import parallel
from app.core.errors import quote
from app.core.text.sentences import loaded_model, use_model
from app.errors import CoveyError, CrashedError, StartError, UnavailableError
from app.limits import MB
from app.service.streaming.work import Outcome, Work
from app.settings import Settings
from app.storage import text_model
from app.storage.sources.source import Part

_CONNECT_S, _SILENCE_S, _NO_WORKERS_S = 10, 20, 30
_POLL_S = 2
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_WORK = 500_000
_TLS_HINT = (
    "Check the service's DASK_DISTRIBUTED__COMM__TLS__CA_FILE, and the same with __CLIENT__CERT "
    "and __CLIENT__KEY in place of __CA_FILE."
)


@contextmanager
def connected(address: str) -> Iterator["_Cluster"]:
    # Dask writes to a handler of its own, and a caller is told of whatever matters.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        client = _client(address)
        try:
            cluster = _Cluster(client)
            cluster.require_same_python()
            yield cluster
        finally:
            # The scheduler drops a client's tasks when it goes, and so also when it is killed.
            with suppress(Exception):
                client.close(timeout=_POLL_S)


def _client(address: str) -> Any:
    is_tls = address.startswith("tls://")
    try:
        security = distributed.Security()
        given = security.get_connection_args("client")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UnavailableError(f"Dask's TLS files cannot be used: {cause}. {_TLS_HINT}") from None
    if is_tls and given["ssl_context"] is None:
        message = f"COVEY_DASK_SCHEDULER is a tls:// address, but has no certificates. {_TLS_HINT}"
        raise UnavailableError(message)
    if given["require_encryption"] and not is_tls:
        message = "Dask is set to require encryption. Begin COVEY_DASK_SCHEDULER with tls://."
        raise UnavailableError(message)
    with _as_unavailable("does not answer" + ", or does not trust the certificate" * is_tls):
        try:
            return distributed.Client(
                address, timeout=_CONNECT_S, set_as_default=False, security=security
            )
        except distributed.comm.core.FatalCommClosedError:
            raise UnavailableError(
                "The Dask scheduler in COVEY_DASK_SCHEDULER speaks no TLS, has a certificate from "
                f"another authority, or does not trust the service's. {_TLS_HINT}"
            ) from None


class _Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self.n_threads = client, 0

    def require_same_python(self) -> None:
        """A worker that is silent now, or joins later, is found out by its first task."""
        self._wait_for_workers()
        scheduler, ours = self._client.scheduler, _python()
        ask = functools.partial(scheduler.broadcast, msg={"op": "versions"}, on_error="ignore")
        with _as_unavailable("was lost"), suppress(TimeoutError):
            for worker in self._client.sync(ask, callback_timeout=_CONNECT_S).values():
                if (theirs := ".".join(worker["host"]["python"].split(".")[:2])) != ours:
                    raise _mismatch(f"Python {theirs}", f"Python {ours}")

    def start(self, work: Work) -> Callable[[Part], Callable[[], Outcome]]:
        self._wait_for_workers()
        shared, model = pickle.dumps(work), loaded_model()
        # Work that encodes text names its model by the digest.
        digests = model.digests if model else ()
        digest = next((each for each in digests if each.encode() in shared), None)
        # As a task's result it reaches each worker once, and can be made again if they all go.
        # But tasks then crowd to the worker that has it, until idle ones steal them.
        shared = self._submit(bytes, shared) if len(shared) > _LARGE_WORK else shared
        # Only its name travels. The scheduler needs no Covey, and bytecode would crash another
        # version of Python.
        run = Task(None, pkgutil.resolve_name, f"{__name__}:run_task")

        def submit(part: Part) -> Callable[[], Outcome]:
            future = self._submit(operator.call, run, _build(), digest, shared, pickle.dumps(part))
            return functools.partial(self._outcome, future)

        return submit

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        key = f"covey-{function.__name__}-{uuid.uuid4().hex}"
        with _as_unavailable("was lost"):
            return self._client.submit(function, *arguments, key=key)

    def _outcome(self, future: Any) -> Outcome:
        while (answer := self._answer(future)) is None:
            self._wait_for_workers()
        if isinstance(answer, str):
            raise _mismatch(answer, _build())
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
        except (ImportError, AttributeError):
            return "no Covey, or an older one"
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


def _mismatch(theirs: str, ours: str) -> UnavailableError:
    return UnavailableError(
        f"A Dask worker has {theirs}, and this service has {ours}. Install the same on every "
        "worker, and submit the job again."
    )


def _python() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"


@functools.cache
def _build() -> str:
    """Two commits may share a version, and would still mix their sums."""
    files = sorted(Path(app.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, files)))
    return f"{app.__version__}+{digest.hexdigest()[:8]} on Python {_python()}"


# The rest runs on a worker.


def run_task(build: str, digest: str | None, work: bytes, part: bytes) -> bytes | str:
    """Another build is answered in plain text, since it may not read this one's pickles."""
    if build != _build():
        return f"another build of Covey, {_build()}"
    worker = distributed.get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    try:
        _prepare_worker()
        if digest is not None:
            _require_text_model(digest)
        # Dask cannot stop a running task, so the task looks between its blocks.
        return pickle.dumps(_loaded(work)(pickle.loads(part), lambda: state.state != "cancelled"))
    except CoveyError as error:
        return pickle.dumps(error)
    # The service takes these two to mean that this function was not found.
    except (ImportError, AttributeError) as error:
        raise RuntimeError(error) from error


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
    try:
        if name := Settings.load().text_model:
            use_model(text_model.fetch(name))
    except (StartError, SystemExit) as error:
        raise UnavailableError(
            f"A Dask worker has a bad setting. Correct it there, and submit the job again. {error}"
        ) from None


def _require_text_model(digest: str) -> None:
    if (model := loaded_model()) is None or digest not in model.digests:
        held = "no sentence encoder" if model is None else f"another encoder, {quote(model.name)}"
        raise UnavailableError(
            f"A Dask worker has {held}. Give every worker the service's COVEY_TEXT_MODEL, and "
            "submit the job again."
        )
