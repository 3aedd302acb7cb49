"""The two clients, which differ only in how they wait."""

import asyncio
import functools
import os
import time
import weakref
from collections.abc import Callable, Coroutine
from contextlib import aclosing, closing
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

import httpx

from covey import calls
from covey.errors import CoveyError
from covey.local import LocalService
from covey.progress import can_be_shown
from covey.session import Download, Flow, Session, Step

P = ParamSpec("P")
T = TypeVar("T")
Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

_CONNECT_S = 10


def _run(flow: Flow[T], http: httpx.Client) -> T:
    resume: Callable[[Any], Step] = flow.send
    outcome = None
    while True:
        try:
            step = resume(outcome)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        try:
            resume, outcome = flow.send, _take(step, http)
        except BaseException as error:
            resume, outcome = flow.throw, error


def _take(step: Step, http: httpx.Client) -> Any:
    if isinstance(step, Download):
        with closing(http.send(step.request, stream=True)) as response:
            if response.is_success:
                step.file.writelines(response.iter_bytes())
            else:
                response.read()
        return response
    if isinstance(step, httpx.Request):
        return http.send(step)
    return step() if callable(step) else time.sleep(step)


async def _arun(flow: Flow[T], http: httpx.AsyncClient) -> T:
    resume: Callable[[Any], Step] = flow.send
    outcome = None
    while True:
        try:
            step = resume(outcome)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        try:
            resume, outcome = flow.send, await _atake(step, http)
        except BaseException as error:
            resume, outcome = flow.throw, error


async def _atake(step: Step, http: httpx.AsyncClient) -> Any:
    if isinstance(step, Download):
        async with aclosing(await http.send(step.request, stream=True)) as response:
            if response.is_success:
                async for chunk in response.aiter_bytes():
                    await asyncio.to_thread(step.file.write, chunk)
            else:
                await response.aread()
        return response
    if isinstance(step, httpx.Request):
        return await http.send(step)
    return await (asyncio.to_thread(step) if callable(step) else asyncio.sleep(step))


def _blocking(
    call: Callable[Concatenate[Session, P], Flow[T]],
) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(call)
    def method(self: "Client", /, *arguments: P.args, **named: P.kwargs) -> T:
        return _run(self._then_tidy(call(self._session, *arguments, **named)), self._http)

    return method


def _awaitable(
    call: Callable[Concatenate[Session, P], Flow[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @functools.wraps(call)
    async def method(self: "AsyncClient", /, *arguments: P.args, **named: P.kwargs) -> T:
        return await _arun(self._then_tidy(call(self._session, *arguments, **named)), self._http)

    return method


def _tidy_unclosed(session: Session, process: int, trust_env: bool) -> None:
    """The client's own connections may belong to an event loop that has ended."""
    # A forked child has a copy of its parent's jobs.
    if session.jobs and process == os.getpid():
        with httpx.Client(trust_env=trust_env) as http:
            _run(session.tidy_jobs(is_closing=True), http)


class _Connection(Generic[Http]):
    _http_type: Callable[..., Http]
    _service: LocalService | None = None

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout: float = 300,
        retries: int = 6,
        progress: bool | None = None,
    ) -> None:
        """A 503 or a lost connection is tried again up to `retries` times.

        `timeout` is for one request, and does not bind a job. `progress` shows a job's bar, by
        default in a terminal or a notebook.
        """
        # A proxy could not reach this machine's own address, and must not see the rows.
        trust_env = not url.startswith("http://127.0.0.1:")
        self._http: Http = self._http_type(
            trust_env=trust_env,
            base_url=url,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_S)),
        )
        shows_progress = can_be_shown() if progress is None else progress
        self._session = Session(self._http.build_request, timeout, retries, shows_progress)
        self._finalizer: weakref.finalize[Any, Any] = weakref.finalize(
            self, _tidy_unclosed, self._session, os.getpid(), trust_env
        )

    @classmethod
    def local(
        cls, data_dir: str | os.PathLike[str] | None = None, *, progress: bool | None = None
    ) -> Self:
        """Start a private service, which ends with this client.

        Its models are gone then, unless they are kept in a `data_dir`.
        """
        service = LocalService(data_dir)
        client = cls(service.url, service.key, progress=progress)
        client._service = service
        return client

    def __deepcopy__(self, _: object) -> Self:
        """scikit-learn's `clone` copies each parameter, and the clones should share a client."""
        return self

    def _stop_service(self) -> None:
        if self._service:
            self._service.stop()

    def _then_tidy(self, flow: Flow[T]) -> Flow[T]:
        try:
            outcome = yield from flow
        except (CoveyError, OSError):
            yield from self._session.tidy_jobs()
            raise
        yield from self._session.tidy_jobs()
        return outcome


class Client(_Connection[httpx.Client]):
    """A connection to a Covey service."""

    _http_type = httpx.Client

    cluster = _blocking(calls.cluster)
    reduce = _blocking(calls.reduce)
    select_k = _blocking(calls.select_k)
    evaluate = _blocking(calls.evaluate)
    predict = _blocking(calls.predict)
    transform = _blocking(calls.transform)
    drift = _blocking(calls.drift)
    export = _blocking(calls.export)
    register = _blocking(calls.register)
    models = _blocking(calls.models)
    model = _blocking(calls.model)
    name_clusters = _blocking(calls.name_clusters)
    merge_clusters = _blocking(calls.merge_clusters)
    split_cluster = _blocking(calls.split_cluster)
    rules = _blocking(calls.rules)
    rules_as_sql = _blocking(calls.rules_as_sql)
    set_alias = _blocking(calls.set_alias)
    delete_alias = _blocking(calls.delete_alias)
    export_model = _blocking(calls.export_model)
    import_model = _blocking(calls.import_model)
    delete_model = _blocking(calls.delete_model)
    delete_job = _blocking(calls.delete_job)
    delete_dataset = _blocking(calls.delete_dataset)

    def close(self) -> None:
        """Remove the client's jobs from the service, and hang up."""
        if self._finalizer.detach():
            with closing(self._http):
                _run(self._session.tidy_jobs(is_closing=True), self._http)
        self._stop_service()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Connection[httpx.AsyncClient]):
    """`Client` for asyncio. Cancelling a call's task cancels its job."""

    _http_type = httpx.AsyncClient

    cluster = _awaitable(calls.cluster)
    reduce = _awaitable(calls.reduce)
    select_k = _awaitable(calls.select_k)
    evaluate = _awaitable(calls.evaluate)
    predict = _awaitable(calls.predict)
    transform = _awaitable(calls.transform)
    drift = _awaitable(calls.drift)
    export = _awaitable(calls.export)
    register = _awaitable(calls.register)
    models = _awaitable(calls.models)
    model = _awaitable(calls.model)
    name_clusters = _awaitable(calls.name_clusters)
    merge_clusters = _awaitable(calls.merge_clusters)
    split_cluster = _awaitable(calls.split_cluster)
    rules = _awaitable(calls.rules)
    rules_as_sql = _awaitable(calls.rules_as_sql)
    set_alias = _awaitable(calls.set_alias)
    delete_alias = _awaitable(calls.delete_alias)
    export_model = _awaitable(calls.export_model)
    import_model = _awaitable(calls.import_model)
    delete_model = _awaitable(calls.delete_model)
    delete_job = _awaitable(calls.delete_job)
    delete_dataset = _awaitable(calls.delete_dataset)

    async def aclose(self) -> None:
        """Remove the client's jobs from the service, and hang up."""
        if self._finalizer.detach():
            async with aclosing(self._http):
                await _arun(self._session.tidy_jobs(is_closing=True), self._http)
        self._stop_service()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
