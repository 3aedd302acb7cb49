"""Rows of counts, such as genes in cells, whose totals say more of the sampling than of the row."""

import numpy as np

from app.core.errors import DataError, Message
from app.core.types import Floats

MOST_AXES = 30
"""Wider rows of counts are reduced to so many principal components, as further ones are noise."""

# So many columns of whole numbers are counts if they have long tails, and their rows' totals vary.
FEWEST_COUNTS, _UNEQUAL_TOTALS = 50, 1.5
# Pixels and ratings often reach their upper limit, where the largest count is a rare one.
_SELDOM = 1e-3


def usual_total(totals: Floats) -> float:
    return float(np.median(totals[totals > 0])) if (totals > 0).any() else 1.0


def count_factors(totals: Floats, total: float) -> Floats:
    """Return what brings each row to the total."""
    return total / np.where(totals > 0, totals, np.inf)


def look_like_counts(values: Floats, totals: Floats, n_columns: int) -> bool:
    """Take the cells that are not 0, and each row's sum."""
    if (
        n_columns < FEWEST_COUNTS
        or not len(values)
        or not (values >= 0).all()
        or (values % 1).any()
    ):
        return False
    low, high = np.quantile(totals, [0.05, 0.95])
    is_open_ended = np.mean(values > 0.9 * values.max()) < _SELDOM
    return bool(is_open_ended and high > _UNEQUAL_TOTALS * low)


def negative_count(value: float, column: str, row: int) -> DataError:
    cause, advice = f"holds {value:g}, but a count is not negative", "Use another `scale`."
    return DataError(Message(cause, advice, column=column, row=row, remedy={"scale": "none"}))
