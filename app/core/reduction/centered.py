"""Products with centered rows, made without a centered copy."""

import functools
from dataclasses import dataclass

import numpy as np

from app.core.kernels import thin_products
from app.core.kernels.simd import LANES
from app.core.kernels.tiles import aligned_zeros
from app.core.parallel import blas_threads, over_rows, spans
from app.core.statistics import column_moments
from app.core.types import Floats

# Above this many columns, BLAS's own threads do well, and a sum for each slice would be large.
_NARROW = 256
# Above this many vectors, BLAS has enough arithmetic to hide its copying.
_THIN = 2 * LANES


@dataclass(frozen=True)
class Centered:
    """Rows less their mean. They lie near it already, so subtracting it late loses nothing."""

    rows: Floats
    mean: Floats
    column_squares: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Centered":
        return cls(rows, *column_moments(rows))

    @property
    def is_tall(self) -> bool:
        return bool(len(self.rows) >= self.rows.shape[1])

    def dense(self) -> Floats:
        return self.rows - self.mean

    def project(self, directions: Floats) -> Floats:
        """Return the rows' coordinates along each direction, as a row for each direction."""
        if len(directions) > _THIN:
            with blas_threads(self.rows.size * len(directions)):
                coordinates = directions @ self.rows.T
        else:
            parts = [
                self._project_few(directions[slice(*s)]) for s in spans(len(directions), LANES)
            ]
            coordinates = parts[0] if len(parts) == 1 else np.vstack(parts)
        coordinates -= (directions @ self.mean)[:, None]
        return coordinates

    def mix(self, weights: Floats) -> Floats:
        """Return the weighted sum of the rows, for each row of weights."""
        if len(weights) > _THIN:
            with blas_threads(self.rows.size * len(weights)):
                mixed = weights @ self.rows
        else:
            mixed = np.vstack(
                [self._mix_few(weights[slice(*s)]) for s in spans(len(weights), LANES)]
            )
        mixed -= np.outer(weights.sum(axis=1), self.mean)
        return mixed

    def product(self) -> Floats:
        """Return the smaller of the scatter matrix and the Gram matrix."""
        rows = self.rows
        if self.is_tall and rows.shape[1] <= _NARROW:
            product = functools.reduce(
                np.add, over_rows(lambda part: rows[part].T @ rows[part], rows)
            )
        else:
            with blas_threads(rows.size * min(rows.shape)):
                product = rows.T @ rows if self.is_tall else rows @ rows.T
        if self.is_tall:
            product -= len(rows) * np.outer(self.mean, self.mean)
        else:
            product -= product.mean(axis=0)
            product -= product.mean(axis=1, keepdims=True)
        return product

    def times_product(self, block: Floats) -> Floats:
        """Return `block @ self.product()` without forming the product."""
        return self.mix(self.project(block)) if self.is_tall else self.project(self.mix(block))

    def _project_few(self, directions: Floats) -> Floats:
        rows, thin = self.rows, _as_lanes(directions)
        result = np.empty((len(rows), len(directions)))

        def fill(part: slice) -> None:
            lanes = np.empty((len(rows[part]), LANES))
            thin_products.multiply(rows[part], thin, lanes)
            result[part] = lanes[:, : len(directions)]

        over_rows(fill, rows)
        return result.T

    def _mix_few(self, weights: Floats) -> Floats:
        rows, thin = self.rows, _as_lanes(weights)

        def partial_sum(part: slice) -> Floats:
            lanes = aligned_zeros(rows.shape[1], LANES)
            thin_products.add_transposed_product(rows[part], thin[part], lanes)
            return lanes

        return functools.reduce(np.add, over_rows(partial_sum, rows)).T[: len(weights)]


def _as_lanes(vectors: Floats) -> Floats:
    lanes = aligned_zeros(vectors.shape[1], LANES)
    lanes[:, : len(vectors)] = vectors.T
    return lanes
