"""gzip in both directions, none of it on the event loop."""

import re
import zlib
from asyncio import to_thread
from collections.abc import AsyncIterator
from io import BytesIO

from fastapi import FastAPI
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.gzip import DEFAULT_EXCLUDED_CONTENT_TYPES, GZipMiddleware
from starlette.types import Receive, Scope, Send

from app.errors import MalformedGzipError
from app.formats.payload import LARGE_PAYLOAD
from app.server.compute.messages import MEDIA_TYPES

_LARGE_ANSWER = 50_000
_WITH_GZIP_HEADER = zlib.MAX_WBITS | 16
# It unpacks to a megabyte at most, and zlib copies what is left of it at the end of each member.
_SLICE = 1_024
_CODING = re.compile(r"\s*(?:x-)?([\w*]+)\s*(?:;\s*q=([01](?:\.\d*)?)\s*)?", re.ASCII)


class _Negotiating(GZipMiddleware):
    """Starlette only looks for the word gzip, so it is left the outcome as the header."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            accepted = ",".join(Headers(scope=scope).getlist("accept-encoding"))
            coding = "gzip" if _prefers_gzip(accepted) else "identity"
            MutableHeaders(scope=scope)["accept-encoding"] = coding
        await super().__call__(scope, receive, send)


def _prefers_gzip(accepted: str) -> bool:
    """Weigh the codings as RFC 9110 does, in section 12.5.3."""
    found = filter(None, map(_CODING.fullmatch, accepted.lower().split(",")))
    weights = {each[1]: float(each[2] or 1) for each in found}
    gzip, identity = (weights.get(name, weights.get("*", 0)) for name in ("gzip", "identity"))
    return gzip > 0 and gzip >= identity


def compress_answers(app: FastAPI) -> None:
    packed = MEDIA_TYPES["parquet"], MEDIA_TYPES["xlsx"]
    app.add_middleware(
        _Negotiating,
        minimum_size=_LARGE_ANSWER,
        thread_minimum_size=_LARGE_ANSWER,
        compresslevel=zlib.Z_BEST_SPEED,
        exclude_content_types=(*DEFAULT_EXCLUDED_CONTENT_TYPES, *packed),
    )


async def unpacked(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Yield small pieces, however much a chunk holds, so that the reader can stop at its limit."""
    member = zlib.decompressobj(_WITH_GZIP_HEADER)

    def read_piece(packed: BytesIO) -> bytes:
        nonlocal member
        piece = bytearray()
        while len(piece) < LARGE_PAYLOAD and (rest := packed.read(_SLICE)):
            while rest:
                # A file may be several, one after another.
                member = zlib.decompressobj(_WITH_GZIP_HEADER) if member.eof else member
                piece += member.decompress(rest)
                rest = member.unused_data
        return bytes(piece)

    try:
        async for chunk in chunks:
            packed = BytesIO(chunk)
            while packed.tell() < len(chunk):
                yield await to_thread(read_piece, packed)
    except zlib.error:
        raise MalformedGzipError from None
    if not member.eof:
        raise MalformedGzipError
