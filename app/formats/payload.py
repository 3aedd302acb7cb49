"""A body that may be too large to keep in memory."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from app.limits import MB

LARGE_PAYLOAD = 1 * MB

Payload = bytes | Path
"""A body: in memory up to `LARGE_PAYLOAD` bytes, and in a file above."""


def size(payload: Payload) -> int:
    return len(payload) if isinstance(payload, bytes) else payload.stat().st_size


def read(payload: Payload) -> bytes:
    return payload if isinstance(payload, bytes) else payload.read_bytes()


def spool(pieces: Iterable[bytes], overflow: Path) -> Payload:
    """Join pieces, in the file if they come to much."""
    head, rest = bytearray(), iter(pieces)
    for piece in rest:
        if len(head) + len(piece) > LARGE_PAYLOAD:
            with overflow.open("wb") as file:
                file.writelines(itertools.chain([head, piece], rest))
            return overflow
        head += piece
    return bytes(head)
