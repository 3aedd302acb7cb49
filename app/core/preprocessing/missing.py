"""Missing values, and values too large to work with."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from app.core.errors import DataError, Notice, ParameterError, counted, name_some, quote
from app.core.points import LARGEST_VALUE, replicas
from app.core.preprocessing.encoder import Encoder
from app.core.types import Flags, Floats

MOSTLY = 2 / 3
"""A row or a column with a larger share of gaps says too little to be used."""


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


def rows_to_keep(gaps: Flags, strategy: str, encoder: Encoder) -> tuple[Flags, list[Notice]]:
    """Say which rows stay, with their gaps filled or ignored, or refuse the gaps."""
    dropped = rows_to_drop(gaps, strategy, encoder)
    _require_values(gaps, encoder)
    if not dropped.any():
        return ~dropped, []
    if dropped.all():
        raise ParameterError(
            f"Every row has {'a gap' if strategy == 'drop' else 'mostly gaps'}, in "
            f"{_columns(gaps, encoder)}. Name the emptiest columns in `exclude`, or use "
            '"missing": "mean".',
            "missing",
        )
    _require_values(gaps[~dropped], encoder)
    return ~dropped, [dropping(int(dropped.sum()), strategy, _columns(gaps, encoder))]


def rows_to_drop(gaps: Flags, strategy: str, encoder: Encoder) -> Flags:
    """Judge each row by itself."""
    if strategy == "error":
        fault = 'has no value. Fill it in, or set `missing` to "drop", "mean" or "median".'
        _refuse_cell(gaps, fault, encoder)
    shares = _shares(gaps, encoder)
    rules = {"drop": shares > 0, "impute": shares > MOSTLY, "keep": shares == 1}
    dropped: Flags = rules.get(strategy, np.zeros(len(gaps), bool))
    return dropped


def dropping(n_rows: int, strategy: str, columns: str) -> Notice:
    cause = f"gaps in {columns}" if strategy == "drop" else "being mostly gaps"
    message = (
        f"Dropped for {cause}: {counted(n_rows, 'row')}, "
        'null in the result. To keep them, use "missing": "mean" or "median".'
    )
    return Notice("rows_dropped", message)


def require_places(gaps: Flags, encoder: Encoder) -> None:
    fault = "has no value, and a place cannot be guessed. Fill it in, or drop the row."
    _refuse_cell(gaps, fault, encoder)


def _require_values(gaps: Flags, encoder: Encoder) -> None:
    if (empty := gaps.all(axis=0)).any():
        name = encoder.owners[int(np.argmax(empty))].name
        raise DataError(f"Column {quote(name)} has no values at all. Name it in `exclude`.")


def _by_column(gaps: Flags, encoder: Encoder) -> Flags:
    """A category's indicators are one cell, where each number of a vector is its own."""
    is_first = np.diff(encoder.column_numbers, prepend=-1) > 0
    return gaps[:, is_first | ~encoder.indicators]


def _shares(gaps: Flags, encoder: Encoder) -> Floats:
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


@dataclass(frozen=True)
class Filled:
    """A count of the gaps that were filled. Those of two sets of rows add up."""

    n_gaps: int = 0
    n_empty_rows: int = 0
    features: frozenset[int] = frozenset()

    @classmethod
    def of(cls, gaps: Flags, encoder: Encoder) -> "Filled":
        n_empty = int(np.count_nonzero(_shares(gaps, encoder) > MOSTLY))
        return cls(int(_by_column(gaps, encoder).sum()), n_empty, _features_with(gaps))

    def __add__(self, other: "Filled") -> "Filled":
        n_empty = self.n_empty_rows + other.n_empty_rows
        return Filled(self.n_gaps + other.n_gaps, n_empty, self.features | other.features)

    def notices(self, encoder: Encoder) -> list[Notice]:
        if not self.n_gaps:
            return []
        message = (
            f"Filled with the column's typical value: {counted(self.n_gaps, 'gap')} in "
            f"{_names(self.features, encoder)}. Trust those rows' results less."
        )
        if self.n_empty_rows:
            message += (
                " Mostly gaps, and so alike only in what fills them: "
                f'{counted(self.n_empty_rows, "row")}. To set those aside, use "missing": "impute".'
            )
        return [Notice("gaps_filled", message)]


def _features_with(gaps: Flags) -> frozenset[int]:
    return frozenset(np.flatnonzero(gaps.any(axis=0)).tolist())


def _columns(gaps: Flags, encoder: Encoder) -> str:
    return _names(_features_with(gaps), encoder)


def _names(features: Iterable[int], encoder: Encoder) -> str:
    return name_some(list(dict.fromkeys(encoder.owners[each].name for each in sorted(features))))
