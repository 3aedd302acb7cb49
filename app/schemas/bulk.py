"""Lifting the long arrays of a large body straight into NumPy.

This only ever says "here are well-formed numbers". Whatever else it meets, it leaves for the
ordinary parser and the Pydantic models, which alone decide what is valid and word the errors.
"""

import itertools
import mmap
import re
import struct
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

_SPACE = rb"[ \t\r\n]*"
_FIELD = re.compile(rb'"(data|labels|labels_true)"' + _SPACE + b":" + _SPACE + rb"(?=\[)")
_AFTER_A_ROW = re.compile(_SPACE + rb"([,\]])")
_ROWS = msgspec.json.Decoder(list[list[float]])
_INTEGERS = msgspec.json.Decoder(list[int])
_CHUNK = 1 << 18


@dataclass(frozen=True)
class Lifted:
    """A body with a token in place of each array that was lifted out."""

    remainder: bytes
    arrays: dict[str, tuple[str, NDArray[Any]]]
    """By token: the field, and its array."""

    def restore(self, document: object) -> bool:
        """Put the arrays in the parsed remainder. Fails if a match was not a top-level field."""
        if not isinstance(document, dict):
            return False
        if any(document.get(field) != token for token, (field, _) in self.arrays.items()):
            return False
        document.update(self.arrays.values())
        return True


def lift(path: Path) -> Lifted:
    pieces, arrays, position = [], {}, 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as body:
        while match := _FIELD.search(body, position):
            field = match[1].decode()
            try:
                array, end = (_matrix if field == "data" else _integers)(body, match.end())
            except (ValueError, OverflowError):
                break
            token = uuid.uuid4().hex
            arrays[token] = field, array
            pieces += [body[position : match.end()], f'"{token}"'.encode()]
            position = end
        return Lifted(b"".join([*pieces, body[position:]]), arrays)


def _integers(body: mmap.mmap, start: int) -> tuple[NDArray[np.int64], int]:
    end = body.find(b"]", start) + 1
    labels = _INTEGERS.decode(body[start:end])
    if not labels:
        raise ValueError("no labels")
    return np.fromiter(labels, np.int64, len(labels)), end


def _matrix(body: mmap.mmap, start: int) -> tuple[NDArray[np.float64], int]:
    """Decode rows a chunk at a time, so that neither the text nor Python's floats pile up."""
    values, width, position = bytearray(), 0, start + 1
    while True:
        chunk = _whole_rows(body, position)
        rows = _ROWS.decode(b"[" + chunk + b"]")
        width = width or len(rows[0])
        if not width or set(map(len, rows)) != {width}:
            raise ValueError("not a matrix")
        values += b"".join(itertools.starmap(struct.Struct(f"{width}d").pack, rows))
        body.madvise(mmap.MADV_DONTNEED, 0, position)
        after = _AFTER_A_ROW.match(body, position + len(chunk))
        if after is None:
            raise ValueError("no comma after a row")
        position = after.end()
        if after[1] == b"]":
            return np.frombuffer(values).reshape(-1, width), position


def _whole_rows(body: mmap.mmap, start: int) -> bytes:
    """Return about a chunk of text, up to the bracket that closes a row."""
    stop = body.find(b"]", start + _CHUNK)
    # Rows of numbers hold no quote, so they end before the next key.
    text = body[start : stop + 1 if stop >= 0 else len(body)].partition(b'"')[0]
    text = text[: text.rfind(b"]") + 1]
    before_last = text[:-1].rstrip(b" \t\r\n")
    if not before_last:
        raise ValueError("no row")
    return before_last if before_last.endswith(b"]") else text
