"""gzip in both directions, none of it on the event loop."""

import zlib
from asyncio import to_thread
from collections.abc import AsyncIterator

from fastapi import FastAPI
from starlette.middleware.gzip import DEFAULT_EXCLUDED_CONTENT_TYPES, GZipMiddleware

from app.errors import MalformedGzipError
from app.formats.payload import LARGE_PAYLOAD
from app.server.compute.messages import MEDIA_TYPES

_LARGE_ANSWER = 50_000
_WITH_GZIP_HEADER = zlib.MAX_WBITS | 16


def compress_answers(app: FastAPI) -> None:
    packed = MEDIA_TYPES["parquet"], MEDIA_TYPES["xlsx"]
    app.add_middleware(
        GZipMiddleware,
        minimum_size=_LARGE_ANSWER,
        thread_minimum_size=_LARGE_ANSWER,
        compresslevel=zlib.Z_BEST_SPEED,
        exclude_content_types=(*DEFAULT_EXCLUDED_CONTENT_TYPES, *packed),
    )


async def unpacked(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Yield small pieces, however much a chunk holds, so that the reader can stop at its limit."""
    member = zlib.decompressobj(_WITH_GZIP_HEADER)
    try:
        async for chunk in chunks:
            is_pending = bool(chunk)
            while is_pending:
                # A file may be several, one after another.
                member = zlib.decompressobj(_WITH_GZIP_HEADER) if member.eof else member
                yield (piece := await to_thread(member.decompress, chunk, LARGE_PAYLOAD))
                chunk = member.unused_data if member.eof else member.unconsumed_tail
                is_pending = bool(chunk) or (len(piece) == LARGE_PAYLOAD and not member.eof)
    except zlib.error:
        raise MalformedGzipError from None
    if not member.eof:
        raise MalformedGzipError
