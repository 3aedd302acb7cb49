"""Putting columns on one scale, and taking results back to the caller's units."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from app.core.preprocessing.counts import count_factors, negative_count, usual_total
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.sampling import repeated
from app.core.types import Flags, Floats

# A category that is nearly always one value is not blown up to the variance of the others.
_LEAST_VARIANCE = 0.25
# In deviations. Further out, `balanced` goes on as a logarithm.
_USUAL = 3.0
_SHARE_OF_EACH_TAIL = 0.01


@dataclass(frozen=True)
class Scaler:
    """Each column's `(value - shift) / spread`, and what the other fields add."""

    shift: Floats
    spread: Floats
    factors: Floats | None = None
    """The columns' weights, which come last."""
    compressed: Flags | None = None
    """The columns whose far values are drawn in."""
    by_row: Flags | None = None
    """The columns over which each row is standardised first."""
    total: float | None = None
    """If given, those columns are counts, which are brought to this total and logged instead."""

    @property
    def is_linear(self) -> bool:
        return self.compressed is None and self.by_row is None

    @property
    def units(self) -> Floats:
        """What 1 in each scaled column is to the caller, if the scaling is linear."""
        return self.spread if self.factors is None else self.spread / self.factors

    def transform(self, rows: Floats) -> Floats:
        """The result may be `rows` itself."""
        if self.is_linear and not self.shift.any() and (self.units == 1).all():
            return rows
        scaled = rows - self.shift
        if self.by_row is not None:
            scaled[:, self.by_row] = self.shapes(rows)
        scaled /= self.spread
        if self.compressed is not None:
            far = (np.abs(scaled) > _USUAL) & self.compressed
            scaled[far] = np.copysign(_USUAL + np.log1p(np.abs(scaled[far]) - _USUAL), scaled[far])
        return scaled if self.factors is None else scaled * self.factors

    def inverse_transform(self, rows: Floats, like: Floats | None = None) -> Floats:
        """Where rows were standardised, each gets the mean and deviation of its row in `like`."""
        rows = rows / (1 if self.factors is None else self.factors)
        if self.compressed is not None:
            far = (np.abs(rows) > _USUAL) & self.compressed
            beyond = np.minimum(np.abs(rows[far]) - _USUAL, 230)
            rows[far] = np.copysign(_USUAL + np.expm1(beyond), rows[far])
        if self.by_row is not None and self.total is not None:
            totals = self.total if like is None else like[:, self.by_row].sum(axis=1, keepdims=True)
            rows[:, self.by_row] = np.expm1(rows[:, self.by_row].clip(0, 230)) * totals / self.total
        elif self.by_row is not None and like is not None:
            means, deviations = self._of_rows(like)
            rows[:, self.by_row] = rows[:, self.by_row] * deviations + means
        return rows * self.spread + self.shift

    def shapes(self, rows: Floats) -> Floats:
        """Return the columns of `by_row`, with each row standardised."""
        if self.total is not None:
            counts = rows[:, self.by_row].clip(0)
            logs: Floats = np.log1p(counts * count_factors(counts.sum(axis=1), self.total)[:, None])
            return logs
        means, deviations = self._of_rows(rows)
        shapes: Floats = (rows[:, self.by_row] - means) / np.where(
            deviations > 0, deviations, np.inf
        )
        return shapes

    def _of_rows(self, rows: Floats) -> tuple[Floats, Floats]:
        part = rows[:, self.by_row]
        low, high = part.min(axis=1, keepdims=True), part.max(axis=1, keepdims=True)
        deviations = part.std(axis=1, keepdims=True).clip(1e-200, 1e200)
        return part.mean(axis=1, keepdims=True), np.where(is_rounding(low, high), 0, deviations)


def fit(
    method: str, rows: Floats, constant: Flags, encoder: Encoder, weights: Floats | None
) -> Scaler:
    """Return the scaling of that name. A column with no spread is only shifted."""
    # Gower's distance needs every range, a text's too.
    unscaled = encoder.indicators | (encoder.of_text & (method != "minmax"))
    if method == "counts":
        are_counts = encoder.where(lambda source: source.is_amount)
        total = usual_total(rows[:, are_counts].sum(axis=1))
        plain = Scaler(np.zeros(rows.shape[1]), np.ones(rows.shape[1]))
        return replace(plain, by_row=are_counts, total=total) if are_counts.any() else plain
    if method in ("none", "rows"):
        by_row = ~unscaled if method == "rows" and not unscaled.all() else None
        return Scaler(np.zeros(rows.shape[1]), np.ones(rows.shape[1]), by_row=by_row)
    if method == "standard":
        shift, spread = _moments(rows, weights)
    elif method == "minmax":
        rows = rows if weights is None else rows[weights > 0]
        shift, spread = rows.min(axis=0), np.ptp(rows, axis=0)
    else:
        rows = repeated(rows, weights)
        if method == "balanced":
            return _balanced(rows, constant, encoder)
        lower, shift, upper = np.percentile(rows, [25, 50, 75], axis=0)
        spread = upper - lower
        constant = constant | is_rounding(lower, upper)
    is_flat = constant | unscaled | (spread == 0)
    return Scaler(np.where(unscaled, 0, shift), np.where(is_flat, 1, spread))


def require_counts(
    rows: Floats, fitted: Scaler, encoder: Encoder, number_of: Callable[[int], int]
) -> None:
    if fitted.by_row is not None and (is_negative := (rows < 0) & fitted.by_row).any():
        row, feature = divmod(int(is_negative.argmax()), rows.shape[1])
        raise negative_count(rows[row, feature], encoder.owners[feature].name, int(number_of(row)))


def _moments(rows: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    # Measured in its own range, a column's squares neither overflow nor vanish.
    low, extent = rows.min(axis=0), np.ptp(rows, axis=0)
    unit_range = (rows - low) / np.where(extent > 0, extent, 1)
    mean = np.average(unit_range, axis=0, weights=weights)
    variance = np.average(np.square(unit_range - mean), axis=0, weights=weights)
    return low + mean * extent, np.sqrt(variance) * extent


def _balanced(rows: Floats, constant: Flags, encoder: Encoder) -> Scaler:
    """Give each column a variance of about 1, be it a number, a category or a whole vector."""
    is_number = encoder.where(lambda source: source.layout == "scalar")
    scaler = Scaler(np.zeros(len(constant)), np.ones(len(constant)))
    ends = np.cumsum(np.bincount(encoder.column_numbers)).tolist()
    for source, start, stop in zip(encoder.sources, [0, *ends], ends, strict=False):
        block = rows[:, start:stop]
        if source.layout == "indicators":
            scaler.spread[start:stop] = math.sqrt(max(block.var(axis=0).sum(), _LEAST_VARIANCE))
        elif source.layout == "vector":
            scaler.spread[start:stop] = np.linalg.norm(_moments(block)[1]) or 1
        else:
            [scaler.shift[start]], [spread] = _moments(winsorized(block[:, 0])[:, None])
            scaler.spread[start] = 1 if constant[start] else spread or 1
    return replace(scaler, compressed=is_number) if is_number.any() else scaler


def winsorized(column: Floats) -> Floats:
    return column.clip(*winsorizing_bounds(column))


def winsorizing_bounds(column: Floats) -> tuple[float, float]:
    """They draw in the farthest few values at each end, unless those are all that differs."""
    count = min(math.ceil(_SHARE_OF_EACH_TAIL * len(column)), len(column) // 10)
    low, high = np.partition(column, [count, -1 - count])[[count, -1 - count]]
    return (-math.inf, math.inf) if is_rounding(low, high) else (low, high)


def is_rounding(low: Floats, high: Floats) -> Flags:
    """Say where two values differ by no more than 0.1 + 0.2 does from 0.3."""
    return high - low <= 2 * sys.float_info.epsilon * np.maximum(-low, high)
