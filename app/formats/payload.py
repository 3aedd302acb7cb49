"""A body that may be too large to keep in memory."""

from pathlib import Path

from app.limits import MB

LARGE_PAYLOAD = 1 * MB

Payload = bytes | Path
"""A body: in memory up to `LARGE_PAYLOAD` bytes, and in a file above."""


def size(payload: Payload) -> int:
    return len(payload) if isinstance(payload, bytes) else payload.stat().st_size


def read(payload: Payload) -> bytes:
    return payload if isinstance(payload, bytes) else payload.read_bytes()
