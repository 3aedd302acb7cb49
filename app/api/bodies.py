"""Bodies in and out of the server, which never holds a large one in memory or parses it."""

from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import BinaryIO

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from app.errors import BodyTooLargeError, UnsupportedMediaTypeError, quote
from app.messages import JSON, LARGE_PAYLOAD, MB, Payload, Reply

FORM = "multipart/form-data"
_RETRY_AFTER_S = 5


async def receive_json(request: Request, max_mb: float, overflow: Path) -> Payload:
    """Return the request's body, written to `overflow` if it is large."""
    _require_json(request)
    return await _receive(request, max_mb, overflow)


async def receive_form(request: Request, max_mb: float, overflow: Path) -> Payload:
    """Return the request's multipart body, written to `overflow` if it is large."""
    if not request.headers.get("content-type", "").lower().startswith(FORM):
        raise UnsupportedMediaTypeError(
            f"The body is not {FORM}. Send the table as `file`, as in curl -F file=@table.csv."
        )
    return await _receive(request, max_mb, overflow)


async def _receive(request: Request, max_mb: float, overflow: Path) -> Payload:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise UnsupportedMediaTypeError("The body is compressed. Send it with no Content-Encoding.")
    chunks = _within_limit(request, max_mb)
    head = bytearray()
    async for chunk in chunks:
        head += chunk
        if len(head) > LARGE_PAYLOAD:
            # These writes go to the page cache, which is quicker than a hop to a thread.
            with overflow.open("wb") as spool:
                spool.write(head)
                async for later in chunks:
                    spool.write(later)
            return overflow
    return bytes(head)


def respond(reply: Reply) -> Response:
    """Return the response for a reply. A file is opened now, so its path may then be removed."""
    media_type = reply.media_type
    headers = {"Retry-After": str(_RETRY_AFTER_S)} if reply.status == 503 else {}
    if isinstance(reply.body, bytes):
        return Response(reply.body, reply.status, headers, media_type)
    headers["Content-Length"] = str(reply.body.stat().st_size)
    return StreamingResponse(_chunks(reply.body.open("rb")), reply.status, headers, media_type)


def _require_json(request: Request) -> None:
    media_type = request.headers.get("content-type", JSON).partition(";")[0].strip().lower()
    if media_type != JSON and not media_type.endswith("+json"):
        raise UnsupportedMediaTypeError(
            f"The body was sent as {quote(media_type)}. Send JSON, with 'Content-Type: {JSON}'."
        )


async def _within_limit(request: Request, max_mb: float) -> AsyncIterator[bytes]:
    def require_fits(size: int) -> None:
        if size > max_mb * MB:
            raise BodyTooLargeError(
                f"The body is over the limit of {max_mb:g} MB (COVEY_MAX_BODY_MB). "
                "Send fewer rows, or numbers with fewer digits."
            )

    require_fits(int(request.headers.get("content-length", 0)))
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        require_fits(size)
        yield chunk


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(LARGE_PAYLOAD):
            yield chunk
