"""Missing values, and values too large to work with."""

from typing import NoReturn

import numpy as np

from app.core.errors import DataError, Message, Remedy
from app.core.metrics.base import Metric
from app.core.points import LARGEST_VALUE, replicas
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.types import Flags, Floats

MOSTLY = 2 / 3
"""A row or a column with a larger share of gaps says too little to be used."""

# Up to this share of the rows, dropping those with a gap is the remedy that assumes the least.
_FEW_ROWS = 0.2


def require_moderate(values: Floats, encoder: Encoder) -> None:
    if (faulty := np.abs(values) > LARGEST_VALUE).any():
        fault = f"holds a number beyond the limit of {LARGEST_VALUE:g}"
        _refuse_cell(faulty, encoder, fault, "Use a larger unit.")


def rows_to_drop(gaps: Flags, strategy: str, encoder: Encoder, metric: Metric) -> Flags:
    """Judge each row of a fit by itself, and refuse the gaps that can be left in none."""
    if strategy == "error":
        drops = not metric.fills_gaps or gaps.any(axis=1).mean() <= _FEW_ROWS
        advice = 'Fill it in, or set `missing` to "drop", "mean" or "median".'
        remedy: dict[str, object] = {"missing": "drop" if drops else "mean"}
        if empty := encoder.columns_of(np.flatnonzero(gaps.all(axis=0)).tolist()):
            remedy["exclude"] = empty
        works = len(empty) < len(encoder.sources) and not metric.is_matrix
        fault = "has no value" + f", and {metric.why_no_filling}" * metric.is_series
        advice = 'Fill it in, or set `missing` to "drop".' if metric.is_series else advice
        _refuse_cell(gaps, encoder, fault, advice, remedy if works else None)
    dropped = _too_empty(gaps, strategy, encoder)
    if not metric.fills_gaps and (left := gaps & ~dropped[:, None]).any():
        fault = f"has no value, and {metric.why_no_filling}"
        _refuse_cell(left, encoder, fault, "Fill it in, or drop the row.", {"missing": "drop"})
    return dropped


def new_rows_to_drop(
    table: Columns, gaps: Flags, strategy: str, encoder: Encoder, metric: Metric
) -> Flags:
    """Say which rows the fit would have dropped, or have no value to go by."""
    dropped = _too_empty(gaps, strategy if metric.fills_gaps else "drop", encoder)
    dropped |= _too_empty(gaps, "keep", encoder)
    # Text and categories are not NaN where they are empty, and may have a feature for that.
    others = [s.name for s in encoder.sources if s.is_opaque or s.layout == "indicators"]
    if others and not all(source.encodes_gaps for source in encoder.sources):
        has_no_number = gaps[:, ~(encoder.indicators | encoder.of_text)].all(axis=1)
        dropped |= has_no_number & np.all([table.gaps(name) for name in others], axis=0)
    return dropped


def shares_of_gaps(gaps: Flags, encoder: Encoder) -> Floats:
    """Return the share of each row's columns that are gaps."""
    widths = np.bincount(encoder.column_numbers)
    counts = np.add.reduceat(gaps, np.cumsum(widths) - widths, axis=1, dtype=np.int32)
    shares: Floats = (counts / widths).mean(axis=1)
    return shares


def fill_values(values: Floats, strategy: str, encoder: Encoder, weights: Floats | None) -> Floats:
    """Return what fills each feature's gaps: its median or mean, and for an indicator its share."""
    typical: Floats = np.nanmean(values, axis=0)
    if weights is not None:
        totals = weights @ ~np.isnan(values)
        np.divide(weights @ np.nan_to_num(values), totals, out=typical, where=totals > 0)
    if strategy in ("median", "impute"):
        rows = values if weights is None else values[replicas(weights, values.shape[1])]
        has_median = ~encoder.indicators & ~np.isnan(rows).all(axis=0)
        typical[has_median] = np.nanmedian(rows[:, has_median], axis=0)
    # The mean of equal values can round away from them, and the column would then vary.
    return typical.clip(np.nanmin(values, axis=0), np.nanmax(values, axis=0))


def _too_empty(gaps: Flags, strategy: str, encoder: Encoder) -> Flags:
    shares = shares_of_gaps(gaps, encoder)
    rules = {"drop": shares > 0, "impute": shares > MOSTLY, "keep": shares == 1}
    dropped: Flags = rules.get(strategy, np.zeros(len(gaps), bool))
    return dropped


def _refuse_cell(
    faulty: Flags, encoder: Encoder, fault: str, advice: str, remedy: Remedy | None = None
) -> NoReturn:
    row, feature = divmod(int(np.argmax(faulty)), faulty.shape[1])
    column = encoder.owners[feature].name
    raise DataError(Message(fault, advice, column=column, row=row, remedy=remedy))
