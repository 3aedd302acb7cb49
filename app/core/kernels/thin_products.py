"""Products of a large matrix with one vector's width of columns.

BLAS copies the large side into its own layout first, which for so thin a product takes longer
than the arithmetic. These read it once, where it lies.
"""

from app.core.kernels import simd
from app.core.kernels.compiler import kernel
from app.core.types import Floats2D

# The rows whose terms are summed in registers before memory is touched.
_DEPTH = 8


@kernel
def multiply(rows: Floats2D, thin: Floats2D, result: Floats2D) -> None:
    """Write `rows @ thin`."""
    last = len(rows) - 1
    for first in range(0, len(rows), 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a = b = c = d = simd.splat(0.0)
        for column in range(rows.shape[1]):
            factors = simd.load(thin, (column, 0))
            a, b = a + factors * rows[first, column], b + factors * rows[second, column]
            c, d = c + factors * rows[third, column], d + factors * rows[fourth, column]
        for row, sums in ((first, a), (second, b), (third, c), (fourth, d)):
            simd.store(result, (row, 0), sums)


@kernel
def add_transposed_product(rows: Floats2D, thin: Floats2D, result: Floats2D) -> None:
    """Add `rows.T @ thin` to the result."""
    whole = len(rows) - len(rows) % _DEPTH
    for first in range(0, whole, _DEPTH):
        for column in range(rows.shape[1]):
            sums = simd.load(result, (column, 0))
            for row in range(first, first + _DEPTH):
                sums += simd.load(thin, (row, 0)) * rows[row, column]
            simd.store(result, (column, 0), sums)
    for row in range(whole, len(rows)):
        for column in range(rows.shape[1]):
            term = simd.load(thin, (row, 0)) * rows[row, column]
            simd.store(result, (column, 0), simd.load(result, (column, 0)) + term)
