"""Transforms that tame a skewed column. Each keeps the order of the values."""

from dataclasses import dataclass

import numpy as np

from app.core.types import Floats

# Below this quantile of the sizes, `log` is about linear, so that a few tiny values make no tail.
_LINEAR_BELOW = 0.1
_MOST_KNOTS = 1_000


@dataclass(frozen=True)
class Log:
    """The inverse hyperbolic sine: a logarithm for large values, and defined for all."""

    small: float

    @classmethod
    def of(cls, column: Floats) -> "Log":
        sizes = np.abs(column[column != 0])
        return cls(float(np.quantile(sizes, _LINEAR_BELOW)) if len(sizes) else 1.0)

    def transform(self, column: Floats) -> Floats:
        return np.arcsinh(column / self.small)

    def inverse_transform(self, column: Floats) -> Floats:
        # Further out, the result would pass the largest value that a column may hold.
        values: Floats = np.sinh(column.clip(-230, 230)) * self.small
        return values


@dataclass(frozen=True)
class Quantile:
    """The share of the fitted values that are smaller, with half of those that are equal."""

    knots: list[float]
    shares: list[float]

    @classmethod
    def of(cls, column: Floats) -> "Quantile":
        in_order = np.sort(column)
        knots = np.unique(in_order[np.linspace(0, len(column) - 1, _MOST_KNOTS).astype(int)])
        ranks = in_order.searchsorted(knots, "left") + in_order.searchsorted(knots, "right")
        return cls(knots.tolist(), (ranks / (2 * len(column))).tolist())

    def transform(self, column: Floats) -> Floats:
        return np.interp(column, self.knots, self.shares)

    def inverse_transform(self, column: Floats) -> Floats:
        return np.interp(column, self.shares, self.knots)


Transform = Log | Quantile
TRANSFORMS: dict[str, type[Transform]] = {"log": Log, "quantile": Quantile}
