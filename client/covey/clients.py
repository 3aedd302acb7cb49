"""The two clients, which differ only in how they wait."""

import asyncio
import functools
import time
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

import httpx

from covey import calls
from covey.progress import can_be_shown
from covey.session import Flow, Session, Step

P = ParamSpec("P")
T = TypeVar("T")
Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

_CONNECT_S = 10


def _blocking(
    call: Callable[Concatenate[Session, P], Flow[T]],
) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(call)
    def method(self: "Client", /, *arguments: P.args, **named: P.kwargs) -> T:
        flow, outcome = call(self._session, *arguments, **named), None
        resume: Callable[[Any], Step] = flow.send
        while True:
            try:
                step = resume(outcome)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            try:
                resume, outcome = flow.send, self._take(step)
            except BaseException as error:
                resume, outcome = flow.throw, error

    return method


def _awaitable(
    call: Callable[Concatenate[Session, P], Flow[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @functools.wraps(call)
    async def method(self: "AsyncClient", /, *arguments: P.args, **named: P.kwargs) -> T:
        flow, outcome = call(self._session, *arguments, **named), None
        resume: Callable[[Any], Step] = flow.send
        while True:
            try:
                step = resume(outcome)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            try:
                resume, outcome = flow.send, await self._take(step)
            except BaseException as error:
                resume, outcome = flow.throw, error

    return method


class _Connection(Generic[Http]):
    _http_type: Callable[..., Http]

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
        self._http: Http = self._http_type(
            base_url=url,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_S)),
        )
        shows_progress = can_be_shown() if progress is None else progress
        self._session = Session(self._http.build_request, timeout, retries, shows_progress)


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
    export_model = _blocking(calls.export_model)
    import_model = _blocking(calls.import_model)
    delete_model = _blocking(calls.delete_model)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self, step: Step) -> Any:
        if isinstance(step, httpx.Request):
            return self._http.send(step)
        return step() if callable(step) else time.sleep(step)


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
    export_model = _awaitable(calls.export_model)
    import_model = _awaitable(calls.import_model)
    delete_model = _awaitable(calls.delete_model)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _take(self, step: Step) -> Any:
        if isinstance(step, httpx.Request):
            return await self._http.send(step)
        return await (asyncio.to_thread(step) if callable(step) else asyncio.sleep(step))
