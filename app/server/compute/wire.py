"""Messages on the socket between the server and a child: a length, then a pickle.

Both ends are our own processes. A caller's bytes cross only as the value of a field.
"""

import asyncio
import pickle
from typing import Any, BinaryIO

_LENGTH_BYTES = 4


def pack(message: object) -> bytes:
    content = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(content).to_bytes(_LENGTH_BYTES) + content


def receive(stream: BinaryIO) -> Any:
    """Return the next message. Raises `EOFError` once the other end has gone."""
    return pickle.loads(stream.read(int.from_bytes(stream.read(_LENGTH_BYTES))))


async def receive_async(stream: asyncio.StreamReader) -> Any:
    """Return the next message. Raises `EOFError` once the other end has gone."""
    length = int.from_bytes(await stream.readexactly(_LENGTH_BYTES))
    return pickle.loads(await stream.readexactly(length))
