"""Requests, retries and jobs, written once for both clients.

A flow is a generator. It yields each step that would block, and is sent the step's outcome or
thrown its error. `Client` takes the steps in turn, and `AsyncClient` awaits them.
"""

import random
import uuid
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx

from covey import progress
from covey.errors import CoveyError

T = TypeVar("T")

Step = httpx.Request | float | Callable[[], Any]
"""A request to send, seconds to wait, or work to do."""
Flow = Generator[Step, Any, T]

_LOST = (httpx.NetworkError, httpx.RemoteProtocolError, httpx.ConnectTimeout)
_LOST_OR_LATE = (*_LOST, httpx.ReadTimeout)
# A proxy answers 502 for a connection that it lost.
_WORTH_A_RETRY = (502, 503)
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 8
_WAIT_S, _WAIT_WITH_A_BAR_S = 20, 0.5


class Session:
    def __init__(
        self,
        build: Callable[..., httpx.Request],
        timeout: float,
        retries: int,
        shows_progress: bool,
    ) -> None:
        self._build, self._retries, self._shows_progress = build, retries, shows_progress
        # The service holds a poll's answer for so long, and it must still arrive in time.
        self._wait_s = min(_WAIT_WITH_A_BAR_S if shows_progress else _WAIT_S, timeout / 2)

    def send(
        self,
        method: str,
        path: str,
        *,
        retries: int | None = None,
        retry_on: tuple[type[Exception], ...] = _LOST,
        **parts: Any,
    ) -> Flow[httpx.Response]:
        """Return a success, or raise the refusal."""
        parts["params"] = {k: v for k, v in parts.get("params", {}).items() if v is not None}
        attempt, last = 0, self._retries if retries is None else retries
        while True:
            pause = min(_FIRST_PAUSE_S * 2**attempt, _LONGEST_PAUSE_S) * random.uniform(1, 1.25)
            try:
                response: httpx.Response = yield self._build(method, path, **parts)
            except retry_on:
                if attempt >= last:
                    raise
            else:
                if response.is_success:
                    return response
                if response.status_code not in _WORTH_A_RETRY or attempt >= last:
                    raise CoveyError.of_response(response)
                pause = _retry_after(response) or pause
            yield float(pause)
            attempt += 1

    def send_once(self, method: str, path: str, **parts: Any) -> Flow[httpx.Response]:
        """Send a request that has its effect once, however often it has to be repeated."""
        return self.send(method, path, **_with_a_key(parts))

    def tidy(self, method: str, path: str) -> Flow[None]:
        """Clean up. A failure to do so must not hide the outcome of the call."""
        with suppress(CoveyError, httpx.HTTPError):
            yield from self.send(method, path, retries=min(self._retries, 1))

    def as_job(
        self, path: str, params: Mapping[str, Any], body: bytes
    ) -> Flow[tuple[str, httpx.Response]]:
        """Return the job's id and its result. An interrupt cancels it."""
        parts = _with_a_key({"params": {**params, "mode": "async"}, **json_body(body)})
        job = None
        try:
            job = (yield from self.send("POST", path, **parts)).json()
            yield from self._follow(job)
        except (Exception, GeneratorExit):
            raise
        except BaseException:
            with suppress(CoveyError, httpx.HTTPError):
                # It may have been accepted already, and the same key then finds it.
                job = job or (yield from self.send("POST", path, retries=0, **parts)).json()
                yield from self.tidy("POST", f"/jobs/{job['id']}/cancel")
            raise
        return job["id"], (yield from self.send("GET", f"/jobs/{job['id']}/result"))

    def _follow(self, job: dict[str, Any]) -> Flow[None]:
        path, params, is_shown = f"/jobs/{job['id']}", {"wait": self._wait_s}, False
        try:
            while job["finished_at"] is None:
                job = (
                    yield from self.send("GET", path, retry_on=_LOST_OR_LATE, params=params)
                ).json()
                if self._shows_progress and job["finished_at"] is None:
                    is_shown = True
                    progress.show(job["progress"])
        finally:
            if is_shown:
                progress.clear()
        if job["error"]:
            raise CoveyError.of_problem(job["error"])


def json_body(content: bytes) -> dict[str, Any]:
    return {"content": content, "headers": {"Content-Type": "application/json"}}


def _with_a_key(parts: dict[str, Any]) -> dict[str, Any]:
    return parts | {"headers": parts.get("headers", {}) | {"Idempotency-Key": uuid.uuid4().hex}}


def _retry_after(response: httpx.Response) -> float | None:
    """It is a number of seconds, or a date."""
    given = response.headers.get("Retry-After", "")
    if given.isdecimal():
        return float(given)
    with suppress(ValueError, TypeError):
        return max((parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds(), 0)
    return None
