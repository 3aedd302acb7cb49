"""Missing values, and values too large to work with."""

import numpy as np

from app.core.arrays import Flags, Floats
from app.errors import InvalidRequestError, Notice, counted, name_some, quote
from app.formats.table import Table
from app.service.encoding import Encoding

# Results such as the inertia are sums of squares, which must fit in a float.
LARGEST_VALUE = 1e100


def require_moderate(values: Floats, encoding: Encoding, table: Table) -> None:
    fault = f"holds a number beyond the limit of {LARGEST_VALUE:g}. Use a larger unit."
    refuse_cell(np.abs(values) > LARGEST_VALUE, fault, encoding, table)


def refuse_cell(faulty: Flags, fault: str, encoding: Encoding, table: Table) -> None:
    if faulty.any():
        row, feature = divmod(int(np.argmax(faulty)), faulty.shape[1])
        raise InvalidRequestError(
            f"Row {row}, column {quote(encoding.owners[feature].name)} {fault}",
            at=encoding.path(table, row, feature),
        )


def require_some_values(gaps: Flags, encoding: Encoding, table: Table) -> None:
    if (empty := gaps.all(axis=0)).any():
        name = encoding.owners[int(np.argmax(empty))].name
        raise InvalidRequestError(
            f"Column {quote(name)} has no values at all. Name it in `exclude`.", at=table.path()
        )


def complete_rows(gaps: Flags, encoding: Encoding) -> tuple[Flags, Notice]:
    kept: Flags = gaps.sum(axis=1) == 0
    if not kept.any():
        raise InvalidRequestError(
            f"Every row has a gap, in {_columns(gaps, encoding)}. "
            'Name the emptiest columns in `exclude`, or use "missing": "mean".',
            at=["missing"],
        )
    message = (
        f"Dropped for gaps in {_columns(gaps, encoding)}: {counted(int((~kept).sum()), 'row')}, "
        'null in the result. To keep them, use "missing": "mean" or "median".'
    )
    return kept, Notice("rows_dropped", message)


def typical_values(values: Floats, missing: str) -> Floats:
    """Return what fills each column's gaps: its median if that was asked for, or its mean."""
    typical: Floats = (np.nanmedian if missing == "median" else np.nanmean)(values, axis=0)
    # The mean of equal values can round away from them, and the column would then vary.
    return typical.clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0))


def fill(values: Floats, gaps: Flags, typical: Floats, encoding: Encoding) -> tuple[Floats, Notice]:
    message = (
        f"Filled with the column's typical value: {counted(int(gaps.sum()), 'gap')} in "
        f"{_columns(gaps, encoding)}. Trust those rows' results less."
    )
    return np.where(gaps, typical, values), Notice("gaps_filled", message)


def _columns(gaps: Flags, encoding: Encoding) -> str:
    features = np.flatnonzero(gaps.any(axis=0)).tolist()
    return name_some(list(dict.fromkeys(encoding.owners[feature].name for feature in features)))
