"""Missing values, and values too large to work with."""

import numpy as np

from app.core.errors import DataError, Notice, ParameterError, counted, name_some, quote
from app.core.points import LARGEST_VALUE
from app.core.preprocessing.encoder import Encoder
from app.core.types import Flags, Floats, Ints


def require_moderate(values: Floats, encoder: Encoder) -> None:
    fault = f"holds a number beyond the limit of {LARGEST_VALUE:g}. Use a larger unit."
    _refuse_cell(np.abs(values) > LARGEST_VALUE, fault, encoder)


def _refuse_cell(faulty: Flags, fault: str, encoder: Encoder) -> None:
    if faulty.any():
        row, feature = divmod(int(np.argmax(faulty)), faulty.shape[1])
        raise DataError(
            f"Row {row}, column {quote(encoder.owners[feature].name)} {fault}",
            row,
            encoder.owners[feature].name,
        )


def handle(raw: Floats, strategy: str, encoder: Encoder) -> tuple[Floats, Ints | None, Notice]:
    """Return the rows without gaps, and the numbers of those that were kept if not all were."""
    gaps = np.isnan(raw)
    if strategy == "error":
        fault = 'has no value. Fill it in, or set `missing` to "drop", "mean" or "median".'
        _refuse_cell(gaps, fault, encoder)
    if (empty := gaps.all(axis=0)).any():
        name = encoder.owners[int(np.argmax(empty))].name
        raise DataError(f"Column {quote(name)} has no values at all. Name it in `exclude`.")
    if strategy == "drop":
        complete, notice = _complete_rows(gaps, encoder)
        return raw[complete], np.flatnonzero(complete), notice
    filled, notice = fill(raw, gaps, fill_values(raw, strategy), encoder)
    return filled, None, notice


def _complete_rows(gaps: Flags, encoder: Encoder) -> tuple[Flags, Notice]:
    kept: Flags = gaps.sum(axis=1) == 0
    if not kept.any():
        raise ParameterError(
            f"Every row has a gap, in {_columns(gaps, encoder)}. "
            'Name the emptiest columns in `exclude`, or use "missing": "mean".',
            "missing",
        )
    message = (
        f"Dropped for gaps in {_columns(gaps, encoder)}: {counted(int((~kept).sum()), 'row')}, "
        'null in the result. To keep them, use "missing": "mean" or "median".'
    )
    return kept, Notice("rows_dropped", message)


def fill_values(values: Floats, strategy: str) -> Floats:
    """Return what fills each column's gaps: its median if that was asked for, or its mean."""
    typical: Floats = (np.nanmedian if strategy == "median" else np.nanmean)(values, axis=0)
    # The mean of equal values can round away from them, and the column would then vary.
    return typical.clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0))


def fill(values: Floats, gaps: Flags, typical: Floats, encoder: Encoder) -> tuple[Floats, Notice]:
    message = (
        f"Filled with the column's typical value: {counted(int(gaps.sum()), 'gap')} in "
        f"{_columns(gaps, encoder)}. Trust those rows' results less."
    )
    return np.where(gaps, typical, values), Notice("gaps_filled", message)


def _columns(gaps: Flags, encoder: Encoder) -> str:
    features = np.flatnonzero(gaps.any(axis=0)).tolist()
    return name_some(list(dict.fromkeys(encoder.owners[feature].name for feature in features)))
