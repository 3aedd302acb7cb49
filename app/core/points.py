"""Rows under a metric, in coordinates where floating point is safe."""

import functools
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.arrays import Flags, Floats, Ints
from app.core.kernels.columns import find_origin, shift_and_scale
from app.core.kernels.tiles import to_panels
from app.core.moments import column_bounds, column_moments
from app.core.parallel import over_rows

Metric = Literal["euclidean", "manhattan", "cosine", "precomputed", "adjacency", "similarity"]
MATRIX_METRICS = ("precomputed", "adjacency", "similarity")
"""For these the values are not coordinates, but a distance, an edge or a likeness per pair."""

_ROWS_FOR_ORIGIN = 31
# Adding and taking away this rounds a unit row to about twelve decimals.
_COARSE = 1_536.0


@dataclass(frozen=True)
class Points:
    """The caller's rows are `values * unit + origin`; under cosine, only their directions.

    Distances by matrix product cancel to noise far from the origin (timestamps, say), and
    squares overflow in single precision. So the rows are moved to their middle and brought
    within 1. The origin is made of the data's own values and the unit is a power of two, so
    whole numbers stay exact, and with them any ties.
    """

    values: Floats
    metric: Metric
    origin: Floats
    unit: float

    @classmethod
    def of(cls, rows: Floats, metric: Metric) -> "Points":
        rows = np.ascontiguousarray(directions(rows) if metric == "cosine" else rows)
        origin, unit = np.zeros(rows.shape[1]), 1.0
        if metric != "cosine":
            low, high = column_bounds(rows)
            if metric not in MATRIX_METRICS:
                find_origin(np.sort(rows[:: len(rows) // _ROWS_FOR_ORIGIN + 1], axis=0), origin)
            unit = math.ldexp(1, math.frexp(np.maximum(high - origin, origin - low).max())[1])
        values = np.empty_like(rows)
        over_rows(lambda part: shift_and_scale(rows[part], origin, 1 / unit, values[part]), rows)
        return cls(values, metric, origin, unit)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_columns(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_matrix(self) -> bool:
        return self.metric in MATRIX_METRICS

    @functools.cached_property
    def panels(self) -> Floats:
        """The values again, laid out for the distance kernels."""
        return to_panels(self.values)

    @functools.cached_property
    def mean_variance(self) -> float:
        """The mean of the columns' variances."""
        return float(column_moments(self.values)[1].sum()) / self.values.size

    def transform(self, rows: Floats) -> Floats:
        """Return other rows in these coordinates."""
        return directions(rows) if self.metric == "cosine" else (rows - self.origin) / self.unit

    def inverse_transform(self, values: Floats) -> Floats:
        return values * self.unit + self.origin

    def with_values(self, values: Floats) -> "Points":
        """Return other points, given in these coordinates."""
        return Points(np.ascontiguousarray(values), self.metric, self.origin, self.unit)

    def subset(self, rows: Ints | Flags) -> "Points":
        """Return the points with these numbers, or those that are flagged."""
        if rows.dtype == np.bool_ and rows.all():
            return self
        values = self.values[np.ix_(rows, rows)] if self.is_matrix else self.values[rows]
        return self.with_values(values)


def directions(rows: Floats) -> Floats:
    """Return rows at unit length. They are rounded, so that a row and its multiples agree."""
    units: Floats = rows / np.abs(rows).max(axis=1, keepdims=True)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    units += _COARSE
    units -= _COARSE
    return units
