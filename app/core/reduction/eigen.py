"""The largest eigenvalues of a matrix's product with itself, by the solver that suits its shape."""

import functools
import math

import numpy as np
from scipy import linalg

from app.core.kernels.tiles import padded
from app.core.parallel import blas_threads
from app.core.reduction.centered import Centered
from app.core.types import Floats

# Below this order, decomposing the whole product is as quick as anything.
_SMALL = 400
_SPARE_VECTORS = 4
_TOLERANCE = 1e-9
# The residuals at these two steps foretell how many are needed. Later steps gain more than early
# ones, by about this factor.
_FIRST_CHECK, _SECOND_CHECK = 2, 4
_SPEEDING_UP = 1.6

Eigenpairs = tuple[Floats, Floats]


def largest_eigenpairs(matrix: Centered, count: int | None) -> Eigenpairs:
    """Return falling eigenvalues of `matrix.product()`, and a row for each eigenvector.

    There are at least `count`, and with them any that tie with the last; or with `None`, all.
    """
    order = min(matrix.rows.shape)
    if count is None or order <= max(_SMALL, 20 * padded(count + _SPARE_VECTORS)):
        return _decompose(matrix.product())
    product = functools.cache(matrix.product)
    values, vectors = _block_lanczos(matrix, count) or _decompose(product(), count + 1)
    if values[count] >= values[count - 1] * (1 - 1e-6):
        return _decompose(product())
    return values[:count], vectors[:count]


def _decompose(product: Floats, count: int | None = None) -> Eigenpairs:
    """Return at least the `count` largest pairs, or all."""
    order = len(product)
    with blas_threads(order**3):
        if count is not None:
            values, vectors = linalg.eigh(product, subset_by_index=(order - count, order - 1))
        # Where the subset ends within a run of equal values, LAPACK may return too few.
        if count is None or len(values) < count:
            values, vectors = np.linalg.eigh(product)
    return values[::-1], vectors[:, ::-1].T


def _block_lanczos(matrix: Centered, count: int) -> Eigenpairs | None:
    """Grow a Krylov basis until the leading pairs are exact, with a rough value for the next.

    A spectrum with a gap needs a few passes over the rows, and a flat one dozens. This gives up,
    with `None`, once the pace of the residuals shows that decomposing the product is quicker.
    """
    order, width = min(matrix.rows.shape), padded(count + _SPARE_VECTORS)
    most_steps = _steps_worth_taking(matrix, width)
    basis, images = np.empty((2, most_steps * width, order))
    projected = np.zeros((len(basis), len(basis)))
    block = np.random.default_rng(0).standard_normal((width, order))
    errors, next_check = {}, _FIRST_CHECK

    for step in range(most_steps):
        start, stop = step * width, (step + 1) * width
        basis[start:stop] = block = _orthonormal(block, basis[:start])
        images[start:stop] = block = matrix.times_product(block)
        projected[start:stop, :stop] = block @ basis[:stop].T
        if step < next_check:
            continue

        values, rotation = _decompose(projected[:stop, :stop], count + 1)
        values, rotation = values[: count + 1], rotation[: count + 1]
        vectors = rotation @ basis[:stop]
        residuals = np.linalg.norm(rotation @ images[:stop] - values[:, None] * vectors, axis=1)
        allowed = _TOLERANCE * values + 1e-14 * values[0]
        if (residuals <= allowed)[:count].all():
            return values, vectors
        errors[step] = math.log((residuals / allowed)[:count].max())
        if step == _SECOND_CHECK:
            pace = (errors[_FIRST_CHECK] - errors[step]) / (step - _FIRST_CHECK)
            if _SPEEDING_UP * pace * (most_steps - step) < errors[step]:
                return None
        next_check = max(_SECOND_CHECK, step + 1 + step // 5)
    return None


def _steps_worth_taking(matrix: Centered, width: int) -> int:
    """Return how many steps take as long as forming the product and decomposing it."""
    order: int = min(matrix.rows.shape)
    # In passes over the rows with one vector, as measured.
    dense = order / 8 + order**3 / (2 * matrix.rows.size)
    return min(math.ceil(dense / width) + _SECOND_CHECK, order // (2 * width))


def _orthonormal(block: Floats, basis: Floats) -> Floats:
    """Twice, since once the basis has converged, the first pass leaves mostly rounding."""
    for _ in range(2):
        block = np.linalg.qr((block - (block @ basis.T) @ basis).T)[0].T
    return block
