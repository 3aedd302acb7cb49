"""Rows under a metric, in coordinates where floating point is safe."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from app.core.errors import DataError
from app.core.kernels.columns import find_origin, shift_and_scale
from app.core.kernels.tiles import to_panels
from app.core.metrics import EUCLIDEAN, METRICS
from app.core.metrics.base import Metric
from app.core.parallel import over_rows
from app.core.statistics import DistinctRows, column_bounds, column_moments
from app.core.types import Flags, Floats, Ints, State

LARGEST_VALUE = 1e100
"""Results such as the inertia are sums of squares, which must fit in a float."""
ROUNDING = 1e-12
"""In the points' unit. A fitted row sent again lands this close to itself, or closer."""

_ROWS_FOR_ORIGIN = 31


@dataclass(frozen=True)
class Points:
    """The caller's rows, as the metric normalizes them, are `values * unit + origin`.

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
    def of(cls, rows: Floats, metric: Metric = EUCLIDEAN) -> "Points":
        """Take finite rows that the metric can measure."""
        rows = np.ascontiguousarray(metric.normalize(rows), np.float64)
        origin, unit = np.zeros(rows.shape[1]), 1.0
        if not metric.is_spherical:
            low, high = column_bounds(rows)
            if not metric.is_matrix:
                find_origin(np.sort(rows[:: len(rows) // _ROWS_FOR_ORIGIN + 1], axis=0), origin)
            unit = math.ldexp(1, math.frexp(np.maximum(high - origin, origin - low).max())[1])
        values = np.empty_like(rows)
        over_rows(lambda part: shift_and_scale(rows[part], origin, 1 / unit, values[part]), rows)
        return cls(values, metric, origin, unit)

    @classmethod
    def from_state(cls, state: State) -> "Points":
        return cls(state["anchors"], METRICS[state["metric"]], state["origin"], state["unit"])

    def state(self) -> State:
        return {
            "anchors": self.values,
            "metric": self.metric.name,
            "origin": self.origin,
            "unit": self.unit,
        }

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_columns(self) -> int:
        return int(self.values.shape[1])

    @functools.cached_property
    def panels(self) -> Floats:
        """The values again, laid out for the distance kernels."""
        return to_panels(self.values)

    @functools.cached_property
    def mean_variance(self) -> float:
        """The mean of the columns' variances."""
        return float(column_moments(self.values)[1].sum()) / self.values.size

    @functools.cached_property
    def distinct(self) -> DistinctRows:
        """Copies of a row must share a label, so a method that could part them fits `unique()`."""
        return DistinctRows.of(self.values)

    def unique(self) -> "Points":
        return self if len(self.distinct) == len(self) else self.subset(self.distinct.index)

    def transform(self, rows: Floats) -> Floats:
        """Return other rows in these coordinates. One that cannot be measured is not finite."""
        with np.errstate(all="ignore"):
            return np.ascontiguousarray((self.metric.normalize(rows) - self.origin) / self.unit)

    def inverse_transform(self, values: Floats) -> Floats:
        return values * self.unit + self.origin

    def with_values(self, values: Floats) -> "Points":
        """Return other points, given in these coordinates."""
        return replace(self, values=np.ascontiguousarray(values))

    def as_euclidean(self) -> "Points":
        return self if self.metric is EUCLIDEAN else replace(self, metric=EUCLIDEAN)

    def subset(self, rows: Ints | Flags) -> "Points":
        """Return the points with these numbers, or those that are flagged."""
        if rows.dtype == np.bool_ and rows.all():
            return self
        return self.with_values(self.values[np.ix_(rows, rows) if self.metric.is_matrix else rows])

    def sample(self, most: int, rng: np.random.Generator) -> "Points":
        return self if len(self) <= most else self.subset(draw(len(self), most, rng))


def draw(n_rows: int, most: int, rng: np.random.Generator) -> Ints:
    """Return the numbers of a sample without replacement, in rising order."""
    return np.arange(n_rows) if n_rows <= most else np.sort(rng.choice(n_rows, most, replace=False))


def require_measurable(new_rows: Floats, metric: Metric = EUCLIDEAN) -> Floats:
    usable = (np.abs(new_rows) <= LARGEST_VALUE).all(axis=1)
    if not usable.all():
        row = int(np.argmin(usable))
        raise DataError(f"Row {row} {metric.why_undefined.format('')}. Remove it.", row)
    return new_rows
