"""The largest eigenvalues of a matrix's product with itself, by the solver that suits its shape."""

import numpy as np

from app.algorithms.arrays import Floats
from app.algorithms.kernels.tiles import padded
from app.algorithms.parallel import blas_threads
from app.algorithms.reduction.centred import Centred

# Below this order, decomposing the whole product is as quick as anything.
_SMALL = 400
_SPARE_VECTORS = 4


def largest_eigenpairs(matrix: Centred, count: int | None) -> tuple[Floats, Floats]:
    """Return falling eigenvalues of `matrix.product()`, and a row for each eigenvector.

    There are at least `count`, and with them any that tie with the last; or with `None`, all.
    """
    order = min(matrix.rows.shape)
    is_few = count is not None and order > max(_SMALL, 20 * padded(count + _SPARE_VECTORS))
    if count and is_few and (found := _block_lanczos(matrix, order, count)):
        return found
    product = matrix.product()
    with blas_threads(order**3):
        values, vectors = np.linalg.eigh(product)
    return values[::-1], vectors[:, ::-1].T


def _block_lanczos(matrix: Centred, order: int, count: int) -> tuple[Floats, Floats] | None:
    """Grow a Krylov basis until the leading pairs are exact, or give up with `None`.

    A spectrum with a gap needs a few passes over the rows. If the passes come to cost as much as
    half the product would, the product is formed, and further steps are cheap.
    """
    width = padded(count + _SPARE_VECTORS)
    most_steps = order // (2 * width)
    steps_on_rows = order / (8 * width)
    basis, images = np.empty((2, most_steps * width, order))
    projected = np.zeros((len(basis), len(basis)))
    block, product = np.random.default_rng(0).standard_normal((width, order)), None
    next_check = 2
    for step in range(most_steps):
        start, stop = step * width, (step + 1) * width
        basis[start:stop] = block = _orthonormal(block, basis[:start])
        if product is None and step >= steps_on_rows:
            product = matrix.product()
        images[start:stop] = block = (
            matrix.times_product(block) if product is None else block @ product
        )
        projected[start:stop, :stop] = block @ basis[:stop].T
        if step < next_check:
            continue
        next_check = step + 1 + step // 6
        values, rotation = np.linalg.eigh(projected[:stop, :stop])
        values, rotation = values[::-1], rotation[:, ::-1][:, :count].T
        vectors = rotation @ basis[:stop]
        residuals = np.linalg.norm(
            rotation @ images[:stop] - values[:count, None] * vectors, axis=1
        )
        if (residuals <= 1e-9 * values[:count] + 1e-14 * values[0]).all():
            tied = values[count] >= values[count - 1] * (1 - 1e-6)
            return None if tied else (values[:count], vectors)
    return None


def _orthonormal(block: Floats, basis: Floats) -> Floats:
    """Twice, since once the basis has converged, the first pass leaves mostly rounding."""
    for _ in range(2):
        block = np.linalg.qr((block - (block @ basis.T) @ basis).T)[0].T
    return block
