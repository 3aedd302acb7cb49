"""Lifting the long arrays of a large body straight into NumPy.

This only ever says "here are well-formed numbers". Whatever else it meets, it leaves for the
ordinary parser and the Pydantic models, which alone decide what is valid and word the errors.
"""

import itertools
import mmap
import re
import struct
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import GenericAlias
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from app.formats.json.outline import COPIES_OF_THE_TEXT

_SPACE = rb"[ \t\r\n]*"
_FIELD = re.compile(rb'"(data|labels|labels_true)"' + _SPACE + b":" + _SPACE + rb"(?=\[)")
_AFTER_A_ROW = re.compile(_SPACE + rb"([,\]])")
_LONG_INTEGER = re.compile(rb"[\[,\s]-?[0-9]{16,}[\],\s]")
_INTEGERS = msgspec.json.Decoder(list[int])
_CHUNK = 1 << 18
_MOST_ARRAYS = 3
# Two characters may be a number, which is then a Python object in a list and a tuple.
_BYTES_PER_CHARACTER = 30
# What the decoder holds to describe a row.
_BYTES_PER_COLUMN = 40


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


def mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)


def lift(path: Path, memory: int) -> Lifted | None:
    """Lift the arrays that fit in so many bytes. Returns None if the rest would not."""
    arrays: dict[str, tuple[str, NDArray[Any]]] = {}
    pieces, position = [], 0
    with mapped(path) as body:
        while len(arrays) < _MOST_ARRAYS and (match := _FIELD.search(body, position)):
            field = match[1].decode()
            try:
                array, end = (_matrix if field == "data" else _integers)(body, match.end(), memory)
            except (ValueError, OverflowError):
                break
            token = uuid.uuid4().hex
            arrays[token] = field, array
            pieces += [(position, match.end(), f'"{token}"'.encode())]
            position, memory = end, memory - array.nbytes
        pieces.append((position, len(body), b""))
        if COPIES_OF_THE_TEXT * sum(end - start for start, end, _ in pieces) > memory:
            return None
        return Lifted(b"".join(body[start:end] + token for start, end, token in pieces), arrays)


def _require_room(n_characters: int, memory: int) -> None:
    if _BYTES_PER_CHARACTER * n_characters > memory:
        raise ValueError("too long to decode at once")


def _integers(body: mmap.mmap, start: int, memory: int) -> tuple[NDArray[np.int64], int]:
    end = body.find(b"]", start) + 1
    _require_room(end - start, memory)
    labels = _INTEGERS.decode(body[start:end])
    if not labels:
        raise ValueError("no labels")
    return np.fromiter(labels, np.int64, len(labels)), end


def _matrix(body: mmap.mmap, start: int, memory: int) -> tuple[NDArray[np.float64], int]:
    """Decode rows a chunk at a time, so that neither the text nor Python's floats pile up."""
    values, position = bytearray(), start + 1
    width = _whole_rows(body, position, memory).partition(b"]")[0].count(b",") + 1
    memory -= _BYTES_PER_COLUMN * width
    pack = _packer(width)
    while True:
        chunk = _whole_rows(body, position, memory - len(values))
        packed = pack(b"[%b]" % chunk)
        if np.abs(np.frombuffer(packed)).max() >= 2**53 and _LONG_INTEGER.search(chunk):
            raise ValueError("an integer that a float would round")
        values += packed
        body.madvise(mmap.MADV_DONTNEED, 0, position)
        after = _AFTER_A_ROW.match(body, position + len(chunk))
        if after is None:
            raise ValueError("no comma after a row")
        position = after.end()
        if after[1] == b"]":
            return np.frombuffer(values).reshape(-1, width), position


def _packer(width: int) -> Callable[[bytes], bytes]:
    """Return what turns rows of so many numbers into doubles, and raises `ValueError` otherwise."""
    if sys.version_info >= (3, 14):
        # pysimdjson has no wheel there. A tuple of fixed length refuses a ragged row.
        decoder = msgspec.json.Decoder(GenericAlias(list, GenericAlias(tuple, (float,) * width)))
        pack = struct.Struct(f"{width}d").pack
        return lambda text: b"".join(itertools.starmap(pack, decoder.decode(text)))
    import simdjson

    parser = simdjson.Parser()

    def flattened(text: bytes) -> bytes:
        try:
            rows: Any = parser.parse(text)
            # It would flatten ragged or deeper arrays too.
            if set(map(len, rows)) != {width} or text.count(b"[") != len(rows) + 1:
                raise ValueError("no matrix")
            return bytes(rows.as_buffer(of_type="d"))
        except (TypeError, RuntimeError) as error:
            raise ValueError("not all numbers") from error

    return flattened


def _whole_rows(body: mmap.mmap, start: int, memory: int) -> bytes:
    """Return about a chunk of text, up to the bracket that closes a row."""
    stop = body.find(b"]", start + _CHUNK) + 1 or len(body)
    # Rows of numbers hold no quote, so they end before the next key.
    if (quote := body.find(b'"', start, stop)) >= 0:
        stop = quote
    stop = body.rfind(b"]", start, stop) + 1
    _require_room(stop - start, memory)
    text = body[start:stop]
    before_last = text[:-1].rstrip(b" \t\r\n")
    if not before_last:
        raise ValueError("no row")
    return before_last if before_last.endswith(b"]") else text
