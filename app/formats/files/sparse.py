"""SciPy's npz files and Matrix Market's, as a table with one column: the matrix."""

import io
import zipfile
import zlib
from typing import Any

import numpy as np
import scipy.io
from scipy import sparse

from app.core.points import LARGEST_VALUE
from app.formats.files.base import (
    Options,
    Reading,
    no_rows,
    refusal,
    require_fits,
    require_unpackable,
)
from app.formats.files.zipped import SIGNATURE
from app.formats.table import Table
from app.limits import Limits

NAME = "matrix"
_MATRIX_MARKET = b"%%matrixmarket"
_MOST_COLUMNS = 10_000_000
# Its row, its column and its value, and then the copy that is sorted by row.
_BYTES_PER_VALUE = 30
_DAMAGE = (
    ValueError,
    TypeError,
    KeyError,
    EOFError,
    OverflowError,
    MemoryError,
    OSError,
    RuntimeError,
    AttributeError,
    zipfile.BadZipFile,
    zlib.error,
)


def is_sparse(content: bytes) -> bool:
    if content[: len(_MATRIX_MARKET)].lower() == _MATRIX_MARKET:
        return True
    if not content.startswith(SIGNATURE):
        return False
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {"format.npy", "shape.npy", "data.npy"} <= set(archive.namelist())
    except _DAMAGE:
        return False


def read(content: bytes, limits: Limits) -> Reading:
    is_text = content.startswith(b"%")
    try:
        matrix = _load_text(content, limits) if is_text else _load_arrays(content, limits)
        _require_size(matrix.shape, matrix.nnz, limits)
        if hasattr(matrix, "check_format"):
            # Its routines check no bounds.
            matrix.check_format(full_check=True)
        matrix = sparse.csr_array(matrix)
    except _DAMAGE:
        raise refusal("The file of the sparse matrix is damaged. Save it again.") from None
    if matrix.dtype.kind not in "biuf":
        raise refusal("The matrix does not hold real numbers. Save it with astype(float).")
    matrix.sum_duplicates()
    if not (is_usable := np.abs(matrix.data) <= np.float64(LARGEST_VALUE)).all():
        at = int(is_usable.argmin())
        row = matrix.indptr.searchsorted(at, "right") - 1
        raise refusal(
            f"Row {row}, column {matrix.indices[at]} of the matrix holds {matrix.data[at]:g}. A "
            f"sparse matrix has no gaps, and no number beyond {LARGEST_VALUE:g}, so correct it."
        )
    matrix = matrix.astype(np.uint8) if matrix.dtype.kind == "b" else matrix
    table = Table(np.empty((matrix.shape[0], 0)), [], [NAME], "dataset", vectors={NAME: matrix})
    return Reading(table, "mtx" if is_text else "npz", Options(), [])


def _load_text(content: bytes, limits: Limits) -> Any:
    *shape, n_values, _, _, _ = scipy.io.mminfo(io.BytesIO(content))
    _require_size(shape, n_values, limits)
    return sparse.coo_array(scipy.io.mmread(io.BytesIO(content), spmatrix=False))


def _load_arrays(content: bytes, limits: Limits) -> Any:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_unpackable(size := sum(each.file_size for each in archive.infolist()), limits)
    require_fits(0, len(content) + 2 * size, limits)
    return sparse.load_npz(io.BytesIO(content))


def _require_size(shape: Any, n_values: int, limits: Limits) -> None:
    """The limit on cells counts the values that are stored."""
    n_rows, n_columns = shape
    if not n_rows or not n_columns:
        raise no_rows()
    if n_columns > _MOST_COLUMNS:
        raise refusal(
            f"The matrix has {n_columns:,} columns, over the limit of {_MOST_COLUMNS:,}. "
            "Remove the empty ones."
        )
    require_fits(max(n_values, n_rows), _BYTES_PER_VALUE * (n_values + n_rows), limits)
