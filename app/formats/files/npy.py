"""NumPy's npy files. Nothing in one is ever unpickled."""

import io
import math
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from app.core.errors import Notice, quote
from app.core.types import Floats
from app.formats.files import assembly
from app.formats.files.base import Column, Options, Reading, no_rows, refusal, require_fits, strings
from app.formats.table import LARGEST_EXACT_INTEGER, Table
from app.limits import Limits

_NUMERIC_KINDS = "biuf"
_BYTES_PER_CELL = 9
# It names each field of a record. NumPy's own limit would allow only a few hundred.
_LONGEST_HEADER = 2_000_000


def read(content: bytes, options: Options, limits: Limits) -> Reading:
    try:
        array = _viewed(content, limits)
    except (ValueError, TypeError, EOFError, SyntaxError, TokenError, RecursionError):
        raise refusal("The npy file is damaged or cut short. Save it again.") from None
    if array.dtype.names:
        fields = [_field(name, array.ravel()[name]) for name in array.dtype.names]
        table, notices = assembly.assemble(fields, options, has_header=True)
        return Reading(table, "npy", Options(), notices)

    cells = array.reshape(len(array), -1)
    numbers = _as_floats(cells)
    assembly.clear_named_numbers(numbers, options)
    names = [f"x{position}" for position in range(numbers.shape[1])]
    spellings = {names[n]: list(map(str, cells[:, n].tolist())) for n in _too_long(cells)}
    table = Table(numbers, names, names, "dataset", spellings=spellings)
    notices = assembly.clear_infinities(table) if array.dtype.kind == "f" else []
    if array.ndim > 2:
        message = f"The array of shape {array.shape} was read as rows of {len(names):,} columns."
        notices.append(Notice("array_flattened", message))
    return Reading(table, "npy", Options(), notices)


def _viewed(content: bytes, limits: Limits) -> NDArray[Any]:
    """Return the array where it lies, unless it is refused."""
    file = io.BytesIO(content)
    if npy_format.read_magic(file) == (1, 0):
        shape, is_by_column, dtype = npy_format.read_array_header_1_0(file, _LONGEST_HEADER)
    else:
        shape, is_by_column, dtype = npy_format.read_array_header_2_0(file, _LONGEST_HEADER)
    parts = [dtype[name] for name in dtype.names] if dtype.names else [dtype]
    for part in parts:
        is_text = bool(dtype.names) and part.kind in "USM" and part.itemsize > 0
        if part.base.kind not in _NUMERIC_KINDS and not is_text:
            raise refusal(
                f"The array holds values of type {quote(part.base.name)}, not real numbers. "
                "Save it with astype(float), or send a table with text as CSV or Parquet."
            )
    n_cells = math.prod(shape) * sum(math.prod(part.shape) for part in parts)
    if n_cells <= 0:
        raise no_rows()
    n_bytes = len(content) + math.prod(shape) * dtype.itemsize + _BYTES_PER_CELL * n_cells
    require_fits(n_cells, n_bytes, limits, len(parts) * math.prod(shape[1:]))
    cells = np.frombuffer(content, dtype, math.prod(shape), file.tell())
    return cells.reshape(shape or 1, order="F" if is_by_column else "C")


def _field(name: str, values: NDArray[Any]) -> Column:
    if values.ndim > 1:
        return Column(name, _as_floats(values.reshape(len(values), -1)))
    if values.dtype.kind == "b":
        return Column(name, values.tolist())
    if values.dtype.kind in _NUMERIC_KINDS:
        if _too_long(values[:, None]):
            return Column(name, _as_floats(values), strings(map(str, values.tolist())), True)
        return Column(name, _as_floats(values))
    if values.dtype.kind == "M":
        dates = np.where(np.isnat(values), "", values.astype(str))
        return Column(name, [date or None for date in dates.tolist()])
    # Decoded by hand, since NumPy does not check that a stored letter is one.
    encoding = "utf-8" if values.dtype.kind == "S" else "utf-32-le"
    raw = values.astype(values.dtype.newbyteorder("<")).view(f"V{values.itemsize}").tolist()
    return Column(name, [word.decode(encoding, "replace").rstrip("\0") or None for word in raw])


def _too_long(matrix: NDArray[Any]) -> list[int]:
    """Return the columns of integers that have more digits than a float keeps."""
    if matrix.dtype.kind not in "iu" or matrix.itemsize < 8:
        return []
    largest = np.maximum(matrix.max(axis=0), -matrix.min(axis=0).astype(np.float64))
    return np.flatnonzero(largest > LARGEST_EXACT_INTEGER).tolist()


def _as_floats(values: NDArray[Any]) -> Floats:
    # A long double may overflow, and then counts as infinite.
    with np.errstate(over="ignore", invalid="ignore"):
        return np.require(values, np.float64, ["C", "W"])
