"""The npz archives that hold tables and models: JSON in a first array, and then the numbers."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.lib import format as npy_format

# A zip archive begins with its first member's name, after this many bytes.
_NAME_OFFSET = 30


def pack(json_name: str, json: bytes, arrays: Mapping[str, Any]) -> bytes:
    members: dict[str, Any] = {json_name: np.frombuffer(json, np.uint8), **arrays}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **members)
    return file.getvalue()


def json_in(chunks: Iterable[bytes], json_name: str) -> bytes | None:
    """Read no further than the JSON. Return None if this is no such archive, or is cut short."""
    start, needed = bytearray(), 0
    for chunk in chunks:
        start += chunk
        if not start.startswith(f"{json_name}.npy".encode(), _NAME_OFFSET):
            return None
        if len(start) >= needed:
            member = io.BytesIO(start)
            try:
                member.seek(start.index(npy_format.MAGIC_PREFIX))
                npy_format.read_magic(member)
                [length], _, _ = npy_format.read_array_header_1_0(member)
            except ValueError:
                return None
            needed = member.tell() + length
            if len(start) >= needed:
                return member.read(length)
    return None
