"""What one pass over a matrix tells of each of its columns."""

import functools

import numpy as np

from app.core.arrays import Floats
from app.core.kernels.columns import add_powers, find_bounds
from app.core.parallel import over_rows


def column_bounds(rows: Floats) -> tuple[Floats, Floats]:
    """Return each column's least and greatest value. With a NaN, the greatest is infinite."""

    def bounds(part: slice) -> tuple[Floats, Floats]:
        low, high = np.empty(rows.shape[1]), np.empty(rows.shape[1])
        find_bounds(rows[part], low, high)
        return low, high

    lows, highs = zip(*over_rows(bounds, rows), strict=True)
    return functools.reduce(np.minimum, lows), functools.reduce(np.maximum, highs)


def column_moments(rows: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean, and its sum of squares about that. The rows must lie near 0."""

    def powers(part: slice) -> Floats:
        sums = np.zeros((2, rows.shape[1]))
        add_powers(rows[part], sums)
        return sums

    sums = functools.reduce(np.add, over_rows(powers, rows))
    mean = sums[0] / len(rows)
    return mean, np.maximum(sums[1] - sums[0] * mean, 0.0)
