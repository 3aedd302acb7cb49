"""Judging a body by its punctuation alone, before the parser builds anything from it."""

import re

import numpy as np

from app.errors import MalformedJsonError
from app.limits import Limits

# The text, and the copies that are made of it here and by the parser.
COPIES_OF_THE_TEXT = 3
# The bytes that a mark comes to, once parsed, validated and copied into a table.
_COSTS = {b",": 64, b"[": 200, b"{": 400, b":": 50, b'"': 20}
_WORST_COST = max(_COSTS.values()) + COPIES_OF_THE_TEXT

_NOT_MARKS = bytes(set(range(256)) - set(b'[]{},:"'))
_STRING = re.compile(rb'"[^"]*"?')
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


def require_parsable(content: bytes, limits: Limits) -> None:
    """Refuse JSON that is nested too deeply, or that would not fit in memory as Python objects."""
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in content else content
    marks = unescaped.translate(None, _NOT_MARKS)
    if _WORST_COST * len(content) > limits.memory:
        objects = sum(cost * marks.count(mark) for mark, cost in _COSTS.items())
        require_memory(COPIES_OF_THE_TEXT * len(content) + objects, limits)
    # Most strings hold no bracket, and dropping those first spares the slower pattern.
    brackets = _STRING.sub(b"", marks.translate(None, b",:").replace(b'""', b""))
    # With the innermost pairs gone, a table has hardly a bracket left.
    if len(brackets) - 2 * brackets.count(b"[]") < limits.nesting:
        return
    depths = np.frombuffer(brackets.translate(_STEPS), np.int8).cumsum(dtype=np.int32)
    if depths.max(initial=0) > limits.nesting:
        raise MalformedJsonError(
            f"The body nests arrays and objects more than {limits.nesting} deep "
            "(COVEY_MAX_NESTING). Send `data` as an array of rows."
        )


def require_memory(n_bytes: int, limits: Limits) -> None:
    hint = (
        "Send fewer rows, or upload them to /datasets. "
        "Arrays of numbers with no null take the least."
    )
    limits.require_memory(n_bytes, "Reading the body", hint, at=[])
