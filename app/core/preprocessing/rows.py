"""A table's rows on their way through preprocessing, which may drop some."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.core.metrics.base import Metric
from app.core.points import LARGEST_VALUE
from app.core.preprocessing import missing
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.substitutions import Substitutions
from app.core.statistics import column_bounds
from app.core.types import Flags, Floats, Ints, Progress, silent


@dataclass(frozen=True)
class Rows:
    raw: Floats
    """In the caller's units. A gap is NaN until it is filled."""
    values: Floats
    """What the method sees: finite, scaled and perhaps projected. Until then, it is `raw`."""
    gaps: Flags | None
    weights: Floats | None
    kept: Ints | None
    """The numbers of these rows in the table, if any were dropped."""
    substitutions: Substitutions
    undated: Floats | None
    """If any date lay outside the fit's period: `values` with a typical one in its place."""

    def table_rows(self, rows: Any) -> Any:
        """Return the numbers that these rows have in the table."""
        return rows if self.kept is None else self.kept[rows]

    def of_kept_rows(self, per_row: NDArray[Any]) -> NDArray[Any]:
        return per_row if self.kept is None else per_row[self.kept]

    def without(self, dropped: Flags) -> Self:
        stays = np.flatnonzero(~dropped)
        raw, gaps = self.raw[stays], None if self.gaps is None else self.gaps[stays]
        return replace(
            self,
            raw=raw,
            values=raw if self.values is self.raw else self.values[stays],
            gaps=gaps if gaps is not None and gaps.any() else None,
            weights=None if self.weights is None else self.weights[stays],
            kept=self.table_rows(stays),
            undated=None if self.undated is None else self.undated[stays],
        )


def encode(
    table: Columns,
    encoder: Encoder,
    strategy: str,
    metric: Metric,
    weights: Floats | None = None,
    progress: Progress = silent,
    *,
    are_new: bool = False,
) -> Rows:
    """Return the rows that the strategy for gaps keeps. New rows are never refused for a gap."""
    raw = encoder.transform(table, progress)
    account, gaps = Substitutions(encoder.unseen(table) if are_new else {}), None
    # A gap makes its column's bounds infinite, so one pass clears most tables.
    if np.abs(column_bounds(raw)).max() > LARGEST_VALUE or account.unseen:
        missing.require_moderate(raw, encoder)
        gaps = np.isnan(raw)
    rows = Rows(raw, raw, gaps, weights, None, account, None)
    if gaps is None:
        return rows
    if are_new:
        dropped = missing.new_rows_to_drop(table, gaps, strategy, encoder, metric)
    else:
        dropped = missing.rows_to_drop(gaps, strategy, encoder, metric)
    if not dropped.any():
        return replace(rows, gaps=gaps if gaps.any() else None)
    return replace(rows.without(dropped), substitutions=account.with_dropped(gaps[dropped]))
