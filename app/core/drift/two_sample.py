"""Two-sample tests on counts: of the same bins, in the old rows and in the new."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr, xlogy

from app.core.types import Floats, Ints

# The usual condition for a chi-squared test.
_LEAST_EXPECTED = 5


class Difference(NamedTuple):
    distance: float
    """A difference of shares, from 0 to 1."""
    p_value: float


def kolmogorov_smirnov(old: Ints, new: Ints) -> Difference:
    """Take bins in order. Binning and ties can only make the p-value too high."""
    n_old, n_new = int(old.sum()), int(new.sum())
    distance = float(np.abs(old.cumsum() / n_old - new.cumsum() / n_new).max())
    size = n_old * n_new / (n_old + n_new)
    return Difference(distance, min(2 * float(np.exp(-2 * size * distance**2)), 1))


def rank_sum(old: Ints, new: Ints) -> float:
    """Return the p-value of Wilcoxon's test on bins in order, with the correction for ties."""
    both = old + new
    n_all, n_new = float(both.sum()), float(new.sum())
    ranks = both.cumsum() - both / 2 - n_all / 2
    variance = n_new * (n_all - n_new) / (n_all * (n_all - 1)) * (both @ np.square(ranks))
    return float(2 * ndtr(-abs(new @ ranks) / np.sqrt(variance))) if variance else 1


def g_test(old: Ints, new: Ints) -> Difference:
    """Return the total variation distance, and the p-value of the likelihood-ratio test.

    Bins that are too rare for it are pooled, a few neighbours at a time.
    """
    counts: Floats = np.array([old, new], np.float64)
    sizes = counts.sum(axis=1, keepdims=True)
    expected = counts.sum(axis=0) * sizes.min() / sizes.sum()
    is_rare = expected < _LEAST_EXPECTED
    pools = (expected[is_rare].cumsum() // (2 * _LEAST_EXPECTED)).astype(np.int64)
    pooled = [np.bincount(pools, row[is_rare]) for row in counts]
    counts = np.hstack([counts[:, ~is_rare], pooled])
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2:
        return Difference(0, 1)
    expected = sizes * counts.sum(axis=0) / sizes.sum()
    statistic = max(2 * xlogy(counts, counts / expected).sum(), 0)
    distance = np.abs(np.diff(counts / sizes, axis=0)).sum() / 2
    return Difference(float(distance), float(chdtrc(counts.shape[1] - 1, statistic)))
