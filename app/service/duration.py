"""Guessing which jobs take a few seconds at most, so that they need not wait behind the others.

A wrong guess costs little: a job that overstays is moved to the other queue.
"""

from app.schemas.base import DataRequest

_MOST_CELLS = 2_000_000
# Most methods compare every row with every other.
_MOST_ROWS_IN_PAIRS = 1_500
_LINEAR_METHODS = ("kmeans", "minibatch_kmeans", "pca", None)
# The limits above allow for this much of each field.
_USUAL = {"max_iter": 1_000, "n_init": 10, "n_clusters": 20}


def is_short(request: DataRequest, n_rows: int, n_columns: int) -> bool:
    method, factor = getattr(request, "method", None), 1.0
    for field, usual in _USUAL.items():
        factor *= max(1, (getattr(request, field, None) or 0) / usual)
    # UMAP's first use compiles for minutes.
    if method == "umap" or factor * n_rows * n_columns > _MOST_CELLS:
        return False
    return method in _LINEAR_METHODS or factor * n_rows <= _MOST_ROWS_IN_PAIRS
