"""Bodies in and out of the server, which neither holds nor parses a large one."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager
from typing import BinaryIO

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from app.core.errors import quote
from app.errors import (
    BodyTimedOutError,
    BodyTooLargeError,
    BusyError,
    DiskFullError,
    UnsupportedMediaTypeError,
)
from app.formats.payload import LARGE_PAYLOAD, Payload
from app.limits import MB
from app.server.api import gzip
from app.server.api.budget import Budget, Claim
from app.server.api.context import ask_child, runtime_of
from app.server.compute.messages import JSON, MEDIA_TYPES, Action, Reply, Task

FORM = "multipart/form-data"
_GZIP = ("gzip", "x-gzip")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}


async def answer(
    request: Request, action: Action[Reply], media_type: str | None = JSON
) -> Response:
    """Hand the request's body to a child, and respond with its reply."""
    async with received(request, media_type) as (body, overflow):
        return respond(await ask_child(request, Task(action, body, overflow)))


@asynccontextmanager
async def received(
    request: Request, media_type: str | None = JSON
) -> AsyncIterator[tuple[Payload, str]]:
    """Yield the request's body and a path for a large reply. Both are gone afterwards."""
    _require_media_type(request, media_type)
    runtime = runtime_of(request)
    with ExitStack() as held:
        claim = held.enter_context(request.state.budget.claim())
        try:
            async with asyncio.timeout(runtime.settings.body_timeout_s) as deadline:
                claim.give_up = lambda: None if deadline.expired() else deadline.reschedule(0)
                body = await _admit(request, claim, held)
        except TimeoutError:
            raise BodyTimedOutError(
                f"The body did not arrive within {runtime.settings.body_timeout_s:g} s "
                "(COVEY_BODY_TIMEOUT_S), or stalled while others needed its room. Send it again, "
                "or send less."
            ) from None
        claim.give_up = None
        yield body, str(held.enter_context(runtime.folder.scratch()))


def respond(reply: Reply) -> Response:
    """Return the response for a reply. A file is opened now, so its path may then be removed."""
    media_type = reply.media_type
    headers = dict(_HEADERS.get(reply.status, {}))
    if media_type == MEDIA_TYPES["html"]:
        # A report holds callers' text, and is served from the origin that holds the page's key.
        headers["Content-Security-Policy"] = "sandbox"
    if isinstance(reply.body, bytes):
        return Response(reply.body, reply.status, headers, media_type)
    headers["Content-Length"] = str(reply.body.stat().st_size)
    return StreamingResponse(_chunks(reply.body.open("rb")), reply.status, headers, media_type)


async def _admit(request: Request, claim: Claim, held: ExitStack) -> Payload:
    runtime = runtime_of(request)
    budget: Budget = request.state.budget
    max_mb, declared = runtime.settings.max_body_mb, int(request.headers.get("content-length", 0))
    _require_within(max_mb, declared)
    sent = chunks = _within_limit(request.stream(), max_mb)
    if _coding(request) in _GZIP:
        chunks = _within_limit(gzip.unpacked(sent), max_mb)
    head = bytearray()
    try:
        if declared > LARGE_PAYLOAD:
            budget.require_room(declared)
            runtime.folder.disk.require_room(declared)
        async for chunk in chunks:
            head += chunk
            budget.grow(claim, len(head))
            if len(head) > LARGE_PAYLOAD:
                break
        else:
            return bytes(head)
        spool = held.enter_context(runtime.folder.scratch())
        # These writes go to the page cache, which is quicker than a hop to a thread.
        with spool.open("wb") as file:
            runtime.folder.disk.require_room(len(head))
            file.write(head)
            async for chunk in chunks:
                budget.grow(claim, file.tell() + len(chunk))
                runtime.folder.disk.require_room(len(chunk))
                file.write(chunk)
        return spool
    except (BusyError, DiskFullError):
        held.close()
        # Most clients read no answer until they have sent everything, and would see only a reset.
        if head or "expect" not in request.headers:
            async for _ in sent:
                pass
        raise


def _require_media_type(request: Request, wanted: str | None) -> None:
    given = request.headers.get("content-type", JSON).partition(";")[0].strip().lower()
    if wanted == FORM and given != FORM:
        raise UnsupportedMediaTypeError(
            f"The body is not {FORM}. Send the table as `file`, as in curl -F file=@table.csv."
        )
    if wanted == JSON and given != JSON and not given.endswith("+json"):
        raise UnsupportedMediaTypeError(
            f"The body was sent as {quote(given)}. Send JSON, with 'Content-Type: {JSON}'."
        )
    if (coding := _coding(request)) not in ("identity", *_GZIP):
        raise UnsupportedMediaTypeError(
            f"The body is compressed as {quote(coding)}. Send it with gzip, or with no "
            "Content-Encoding."
        )


def _coding(request: Request) -> str:
    return request.headers.get("content-encoding", "identity").strip().lower()


def _require_within(max_mb: float, size: int) -> None:
    if size > max_mb * MB:
        raise BodyTooLargeError(
            f"The body is over the limit of {max_mb:g} MB (COVEY_MAX_BODY_MB). "
            "Send fewer rows, or numbers with fewer digits."
        )


async def _within_limit(chunks: AsyncIterator[bytes], max_mb: float) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in chunks:
        size += len(chunk)
        _require_within(max_mb, size)
        yield chunk


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(LARGE_PAYLOAD):
            yield chunk
