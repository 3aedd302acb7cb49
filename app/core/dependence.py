"""Which columns go with another column, by tests of independence on their contingency tables."""

import numpy as np
from scipy.special import chdtrc, xlogy

from app.core.types import Flags, Floats, Ints

MOST_COLUMNS = 300
"""The tests take time as the square of the columns."""

# The chance that any column of an independent table passes.
_SIGNIFICANCE = 0.02
_BINS = 4
# The chi-squared distribution holds only for values that are not rare.
_FEWEST_ROWS_OF_A_VALUE = 5
# Two rows share the value of a discrete column at least this often, as with ten even values.
_OFTEN = 0.095
# Or else one value is this many times as common as the next, as 0 is among amounts.
_SPIKE = 4


def is_tied(column: Floats) -> bool:
    """Say if ties shape a column, as they do a rating or an amount that is mostly 0.

    They do not if it falls into two parts of several values, which are further apart than wide.
    """
    values, counts = np.unique(column, return_counts=True)
    if len(values) > 3 and np.diff(values)[1:-1].max() > np.ptp(values) / 2:
        return False
    second, first = np.sort(np.append(counts, 0))[-2:]
    has_spike = first > _SPIKE * (second + 1) and first > _OFTEN / 2 * len(column)
    return bool(has_spike or counts @ (counts - 1) > _OFTEN * len(column) * (len(column) - 1))


def binned(column: Floats) -> Ints:
    """Return each number's quartile, with ties kept together, or -1 for a gap."""
    present = ~np.isnan(column)
    _, inverse, counts = np.unique(column[present], return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / max(len(inverse), 1)
    bins = np.arange(len(counts)) if len(counts) <= _BINS else (middles * _BINS).astype(np.int64)
    codes = np.full(len(column), -1)
    codes[present] = bins[inverse]
    return codes


def is_dependent(columns: list[Ints]) -> Flags:
    """Take each column's codes, with -1 for a gap. A pair is tested on the rows that have both.

    A column passes by its strongest pair, or by all its pairs together.
    """
    merged, owners = _with_dummies_merged(columns)
    statistics, freedoms = _tests(merged)
    n = len(merged)
    strongest = chdtrc(np.maximum(freedoms, 1), statistics).min(axis=1) * n * (n - 1) / 2
    together = chdtrc(np.maximum(freedoms.sum(axis=1), 1), statistics.sum(axis=1)) * n
    passes: Flags = (np.minimum(strongest, together) < _SIGNIFICANCE / 2) & (n > 1)
    return passes[owners]


def _with_dummies_merged(columns: list[Ints]) -> tuple[list[Ints], list[int]]:
    """Flags that are never set together are one category. Also return where each column went."""
    merged: list[Ints] = []
    owners: list[int] = []
    of_flags: list[int] = []
    for codes in columns:
        is_flag = codes.max() == 1
        fits = (at for at in of_flags if is_flag and not (merged[at][codes == 1] > 0).any())
        if (at := next(fits, None)) is None:
            of_flags += [len(merged)] * bool(is_flag)
            owners.append(len(merged))
            merged.append(codes)
        else:
            merged[at] = np.where(codes == 1, merged[at].max() + 1, merged[at])
            owners.append(at)
    return merged, owners


def _tests(columns: list[Ints]) -> tuple[Floats, Floats]:
    """Return each pair's statistic and its degrees of freedom."""
    blocks = [_indicators(codes) for codes in columns]
    starts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])])
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    indicators = np.hstack(blocks, dtype=np.float32)
    observed = (indicators.T @ indicators).astype(np.float64)

    def by_pair(cells: Floats) -> Floats:
        return np.add.reduceat(np.add.reduceat(cells, starts, axis=1), starts)

    margins = np.add.reduceat(observed, starts, axis=1)
    totals = np.add.reduceat(margins, starts)[np.ix_(owners, owners)]
    expected = np.maximum(margins[:, owners] * margins[:, owners].T / np.maximum(totals, 1), 1e-9)
    # Each of the two overstates on some sparse tables, and seldom both on the same.
    pearson = by_pair((observed - expected) ** 2 / expected)
    statistics = np.minimum(pearson, 2 * by_pair(xlogy(observed, observed / expected))).clip(0)
    levels = np.maximum(np.add.reduceat(margins > 0, starts, dtype=np.int64) - 1, 0)
    others = 1 - np.eye(len(columns))
    return statistics * others, levels * levels.T * others


def _indicators(codes: Ints) -> Flags:
    """The rare values are pooled as one."""
    is_common = np.bincount(codes[codes >= 0], minlength=1) >= _FEWEST_ROWS_OF_A_VALUE
    common = codes[:, None] == np.flatnonzero(is_common)
    return np.column_stack([common, (codes >= 0) & ~common.any(axis=1)])
