"""The account of the rows that were dropped, and of the cells that had no number of their own."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from app.core.errors import Notice, counted, name_some, only, quote
from app.core.metrics.base import Metric
from app.core.preprocessing.encoder import Encoder, Unseen
from app.core.preprocessing.missing import MOSTLY, shares_of_gaps
from app.core.types import Flags

_ARE_NULL = "They are `null` in the result."


@dataclass(frozen=True)
class Substitutions:
    """Those of two sets of rows add up."""

    unseen: Unseen = field(default_factory=dict)
    n_too_empty: int = 0
    dropped_for: frozenset[int] = frozenset()
    """The features in which those rows have gaps."""
    n_unmeasurable: int = 0
    n_filled: int = 0
    filled_in: frozenset[int] = frozenset()
    n_mostly_filled: int = 0

    @property
    def n_dropped(self) -> int:
        return self.n_too_empty + self.n_unmeasurable

    def with_dropped(self, gaps: Flags) -> Self:
        return replace(self, n_too_empty=len(gaps), dropped_for=_features_with(gaps))

    def with_filled(self, gaps: Flags, encoder: Encoder) -> Self:
        """A category's indicators are one cell, where each number of a vector is its own."""
        is_a_cell = (np.diff(encoder.column_numbers, prepend=-1) > 0) | ~encoder.indicators
        return replace(
            self,
            n_filled=int(gaps[:, is_a_cell].sum()),
            filled_in=_features_with(gaps),
            n_mostly_filled=int(np.count_nonzero(shares_of_gaps(gaps, encoder) > MOSTLY)),
        )

    def __add__(self, other: "Substitutions") -> "Substitutions":
        merged = {
            name: list(dict.fromkeys([*self.unseen.get(name, ()), *values]))
            for name, values in other.unseen.items()
        }
        return Substitutions(
            self.unseen | merged,
            self.n_too_empty + other.n_too_empty,
            self.dropped_for | other.dropped_for,
            self.n_unmeasurable + other.n_unmeasurable,
            self.n_filled + other.n_filled,
            self.filled_in | other.filled_in,
            self.n_mostly_filled + other.n_mostly_filled,
        )

    def notices(self, encoder: Encoder, metric: Metric, *, are_new: bool = False) -> list[Notice]:
        notices = []
        for source in encoder.sources if self.unseen else ():
            if values := self.unseen.get(source.name):
                effect = "gaps" if source.layout == "scalar" else "none of its categories"
                cause = (
                    f"The fit did not see these in column {quote(source.name)}, so they count as "
                    f"{effect}: {name_some(values)}. Check their spelling, or fit again."
                )
                notices.append(Notice("unseen_category", cause, column=source.name))
        if self.n_too_empty:
            notices.append(self._of_dropped(encoder, can_fill=metric.fills_gaps and not are_new))
        if self.n_filled:
            notices.append(self._of_filled(encoder, are_new=are_new))
        if self.n_unmeasurable:
            why = metric.why_undefined.format(" once prepared")
            cause = f"Dropped: {counted(self.n_unmeasurable, 'row')}. Each {why}."
            notices.append(Notice("zero_rows_dropped", cause, _ARE_NULL))
        return notices

    def _of_dropped(self, encoder: Encoder, *, can_fill: bool) -> Notice:
        columns = encoder.columns_of(self.dropped_for)
        where = f" in {name_some(columns)}" if columns else ""
        way_out = 'use `"missing": "mean"` or "median"' if can_fill else "fill in their gaps"
        return Notice(
            "rows_dropped",
            f"Dropped for gaps{where}: {counted(self.n_too_empty, 'row')}.",
            f"{_ARE_NULL} To keep them, {way_out}.",
            column=only(columns),
            remedy={"missing": "mean"} if can_fill else None,
        )

    def _of_filled(self, encoder: Encoder, *, are_new: bool) -> Notice:
        columns, advice = encoder.columns_of(self.filled_in), ""
        cause = (
            f"Filled with the column's typical value: {counted(self.n_filled, 'gap')} in "
            f"{name_some(columns)}. Trust those rows' results less."
        )
        if self.n_mostly_filled:
            rows = counted(self.n_mostly_filled, "row")
            cause += f" Mostly gaps, and so alike only in what fills them: {rows}."
            advice = "" if are_new else 'To set those aside, use `"missing": "impute"`.'
        return Notice("gaps_filled", cause, advice, column=only(columns))


def _features_with(gaps: Flags) -> frozenset[int]:
    return frozenset(np.flatnonzero(gaps.any(axis=0)).tolist())
