"""Putting columns on one scale, and taking results back to the caller's units."""

import sys
from dataclasses import dataclass

import numpy as np

from app.core.types import Flags, Floats


@dataclass(frozen=True)
class Scaler:
    """Each column's `(value - shift) / spread`."""

    shift: Floats
    spread: Floats

    def transform(self, rows: Floats) -> Floats:
        scaled = rows - self.shift
        scaled /= self.spread
        return scaled

    def inverse_transform(self, rows: Floats) -> Floats:
        return rows * self.spread + self.shift


def fit(method: str, rows: Floats, constant: Flags, unscaled: Flags) -> Scaler:
    """Return scikit-learn's scaling of that name. A column with no spread is only shifted."""
    if method == "standard":
        # Measured in its own range, a column's squares neither overflow nor vanish.
        low, extent = rows.min(axis=0), np.where(constant, 1, np.ptp(rows, axis=0))
        unit_range = (rows - low) / extent
        shift, spread = low + unit_range.mean(axis=0) * extent, unit_range.std(axis=0) * extent
    elif method == "minmax":
        shift, spread = rows.min(axis=0), np.ptp(rows, axis=0)
    elif method == "robust":
        lower, shift, upper = np.percentile(rows, [25, 50, 75], axis=0)
        spread = upper - lower
        constant = constant | is_rounding(lower, upper)
    else:
        return Scaler(np.zeros(rows.shape[1]), np.ones(rows.shape[1]))
    return Scaler(np.where(unscaled, 0, shift), np.where(constant | unscaled, 1, spread))


def is_rounding(low: Floats, high: Floats) -> Flags:
    """Say where two values differ by no more than 0.1 + 0.2 does from 0.3."""
    return high - low <= 2 * sys.float_info.epsilon * np.maximum(-low, high)
