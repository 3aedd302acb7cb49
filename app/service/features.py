"""From a table to the matrix that the algorithms work on, and from there back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.arrays import Flags, Floats, Ints
from app.core.moments import column_bounds, column_moments
from app.core.points import Points
from app.core.preprocessing import scaling
from app.core.progress import silent
from app.core.reduction.pca import Pca, Projection
from app.errors import InvalidRequestError, Notice, name_some, quote
from app.formats.table import Name, Table
from app.service import gaps
from app.service.encoding import Encoding
from app.service.gaps import LARGEST_VALUE

_SMALLEST_SPREAD = 1e-100
_DOMINANT_SHARE = 0.9
_ROWS_FOR_SHARES = 2_000


@dataclass(frozen=True)
class Features:
    values: Floats
    """What the method sees: finite, scaled and perhaps projected."""
    raw: Floats
    """The same rows in the caller's units."""
    encoding: Encoding
    scaling: scaling.Scaling
    table: Table
    kept: Ints | None
    """The numbers of these rows in the table, if any were dropped."""
    notices: Sequence[Notice]
    projection: Projection | None = None

    @property
    def names(self) -> Sequence[str]:
        return self.encoding.names

    def undo(self, values: Floats) -> Floats:
        """Return rows like `values` in the caller's columns and units."""
        return self.scaling.undo(self.projection.undo(values) if self.projection else values)

    def table_rows(self, rows: Any) -> Any:
        """Return the numbers that these rows have in the table."""
        return rows if self.kept is None else self.kept[rows]

    def row_name(self, row: int) -> Name:
        number = int(self.table_rows(row))
        return number if self.table.index is None else self.table.index[number]

    def of_kept_rows(self, per_row: NDArray[Any]) -> NDArray[Any]:
        return per_row if self.kept is None else per_row[self.kept]

    def for_all_rows(self, per_row: NDArray[Any], only: Flags | None = None) -> Any:
        """Return a value for each row of the table: None if it was dropped, or is not in `only`."""
        rows = self.kept if only is None or only.all() else self.table_rows(np.flatnonzero(only))
        if rows is None:
            return per_row
        spread: list[Any] = [None] * self.table.n_rows
        for row, value in zip(rows.tolist(), per_row.tolist(), strict=True):
            spread[row] = value
        return spread


def prepare(table: Table, encoding: Encoding, missing: str, scale: str) -> Features:
    raw, _ = encoding.apply(table)
    kept, notices = None, []
    low, high = column_bounds(raw)
    if max(-low.min(), high.max()) > LARGEST_VALUE:
        gaps.require_moderate(raw, encoding, table)
        raw, kept, notice = _without_gaps(raw, missing, encoding, table)
        low, high = column_bounds(raw)
        notices.append(notice)

    constant = scaling.is_rounding(low, high)
    if constant.any():
        notices.append(_constant(encoding, constant))
        raw = np.where(constant, low, raw) if (constant & (low < high)).any() else raw
    fitted = scaling.fit(scale, raw, constant, unscaled=encoding.indicators)
    _require_workable_spread(table, np.where(constant, 0, high - low), fitted)
    values = raw if scale == "none" else fitted.apply(raw)
    return Features(values, raw, encoding, fitted, table, kept, notices)


def projected(features: Features, pca: Pca, points: Points, *, of_directions: bool) -> Features:
    embedding = pca.fit(points, silent)
    values = np.ascontiguousarray(embedding.coordinates)
    projection = replace(embedding.projection, of_directions=of_directions)
    return replace(features, values=values, projection=projection)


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


def _without_gaps(
    raw: Floats, missing: str, encoding: Encoding, table: Table
) -> tuple[Floats, Ints | None, Notice]:
    absent = np.isnan(raw)
    if missing == "error":
        fault = 'has no value. Fill it in, or set `missing` to "drop", "mean" or "median".'
        gaps.refuse_cell(absent, fault, encoding, table)
    gaps.require_some_values(absent, encoding, table)
    if missing == "drop":
        complete, notice = gaps.complete_rows(absent, encoding)
        return raw[complete], np.flatnonzero(complete), notice
    filled, notice = gaps.fill(raw, absent, gaps.typical_values(raw, missing), encoding)
    return filled, None, notice


def _require_workable_spread(table: Table, extents: Floats, fitted: scaling.Scaling) -> None:
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        widest = (extents / fitted.spread).max()
    if not (widest == 0 or _SMALLEST_SPREAD <= widest <= 2 * LARGEST_VALUE):
        raise InvalidRequestError(
            f"The widest column spans {widest:g}, outside the limits of {_SMALLEST_SPREAD:g} and "
            f'{LARGEST_VALUE:g}. Use another unit, or "scale": "minmax".',
            at=table.path(),
        )


def _constant(encoding: Encoding, constant: Flags) -> Notice:
    flat = [encoding.names[number] for number in np.flatnonzero(constant).tolist()]
    return Notice(
        "constant_column",
        f"The same in every row, so they tell no rows apart: {name_some(flat)}. "
        "You can name them in `exclude`.",
    )
