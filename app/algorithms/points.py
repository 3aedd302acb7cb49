"""Rows under a metric, in coordinates where floating point is safe."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.algorithms.arrays import Flags, Floats, Ints
from app.algorithms.kernels.tiles import to_panels

Metric = Literal["euclidean", "manhattan", "cosine", "precomputed", "adjacency", "similarity"]
MATRIX_METRICS = ("precomputed", "adjacency", "similarity")
"""For these the values are not coordinates, but a distance, an edge or a likeness per pair."""

_ROWS_FOR_ORIGIN = 255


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
        origin = np.zeros(rows.shape[1])
        if metric == "cosine":
            return cls(directions(rows), metric, origin, 1.0)
        if metric not in MATRIX_METRICS:
            sample = rows[:: len(rows) // _ROWS_FOR_ORIGIN + 1]
            origin = np.sort(sample, axis=0)[len(sample) // 2]
        values = np.subtract(rows, origin, order="C")
        unit = math.ldexp(1, math.frexp(max(-values.min(), values.max()))[1])
        values /= unit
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

    def place(self, rows: Floats) -> Floats:
        """Return other rows in these coordinates."""
        return directions(rows) if self.metric == "cosine" else (rows - self.origin) / self.unit

    def restore(self, values: Floats) -> Floats:
        return values * self.unit + self.origin

    def subset(self, rows: Ints | Flags) -> "Points":
        """Return the points with these numbers, or those that are flagged."""
        if rows.dtype == np.bool_ and rows.all():
            return self
        values = self.values[np.ix_(rows, rows)] if self.is_matrix else self.values[rows]
        return replace(self, values=values)


def directions(rows: Floats) -> Floats:
    """Return rows at unit length. A row and its exact multiples come out identical."""
    units: Floats = rows / np.abs(rows).max(axis=1, keepdims=True)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    return units
