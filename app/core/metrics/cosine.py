"""One less the cosine of the angle. Between unit rows, it is half the squared distance."""

import numpy as np

from app.core.metrics.base import Metric
from app.core.types import Flags, Floats

# Adding and taking away this rounds a unit row to about twelve decimals.
_COARSE = 1_536.0


class Cosine(Metric):
    has_mean = is_spherical = ignores_length = True
    unit = 1.0
    why_undefined = "is all zeros{}, so it has no direction and no cosine"

    def finish(self, totals: Floats) -> Floats:
        return totals / 2

    def undefined(self, rows: Floats) -> Flags:
        return np.logical_not(rows.any(axis=1))

    def normalize(self, rows: Floats) -> Floats:
        """The unit rows are rounded, so that a row and its multiples agree."""
        units: Floats = rows / np.abs(rows).max(axis=1, keepdims=True)
        units /= np.linalg.norm(units, axis=1, keepdims=True)
        units += _COARSE
        units -= _COARSE
        return units

    def unfinish(self, distance: float) -> float:
        return 2 * distance
