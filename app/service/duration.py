"""Guessing which jobs take a few seconds at most, so that they need not wait behind the others.

A wrong guess costs little: a job that overstays is moved to the other queue.
"""

from app.service.registry import METHODS
from app.service.schemas.base import RowsRequest
from app.service.schemas.evaluate import DEFAULT_SAMPLE_SIZE

_MOST_CELLS = 2_000_000
# Most methods compare every row with every other.
_MOST_ROWS_IN_PAIRS = 1_500
# The limits above allow for this much of each field.
_USUAL = {"max_iter": 1_000, "n_init": 10, "n_clusters": 20, "k_min": 20, "k_max": 20}
_FITS_IN_A_SEARCH = 10


def is_short(request: RowsRequest, n_rows: int, n_columns: int) -> bool:
    given, factor = vars(request), 1.0
    for field, usual in _USUAL.items():
        factor *= max(1, (given.get(field) or 0) / usual)
    cost = METHODS[given["method"]].cost if "method" in given else "linear"
    included = given.get("include", ())
    n_fits = _FITS_IN_A_SEARCH if "criterion" in given or "stability" in included else 1
    if given.get("min_size") or given.get("max_size"):
        cost = "quadratic"
    if factor * n_fits * n_rows * n_columns > _MOST_CELLS:
        return False
    # The silhouette compares every pair of the rows that it takes.
    sample_size = None if "silhouette_samples" in included else given.get("sample_size", 1)
    if min(n_rows, sample_size or n_rows) > 2 * DEFAULT_SAMPLE_SIZE:
        return False
    return cost == "linear" or factor * n_rows <= _MOST_ROWS_IN_PAIRS
