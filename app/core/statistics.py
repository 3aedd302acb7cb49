"""What one pass over a matrix tells of its columns, its groups of rows, and its repeated rows.

Rows are compared by their bytes, which is right for the values of `Points`: they hold no -0.0.
"""

import functools
from dataclasses import dataclass

import numpy as np

from app.core.kernels import columns
from app.core.parallel import over_rows
from app.core.types import Floats, Ints


def column_bounds(rows: Floats) -> tuple[Floats, Floats]:
    """Return each column's least and greatest value. With a NaN, the greatest is infinite."""

    def bounds(part: slice) -> tuple[Floats, Floats]:
        low, high = np.empty(rows.shape[1]), np.empty(rows.shape[1])
        columns.find_bounds(rows[part], low, high)
        return low, high

    lows, highs = zip(*over_rows(bounds, rows), strict=True)
    return functools.reduce(np.minimum, lows), functools.reduce(np.maximum, highs)


def column_moments(rows: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean, and its sum of squares about that. The rows must lie near 0."""

    def powers(part: slice) -> Floats:
        sums = np.zeros((2, rows.shape[1]))
        columns.add_powers(rows[part], sums)
        return sums

    sums = functools.reduce(np.add, over_rows(powers, rows))
    mean = sums[0] / len(rows)
    return mean, np.maximum(sums[1] - sums[0] * mean, 0.0)


def renumber(labels: Ints) -> tuple[Ints, Ints]:
    """Number groups from 0 as they first appear. Also return the old number of each."""
    new_of_old, renumbered = np.full(labels.max(initial=-1) + 1, -1), np.empty_like(labels)
    n_groups = columns.number_by_appearance(labels, new_of_old, renumbered)
    return renumbered, new_of_old.argsort()[len(new_of_old) - n_groups :]


def group_means(rows: Floats, labels: Ints, weights: Floats | None = None) -> Floats:
    """Return each group's mean. The labels run from 0 with no gaps."""
    if weights is not None:
        sizes = group_means(weights[:, None].copy(), labels)
        # A group with no weight has its plain mean.
        factors = np.divide(
            weights[:, None], sizes[labels], out=np.ones((len(rows), 1)), where=sizes[labels] > 0
        )
        return group_means(rows * factors, labels)
    shape = len(np.bincount(labels)), rows.shape[1]
    means = np.empty(shape)
    columns.find_means(rows, labels, np.zeros(len(means), np.int64), np.zeros(shape), means)
    return means


def group_sizes(labels: Ints, weights: Floats) -> Floats:
    return np.bincount(labels, weights).astype(np.float64, copy=False)


def observed_means(rows: Floats, labels: Ints, weights: Floats | None = None) -> Floats:
    """Return each group's means, leaving out the cells that are NaN. With none left, it is NaN."""
    if not (gaps := np.isnan(rows)).any():
        return group_means(rows, labels, weights)
    shares = group_means(1.0 - gaps, labels, weights)
    sums = group_means(np.where(gaps, 0, rows), labels, weights)
    means = np.full(sums.shape, np.nan)
    np.divide(sums, shares, out=means, where=shares > 1e-12)
    return means


def products(offsets: Floats, full_covariance: bool) -> Floats:
    """Return the sums of products of each pair of columns, or else of each with itself."""
    found: Floats = (
        offsets.T @ offsets if full_covariance else np.einsum("ij,ij->j", offsets, offsets)
    )
    return found


def squared_errors(rows: Floats, labels: Ints, centers: Floats) -> Floats:
    """Return each row's squared distance from its group's center."""
    errors = np.empty(len(rows))
    over_rows(
        lambda part: columns.squared_errors(rows[part], labels[part], centers, errors[part]), rows
    )
    return errors


@dataclass(frozen=True)
class DistinctRows:
    """As `numpy.unique` gives them, but in the order in which they first appear."""

    index: Ints
    """The first copy of each distinct row."""
    inverse: Ints
    """Each row's position in `index`."""

    @classmethod
    def of(cls, rows: Floats) -> "DistinctRows":
        table, firsts = np.full(2 << len(rows).bit_length(), -1), np.empty(len(rows), np.int64)
        columns.find_first_copies(np.ascontiguousarray(rows).view(np.int64), table, firsts)
        is_first = firsts == np.arange(len(rows))
        return cls(np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[firsts])

    def __len__(self) -> int:
        return len(self.index)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.inverse)


def count_distinct(rows: Floats, enough: int) -> int:
    """Count the distinct rows, stopping at `enough`. Usually the first few rows settle it."""
    seen: set[bytes] = set()
    for row in rows:
        seen.add(row.tobytes())
        if len(seen) == enough:
            break
    return len(seen)
