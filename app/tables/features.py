"""From a table to the matrix that the algorithms work on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from app.algorithms.arrays import Flags, Floats
from app.algorithms.points import column_bounds
from app.errors import InvalidRequestError, Notice, name_some, quote
from app.tables import scaling
from app.tables.table import Table

# Results such as the inertia are sums of squares, which must fit in a float.
LARGEST_VALUE = 1e100
SMALLEST_SPREAD = 1e-100


@dataclass(frozen=True)
class Features:
    values: Floats
    """The chosen columns, scaled. Every value is finite."""
    names: Sequence[str]
    scaling: scaling.Scaling
    table: Table
    notices: Sequence[Notice]


def choose(table: Table, scale: str, label_columns: Collection[str]) -> Features:
    """Return the numeric columns that hold no labels, scaled."""
    set_aside = {*label_columns, table.target}
    used = [number for number, name in enumerate(table.number_names) if name not in set_aside]
    names = [table.number_names[number] for number in used]
    if not used:
        raise InvalidRequestError(
            "The data has no column of numbers to work on. Send numbers with no quotes.",
            at=table.place(),
        )
    values = table.numbers
    if len(used) < len(table.number_names):
        values = values.take(used, axis=1)

    low, high = column_bounds(values)
    if not max(-low.min(), high.max()) <= LARGEST_VALUE:
        raise _unusable_cell(table, values, names)
    constant = scaling.is_rounding(low, high)
    if (constant & (low < high)).any():
        values = np.where(constant, low, values)
    fitted = scaling.fit(scale, values, constant)
    _require_workable_spread(table, np.where(constant, 0, high - low), fitted)
    if scale != "none":
        values = fitted.apply(values)

    left_out = [name for name in table.texts if name not in set_aside]
    return Features(values, names, fitted, table, _notices(left_out, names, constant))


def _unusable_cell(table: Table, values: Floats, names: Sequence[str]) -> InvalidRequestError:
    row, column = divmod(int(np.argmin(np.abs(values) <= LARGEST_VALUE)), len(names))
    value = values[row, column]
    if np.isnan(value):
        fault = "has no value. Fill it in, or remove the row."
    else:
        fault = f"holds {value:g}, beyond the limit of {LARGEST_VALUE:g}. Use a larger unit."
    return InvalidRequestError(
        f"Row {row}, column {quote(names[column])} {fault}", at=table.place(row, names[column])
    )


def _require_workable_spread(table: Table, extents: Floats, fitted: scaling.Scaling) -> None:
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        widest = (extents / fitted.spread).max()
    if not (widest == 0 or SMALLEST_SPREAD <= widest <= 2 * LARGEST_VALUE):
        raise InvalidRequestError(
            f"The widest column spans {widest:g}, outside the limits of {SMALLEST_SPREAD:g} and "
            f'{LARGEST_VALUE:g}. Use another unit, or "scale": "minmax".',
            at=table.place(),
        )


def _notices(left_out: Sequence[str], names: Sequence[str], constant: Flags) -> list[Notice]:
    notices = []
    if left_out:
        notices.append(
            Notice(
                "columns_left_out",
                f"Left out, because they are not numbers: {name_some(left_out)}. "
                "To use a column, send it as numbers.",
            )
        )
    if constant.any():
        flat = [names[number] for number in np.flatnonzero(constant).tolist()]
        notices.append(
            Notice(
                "constant_column",
                f"The same in every row, so they tell no rows apart: {name_some(flat)}. "
                "You can leave them out.",
            )
        )
    return notices
