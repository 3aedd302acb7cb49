"""Requests, retries and jobs, written once for both clients.

A flow is a generator. It yields each step that would block, and is sent the step's outcome or
thrown its error. `Client` takes the steps in turn, and `AsyncClient` awaits them.
"""

import random
import uuid
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, BinaryIO, TypeVar

import httpx

from covey import progress
from covey.errors import CoveyError

T = TypeVar("T")


@dataclass(frozen=True)
class Download:
    """A request whose answer, if it is a success, goes to a file a chunk at a time."""

    request: httpx.Request
    file: BinaryIO


@dataclass(frozen=True)
class KeptJob:
    """A finished job. It holds the caller's rows, and is kept only so that it can be exported."""

    result: Callable[[], object] = lambda: None
    """A weak reference."""
    model: Mapping[str, Any] | None = None
    """The name and version of the model that it saved or used."""


Step = httpx.Request | Download | float | Callable[[], Any]
"""A request to send, seconds to wait, or work to do."""
Flow = Generator[Step, Any, T]

_LOST = (httpx.NetworkError, httpx.RemoteProtocolError, httpx.ConnectTimeout)
_LOST_OR_LATE = (*_LOST, httpx.ReadTimeout)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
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
        self.jobs: dict[str, KeptJob] = {}

    def send(
        self,
        method: str,
        path: str,
        *,
        retries: int | None = None,
        retry_on: tuple[type[Exception], ...] = _LOST,
        into: BinaryIO | None = None,
        **parts: Any,
    ) -> Flow[httpx.Response]:
        """Return a success, or raise the refusal."""
        parts["params"] = {k: v for k, v in parts.get("params", {}).items() if v is not None}
        attempt, last = 0, self._retries if retries is None else retries
        may_be_done = False
        while True:
            pause = min(_FIRST_PAUSE_S * 2**attempt, _LONGEST_PAUSE_S) * random.uniform(1, 1.25)
            request = self._build(method, path, **parts)
            try:
                response: httpx.Response = yield Download(request, into) if into else request
            except retry_on as error:
                # What went down a pipe cannot be taken back.
                if attempt >= last or (into and not into.seekable()):
                    raise
                may_be_done |= not isinstance(error, _NEVER_SENT)
                if into and into.tell():
                    into.seek(0)
                    into.truncate()
            else:
                if response.is_success:
                    return response
                refusal = CoveyError.of_response(response)
                if method == "DELETE" and may_be_done and refusal.code == "not_found":
                    return response
                if response.status_code not in _WORTH_A_RETRY or attempt >= last:
                    raise refusal
                pause, may_be_done = _retry_after(response) or pause, True
            yield float(pause)
            attempt += 1

    def send_once(self, method: str, path: str, **parts: Any) -> Flow[httpx.Response]:
        """Send a request that has its effect once, however often it has to be repeated."""
        return self.send(method, path, **_with_a_key(parts))

    def delete(self, path: str, **parts: Any) -> Flow[None]:
        """If an answer was lost, finding nothing the next time is a success."""
        yield from self.send("DELETE", path, retry_on=_LOST_OR_LATE, **parts)

    def remove_jobs(
        self, is_unwanted: Callable[[KeptJob], bool], retries: int | None = None
    ) -> Flow[None]:
        for job_id, job in self.jobs.copy().items():
            if is_unwanted(job):
                try:
                    yield from self.delete(f"/jobs/{job_id}", retries=retries)
                except CoveyError as error:
                    if error.code != "not_found":
                        raise
                self.jobs.pop(job_id, None)

    def tidy_jobs(self, *, is_closing: bool = False) -> Flow[None]:
        """Remove the jobs that nobody can export any more. After a fault they wait their turn."""
        with suppress(CoveyError, httpx.HTTPError):
            yield from self.remove_jobs(
                lambda job: is_closing or job.result() is None, min(self._retries, 1)
            )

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
        except GeneratorExit:
            raise
        except Exception:
            if job:
                self.jobs[job["id"]] = KeptJob()
            raise
        except BaseException:
            with suppress(CoveyError, httpx.HTTPError):
                # It may have been accepted already, and the same key then finds it.
                job = job or (yield from self.send("POST", path, retries=0, **parts)).json()
                yield from self.tidy("POST", f"/jobs/{job['id']}/cancel")
            raise
        # Until the caller has a result to keep it for, only closing the client removes it.
        self.jobs[job["id"]] = KeptJob(lambda: job)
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
