"""Fitting a preprocessor, and the rows that it was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.errors import DataError, Notice, name_some, quote
from app.core.metrics.base import Metric
from app.core.points import LARGEST_VALUE, Points
from app.core.preprocessing import missing, scaler
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.preprocessor import Preprocessor
from app.core.reduction.pca import Pca
from app.core.statistics import column_bounds, column_moments
from app.core.types import Flags, Floats, Ints

_SMALLEST_SPREAD = 1e-100
_DOMINANT_SHARE = 0.9
_ROWS_FOR_SHARES = 2_000


@dataclass(frozen=True)
class Features:
    values: Floats
    """What the method sees: finite, scaled and perhaps projected."""
    raw: Floats
    """The same rows in the caller's units."""
    preprocessor: Preprocessor
    table: Columns
    kept: Ints | None
    """The numbers of these rows in the table, if any were dropped."""
    notices: Sequence[Notice]

    @classmethod
    def of(
        cls, table: Columns, encoder: Encoder, strategy: str = "error", scale: str = "none"
    ) -> "Features":
        """`strategy` says what to do with a gap: `error`, `drop`, `mean` or `median`."""
        raw, _ = encoder.transform(table)
        kept, notices = None, []
        low, high = column_bounds(raw)
        if max(-low.min(), high.max()) > LARGEST_VALUE:
            missing.require_moderate(raw, encoder)
            raw, kept, notice = missing.handle(raw, strategy, encoder)
            low, high = column_bounds(raw)
            notices.append(notice)

        constant = scaler.is_rounding(low, high)
        if constant.any():
            notices.append(_constant(encoder, constant))
            raw = np.where(constant, low, raw) if (constant & (low < high)).any() else raw
        fitted = scaler.fit(scale, raw, constant, unscaled=encoder.indicators)
        _require_workable_spread(np.where(constant, 0, high - low), fitted)
        # Filling gaps with a column's mean or median leaves that value as it was.
        preprocessor = Preprocessor(encoder, lambda: missing.fill_values(raw, strategy), fitted)
        values = raw if scale == "none" else fitted.transform(raw)
        return cls(values, raw, preprocessor, table, kept, notices)

    @property
    def names(self) -> Sequence[str]:
        return self.preprocessor.encoder.names

    def table_rows(self, rows: Any) -> Any:
        """Return the numbers that these rows have in the table."""
        return rows if self.kept is None else self.kept[rows]

    def of_kept_rows(self, per_row: NDArray[Any]) -> NDArray[Any]:
        return per_row if self.kept is None else per_row[self.kept]

    def points(self, metric: Metric) -> Points:
        """Return the values under a metric, or refuse those that it cannot measure."""
        if (undefined := metric.first_undefined(self.values)) is not None:
            row = int(self.table_rows(undefined))
            why = metric.why_undefined.format("" if self.values is self.raw else " once prepared")
            raise DataError(f"Row {row} {why}. Remove the row, or use another metric.", row)
        columns = (source.name for source in self.preprocessor.encoder.owners)
        return Points.of(metric.validate(self.values, columns), metric)

    def with_pca(self, pca: Pca, points: Points) -> "Features":
        """Take the features' own `points`, and return their principal components."""
        # PCA centers the rows, which would turn a short row away from its direction.
        of_directions = points.metric.is_spherical
        fit = pca.fit(Points.of(points.values) if of_directions else points.as_euclidean())
        projection = replace(fit.projection, of_directions=of_directions)
        preprocessor = replace(self.preprocessor, projection=projection)
        return replace(
            self, values=np.ascontiguousarray(fit.coordinates), preprocessor=preprocessor
        )


def dominant_column(features: Features) -> list[Notice]:
    """Warn if one column has nearly all the variance, and so decides the distances."""
    sample = features.values[:: len(features.values) // _ROWS_FOR_SHARES + 1]
    _, squares = column_moments(sample - sample[0])
    largest = int(squares.argmax())
    if np.count_nonzero(squares) < 2 or squares[largest] < _DOMINANT_SHARE * squares.sum():
        return []
    message = (
        f"Column {quote(features.names[largest])} has {squares[largest] / squares.sum():.0%} of "
        "the variance, so it decides nearly every distance. If the columns have different units, "
        'add "scale": "standard".'
    )
    return [Notice("dominant_column", message)]


def _require_workable_spread(extents: Floats, fitted: scaler.Scaler) -> None:
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        widest = (extents / fitted.spread).max()
    if not (widest == 0 or _SMALLEST_SPREAD <= widest <= 2 * LARGEST_VALUE):
        raise DataError(
            f"The widest column spans {widest:g}, outside the limits of {_SMALLEST_SPREAD:g} and "
            f'{LARGEST_VALUE:g}. Use another unit, or "scale": "minmax".'
        )


def _constant(encoder: Encoder, constant: Flags) -> Notice:
    flat = [encoder.names[number] for number in np.flatnonzero(constant).tolist()]
    return Notice(
        "constant_column",
        f"The same in every row, so they tell no rows apart: {name_some(flat)}. "
        "You can name them in `exclude`.",
    )
