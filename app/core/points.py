"""Rows under a metric, in coordinates where floating point is safe."""

import functools
import math
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from app.core.errors import DataError, Message
from app.core.kernels.columns import count_tiny, find_origin, shift_and_scale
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
_WORTH_SHARING, _LEAST_EXTENT = 5_000_000, 1 / 16
_MOST_REPLICAS = 100_000
_MOST_REPEATED_CELLS = 2_000_000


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
    weights: Floats | None = None
    """How many rows each stands for. One of weight 0 gets a label, and has no say in the fit."""
    categories: Ints | None = None
    """For each column, the number of the category that it is an indicator of, or -1."""
    gaps: Flags | None = None
    """The cells that had no value, whatever fills them now."""
    coordinates: "Points | None" = None
    """The same rows as Euclidean points, where the values are in a form of the metric's own."""
    unreduced: "Points | None" = None
    """The same rows before a projection, which hides their categories and gaps."""
    raw: Floats | None = None
    """The same rows before any scaling, which other rows have no say in."""
    counts: Any = None
    """The same rows as a dense or sparse matrix of counts, if that is all that they are."""
    blank: Flags | None = None
    """The rows that say nothing, such as empty replies, and are all the same."""

    @classmethod
    def of(cls, rows: Floats, metric: Metric = EUCLIDEAN) -> "Points":
        """Refuse rows that are not finite, or that the metric cannot measure."""
        rows = given = np.asarray(rows)
        if rows.ndim != 2 or not rows.size or rows.dtype.kind not in "biuf":
            raise DataError("The rows should be a matrix of numbers, with at least one cell.")
        with np.errstate(all="ignore"):
            rows = np.ascontiguousarray(metric.normalize(rows), np.float64)
        origin, unit = np.zeros(rows.shape[1]), 1.0
        low, high = column_bounds(rows)
        if not np.isfinite(high).all() or not np.isfinite(low).all():
            cause = metric.why_undefined.format("") if metric.ignores_length else "is not finite"
            row = int(np.argmin(np.isfinite(rows).all(axis=1)))
            raise DataError(Message(cause, "Correct it, or remove it.", row=row))
        if _are_fit_as_they_are(rows, low, high):
            return cls(rows, metric, origin, metric.unit or unit)
        if metric.unit is None:
            if not metric.is_matrix:
                find_origin(np.sort(rows[:: len(rows) // _ROWS_FOR_ORIGIN + 1], axis=0), origin)
            unit = math.ldexp(1, math.frexp(np.maximum(high - origin, origin - low).max())[1])
        values = np.empty_like(rows) if np.may_share_memory(rows, given) else rows
        over_rows(lambda part: shift_and_scale(rows[part], origin, 1 / unit, values[part]), rows)
        return cls(values, metric, origin, metric.unit or unit)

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

    def __getstate__(self) -> State:
        """The panels would lose their alignment in memory."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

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
        if self.weights is None:
            return float(column_moments(self.values)[1].sum()) / self.values.size
        offsets = self.values - np.average(self.values, axis=0, weights=self.weights)
        return float(np.average(np.square(offsets).mean(axis=1), weights=self.weights))

    @functools.cached_property
    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def with_weight(self) -> "Points":
        """Return the points whose weight is above 0."""
        return self if self.weights is None else self.subset(self.weights > 0)

    @functools.cached_property
    def distinct(self) -> DistinctRows:
        """Copies of a row must share a label, so a method that could part them fits `unique()`."""
        return DistinctRows.of(self.values)

    def unique(self) -> "Points":
        return self if len(self.distinct) == len(self) else self.subset(self.distinct.index)

    def transform(self, rows: Floats) -> Floats:
        """Return other rows in these coordinates. One that cannot be measured is not finite."""
        with np.errstate(all="ignore"):
            rows = np.ascontiguousarray(self.metric.normalize(rows), np.float64)
        if self.metric.unit is not None:
            return rows
        if rows.shape[1] != len(self.origin):
            raise ValueError("The rows have another width than the points.")
        shift_and_scale(rows, self.origin, 1 / self.unit, values := np.empty_like(rows))
        return values

    def inverse_transform(self, values: Floats) -> Floats:
        return values * self.unit + self.origin

    def with_values(self, values: Floats) -> "Points":
        """Return other points, given in these coordinates."""
        return Points(np.ascontiguousarray(values), self.metric, self.origin, self.unit)

    def as_euclidean(self) -> "Points":
        if self.coordinates is not None:
            return self.coordinates
        return self if self.metric is EUCLIDEAN else replace(self, metric=EUCLIDEAN)

    def subset(self, rows: Ints | Flags) -> "Points":
        """Return the points with these numbers, or those that are flagged."""
        if rows.dtype == np.bool_ and rows.all():
            return self
        values = self.values[np.ix_(rows, rows) if self.metric.is_matrix else rows]
        return replace(
            self,
            values=np.ascontiguousarray(values),
            weights=None if self.weights is None else self.weights[rows],
            raw=None,
            counts=None,
            blank=None,
            gaps=None if self.gaps is None else self.gaps[rows],
            coordinates=None if self.coordinates is None else self.coordinates.subset(rows),
            unreduced=None if self.unreduced is None else self.unreduced.subset(rows),
        )

    def repeated(self, rows: Ints) -> "Points":
        """Return the points that `replicas` gives for the weights, which then have none."""
        plain = None if self.coordinates is None else replace(self.coordinates, weights=None)
        return replace(self, weights=None, coordinates=plain).subset(rows)

    def first(self, most: int) -> "Points":
        return self if len(self) <= most else self.subset(np.arange(most))

    def sample(self, most: int, rng: np.random.Generator) -> "Points":
        return self if len(self) <= most else self.subset(draw(len(self), most, rng))


def _are_fit_as_they_are(rows: Floats, low: Floats, high: Floats) -> bool:
    """Embeddings lie within 1 already, and a copy of many would double the memory."""
    is_within = max(-low.min(), high.max()) <= 1 and (high - low).max() >= _LEAST_EXTENT
    if rows.size < _WORTH_SHARING or not is_within or not rows.flags.writeable:
        return False
    return not any(over_rows(lambda part: count_tiny(rows[part]), rows))


def draw(n_rows: int, most: int, rng: np.random.Generator) -> Ints:
    """Return the numbers of a sample without replacement, in rising order."""
    return np.arange(n_rows) if n_rows <= most else np.sort(rng.choice(n_rows, most, replace=False))


def replicas(weights: Floats, n_columns: int) -> Ints:
    """Return each row's number as often as its weight says, for what has no weighted form.

    Whole weights are met exactly while the rows fit. Others get a systematic sample.
    """
    total = float(weights.sum())
    size = total if (weights % 1 == 0).all() else max(total, len(weights))
    most = max(len(weights), min(_MOST_REPLICAS, _MOST_REPEATED_CELLS // n_columns))
    count = round(min(size, most))
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) * (total / count))


def require_measurable(new_rows: Floats, metric: Metric = EUCLIDEAN) -> Floats:
    usable = (np.abs(new_rows) <= LARGEST_VALUE).all(axis=1)
    if not usable.all():
        row = int(np.argmin(usable))
        raise DataError(Message(metric.why_undefined.format(""), "Remove it.", row=row))
    return new_rows
