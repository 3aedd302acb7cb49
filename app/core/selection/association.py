"""Whether any columns of counts go together, once the rows' totals are allowed for.

If none do, there are no groups, though the principal components of logged counts still show shapes:
they follow the totals, and the few values of single columns. The test is parallel analysis with
flipped signs (Hong, Sheng and Dobriban, 2020), on the residuals of independence.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from app.core.selection.tendency import FEWEST_ROWS_TO_TELL
from app.core.types import Floats, Ints

# More rows are not tested, because a sample could miss what all of them show.
_MOST_ROWS, _MOST_COLUMNS = 5_000, 2_000
# Two rarer columns can share a row or two by chance, which would be the strongest pattern.
_FEWEST_ROWS_OF_A_COLUMN = 5
# The first singular value of unrelated counts stays under this times that of the flipped ones.
_CHANCE = 1.05


def are_unrelated(counts: Any, order: Ints, seed: int) -> bool:
    """Take a dense or a sparse matrix, and an order for its rows. If in doubt, say no."""
    if len(order) > _MOST_ROWS:
        return False
    n_rows = (counts != 0).sum(axis=0)
    columns = np.argsort(-n_rows, kind="stable")[:_MOST_COLUMNS]
    table = counts[:, columns[n_rows[columns] >= _FEWEST_ROWS_OF_A_COLUMN]].astype(np.float64)
    table = (table.toarray() if sparse.issparse(table) else table)[order]
    table = table[table.any(axis=1)]
    if min(table.shape) < FEWEST_ROWS_TO_TELL:
        return False
    expected = np.outer(table.sum(axis=1), table.sum(axis=0) / table.sum())
    if np.allclose(table, expected, atol=0):
        return True
    residuals = (table - expected) / np.sqrt(expected)
    # Counts that vary more than Poisson's would let a few rows or columns decide.
    for axis in 0, 1, 0:
        residuals /= np.linalg.norm(residuals, axis=axis, keepdims=True) + 1e-300
    signs = np.random.default_rng(seed).integers(2, size=residuals.shape, dtype=np.int8) * 2 - 1
    return _strength(residuals) < _CHANCE * _strength(residuals * signs)


def _strength(residuals: Floats) -> float:
    return float(svds(residuals, 1, tol=1e-2, random_state=0, return_singular_vectors=False)[0])
