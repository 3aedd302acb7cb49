"""The largest eigenvalues of a matrix's product with itself, by the solver that suits its shape."""

from dataclasses import dataclass

import numpy as np

from app.algorithms.arrays import Floats

# Below this order, decomposing the whole product is as quick as anything.
_SMALL = 400
_SPARE_VECTORS = 6
# A product with a thin block runs at about this share of the speed of a full one.
_THIN_EFFICIENCY = 0.4


@dataclass(frozen=True)
class Centred:
    """Rows less their mean. They lie near it already, so subtracting it late loses nothing."""

    rows: Floats
    mean: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Centred":
        return cls(rows, np.ones(len(rows)) @ rows / len(rows))

    @property
    def is_tall(self) -> bool:
        return bool(len(self.rows) >= self.rows.shape[1])

    def dense(self) -> Floats:
        return self.rows - self.mean

    def column_squares(self) -> Floats:
        squares = np.einsum("ij,ij->j", self.rows, self.rows) - len(self.rows) * self.mean**2
        result: Floats = np.maximum(squares, 0)
        return result

    def project(self, directions: Floats) -> Floats:
        """Return the rows' coordinates along each direction, as a row for each direction."""
        coordinates = directions @ self.rows.T
        coordinates -= (directions @ self.mean)[:, None]
        return coordinates

    def mix(self, weights: Floats) -> Floats:
        """Return the weighted sum of the rows, for each row of weights."""
        mixed: Floats = weights @ self.rows - np.outer(weights.sum(axis=1), self.mean)
        return mixed

    def product(self) -> Floats:
        """Return the smaller of the scatter matrix and the Gram matrix."""
        if self.is_tall:
            return self.rows.T @ self.rows - len(self.rows) * np.outer(self.mean, self.mean)
        gram = self.rows @ self.rows.T
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        return gram

    def times_product(self, block: Floats) -> Floats:
        """Return `block @ self.product()` without forming the product."""
        return self.mix(self.project(block)) if self.is_tall else self.project(self.mix(block))


def largest_eigenpairs(matrix: Centred, count: int | None) -> tuple[Floats, Floats]:
    """Return falling eigenvalues of `matrix.product()`, and a row for each eigenvector.

    There are at least `count`, and with them any that tie with the last; or with `None`, all.
    """
    order = min(matrix.rows.shape)
    is_few = count is not None and order > max(_SMALL, 20 * (count + _SPARE_VECTORS))
    if count and is_few and (found := _block_lanczos(matrix, order, count)):
        return found
    values, vectors = np.linalg.eigh(matrix.product())
    return values[::-1], vectors[:, ::-1].T


def _block_lanczos(matrix: Centred, order: int, count: int) -> tuple[Floats, Floats] | None:
    """Grow a Krylov basis until the leading pairs are exact, or give up with `None`.

    A spectrum with a gap needs a few passes over the rows. If the passes come to cost as much as
    half the product would, the product is formed, and further steps are cheap.
    """
    width = count + _SPARE_VECTORS
    most_steps = order // (2 * width)
    steps_on_rows = _THIN_EFFICIENCY * order / (8 * width)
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
